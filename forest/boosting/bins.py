"""Numeric columns as at most 255 bins. It is done once, and every booster on the table shares the result."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.dataset import Dataset
from forest.kernels.boosting.layout import MAX_BINS
from forest.threads import in_order

_CURVED = 0.9  # so the bins at the ends hold a tenth of an even share of the rows, and those in the middle 1.45


@dataclass(frozen=True, eq=False)
class BinnedTable:
    """A dataset whose numeric columns are binned for boosting. Make one with `of`.

    Attributes
    ----------
    dataset : Dataset
        All rows. Only the values of its training rows place the cuts, and no target does.
    bins : ndarray of uint8, shape (columns, rows)
        0 for a missing value, otherwise 1 plus the number of the column's cuts that the value exceeds. A categorical
        column has zeros, since each booster encodes it from its own rows.
    cuts : ndarray of shape (columns, 256)
        The highest value that belongs in each bin from 1 on. The last bin's is infinity.
    n_bins : ndarray of shape (columns,)
        With bin 0.
    """

    dataset: Dataset
    bins: np.ndarray
    cuts: np.ndarray
    n_bins: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, max_bins: int = MAX_BINS - 1, threads: int = 1) -> Self:
        """Bin a dataset from its ranks.

        Parameters
        ----------
        dataset : Dataset
            The table.
        max_bins : int, default=255
            The most bins for a column's values, from 2 to 255. Missing values have one more.
        threads : int, default=1
            The result is the same on any number.

        Returns
        -------
        BinnedTable
        """
        if not 2 <= max_bins < MAX_BINS:
            raise ValueError(f"max_bins must be from 2 to {MAX_BINS - 1}, not {max_bins!r}")
        codes, n_columns = dataset.codes, dataset.n_columns
        bins, n_bins = np.zeros((n_columns, dataset.n_rows), np.uint8), np.ones(n_columns, np.int64)
        cuts = np.full((n_columns, MAX_BINS), np.inf)
        counted = dataset.train if dataset.weight is None else dataset.train & (dataset.weight > 0)
        rows = slice(None) if counted.all() else np.flatnonzero(counted)

        def bin_column(column: int) -> None:
            size, start, own = codes.sizes[column], codes.value_starts[column], codes.matrix[column].astype(np.intp)
            values = codes.values[start + 1 : start + size]
            found = _cuts(values, np.bincount(own[rows], minlength=size)[1:], max_bins)
            codes_in_bin = np.diff([-1, 0, *np.searchsorted(values, found, side="right"), len(values)])
            np.repeat(np.arange(len(codes_in_bin), dtype=np.uint8), codes_in_bin).take(
                own, out=bins[column], mode="clip"
            )
            cuts[column, 1 : len(found) + 1], n_bins[column] = found, len(codes_in_bin)

        list(in_order(bin_column, np.flatnonzero(dataset.level_counts < 0).tolist(), threads))
        return cls(dataset, bins, cuts, n_bins)


def _cuts(values: np.ndarray, counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Cuts halfway between neighbours among the ascending `values` that some row has."""
    if not counts.all():
        values, counts = values[counts > 0], counts[counts > 0]
    lower = np.arange(len(values) - 1) if len(values) <= max_bins else _quantile_ends(counts, max_bins)
    low, high = values[lower], values[lower + 1]
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)  # adjacent floats and infinities have no middle


def _quantile_ends(counts: np.ndarray, max_bins: int) -> np.ndarray:
    """The index of the last value in each bin but the last.

    A value that many rows share counts as no more than a bin's worth, so that it leaves bins for the others. Bins
    narrow towards both ends, where a skewed column's values lie far apart and a target changes most from row to row.
    """
    most = counts.sum() / max_bins
    for _ in range(4):  # capping lowers a bin's worth in turn
        if counts.max() <= most:
            break
        counts = np.minimum(counts, int(most) + 1)
        most = counts.sum() / max_bins
    even, running = np.arange(1, max_bins) / max_bins, np.cumsum(counts)
    shares = _CURVED * even * even * (3 - 2 * even) + (1 - _CURVED) * even
    return np.unique(
        np.minimum(np.searchsorted(running, np.ceil(shares * running[-1]).astype(np.int64)), len(counts) - 2)
    )
