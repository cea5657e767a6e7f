"""Predictors whose importance should not be taken at face value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tuner.stats.correlation import correlated_groups
from tuner.stats.importance import ByMeasure, ranking
from tuner.stats.subsamples import at_most

LEADING = 30
MANY_VALUES = 20
NOTICEABLE = 0.1  # of the top impurity importance
STRONG_CORRELATION = 0.8
MAX_ROWS = 5000


def many_valued(column_profiles: Sequence[Mapping[str, Any]], importances: ByMeasure) -> list[str]:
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
    return [column_profiles[index]["name"] for index in ranking({"impurity": impurity})[:LEADING] if flattered[index]]


def correlated(
    values: np.ndarray, level_counts: np.ndarray, ranked: Mapping[str, int], seed: int = 1
) -> list[list[str]]:
    """Groups of leading predictors, linked by strong rank correlations. A group's members share their credit.

    `ranked` gives each one's index by its name, the most important first.
    """
    names, leading = list(ranked)[:LEADING], list(ranked.values())[:LEADING]
    rows = at_most(np.arange(len(values)), MAX_ROWS, seed)
    groups = correlated_groups(values[np.ix_(rows, leading)], level_counts[leading], STRONG_CORRELATION)
    return [[names[member] for member in group] for group in groups]


def _relative(importance: ArrayLike) -> np.ndarray:
    positive = np.maximum(np.nan_to_num(importance), 0)
    return positive / (positive.max() or 1.0)
