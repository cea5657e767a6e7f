"""A smooth, strictly increasing map that brings a model's probabilities closer to how often things happen."""

import math
from dataclasses import dataclass

import numpy as np

from forest.members import inverse_link


@dataclass(frozen=True)
class Calibration:
    """Turns probabilities p into ``softmax(slope * log(p + offset) + intercepts)``.

    For two classes that is a slope and an intercept on the logit, so the rows keep their order.

    Parameters
    ----------
    slope : float
        Above 0. Above 1 it makes the probabilities bolder, and below 1 more cautious.
    intercepts : tuple of float
        One for each class.
    offset : float
        Above 0 and small. A forest's probability may be exactly 0, which has no logarithm.
    """

    slope: float
    intercepts: tuple[float, ...]
    offset: float

    def __post_init__(self) -> None:
        if not (0 < self.slope <= 1e6 and 0 < self.offset <= 1 and all(map(math.isfinite, self.intercepts))):
            raise ValueError("the calibration is impossible")

    def scores(self, probabilities: np.ndarray) -> np.ndarray:
        """The raw scores before the softmax. Both arrays have the classes on their last axis."""
        return self.slope * np.log(probabilities + self.offset) + np.array(self.intercepts)

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        """The calibrated probabilities. Both arrays have the shape (rows, classes)."""
        return inverse_link("softmax", self.scores(probabilities))


def check_calibration(calibration: Calibration | None, n_classes: int) -> None:
    if calibration and not len(calibration.intercepts) == n_classes > 1:
        raise ValueError(f"the calibration does not suit {n_classes} classes")
