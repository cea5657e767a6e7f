"""Predictors as integer codes. It is done once, and every tree of every fit on those rows shares the result."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.kernels.ranks import assign_codes, count_codes
from forest.threads import in_order

MAX_CELLS = 2**31 - 1
_CELLS_PER_TASK = 2**15
_COLUMNS_PER_READ = 4  # from a table that is stored row by row, one column costs as much to read as several
_MAX_BYTES_BY_ROW = 512  # a longer row spans so many cache lines that a second copy gains nothing
_PADDING = 3  # kernels read four bytes for each code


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
        step = max(_CELLS_PER_TASK // n_rows, 1)
        read_step = step * -(-_COLUMNS_PER_READ // step)

        def encode(first: int) -> list[np.ndarray]:
            columns = np.add(values[:, first : first + read_step].T, 0.0, dtype=np.float64, order="C")  # -0 becomes 0
            parts = (slice(at, at + step) for at in range(0, len(columns), step))
            return [_rank(columns[part], matrix[first:][part], sizes[first:][part]) for part in parts]

        firsts = range(0, n_columns, read_step)
        blocks = in_order(encode, firsts, min(threads, len(firsts)))
        distinct = np.concatenate([part for block in blocks for part in block])
        value_starts = np.cumsum(sizes) - sizes
        for column in np.flatnonzero(level_counts >= 0):
            levels, count = distinct[value_starts[column] :][1 : sizes[column]], level_counts[column]
            if not ((levels >= 0) & (levels <= count) & (levels == np.floor(levels))).all():
                raise ValueError(f"categorical column {column} must hold whole numbers from 0 to {count}")
            if len(levels) and levels[-1] != len(levels) - 1:  # some levels are absent, so ranks are not slots
                matrix[column] = np.append(0, levels + 1).astype(np.int32)[matrix[column]]
            sizes[column] = count + 2
        return cls._stored(matrix, distinct, value_starts, sizes)

    @classmethod
    def _stored(cls, matrix: np.ndarray, values: np.ndarray, value_starts: np.ndarray, sizes: np.ndarray) -> Self:
        dtype = np.dtype(np.uint8 if sizes.max() <= 2**8 else np.uint16 if sizes.max() <= 2**16 else np.int32)
        by_column, by_row = np.zeros(matrix.size + _PADDING, dtype), np.zeros(0, dtype)
        narrow = by_column[:-_PADDING].reshape(matrix.shape)
        narrow[:] = matrix
        if len(matrix) * dtype.itemsize <= _MAX_BYTES_BY_ROW:
            by_row = np.zeros(matrix.size + _PADDING, dtype)
            by_row[:-_PADDING].reshape(matrix.T.shape)[:] = narrow.T
        return cls(by_column, by_row, values, value_starts, sizes)

    @property
    def matrix(self) -> np.ndarray:
        return self.by_column[:-_PADDING].reshape(len(self.sizes), -1)

    def columns(self, indices: np.ndarray) -> Self:
        return self._stored(self.matrix[indices], self.values, self.value_starts[indices], self.sizes[indices])


def _rank(columns: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fill in these columns' codes and sizes, and return their distinct values."""
    distinct = np.empty((len(columns), columns.shape[1] + 1))
    distinct[:, 0] = np.nan
    count_codes(columns, np.empty(columns.shape[1], np.int32), codes, distinct, sizes)
    if len(others := np.flatnonzero(sizes == 0)):
        assign_codes(
            *_sorted(columns if len(others) == len(columns) else columns[others]), others, codes, distinct, sizes
        )
    if len(columns) == 1:
        return distinct[0, : sizes[0]].copy()
    return distinct[:, : sizes.max()][np.arange(sizes.max()) < sizes[:, None]]


def _sorted(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column in order, NaN at either end, and the row of each value.

    numpy sorts several times faster than it argsorts, so the row rides in the value's lowest bits.
    """
    n_columns, n_rows = columns.shape
    bits, row_mask = columns.view(np.int64), 2 ** n_rows.bit_length() - 1
    rows = bits >> 63
    rows &= 2**63 - 1
    rows ^= bits  # integers that order as the floats do
    rows &= ~row_mask
    rows |= np.arange(n_rows)
    rows.sort()
    rows &= row_mask
    ordered = columns.take(rows + np.arange(n_columns)[:, None] * n_rows if n_columns > 1 else rows)
    for column in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):  # those bits mattered
        order = np.argsort(ordered[column], kind="stable")  # quick on what is nearly sorted
        ordered[column], rows[column] = ordered[column][order], rows[column][order]
    return ordered, rows
