"""Prediction intervals: each row's own spread, times quantiles of the residuals in units of their spreads."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from forest.members import BoostedMember
from forest.schema import Schema
from forest.trees import level_starts


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """What turns a model's predictions of a number into intervals, at any level.

    Parameters
    ----------
    spread : BoostedMember
        With the log link. It reads the model's columns and then its prediction, and predicts the square root of the
        absolute residual. A row's spread is the square of that.
    shares : ndarray of shape (points,)
        Ascending, between 0 and 1, and symmetric about a half. The ends are as far as the rows could tell.
    centres : ndarray of shape (bands,)
        Ascending predictions, each amid a band of them. Quantiles are interpolated between these.
    quantiles : ndarray of shape (bands, points)
        Of residual / spread, at each of `shares`.
    limits : ndarray of shape (2,)
        The least and greatest value that the target can take. They may be infinite.
    """

    spread: BoostedMember
    shares: np.ndarray
    centres: np.ndarray
    quantiles: np.ndarray
    limits: np.ndarray

    def __post_init__(self) -> None:
        shapes = self.quantiles.shape == (*self.centres.shape, *self.shares.shape) and self.limits.shape == (2,)
        if not (shapes and self.quantiles.size and self.spread.link == "log"):
            raise ValueError("the parts of the prediction intervals do not fit together")
        tables = (np.hstack([0, self.shares, 1]), self.centres, self.quantiles)
        if not all(np.isfinite(each).all() and (np.diff(each) >= 0).all() for each in tables):
            raise ValueError("the quantiles of the prediction intervals must be finite and in order")
        if not self.limits[0] <= self.limits[1]:
            raise ValueError("the limits of the prediction intervals must be in order")

    def supports(self, level: float) -> bool:
        """Whether there were enough rows to place both ends of an interval of this level."""
        return bool(0 < level <= self.highest_level + 1e-12)

    @property
    def highest_level(self) -> float:
        """That of the interval between the most extreme residuals."""
        return float(1 - 2 * self.shares[0])

    def bounds(self, values: np.ndarray, predictions: np.ndarray, level: float, threads: int = 1) -> np.ndarray:
        """Intervals that the target falls below as often as above.

        Parameters
        ----------
        values : ndarray of shape (rows, columns)
            As `Schema.matrix` gives them.
        predictions : ndarray of shape (rows,)
            The model's, for those rows.
        level : float
            The share of targets to cover: above 0, and at most `highest_level`.
        threads : int, default=1
            The result is the same on any number.

        Returns
        -------
        ndarray of shape (rows, 2)
            The low and high ends.
        """
        if not self.supports(level):
            raise ValueError(f"the level must be above 0 and at most {self.highest_level:.6g}, not {level!r}")
        ends = [(1 - level) / 2, (1 + level) / 2]
        by_band = np.array([np.interp(ends, self.shares, band) for band in self.quantiles])
        reach = np.column_stack([np.interp(predictions, self.centres, end) for end in by_band.T])
        spread = np.square(self.spread.predict(np.column_stack([values, predictions]), threads))
        return np.clip(predictions[:, np.newaxis] + spread[:, np.newaxis] * reach, *self.limits)

    def recoded(self, old: Schema, new: Schema) -> Self:
        """The same intervals for a model whose columns have other levels. A level that `old` lacks stays unseen."""
        slots = []
        for start, before, after in zip(level_starts(old.level_counts)[:-1], old.columns, new.columns, strict=True):
            if before.kind == "categorical":
                unseen, slot_of = start + len(before.levels) + 1, dict(zip(before.levels, count(start + 1)))
                slots += [start, *(slot_of.get(level, unseen) for level in after.levels), unseen]
        ranks = self.spread.trees.level_ranks.take(np.array(slots, int), axis=1)
        trees = replace(self.spread.trees, level_counts=spread_level_counts(new.level_counts), level_ranks=ranks)
        return replace(self, spread=replace(self.spread, trees=trees))


def spread_level_counts(level_counts: np.ndarray) -> np.ndarray:
    return np.append(level_counts, -1)


def check_intervals(intervals: PredictionIntervals | None, level_counts: np.ndarray, n_classes: int) -> None:
    if intervals and (
        n_classes or not np.array_equal(intervals.spread.level_counts, spread_level_counts(level_counts))
    ):
        raise ValueError("the prediction intervals were made for another target or other columns")
