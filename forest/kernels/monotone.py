"""Monotone constraints, by scikit-learn's method. A node's value is its mean, or its share of the second class.

A cut of a constrained column is allowed only if its children's values are in order, and within the node's bounds. The
point midway between them then bounds every leaf on either side, and leaves are clipped to their bounds. The clipping
alone makes the tree monotone, so rounding in the search does no harm. A split on missingness alone orders no values,
and is free.
"""

import numpy as np

from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import Lanes, load, maximum, minimum, to_float, where
from forest.kernels.layout import NO_CUT, PLANE, Work
from forest.kernels.memory import Pointer, Record


@inlined
def where_monotone(work: Work, node: Record, left: Pointer, signs: Lanes, scores: Lanes) -> Lanes:
    """The scores of eight cuts, with NO_CUT for those that break the constraint in their lane of `signs`."""
    totals, weight, plane_sum = work.search.totals, load(left), load(left + PLANE)
    on_left = to_float(plane_sum) / to_float(weight) * node.value_step
    on_right = to_float(totals[1] - plane_sum) / to_float(totals[0] - weight) * node.value_step
    in_bounds = (minimum(on_left, on_right) >= node.low) & (maximum(on_left, on_right) <= node.high)
    in_order = (on_right - on_left) * to_float(signs) >= 0
    return where((signs == 0) | (in_bounds & in_order), scores, NO_CUT)


@routine
def bound_children(work: Work, left: Record, right: Record, sign: int) -> None:
    """Both have their parent's bounds so far."""
    middle = clipped((_value(work, left) + _value(work, right)) / 2, left)
    if sign > 0:
        left.high = right.low = middle
    else:
        left.low = right.high = middle


@inlined
def clipped(value: float, branch: Record) -> float:
    return min(max(value, branch.low), branch.high)


@inlined
def _value(work: Work, branch: Record) -> float:
    weight_sum = target_sum = np.float64(0)
    for i in range(branch.start, branch.start + branch.size):
        sample = work.bag.samples + 2 * work.search.rows[i]
        weight_sum += sample[1]
        target_sum += sample[1] * sample[0]
    return target_sum / weight_sum
