"""Turning sorted columns into codes."""

import numpy as np

from forest.kernels.compile import kernel


@kernel
def assign_codes(
    ordered: np.ndarray, rows: np.ndarray, codes: np.ndarray, values: np.ndarray, sizes: np.ndarray
) -> None:
    """Give each value its rank among its column's distinct values, from 1, and NaN the code 0.

    `ordered` holds each column sorted, and `rows` where those values came from. `values` gets each code's value,
    column after column, and `sizes` how many there are.
    """
    start = 0
    for column in range(len(ordered)):
        code, previous = 0, np.nan
        for place in range(ordered.shape[1]):
            value, row = ordered[column, place], np.uint64(rows[column, place])
            if np.isnan(value):
                codes[column, row] = 0
            else:
                code += value != previous
                codes[column, row], values[np.uint64(start + code)], previous = code, value, value
        values[start], sizes[column] = np.nan, code + 1
        start += code + 1
