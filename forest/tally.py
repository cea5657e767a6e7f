"""Per-row sums of the trees' predictions. They are exact, so blocks of trees add up in any order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from forest.settings import Grid


class TargetRange(NamedTuple):
    """A regression target's power-of-two scale and, in units of it, the middle and half width of its range."""

    scale: float = 1.0
    centre: float = 0.0
    radius: float = 1.0

    @classmethod
    def of(cls, target: np.ndarray) -> Self:
        scale = float(np.ldexp(1.0, max(int(np.frexp(np.abs(target).max())[1]) - 1, -1000)))
        low, high = float(target.min()) / scale, float(target.max()) / scale
        return cls(scale, (low + high) / 2, (high - low) / 2 or 1.0)


def channel_count(n_classes: int, spread: bool = False) -> int:
    """Sums per row and setting: a mean's two parts, the second of two classes' share, or every class's share.

    With `spread` one more follows: `spread_term` for regression, else the `coarse` sum of the other channels' squares.
    """
    return {0: 2, 2: 1}.get(n_classes, n_classes) + spread


def mean_predictions(sums: np.ndarray, counts: np.ndarray | int, n_classes: int, scale: float) -> np.ndarray:
    """Turn sums[rows, channels] over `counts` trees into means or class probabilities; NaN where there is no tree."""
    with np.errstate(invalid="ignore"):
        if n_classes == 0:
            return (sums[:, 0] + sums[:, 1]) / counts * scale
        if n_classes == 2:
            probabilities = np.empty((2, len(sums))).T
            probabilities[:, 1] = sums[:, 0]
            probabilities[:, 0] = counts - probabilities[:, 1]
            return probabilities / np.reshape(counts, (-1, 1))
        return sums[:, :n_classes] / np.reshape(counts, (-1, 1))


@dataclass(eq=False)
class Tally:
    """What some trees predict for some rows, at every point of a grid.

    The sums are exact, so tallies of the same rows and grid add up with ``+=`` in any order.

    Attributes
    ----------
    rows : ndarray of int64
        The dataset's rows that are scored, ascending.
    counts : ndarray of int64, shape (rows,)
        The trees that scored each row: for a training row, those that left it out of bag.
    sums : ndarray of shape (rows, numvars, rules, channels)
        Read them through `predictions` and `tree_variance`.
    n_classes : int
        0 for regression.
    target_range : TargetRange
        The units of a regression's sums.
    """

    rows: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    n_classes: int
    target_range: TargetRange

    @classmethod
    def empty(cls, rows: np.ndarray, grid: Grid, n_classes: int, target_range: TargetRange, spread: bool) -> Self:
        """The tally of no trees."""
        shape = (len(rows), len(grid.numvars), len(grid.rules), channel_count(n_classes, spread))
        return cls(rows, np.zeros(len(rows), np.int64), np.zeros(shape), n_classes, target_range)

    @property
    def has_spread(self) -> bool:
        """Whether it holds what `tree_variance` needs."""
        return self.sums.shape[-1] > channel_count(self.n_classes)

    def __iadd__(self, other: Self) -> Self:
        if self.sums.shape != other.sums.shape or not np.array_equal(self.rows, other.rows):
            raise ValueError("only tallies of the same rows and grid add up")
        self.counts += other.counts
        self.sums += other.sums
        return self

    @classmethod
    def total(cls, tallies: list[Tally]) -> Tally:
        """Add the others into the first, emptying the list of them so that each is freed at once."""
        while len(tallies) > 1:
            tallies[0] += tallies.pop()
        return tallies[0]

    def predictions(self, numvars: int = 0, rule: int = 0) -> np.ndarray:
        """Means, or probabilities[rows, classes], at the grid point with these indices."""
        return mean_predictions(self.sums[:, numvars, rule], self.counts, self.n_classes, self.target_range.scale)

    def tree_variance(self, numvars: int = 0, rule: int = 0) -> np.ndarray:
        """Each row's sample variance over its trees, in the units of MSE or Brier score; NaN under two trees."""
        if not self.has_spread:
            raise ValueError("this tally was made without spread=True")
        sums, unit = np.ascontiguousarray(self.sums[:, numvars, rule]), 1.0
        counts = np.where(self.counts > 1, self.counts, np.nan)
        if self.n_classes == 0:
            scale, centre, radius = self.target_range
            squared_mean, unit = (((sums[:, 0] + sums[:, 1]) / counts - centre) / radius) ** 2, (radius * scale) ** 2
        else:
            squared_mean = np.einsum("ij,ij->i", sums[:, :-1], sums[:, :-1]) / counts**2
        return np.maximum(sums[:, -1] - counts * squared_mean, 0) / (counts - 1) * unit

    def subset(self, numvars: Sequence[int], rules: Sequence[int]) -> Self:
        """A copy for the smaller grid with these indices."""
        return replace(self, counts=self.counts.copy(), sums=self.sums.take(numvars, axis=1).take(rules, axis=2))

    def arrays(self) -> dict[str, np.ndarray]:
        """Every attribute as an array, by name."""
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`."""
        target_range = TargetRange(*arrays["target_range"].tolist())
        return cls(arrays["rows"], arrays["counts"], arrays["sums"], int(arrays["n_classes"]), target_range)
