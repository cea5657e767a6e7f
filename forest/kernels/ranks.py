"""Turning columns into codes: each value's rank among its column's distinct values, from 1, and 0 for NaN.

The two ways fill codes[column, row], values[column, code] from code 1 on, and sizes[column], the number of codes.
"""

import numpy as np

from forest.kernels.compile import inlined, kernel


@kernel
def count_codes(
    columns: np.ndarray, ranks: np.ndarray, codes: np.ndarray, values: np.ndarray, sizes: np.ndarray
) -> None:
    """Without sorting, for columns of whole numbers that span no more than `ranks` has room for. Others get size 0."""
    for column in range(len(columns)):
        cells, sizes[column] = columns[column], 0
        low, span = _whole_span(cells, len(ranks))
        if span:
            ranks[:span] = 0
            for value in cells:
                if not np.isnan(value):
                    ranks[np.uint32(value - low)] = 1
            code = 0
            for step in range(span):  # the last step is present, so `code + 1` never passes the last code
                values[column, code + 1] = low + step
                code += ranks[step]
                ranks[step] = code
            for row in range(len(cells)):
                codes[column, row] = 0 if np.isnan(cells[row]) else ranks[np.uint32(cells[row] - low)]
            sizes[column] = code + 1


@inlined
def _whole_span(cells: np.ndarray, most: int) -> tuple[float, int]:
    """The lowest value and how many whole numbers reach to the highest, or 0 if that does not describe the cells."""
    low, high = np.inf, -np.inf
    for value in cells:
        if np.floor(value) < value or high - low >= most:
            return low, 0
        low, high = value if value < low else low, value if value > high else high
    return low, int(high - low) + 1 if 0 <= high - low < most else 0


@kernel
def fill_sort_keys(columns: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Integers that order as the values do, but for the bits of `row_mask`, which hold the row."""
    for column in range(len(columns)):
        cells, own_keys = columns[column], keys[column]
        for row in range(len(cells)):
            bits = np.float64(cells[row] + 0.0).view(np.int64)  # -0 becomes 0
            own_keys[row] = (bits ^ (bits >> 63 & 2**63 - 1)) & ~row_mask | row


@kernel
def assign_codes(
    ordered: np.ndarray, rows: np.ndarray, columns: np.ndarray, codes: np.ndarray, values: np.ndarray, sizes: np.ndarray
) -> None:
    """For any `columns`, given each one sorted and the rows that those values came from."""
    for i, column in enumerate(columns):
        code, previous, own_codes, own_values = 0, np.nan, codes[column], values[column]
        for place in range(ordered.shape[1]):
            value, row = ordered[i, place] + 0.0, np.uint64(rows[i, place])
            if np.isnan(value):
                own_codes[row] = 0
            else:
                code += value != previous
                own_codes[row], own_values[np.uint64(code)], previous = code, value, value
        sizes[column] = code + 1
