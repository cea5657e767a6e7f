"""Scores of how well a class's probability ranks its rows above the rest."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

lazy import numpy as np

from tuner.metrics.metric import UnitScore
from tuner.task import Task
lazy from tuner.stats import Estimate, Sample

# Takes mass[distinct probabilities, 2], ascending: the weight of the rows outside the class, and of those in it.
# Gives the score, and its slope in each of those weights.
type OfRanking = Callable[[np.ndarray], tuple[float, np.ndarray]]
type Optimism = Callable[[np.ndarray], float]  # of the same mass: the score's bias, times the rows

BINS = 2**19  # running totals share so many among the classes. Rows in one bin tie


@dataclass(frozen=True, kw_only=True)
class RankingScore(UnitScore):
    """The event against the other class or, with more classes, the mean of each against the rest."""

    of_ranking: OfRanking
    optimism: Optimism | None = None

    def add_totals(self, totals: np.ndarray | None, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        ranked, bins = _ranked_classes(sample.task), max(1024, BINS // sample.task.n_classes)
        totals = np.zeros((len(ranked), bins, 2)) if totals is None else totals
        for mass, index in zip(totals, ranked, strict=True):
            # The root spreads out the small probabilities, where the rows of a rare class crowd together.
            bin_of_row = (np.sqrt(predictions[:, index]) * (bins - 1)).astype(np.int64)
            np.add.at(mass.reshape(-1), 2 * bin_of_row + (sample.target == index), sample.weights)
        return totals

    def from_totals(self, totals: np.ndarray, task: Task) -> float:
        return float(np.mean([self.of_ranking(mass)[0] for mass in totals])) if totals.any(axis=1).all() else math.nan

    def _with_influence(self, sample: Sample, predictions: np.ndarray) -> tuple[float, np.ndarray]:
        total, influence, ranked = 0.0, np.zeros(len(sample)), _ranked_classes(sample.task)
        if not sample.class_shares().all():
            return math.nan, influence
        for place, mass in _masses(sample, predictions):
            value, slopes = self.of_ranking(mass)
            total += value
            influence += slopes.ravel()[place]
        return total / len(ranked), influence / len(ranked)

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        found = super()._estimate(sample, predictions)
        return replace(found, low=max(found.low - self._bias(sample, predictions), 0.0))

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        found = super()._difference(sample, first, second)
        favour = self._bias(sample, first) - self._bias(sample, second)
        return Estimate(found.value, found.low + min(favour, 0.0), found.high + max(favour, 0.0))

    def _bias(self, sample: Sample, predictions: np.ndarray) -> float:
        """It matters most with many classes, as their mean has less variance but no less bias."""
        if self.optimism is None or not sample.class_shares().all():
            return 0.0
        return float(np.mean([self.optimism(mass) for _, mass in _masses(sample, predictions)])) / sample.effective_size

    def _curvature_allowance(self, sample: Sample) -> float:
        return 1 + 1 / max(self._rarest_size(sample), 1.0)

    def _step(self, sample: Sample, predictions: np.ndarray) -> float:
        """One more row of a rare class, which the models rank some way apart. Classes of one size need none."""
        shares = sample.class_shares()
        rarity = 1 / shares[shares > 0].min() - np.count_nonzero(shares)
        return float(0.15 * sample.row_step * rarity / len(_ranked_classes(sample.task)))


def area_under_roc(mass: np.ndarray) -> tuple[float, np.ndarray]:
    """By DeLong's placements: the share of the other side that a row is ranked rightly against, ties counting half."""
    running = np.cumsum(mass, axis=0)
    totals = running[-1]
    below = (running - mass / 2) / totals
    area = min(float((mass[:, 1] * below[:, 0]).sum() / mass[:, 1].sum()), 1.0)
    placements = np.column_stack([1 - below[:, 1], below[:, 0]])
    return area, (placements - area) / totals


def average_precision(mass: np.ndarray) -> tuple[float, np.ndarray]:
    """The precision at each threshold, weighted by the recall that it adds.

    A row is flagged at every threshold up to its own. At each of those, with h hits among f flagged, more weight on it
    moves the precision h / f by (1 - h / f) / f if it is in the class, and by -(h / f) / f if not.
    """
    flagged, precision, recall_added = _at_thresholds(mass)
    value = min(float((recall_added * precision).sum()), 1.0)
    of_other = -np.cumsum(recall_added * precision / flagged)
    of_hit = np.cumsum(recall_added * (1 - precision) / flagged) + (precision - value) / mass[:, 1].sum()
    return value, np.column_stack([of_other, of_hit])


def precision_optimism(mass: np.ndarray) -> float:
    """Each row of the class is flagged at its own threshold, so it is sure to count as a hit there."""
    flagged, precision, recall_added = _at_thresholds(mass)
    return float((recall_added * (1 - precision) / flagged).sum())


def _at_thresholds(mass: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weight flagged at each threshold, the precision there, and the recall that it adds."""
    others, hits = np.cumsum(mass[::-1], axis=0)[::-1].T
    flagged = np.where(others + hits > 0, others + hits, 1.0)
    return flagged, hits / flagged, mass[:, 1] / hits[0]


def _masses(sample: Sample, predictions: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each ranked class, every row's place in the flattened mass, and the mass."""
    for index in _ranked_classes(sample.task):
        rank = _ranks(predictions[:, index], sample.fold)
        place = 2 * rank + (sample.target == index)
        yield place, np.bincount(place, sample.row_shares, 2 * rank.max() + 2).reshape(-1, 2)


def _ranks(probabilities: np.ndarray, fold: np.ndarray | None) -> np.ndarray:
    """Whole numbers from 0, equal for ties. Models that each predict a constant rank nothing.

    Pooled, their constants would rank backwards, as a fold that is rich in a class leaves less of it to train on. Any
    model of noise would then seem to gain on them.
    """
    rank = np.unique(probabilities, return_inverse=True)[1]
    if fold is None:
        return rank
    one_of_fold = np.zeros(fold.max() + 1, dtype=rank.dtype)
    one_of_fold[fold] = rank
    return np.zeros_like(rank) if np.array_equal(one_of_fold[fold], rank) else rank


def _ranked_classes(task: Task) -> Sequence[int]:
    return range(task.n_classes) if task.event is None else [task.event]
