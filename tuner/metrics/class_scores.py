"""Scores that are made of each class's counts of right and wrong predictions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

lazy import numpy as np

from tuner.metrics.metric import UnitScore
from tuner.task import Task
lazy from tuner.stats import Estimate, Sample, intervals

# Takes three arrays of weights by class: rows rightly put in it, rows that belong in it, and rows put in it.
type OfClass = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_NUDGE = 1e-6  # of a count, to find the score's slope in it


@dataclass(frozen=True, kw_only=True)
class ClassScore(UnitScore):
    """The mean of a score per class, over the classes for which that is defined."""

    of_class: OfClass
    event_only: bool = False  # with two classes, score the event alone
    counts_classes = True

    def add_totals(self, totals: np.ndarray | None, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        more = _counts(sample, sample.predicted_classes(predictions), sample.weights)
        return more if totals is None else totals + more

    def from_totals(self, totals: np.ndarray, task: Task) -> float:
        by_class = self._by_class(totals, task)
        return math.nan if np.isnan(by_class).all() else float(np.nanmean(by_class))

    def _with_influence(self, sample: Sample, predictions: np.ndarray) -> tuple[float, np.ndarray]:
        predicted, task = sample.predicted_classes(predictions), sample.task
        counts = _counts(sample, predicted, sample.row_shares)
        scored_classes = int(np.count_nonzero(~np.isnan(self._by_class(counts, task))))
        slopes = []
        for kind, count in zip(np.eye(3), counts, strict=True):
            nudge = _NUDGE * np.outer(kind, count)
            rise = self._by_class(counts + nudge, task) - self._by_class(counts - nudge, task)
            slopes.append(np.nan_to_num(rise) / (2 * _NUDGE * np.where(count > 0, count, 1) * max(scored_classes, 1)))
        of_hit, of_actual, of_predicted = slopes
        influence = (
            (predicted == sample.target) * of_hit[predicted] + of_actual[sample.target] + of_predicted[predicted]
        )
        return self.from_totals(counts, task), influence - sample.mean(influence)

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        """A class with no hit, or no miss, shows no variance. Allow for the share that so few units could hide."""
        found = super()._estimate(sample, predictions)
        if math.isnan(found.low):
            return found
        counts = _counts(sample, sample.predicted_classes(predictions), sample.row_shares)
        hits, actual, _ = counts
        unseen = np.array([share and share * intervals.unseen_share(share * sample.effective_size) for share in actual])
        rise = self._moves(counts, np.maximum(unseen - hits, 0), sample.task).max()
        fall = self._moves(counts, np.minimum(actual - unseen - hits, 0), sample.task).min()
        low, high = min(found.low, found.value + fall), max(found.high, found.value + rise)
        return Estimate(found.value, max(float(low), 0.0), min(float(high), 1.0))

    def _step(self, sample: Sample, predictions: np.ndarray) -> float:
        counts = _counts(sample, sample.predicted_classes(predictions), sample.row_shares)
        hits, actual, _ = counts
        rows = 1.5 if sample.is_cross_validated else 1.0  # other training rows might have led to more hits
        more_hits = np.minimum(rows * sample.row_step, actual / 2) * np.where(hits < actual / 2, 1, -1)
        return float(np.abs(self._moves(counts, more_hits, sample.task)).max())

    def _moves(self, counts: np.ndarray, more_hits: np.ndarray, task: Task) -> np.ndarray:
        """How far the score moves if one class alone gains its `more_hits`, for each class."""
        before = self._by_class(counts, task)
        after = self._by_class(counts + np.outer([1, 0, 1], more_hits), task)
        return np.nan_to_num(after - before) / max(int(np.count_nonzero(~np.isnan(before))), 1)

    def _by_class(self, counts: np.ndarray, task: Task) -> np.ndarray:
        """NaN for a class that does not count."""
        with np.errstate(invalid="ignore", divide="ignore"):
            by_class = self.of_class(*counts)
        if self.event_only and task.event is not None:
            return np.where(np.arange(task.n_classes) == task.event, by_class, np.nan)
        return by_class


def _counts(sample: Sample, predicted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    pairs = ((predicted, weight * (predicted == sample.target)), (sample.target, weight), (predicted, weight))
    return np.array([np.bincount(classes, weights, sample.task.n_classes) for classes, weights in pairs])
