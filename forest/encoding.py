"""Predictors as integer codes. It is done once, and every tree of every fit on those rows shares the result."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.kernels.ranks import assign_codes
from forest.threads import in_order

MAX_CELLS = 2**31 - 1  # kernels address a cell with 32 bits
_CELLS_PER_TASK = 2**16
_MAX_COLUMNS_BY_ROW = 128  # in wider tables a row spans so many cache lines that a second copy gains nothing


@dataclass(frozen=True, eq=False)
class Codes:
    """Code 0 is missing. Others are a value's rank among its column's distinct values, or a level's index, from 1."""

    by_column: np.ndarray  # int32[columns, rows]
    by_row: np.ndarray  # the same transposed, or empty
    values: np.ndarray  # float64: each column's value for each of its codes
    value_starts: np.ndarray  # int64[columns]
    sizes: np.ndarray  # int64[columns]: how many codes

    @classmethod
    def of(cls, values: np.ndarray, level_counts: np.ndarray, threads: int) -> Self:
        n_rows, n_columns = values.shape
        if values.size > MAX_CELLS:
            raise ValueError(f"a table may have {MAX_CELLS:,} cells, and this one has {values.size:,}")
        by_column, sizes = np.empty((n_columns, n_rows), np.int32), np.empty(n_columns, np.int64)
        step = max(_CELLS_PER_TASK // n_rows, 1)

        def encode(first: int) -> np.ndarray:
            block = slice(first, first + step)
            columns = np.array(values[:, block].T, np.float64, order="C")
            distinct = np.empty(columns.size + len(columns))
            assign_codes(columns, np.argsort(columns), by_column[block], distinct, sizes[block])
            return distinct[: sizes[block].sum()].copy()

        firsts = range(0, n_columns, step)
        distinct = np.concatenate(list(in_order(encode, firsts, min(threads, len(firsts)))))
        value_starts = np.cumsum(sizes) - sizes
        for column in np.flatnonzero(level_counts >= 0):
            levels = distinct[value_starts[column] :][1 : sizes[column]]
            if not np.isin(levels, np.arange(level_counts[column] + 1)).all():
                raise ValueError(
                    f"categorical column {column} must hold whole numbers from 0 to {level_counts[column]}"
                )
            by_column[column] = np.concatenate([[0], levels + 1]).astype(np.int32)[by_column[column]]
            sizes[column] = level_counts[column] + 2
        return cls(by_column, _by_row(by_column), distinct, value_starts, sizes)

    def columns(self, indices: np.ndarray) -> Self:
        by_column = self.by_column[indices]
        return type(self)(by_column, _by_row(by_column), self.values, self.value_starts[indices], self.sizes[indices])


def _by_row(by_column: np.ndarray) -> np.ndarray:
    return by_column.T.copy() if len(by_column) <= _MAX_COLUMNS_BY_ROW else np.empty((0, 0), np.int32)
