"""Ordered target statistics (Prokhorenkova et al. 2018): a category as a number that does not leak the row's target."""

import numpy as np

from forest.kernels.compile import kernel


@kernel
def ordered_means(
    order: np.ndarray, levels: np.ndarray, target: np.ndarray, weight: np.ndarray, sums: np.ndarray, means: np.ndarray
) -> None:
    """Give each row the mean target of the rows of its level that come before it in `order`.

    sums[levels, 2] starts as the prior's weighted target and weight, and ends with all the rows' added.
    """
    for row in order:
        level = levels[row]
        means[row] = sums[level, 0] / sums[level, 1]
        sums[level, 0] += weight[row] * target[row]
        sums[level, 1] += weight[row]
