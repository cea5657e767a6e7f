"""A loss as the kernels take it, and the way back to the target's own units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.kernels.boosting.layout import LOGISTIC, POISSON, SOFTMAX, SQUARED_ERROR
from forest.members import Link

_MAX_STEP = 4.0  # behind a link. Newton's step has no bound where the hessian nears 0
_MOST_TARGET = 1e15  # once standardised. Only a scored row can lie beyond, and its square would overflow
_LEAST_SHARE = 1e-12  # stands for a class, or a count, that the fitting rows lack


@dataclass(frozen=True, eq=False)
class Objective:
    """Kernels work in float32, so a numeric target is standardised. A raw score is `offset + unit * score`."""

    loss: int
    link: Link
    first_scores: np.ndarray  # the best constant, for each output
    offset: float = 0.0
    unit: float = 1.0
    centre: float = 0.0  # this and the next: the kernels' target is (target - centre) / scale
    scale: float = 1.0
    max_step: float = _MAX_STEP

    @classmethod
    def of(cls, name: str, n_classes: int, target: np.ndarray, weight: np.ndarray) -> Self:
        """From the fitting rows."""
        if name != "auto" and (name == "log_loss") != (n_classes > 0):
            raise ValueError(f"the {name} loss does not suit {'classes' if n_classes else 'a numeric target'}")
        if n_classes == 1:
            raise ValueError("boosting needs at least two classes, but the target has only one class")
        shares = weight / weight.sum()
        if n_classes:
            logs = np.log(np.maximum(np.bincount(target, shares, n_classes), _LEAST_SHARE))
            return cls(SOFTMAX, "softmax", logs) if n_classes > 2 else cls(LOGISTIC, "logistic", np.diff(logs))
        mean = float(np.clip(np.sum(shares * target), target.min(), target.max()))
        if name == "poisson":
            mean = mean if mean > 0 else _LEAST_SHARE
            return cls(POISSON, "log", np.zeros(1), offset=float(np.log(mean)), scale=mean)
        unit = float(np.ldexp(1.0, np.frexp(np.abs(target / 2 - mean / 2).max())[1] - 1))  # multiplies exactly
        return cls(SQUARED_ERROR, "identity", np.zeros(1), mean, unit, mean, unit, np.inf)

    @property
    def n_outputs(self) -> int:
        return len(self.first_scores)

    def standardised(self, target: np.ndarray) -> np.ndarray:
        if self.loss == POISSON and (target < 0).any():
            raise ValueError(f"the poisson loss needs a target of at least 0, not {target.min()}")
        with np.errstate(over="ignore"):
            return np.clip((target / 2 - self.centre / 2) / self.scale * 2, -_MOST_TARGET, _MOST_TARGET)

    def raw(self, scores: np.ndarray) -> np.ndarray:
        return self.offset + self.unit * scores

    def in_own_units(self, losses: np.ndarray) -> np.ndarray:
        """Of losses[rounds, 2]: the loss and the squared error."""
        return losses * self.scale * [1.0 if self.loss == POISSON else self.scale, self.scale]
