"""How the target goes with one predictor: histograms by class, or the target by levels or bands."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from forest import Column
from tuner.stats.diagnostics.texts import DAY, MISSING, commonest, value_text, value_texts
from tuner.stats.sample import Sample

MAX_LEVELS = 12
MAX_BINS = 30
BANDS = 10
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class _Bins:
    of_row: np.ndarray  # -1 for a row in none
    edges: list[float] | None = None
    levels: list[str] | None = None

    def __len__(self) -> int:
        return len(self.edges) - 1 if self.edges else len(self.levels or ())


def distribution(values: np.ndarray, column: Column, sample: Sample) -> dict[str, Any]:
    """`values` is the one predictor, on the sample's rows. Counts, means and quantiles are weighted.

    Levels include one for gaps. Bins between edges cannot, so `missing` counts the rows that they leave out, and
    `beyond` those past the outer edges.
    """
    has_weight = sample.row_shares > 0
    values, sample = values[has_weight], sample.take(has_weight)
    bins = _bins(values, column, even=sample.task.n_classes > 0)
    inside, gaps = bins.of_row >= 0, np.isnan(values)
    record: dict[str, Any] = {"edges": bins.edges, "levels": bins.levels}
    record |= {"missing": int((~inside & gaps).sum()), "beyond": int((~inside & ~gaps).sum())}
    of_row, target, weight = bins.of_row[inside], sample.target[inside], sample.row_shares[inside] * len(sample)
    record["rows"] = np.bincount(of_row, minlength=len(bins)).tolist()
    if sample.task.classes:
        cells = target.astype(np.intp) * len(bins) + of_row
        counts = np.bincount(cells, None if sample.weight is None else weight, sample.task.n_classes * len(bins))
        return record | {"counts": counts.reshape(sample.task.n_classes, len(bins)).tolist()}
    members = [of_row == index for index in range(len(bins))]
    return record | {
        "mean": [float(np.average(target[rows], weights=weight[rows])) for rows in members],
        "quantiles": [
            np.quantile(target[rows], QUANTILES, weights=weight[rows], method="inverted_cdf").tolist()
            for rows in members
        ],
    }


def _bins(values: np.ndarray, column: Column, even: bool) -> _Bins:
    if column.kind == "categorical":
        return _by_level(values, column, commonest(values, MAX_LEVELS + 1))
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= MAX_LEVELS:
        return _by_level(values, column, distinct)
    finite = values[np.isfinite(values)]
    if column.kind == "date" or column.levels:
        return _named_bands(values, column, finite)
    if not even:
        edges = _band_edges(finite)
        return _Bins(_between(np.clip(values, edges[0], edges[-1]), edges), edges=edges.tolist())
    edges = _even_edges(finite)
    return _Bins(_between(values, edges), edges=edges.tolist())


def _by_level(values: np.ndarray, column: Column, shown: np.ndarray) -> _Bins:
    gaps = np.isnan(values)
    is_pooled = column.kind == "categorical" and len(shown) + gaps.any() > MAX_LEVELS
    if is_pooled:
        shown = shown[: MAX_LEVELS - 1 - gaps.any()]
    levels = value_texts(column, shown) + ["(all others)"] * bool(is_pooled)
    of_row = np.full(len(values), len(shown))
    for index, value in enumerate(shown):
        of_row[values == value] = index
    return _with_gaps(of_row, levels, gaps)


def _named_bands(values: np.ndarray, column: Column, finite: np.ndarray) -> _Bins:
    of_row = _between(values, _band_edges(finite))
    step = DAY if np.ptp(finite) > 3 * BANDS * DAY else 1
    bands = [values[of_row == index] // step * step for index in range(of_row.max() + 1)]
    levels = [f"{value_text(column, band.min())} to {value_text(column, band.max())}" for band in bands]
    return _with_gaps(of_row, levels, np.isnan(values))


def _with_gaps(of_row: np.ndarray, levels: list[str], gaps: np.ndarray) -> _Bins:
    return _Bins(np.where(gaps, len(levels), of_row), levels=levels + [MISSING] * bool(gaps.any()))


def _band_edges(finite: np.ndarray) -> np.ndarray:
    """Quantiles that are values of the column, so that no band is empty."""
    edges = np.unique(np.quantile(finite, np.linspace(0, 1, BANDS + 1), method="inverted_cdf"))
    if len(edges) <= BANDS // 2:  # one value, often 0, has most of the rows: band the others
        edges = np.unique(np.quantile(np.unique(finite), np.linspace(0, 1, BANDS + 1), method="inverted_cdf"))
        edges = np.union1d(edges[2:], np.unique(finite)[:2])
    return edges


def _even_edges(finite: np.ndarray) -> np.ndarray:
    """Bins of a round width. A few far values are left beyond them, or all others would share one bin."""
    inner_low, inner_high = np.quantile(finite, [0.005, 0.995], method="nearest").tolist()
    margin = (inner_high - inner_low) / 2 or np.inf
    near = finite[(finite >= inner_low - margin) & (finite <= inner_high + margin)]
    low, high = float(near.min()), float(near.max())
    count = int(np.clip(2 * len(finite) ** (1 / 3), 8, MAX_BINS - 2))
    rough = high / count - low / count
    power = 10.0 ** np.floor(np.log10(rough))
    width = next(power * step for step in (1, 2, 5, 10) if power * step >= rough)
    if np.all(finite == np.round(finite)):
        width = max(width, 1.0)
    with np.errstate(over="ignore"):
        edges = np.arange(np.floor(low / width), np.floor(high / width) + 2) * width
    if len(edges) < 2 or not np.isfinite(edges).all() or any(a >= b for a, b in pairwise(edges)):
        return np.array([low, high])  # at the limits of float64
    edges[0], edges[-1] = min(edges[0], low), max(edges[-1], high)
    return edges


def _between(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A bin holds its lower edge, and the last one its upper edge too."""
    of_row = np.searchsorted(edges[1:-1], values, side="right")
    return np.where((values >= edges[0]) & (values <= edges[-1]), of_row, -1)
