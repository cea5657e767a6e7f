"""How a tree is stored, and how its leaf values add up exactly.

A tree is an array of NODE records with the root first. Indices count from the root.

A split has `child > 0`: the index of its left child, which comes after the split and has the right child next to it.
`column` is twice the predictor's index, plus one if missing values go right. Other values go right if they exceed
`cut`. A categorical predictor's value is its level's rank in this tree (see `Trees.level_ranks`), never missing.

A leaf has `child <= 0` and gives the value `cut` to output `column`: the mean to output 0 for regression, the second
class's share to output 0 for two classes, and a class's share to that class otherwise. A leaf with several of many
classes goes on in the later record `-child`. A boosted tree's leaf gives a signed score to its tree's output.
"""

import numpy as np

from forest.kernels.compile import inlined, kernel

NODE = np.dtype([("cut", np.float64), ("column", np.int32), ("child", np.int32)], align=True)

# What one tree made of one predictor. `gain` sums the falls in impurity, each times its node's share of the weight.
# `rforest_gain` sums them as rforest does: not weighted for classes, and in summed squared error for regression.
USE = np.dtype([("gain", np.float64), ("rforest_gain", np.float64), ("column", np.int32), ("splits", np.int32)])

# Sums over trees must not depend on their order. Every term is a multiple of one unit and below 2**37 of them,
# so float64 adds MAX_TREES terms without rounding. Class shares are stored that way, through `coarse`.
MAX_TREES = 2**16
_COARSE = 1.5 * 2.0**16  # adding this leaves a unit of 2**-36
_FINE = 1.5 * 2.0**-20  # and this, a unit of 2**-72


@kernel
def fill_in_splits(nodes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """Given one tree's leaf weights, and zeros in values[nodes, outputs], fill in every node's weight and value."""
    for index in range(len(nodes) - 1, -1, -1):  # children come after their parent
        child = nodes[index].child
        if child > 0:
            weights[index] = weights[child] + weights[child + 1]
            right_share = weights[child + 1] / weights[index] if weights[index] > 0 else 0.5
            for output in range(values.shape[1]):
                left, right = values[child, output], values[child + 1, output]
                values[index, output] = (1 - right_share) * left + right_share * right
        else:
            if child < 0:
                for output in range(values.shape[1]):
                    values[index, output] = values[-child, output]
            values[index, nodes[index].column] += nodes[index].cut


@inlined
def coarse(value: float) -> float:
    """Round a value between -2 and 2 so that such values add exactly."""
    return (value + _COARSE) - _COARSE


@inlined
def two_parts(value: float) -> tuple[float, float]:
    """Split a mean, in units of the target's scale, into two parts that each add exactly.

    The second part keeps ordinary rows precise beside a huge outlier.
    """
    first = coarse(value)
    return first, ((value - first) + _FINE) - _FINE


@inlined
def spread_term(value: float, centre: float, radius: float) -> float:
    """A mean's squared distance from the middle of the target's range, as a term that adds exactly."""
    return coarse(((value - centre) / radius) ** 2)
