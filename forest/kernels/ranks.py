"""Turning a column's values into codes."""

import numpy as np

from forest.kernels.compile import kernel


@kernel
def assign_codes(
    columns: np.ndarray, orders: np.ndarray, codes: np.ndarray, values: np.ndarray, sizes: np.ndarray
) -> None:
    """Give each value its rank among its column's distinct values, from 1, and NaN the code 0.

    `orders` sorts each column, NaN last. `values` gets each code's value, column after column, and `sizes` how many.
    """
    start = 0
    for column in range(len(columns)):
        code, previous = 0, np.nan
        for row in orders[column]:
            value = columns[column, row]
            if np.isnan(value):
                codes[column, row] = 0
            else:
                code += value != previous
                codes[column, row], values[start + code], previous = code, value + 0.0, value  # -0 is 0
        values[start], sizes[column] = np.nan, code + 1
        start += code + 1
