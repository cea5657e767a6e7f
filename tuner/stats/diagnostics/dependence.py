"""Partial dependence: the mean prediction when one predictor is set to the same value on every row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from forest import Column
from tuner.stats.diagnostics.distribution import MAX_LEVELS
from tuner.stats.diagnostics.texts import commonest, value_texts
from tuner.stats.numerics import blocks
from tuner.stats.sample import Sample

POINTS = 20
ROWS = 200  # every point averages the same rows, so few are enough for the curve's shape
MAX_CELLS = 500_000  # of those rows, in a wide table
MAX_WALKS = 2_000_000  # those rows x the trees of a large model


def partial_dependence(
    predict: Callable[[np.ndarray], np.ndarray],
    values: np.ndarray,
    index: int,
    column: Column,
    whole: Sample,
    train: np.ndarray,
    seed: int = 1,
    n_trees: int = 1,
) -> dict[str, Any] | None:
    """For the predictor at `index`, over training rows. None when it has no value to set.

    A predictor with gaps is also set to missing: that is a last level or, for numbers, the prediction under `missing`.
    """
    rows = np.flatnonzero(train & (whole.row_shares > 0))
    points = _points(values[rows, index], column)
    if not len(points):
        return None
    has_gaps = bool(np.isnan(values[rows, index]).any())
    points = np.append(points, [np.nan] * has_gaps)
    affordable = min(MAX_CELLS // values.shape[1], MAX_WALKS // max(n_trees, 1))
    rows, shares = _representatives(rows, whole, min(ROWS, max(affordable, 30)), seed)
    background = values[rows]
    means = []
    for block in blocks(len(points), background.size):
        altered = np.tile(background, (len(points[block]), 1))
        altered[:, index] = np.repeat(points[block], len(rows))
        means += np.einsum("prk,r->pk", predict(altered).reshape(len(points[block]), len(rows), -1), shares).tolist()
    if column.kind == "numeric" and not column.levels:
        when_missing = means.pop() if has_gaps else None
        return {"values": points[: len(means)].tolist(), "levels": None, "predictions": means, "missing": when_missing}
    return {"values": None, "levels": value_texts(column, points), "predictions": means}


def _points(values: np.ndarray, column: Column) -> np.ndarray:
    """Values that occur, and that keep clear of the far tails."""
    if column.kind == "categorical":
        return commonest(values, MAX_LEVELS)
    finite = values[np.isfinite(values)]
    distinct = np.unique(finite)
    count = POINTS if column.kind == "numeric" else MAX_LEVELS
    if len(distinct) <= count:
        return distinct
    shares = np.linspace(0.02, 0.98, count)
    points = np.unique(np.quantile(finite, shares, method="nearest"))
    if len(points) <= count // 4:  # one value, often 0, has most of the rows
        points = np.union1d(points, np.quantile(distinct, shares[::2], method="nearest"))
    return points


def _representatives(rows: np.ndarray, whole: Sample, limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their shares. Even steps through the weight in the target's order keep the curve at the right height."""
    shares = whole.row_shares[rows] / whole.row_shares[rows].sum()
    if len(rows) <= limit:
        return rows, shares
    order = np.random.default_rng(seed).permutation(len(rows))
    order = order[np.argsort(whole.target[rows[order]], kind="stable")]
    picked = np.searchsorted(np.cumsum(shares[order]), (np.arange(limit) + 0.5) / limit)
    return rows[order[picked]], np.full(limit, 1 / limit)
