"""Predictors whose importance should not be taken at face value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tuner.stats.numerics import one_blas_thread, unit_ranks
from tuner.stats.subsamples import at_most

LEADING = 30
MANY_VALUES = 20
NOTICEABLE = 0.1  # of the top impurity importance
STRONG_CORRELATION = 0.8
MAX_ROWS = 5000


def many_valued(column_profiles: Sequence[Mapping[str, Any]], importances: Mapping[str, np.ndarray]) -> list[str]:
    """Predictors with many values that stand high on impurity, and under half as high on an out-of-bag measure.

    Without such a measure, it is those with many values that stand high in a table where others have few.
    """
    if "impurity" not in importances:
        return []
    impurity = _relative(importances["impurity"])
    distinct = np.array([profile["distinct"] for profile in column_profiles])
    fair = [_relative(importances[name]) for name in ("corrected", "permutation") if name in importances]
    fair = [measure for measure in fair if measure.any()]
    flattered = impurity > 2 * np.max(fair, axis=0) if fair else distinct > 10 * max(distinct.min(), 2)
    # Among columns that all have about as many values, none gains from having them.
    flattered &= (distinct >= max(MANY_VALUES, 2 * distinct.min())) & (impurity >= NOTICEABLE)
    return [column_profiles[index]["name"] for index in _leading(impurity) if flattered[index]]


def correlated(
    values: np.ndarray, level_counts: np.ndarray, names: Sequence[str], importance: np.ndarray, seed: int = 1
) -> list[list[str]]:
    """Groups of leading predictors, linked by strong rank correlations. A group's members share their credit."""
    leading = [index for index in _leading(importance) if level_counts[index] <= 2]  # only these have an order
    ranks = unit_ranks(values[np.ix_(at_most(np.arange(len(values)), MAX_ROWS, seed), np.array(leading, dtype=int))])
    with one_blas_thread():
        products = ranks.T @ ranks
    lengths = np.sqrt(np.diag(products))
    is_strong = np.abs(products) > STRONG_CORRELATION * np.outer(lengths, lengths)
    labels = np.arange(len(leading))
    for _ in leading:  # each predictor takes the first place in its chain
        labels = np.where(is_strong, labels, labels[:, None]).min(axis=1, initial=len(leading))
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return [[names[leading[member]] for member in group] for group in groups if len(group) > 1]


def _relative(importance: np.ndarray) -> np.ndarray:
    positive = np.maximum(np.nan_to_num(importance), 0)
    return positive / (positive.max() or 1.0)


def _leading(importance: np.ndarray) -> list[int]:
    return np.argsort(-np.nan_to_num(importance), kind="stable")[:LEADING].tolist()
