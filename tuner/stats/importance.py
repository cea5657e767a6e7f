"""How the columns are ranked by importance, and the importances' 95% intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from forest import Terms
from tuner.stats.intervals import t_quantile

FAIREST_FIRST = ("permutation", "corrected", "impurity", "mean_gain")
# Shuffling within single trees credits correlated noise.
FAIREST_FIRST_TREE_BY_TREE = ("corrected", "permutation", "impurity", "mean_gain")
# The standard error grows as this power of the importance: a half in theory, and this covered best in simulation.
ERROR_GROWTH = 0.6

type ByMeasure = pd.DataFrame | Mapping[str, np.ndarray]


def ranking_measures(importance: ByMeasure, whole_model: bool = True) -> list[str]:
    """The measures that have values, the fairest first. `whole_model` says what `permutation` was measured on."""
    order = FAIREST_FIRST if whole_model else FAIREST_FIRST_TREE_BY_TREE
    return [name for name in order if name in importance and not np.isnan(importance[name]).all()]


def ranking(importance: ByMeasure) -> np.ndarray:
    """The columns' positions, the most important first, by the fairest measure. The next one settles ties."""
    positions = np.arange(len(importance[next(iter(importance))]))
    return np.lexsort([positions, *(-np.asarray(importance[name]) for name in reversed(ranking_measures(importance)))])


class Estimates(NamedTuple):
    """A measure's value for each column and, if it has them, the ends of their intervals."""

    values: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None

    def columns(self, name: str) -> dict[str, np.ndarray]:
        named = zip((name, f"{name}_low", f"{name}_high"), self, strict=True)
        return {title: values for title, values in named if values is not None}


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def importance_estimates(terms: Terms, by_chance: np.ndarray | None = None, measured_share: float = 1.0) -> Estimates:
    """Intervals for the value that fitting and measuring would give on average over fresh samples.

    The buckets' spread shows how the value depends on the rows that it is measured on. But those rows also train the
    model, so it is a sum over pairs of rows, each in both roles. Such a sum has twice that variance where the column is
    noise, and four times where its signal is clear.

    `by_chance` is as large as the part of the deviations that is the shuffles' luck, which counts only once.
    `measured_share` is the share of the training rows that were measured.
    """
    values, deviations, shares = terms
    if deviations is None or shares is None:
        return Estimates(values)
    if np.count_nonzero(shares > 0) < 2:
        return Estimates(values, *np.full((2, len(values)), np.nan))
    unit = np.abs(deviations).max(axis=1)  # keeps the squares from overflowing
    unit[unit == 0] = 1

    def variance(parts: np.ndarray) -> np.ndarray:
        # A heavy bucket pulls the mean towards itself, which hides that share of its variance.
        return (np.square(parts / unit[:, np.newaxis]) / (1 - shares)).sum(axis=1)

    measured, signal = variance(deviations), np.maximum(values / unit, 0)
    of_rows = measured if by_chance is None else np.maximum(measured - variance(by_chance), 0)
    clarity = np.nan_to_num(signal**2 / (signal**2 + measured))
    error = np.sqrt(measured + (1 + 2 * clarity) * measured_share * of_rows)
    # A value that fell short of the truth also has too small an error, so the interval reaches further upwards.
    t = t_quantile(1 / np.square(shares).sum() - 1)
    lean = np.minimum(np.nan_to_num(ERROR_GROWTH * clarity * error / signal), 1) * min(t, 2.5)
    stretch = np.where(lean > 0, np.expm1(lean) / lean, 1)
    return Estimates(values, values - t * error * unit, values + t * error * unit * stretch)
