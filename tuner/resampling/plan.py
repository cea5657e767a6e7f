"""A plan's parts and folds, as masks of the table's rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

PARTS = ("train", "validation", "test")


class Fold(NamedTuple):
    """Rows to fit a model on, and rows to score it on."""

    fitted: np.ndarray
    scored: np.ndarray


@dataclass(frozen=True, eq=False)
class Plan:
    part: np.ndarray  # each row's index into PARTS
    fold: np.ndarray | None = None  # from 1; 0 for a row that no fold is validated on
    strata: np.ndarray | None = None  # each row's class, or its group's commonest, where the split is stratified
    is_by_time: bool = False
    choose_on: str = "oob"  # or "validation", which means the scored rows of `folds`

    @cached_property
    def train(self) -> np.ndarray:
        return self.part == 0

    @cached_property
    def validation(self) -> np.ndarray:
        return self.part == 1

    @cached_property
    def test(self) -> np.ndarray:
        return self.part == 2

    @cached_property
    def fitted(self) -> np.ndarray:
        """The rows that the scored model learns from. After rolling origins, they are all before the test rows."""
        return self.train if self.fold is None else ~self.test

    @cached_property
    def choosing(self) -> np.ndarray:
        """The rows whose predictions decide among settings and models."""
        return self.fitted if self.choose_on == "oob" else np.logical_or.reduce([fold.scored for fold in self.folds])

    @cached_property
    def folds(self) -> list[Fold]:
        """The folds of a cross-validation, or else the one holdout. By time, a fold is fitted only on its past."""
        if self.fold is None:
            return [Fold(self.train, self.validation)]
        return [
            Fold(self.fitted & (self.fold < number if self.is_by_time else self.fold != number), self.fold == number)
            for number in range(1, int(self.fold.max()) + 1)
        ]

    @cached_property
    def scored_parts(self) -> dict[str, np.ndarray]:
        """The rows that a finished model is scored on, the least used by the search last."""
        parts = {"oob": self.train, "validation": self.validation, "test": self.test}
        return {name: rows for name, rows in parts.items() if rows.any()}

    @property
    def headline_part(self) -> str:
        return list(self.scored_parts)[-1]

    @property
    def headline_rows(self) -> np.ndarray:
        return self.scored_parts[self.headline_part]
