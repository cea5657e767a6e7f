"""The table's own columns, which importance and selection speak of. A date gives several predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Sources:
    names: tuple[str, ...]
    of_predictor: np.ndarray  # indices into `names`

    @classmethod
    def of(cls, predictors: Sequence[str], drawn_from: Mapping[str, str]) -> Self:
        """A predictor that `drawn_from` does not name is a column itself."""
        columns = [drawn_from.get(name, name) for name in predictors]
        places = {name: place for place, name in enumerate(dict.fromkeys(columns))}
        return cls(tuple(places), np.array([places[name] for name in columns]))

    def __len__(self) -> int:
        return len(self.names)

    def predictors(self, sources: int | np.ndarray) -> np.ndarray:
        """The indices of the predictors that these columns give, ascending."""
        return np.flatnonzero(np.isin(self.of_predictor, sources))
