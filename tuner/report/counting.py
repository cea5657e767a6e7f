"""Weighted counts behind the charts of predictions. No result grows with the number of rows."""

import numpy as np
import pandas as pd

from tuner.metrics import METRICS
from tuner.stats import Sample, share_estimate
from tuner.task import task_of


def ratio(top: np.ndarray, bottom: np.ndarray | float) -> np.ndarray:
    """NaN where the bottom is zero."""
    return top / np.where(np.asarray(bottom) > 0, bottom, np.nan)


def confusion(actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray, n_classes: int) -> np.ndarray:
    """Weights by [actual, predicted]."""
    return np.bincount(actual * n_classes + predicted, weight, n_classes**2).reshape(n_classes, n_classes)


class Ranking:
    """What is flagged at each threshold of one class's probability. Needs rows both in and out of the class."""

    def __init__(self, probability: np.ndarray, in_class: np.ndarray, weight: np.ndarray) -> None:
        as_two_classes = Sample(in_class.astype(int), task_of(2), weight)
        self.auc = METRICS["auc"].score(as_two_classes, np.column_stack([1 - probability, probability]))
        negated, place = np.unique(-probability, return_inverse=True)
        # Falling thresholds, after a first that flags nothing.
        self._thresholds = np.r_[np.inf, -negated]
        self._hits = np.r_[0, np.bincount(place, weight * in_class).cumsum()]
        self._alarms = np.r_[0, np.bincount(place, weight * ~in_class).cumsum()]
        self._recall, self._false_rate = self._hits / self._hits[-1], self._alarms / self._alarms[-1]
        self._precision = ratio(self._hits, self._hits + self._alarms)
        self._total = self._hits[-1] + self._alarms[-1]

    @property
    def prevalence(self) -> float:
        return float(self._hits[-1] / self._total)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self._recall) @ self._precision[1:])

    def at(self, thresholds: np.ndarray) -> pd.DataFrame:
        """The result of flagging rows whose probability is at least each threshold."""
        return self._rows(np.searchsorted(-self._thresholds, -thresholds, side="right") - 1, thresholds)

    def thresholds(self, most: int) -> np.ndarray:
        """Every probability that a row has or, of more than `most`, that many spread along the curves."""
        return (
            self._thresholds[1:] if len(self._thresholds) <= most else self.curve(most - 1)["threshold"].to_numpy()[1:]
        )

    def reaching(self, recalls: np.ndarray) -> np.ndarray:
        """The highest threshold that reaches each recall above 0."""
        return self._thresholds[np.searchsorted(self._recall, recalls)]

    def curve(self, points: int) -> pd.DataFrame:
        """At most about `points` thresholds, evenly spaced along the ROC and precision-recall curves together."""
        moves = np.diff(self._recall) + np.diff(self._false_rate) + np.nan_to_num(np.abs(np.diff(self._precision)))
        travelled = np.r_[0, moves.cumsum()]
        kept = np.unique(np.r_[1, np.searchsorted(travelled, np.linspace(0, travelled[-1], points))])
        return self._rows(kept, np.where(kept > 0, self._thresholds[kept], np.nan))

    def _rows(self, places: np.ndarray, thresholds: np.ndarray) -> pd.DataFrame:
        hits, alarms = self._hits[places], self._alarms[places]
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "true_positives": hits,
                "false_positives": alarms,
                "false_negatives": self._hits[-1] - hits,
                "true_negatives": self._alarms[-1] - alarms,
                "flagged": (hits + alarms) / self._total,
                "precision": self._precision[places],
                "recall": self._recall[places],
                "false_positive_rate": self._false_rate[places],
                "error_rate": (alarms + self._hits[-1] - hits) / self._total,
            }
        )


def equal_groups(values: np.ndarray, most: int, smallest: int) -> np.ndarray:
    """Number the rows by quantile group, from 0 with no gaps. Equal values stay together."""
    n_groups = int(np.clip(len(values) // smallest, 2, most))
    cuts = np.quantile(values, np.arange(1, n_groups) / n_groups)
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]


def calibration(
    stated: np.ndarray, happened: np.ndarray, weight: np.ndarray, row: np.ndarray | None = None
) -> pd.DataFrame:
    """The share that came true, with its interval, in groups of rows that were given similar probabilities.

    `row` tells which entries are one row's, in the repeats of a cross-validation.
    """
    repeats = 1 if row is None else len(row) / len(np.unique(row))
    group, records = _tenths(stated), []
    for own in (group == index for index in range(group.max() + 1)):
        sample = Sample(happened[own], task_of(2), weight[own], None if row is None else row[own])
        observed = share_estimate(sample, happened[own])
        records.append(
            [sample.mean(stated[own]), observed.value, observed.low, observed.high, round(len(sample) / repeats)]
        )
    return pd.DataFrame(records, columns=["predicted", "observed", "low", "high", "rows"])


def _tenths(stated: np.ndarray, smallest: int = 10) -> np.ndarray:
    """Number the rows by tenth of the range up to the highest probability. A thin tenth joins its neighbour."""
    tenth = np.minimum(10 * stated / (stated.max() or 1), 9).astype(int)
    group_of, group, held, to_come = [], 0, 0, len(stated)
    for size in np.bincount(tenth).tolist():
        if held >= smallest and to_come >= smallest:
            group, held = group + 1, 0
        group_of.append(group)
        held, to_come = held + size, to_come - size
    return np.array(group_of)[tenth]


def quantiles(values: np.ndarray, weight: np.ndarray, shares: list[float]) -> np.ndarray:
    return np.quantile(values, shares, weights=weight, method="inverted_cdf")


def even_edges(values: np.ndarray, bins: int) -> np.ndarray:
    """Bins over the values' range, less any far outliers, which would squeeze the rest into one bin."""
    low, high = np.quantile(values, [0.005, 0.995])
    low, high = max(values.min(), low - (high - low) / 4), min(values.max(), high + (high - low) / 4)
    if high - low <= 1e-12 * abs(high):
        pad = max(abs(high), 1.0) / 2
        low, high = low - pad, high + pad
    return np.linspace(low, high, bins + 1)


def padded(values: np.ndarray) -> tuple[float, float] | None:
    """Limits for an axis, a little wider than the values. None unless they have a spread."""
    known = values[np.isfinite(values)]
    pad = 0.07 * np.ptp(known) if len(known) else 0
    return (known.min() - pad, known.max() + pad) if pad > 1e-12 * np.abs(known).max(initial=0) else None


def middles(edges: np.ndarray) -> np.ndarray:
    return edges[1:] / 2 + edges[:-1] / 2  # halved first, as the sum could overflow
