"""Predictors as integer codes. It is done once, and every tree of every fit on those rows shares the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.kernels.ranks import assign_codes, count_codes, fill_sort_keys
from forest.threads import in_order

MAX_CELLS = 2**31 - 1
_CELLS_PER_TASK = 2**15
_CELLS_PER_COPY = 2**18
_COLUMNS_PER_READ = 4  # from a table that is stored row by row, one column costs as much to read as several
_MAX_BYTES_BY_ROW = 512  # a longer row spans so many cache lines that a second copy gains nothing
_PADDING = 8  # kernels read up to eight bytes at a time


@dataclass(frozen=True, eq=False)
class Codes:
    """Code 0 is missing. Others are a value's rank among its column's distinct values, or a level's index, from 1."""

    by_column: np.ndarray  # [columns, rows], flat and padded, in the narrowest type that holds them
    by_row: np.ndarray  # the same transposed, or empty
    values: np.ndarray  # float64: each column's value for each of its codes
    value_starts: np.ndarray  # int64[columns]
    sizes: np.ndarray  # int64[columns]: how many codes

    @classmethod
    def of(cls, values: np.ndarray, level_counts: np.ndarray, threads: int) -> Self:
        n_rows, n_columns = values.shape
        if values.size > MAX_CELLS:
            raise ValueError(f"a table may have {MAX_CELLS:,} cells, and this one has {values.size:,}")
        matrix, sizes = np.empty((n_columns, n_rows), np.int32), np.empty(n_columns, np.int64)
        distinct = np.zeros((n_columns, n_rows + 1))  # the system supplies only the pages that are touched
        distinct[:, 0] = np.nan
        step = max(_CELLS_PER_TASK // n_rows, 1)

        def encode(part: slice) -> None:
            arrays = np.require(values[:, part].T, np.float64, ["C", "W"]), matrix[part], distinct[part], sizes[part]
            for at in range(0, len(arrays[0]), step):
                _rank(*(array[at : at + step] for array in arrays))

        _in_parts(encode, n_columns, step if values.flags.f_contiguous else max(step, _COLUMNS_PER_READ), threads)
        coded_values, value_starts = _without_large_gaps(distinct, sizes)
        for column in np.flatnonzero(level_counts >= 0):
            levels, count = distinct[column, 1 : sizes[column]], level_counts[column]
            if not ((levels >= 0) & (levels <= count) & (levels == np.floor(levels))).all():
                raise ValueError(f"categorical column {column} must hold whole numbers from 0 to {count}")
            if len(levels) and levels[-1] != len(levels) - 1:  # some levels are absent, so ranks are not slots
                matrix[column] = np.append(0, levels + 1).astype(np.int32)[matrix[column]]
            sizes[column] = count + 2
        return cls(*_both_layouts(matrix, sizes, threads), coded_values, value_starts, sizes)

    @property
    def matrix(self) -> np.ndarray:
        return self.by_column[:-_PADDING].reshape(len(self.sizes), -1)

    def columns(self, indices: np.ndarray) -> Self:
        sizes = self.sizes[indices]
        layouts = _both_layouts(self.matrix[indices], sizes, threads=1)
        return type(self)(*layouts, self.values, self.value_starts[indices], sizes)


def _in_parts(work: Callable[[slice], None], length: int, step: int, threads: int) -> None:
    parts = [slice(first, first + step) for first in range(0, length, step)]
    list(in_order(work, parts, min(threads, len(parts))))


def _without_large_gaps(distinct: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns' distinct values in one array, and where each column's start."""
    if sizes.sum() > 0.9 * distinct.size:
        return distinct.ravel(), np.arange(len(sizes)) * distinct.shape[1]
    return distinct[:, : sizes.max()][np.arange(sizes.max()) < sizes[:, None]], np.cumsum(sizes) - sizes


def _both_layouts(matrix: np.ndarray, sizes: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """`Codes.by_column` and `Codes.by_row`."""
    dtype = np.dtype(np.uint8 if sizes.max() <= 2**8 else np.uint16 if sizes.max() <= 2**16 else np.int32)
    by_column = np.zeros(matrix.size + _PADDING, dtype)
    by_row = np.zeros(len(by_column) if len(matrix) * dtype.itemsize <= _MAX_BYTES_BY_ROW else 0, dtype)

    def copy(rows: slice) -> None:
        narrow = by_column[:-_PADDING].reshape(matrix.shape)[:, rows]
        narrow[:] = matrix[:, rows]
        if len(by_row):
            by_row[:-_PADDING].reshape(matrix.T.shape)[rows] = narrow.T

    _in_parts(copy, matrix.shape[1], max(_CELLS_PER_COPY // len(matrix), 1024), threads)
    return by_column, by_row


def _rank(columns: np.ndarray, codes: np.ndarray, distinct: np.ndarray, sizes: np.ndarray) -> None:
    """Fill in these columns' codes, distinct values and sizes."""
    count_codes(columns, np.empty(columns.shape[1], np.int32), codes, distinct, sizes)
    if len(others := np.flatnonzero(sizes == 0)):
        assign_codes(
            *_sorted(columns if len(others) == len(columns) else columns[others]), others, codes, distinct, sizes
        )


def _sorted(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column in order, NaN at either end, and the row of each value.

    numpy sorts several times faster than it argsorts, so the row rides in the value's lowest bits.
    """
    n_columns, n_rows = columns.shape
    rows, row_mask = np.empty(columns.shape, np.int64), 2 ** n_rows.bit_length() - 1
    fill_sort_keys(columns, row_mask, rows)
    rows.sort()
    rows &= row_mask
    ordered = columns.take(rows + np.arange(n_columns)[:, None] * n_rows if n_columns > 1 else rows)
    for column in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):  # those bits mattered
        order = np.argsort(ordered[column], kind="stable")  # quick on what is nearly sorted
        moved = np.flatnonzero(order != np.arange(n_rows))
        ordered[column, moved], rows[column, moved] = ordered[column, order[moved]], rows[column, order[moved]]
    return ordered, rows
