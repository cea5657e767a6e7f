"""What a model remembers of its training data, so that new data can be held against it.

It is per column, and holds ranges, bin edges and counts: nothing links one column's value to another's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from forest import Schema

SHIFT_BINS = 10
SAMPLE_ROWS = 50_000  # bins are counted on a sample; ranges and gaps on every row
LARGEST = float(np.finfo(np.float64).max)  # stands in for infinity, which JSON lacks


def training_profile(
    schema: Schema,
    values: np.ndarray,
    rows: np.ndarray,
    residuals: np.ndarray | None = None,
    weight: np.ndarray | None = None,
) -> dict[str, Any]:
    """The JSON for `model.metadata["profile"]`.

    `rows` masks the rows that the model was fitted on. `residuals` are a regression's out-of-bag ones, NaN where a
    row has none.
    """
    sample = np.flatnonzero(rows)
    if len(sample) > SAMPLE_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(sample, SAMPLE_ROWS, replace=False))
    columns = []
    for index, column in enumerate(schema.columns):
        cells, sampled = values[:, index][rows], values[sample, index]
        present = cells[~np.isnan(cells)]
        edges = _common_levels(sampled) if column.kind == "categorical" else _decile_edges(sampled)
        ranged = column.kind != "categorical" and len(present) > 0
        columns.append(
            {
                "range": [max(float(present.min()), -LARGEST), min(float(present.max()), LARGEST)] if ranged else None,
                "gaps": len(present) < len(cells),
                "edges": edges.tolist(),
                "counts": bin_counts(sampled, edges, column.kind == "categorical").tolist(),
            }
        )
    return {"columns": columns, "log_smearing": None if residuals is None else _log_smearing(residuals, rows, weight)}


@dataclass(frozen=True, eq=False)
class TrainingProfile:
    """The same, read back as arrays with one entry per column."""

    low: np.ndarray
    high: np.ndarray
    had_gaps: np.ndarray
    edges: list[np.ndarray]
    counts: list[np.ndarray]
    log_smearing: float  # NaN when there were no out-of-bag rows
    is_flagged: np.ndarray  # whether the column can raise a flag
    is_steady: np.ndarray  # whether new data should be distributed as the training data were

    @classmethod
    def from_json(cls, profile: dict[str, Any]) -> Self:
        columns = profile["columns"]
        low, high = np.array([column["range"] or [-LARGEST, LARGEST] for column in columns], dtype=np.float64).T
        return cls(
            low=np.where(low == -LARGEST, -np.inf, low),
            high=np.where(high == LARGEST, np.inf, high),
            had_gaps=np.array([column["gaps"] for column in columns], dtype=bool),
            edges=[np.array(column["edges"], dtype=np.float64) for column in columns],
            counts=[np.array(column["counts"], dtype=np.int64) for column in columns],
            log_smearing=np.nan if profile["log_smearing"] is None else float(profile["log_smearing"]),
            is_flagged=np.ones(len(columns), bool),
            is_steady=np.ones(len(columns), bool),
        )

    def allowing_for_time(self, names: Sequence[str], recipe: dict[str, Any]) -> Self:
        """A calendar part is checked through its own date. It is no news that the time has moved on since training."""
        is_part = np.isin(names, list(recipe.get("calendar", ())))
        moves_on = np.isin(names, [*recipe.get("time", ()), *recipe.get("follows_time", ())])
        starts_over = np.isin(names, recipe.get("time", [])[1:])  # the month and day beside a year
        low, high = np.where(starts_over, -np.inf, self.low), np.where(moves_on, np.inf, self.high)
        return replace(self, low=low, high=high, is_flagged=~is_part, is_steady=~is_part & ~moves_on)


def bin_counts(cells: np.ndarray, edges: np.ndarray, categorical: bool) -> np.ndarray:
    """Rows up to each edge (for categories: of each listed level), then the rest, then the gaps."""
    ordered = np.sort(cells)  # gaps go last
    present = np.searchsorted(ordered, np.nan)
    through = np.searchsorted(ordered, edges, side="right")
    if categorical:
        through = np.cumsum(through - np.searchsorted(ordered, edges))
    bounds = np.concatenate([[0], through, [present, len(cells)]])
    return bounds[1:] - bounds[:-1]


def _decile_edges(cells: np.ndarray) -> np.ndarray:
    ordered = np.sort(cells[np.isfinite(cells)])
    if not len(ordered):
        return ordered
    edges = ordered[np.arange(1, SHIFT_BINS) * len(ordered) // SHIFT_BINS]
    # A value that fills a decile gets a bin of its own, or a column of 95% ones would have a single bin.
    heavy = edges[1:][(edges[1:] == edges[:-1]) & (edges[1:] > ordered[0])]
    return np.union1d(edges, np.nextafter(heavy, -np.inf))


def _common_levels(cells: np.ndarray) -> np.ndarray:
    levels, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[: 2 * SHIFT_BINS]])


def _log_smearing(residuals: np.ndarray, rows: np.ndarray, weight: np.ndarray | None) -> float | None:
    """The log of Duan's factor, the mean of exp(residual). As a log it is finite on any scale."""
    usable = rows & np.isfinite(residuals) & (True if weight is None else weight > 0)
    if not usable.any():
        return None
    top = residuals[usable].max()
    mean = np.average(np.exp(residuals[usable] - top), weights=None if weight is None else weight[usable])
    return float(top + np.log(mean))
