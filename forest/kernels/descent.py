"""Sending rows down a stored tree.

One row's walk is a chain of dependent loads and unpredictable branches. So LANES rows walk together, in registers and
without a branch, and a row that has reached its leaf stays there until the others have reached theirs.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import inlined, routine
from forest.kernels.memory import Pointer

LANES = 8
# A walk with a swap reads one predictor from another row, which lies `distance` entries further on.
SWAP = np.dtype([("predictor", np.int64), ("distance", np.int64)])

Four = tuple[int, int, int, int]


class Matrix(NamedTuple):
    """Rows laid out so that every kind of split is the same comparison. `forest.routing.lay_out` makes it.

    A node reads the entry at its row's offset plus `column >> shift`. With shift 1 they are the plain values. With
    shift 0 each value stands twice, and a missing one is minus infinity, which goes left, and NaN, which goes right.
    A leaf reads an entry too, and ignores it, so that entry must exist.
    """

    values: Pointer  # float64, one row after another
    n_rows: int
    width: int  # entries in a row
    shift: int
    n_categorical: int
    categorical: Pointer  # int64: the predictors whose entries hold ranks, which each tree writes anew
    slots: Pointer  # int32[rows, categorical]: where a tree keeps the rank of the row's level


class Routes(NamedTuple):
    """The parts of `Trees` that route rows."""

    n_trees: int
    nodes: Pointer
    starts: Pointer
    first_tree: int  # of this block, among all the trees
    n_orders: int
    n_slots: int
    orders: Pointer  # all of `Trees.level_ranks`, which trees take in turn. Read it through `tree_ranks`


@inlined
def tree_ranks(routes: Routes, tree: int) -> Pointer:
    """The rank of each slot, for a tree of the block."""
    return routes.orders + (routes.first_tree + tree) % routes.n_orders * routes.n_slots


@routine
def write_ranks(routes: Routes, tree: int, matrix: Matrix, rows: Pointer, count: int) -> None:
    """Turn these rows' levels into the tree's ranks for them."""
    n_categorical, categorical = matrix.n_categorical, matrix.categorical
    if n_categorical:
        ranks = tree_ranks(routes, tree)
        for position in range(count):
            values, slots = matrix.values + rows[position] * matrix.width, matrix.slots + rows[position] * n_categorical
            for index in range(n_categorical):
                entry = 2 * categorical[index]
                values[entry] = values[entry + 1] = ranks[slots[index]]


@inlined
def goes_right(value: float, cut: float) -> bool:
    return not value <= cut  # true of NaN, and in this form a single add with carry


@inlined
def _step(walking: tuple, at: int, walk: int, swaps: Pointer | None) -> int:
    nodes, values, shift, offsets = walking
    node, offset = nodes[at], offsets[walk]
    if swaps is not None:
        offset += swaps[walk].distance * (node.column >> 1 == swaps[walk].predictor)
    # A split's children come after it, and a leaf's `child` is not positive: so the maximum holds a walk at its leaf.
    return max(node.child + np.int64(goes_right(values[offset + (node.column >> shift)], node.cut)), at)


@inlined
def _step_four(walking: tuple, at: Four, walk: int, swaps: Pointer | None) -> Four:
    return (
        _step(walking, at[0], walk, swaps),
        _step(walking, at[1], walk + 1, swaps),
        _step(walking, at[2], walk + 2, swaps),
        _step(walking, at[3], walk + 3, swaps),
    )


@routine
def descend(
    routes: Routes, tree: int, matrix: Matrix, offsets: Pointer, swaps: Pointer | None, at: Pointer, count: int
) -> None:
    """Move the first `count` walks from their nodes in `at` to their leaves.

    The walks' arrays need room for LANES more, holding any valid offsets and swaps.
    """
    nodes, size = routes.nodes + routes.starts[tree], routes.starts[tree + 1] - routes.starts[tree]
    if nodes[0].child <= 0:
        return
    for walk in range(count, count + LANES):
        at[walk] = size - 1  # the last record is never a split
    walking = (nodes, matrix.values, matrix.shift, offsets)
    for first in range(0, count, LANES):
        lanes = at + first
        low, high = (lanes[0], lanes[1], lanes[2], lanes[3]), (lanes[4], lanes[5], lanes[6], lanes[7])
        before, total = -1, 0  # walks only move to later nodes, so an unchanged total means that none moved
        while total != before:
            low, high = _step_four(walking, low, first, swaps), _step_four(walking, high, first + 4, swaps)
            before, total = total, low[0] + low[1] + low[2] + low[3] + high[0] + high[1] + high[2] + high[3]
        lanes[0], lanes[1], lanes[2], lanes[3] = low
        lanes[4], lanes[5], lanes[6], lanes[7] = high
