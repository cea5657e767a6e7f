"""Sending rows down a stored tree.

One row's walk is a chain of dependent loads and unpredictable branches. So LANES rows walk together, in registers and
without a branch, and a row that has reached its leaf stays there until the others have reached theirs.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import inlined, routine

LANES = 8
U = np.uint64  # unsigned indices are not checked for being negative
# A walk with a swap reads one predictor from another row, which lies `distance` cells further on.
SWAP = np.dtype([("predictor", np.uint64), ("distance", np.int64)])


class Cells(NamedTuple):
    """Rows laid out so that every kind of split is the same comparison. `forest.cells.lay_out` makes them.

    A node reads the cell at its row's offset plus `column >> shift`. With shift 1 the cells are a plain matrix. With
    shift 0 each value stands twice, and a missing one is minus infinity, which goes left, and NaN, which goes right.
    A leaf reads a cell too, and ignores it, so that cell must exist.
    """

    values: np.ndarray  # float64, one row after another
    width: int  # cells in a row
    shift: int
    categorical: np.ndarray  # int64: the predictors whose cells hold ranks, which each tree writes anew
    slots: np.ndarray  # int32[rows, categorical]: where a tree keeps the rank of the row's level


class Forest(NamedTuple):
    """The arrays of `Trees` that route rows."""

    nodes: np.ndarray
    starts: np.ndarray
    level_ranks: np.ndarray


@inlined
def write_ranks(cells: Cells, ranks: np.ndarray, row: int) -> None:
    for position in range(len(cells.categorical)):
        cell = U(row * cells.width + 2 * cells.categorical[position])
        cells.values[cell] = cells.values[cell + U(1)] = ranks[U(cells.slots[U(row), position])]


@inlined
def goes_right(value: float, cut: float) -> bool:
    return not value <= cut  # true of NaN, and in this form a single add with carry


@inlined
def _step(tree: tuple, at: int, walk: np.uint64, swaps: np.ndarray | None) -> int:
    nodes, values, shift, offsets = tree
    node, offset = nodes[U(at)], offsets[walk]
    column = U(np.uint32(node["column"]))
    if swaps is not None:
        swap = swaps[walk]
        offset += swap["distance"] * (column >> U(1) == swap["predictor"])
    # A split's children come after it, and a leaf's `child` is not positive: so the maximum holds a walk at its leaf.
    return max(node["child"] + np.int64(goes_right(values[U(offset) + (column >> shift)], node["cut"])), at)


@inlined
def _step_four(tree: tuple, at: tuple, walk: np.uint64, swaps: np.ndarray | None) -> tuple:
    return (
        _step(tree, at[0], walk, swaps),
        _step(tree, at[1], walk + U(1), swaps),
        _step(tree, at[2], walk + U(2), swaps),
        _step(tree, at[3], walk + U(3), swaps),
    )


@inlined
def _load_four(at: np.ndarray, walk: np.uint64) -> tuple:
    return at[walk], at[walk + U(1)], at[walk + U(2)], at[walk + U(3)]


@inlined
def _store_four(at: np.ndarray, walk: np.uint64, four: tuple) -> None:
    at[walk], at[walk + U(1)], at[walk + U(2)], at[walk + U(3)] = four


@inlined
def _total(at: tuple) -> int:
    return at[0] + at[1] + at[2] + at[3]


@routine
def descend(
    nodes: np.ndarray, cells: Cells, offsets: np.ndarray, swaps: np.ndarray | None, at: np.ndarray, count: int
) -> None:
    """Move the first `count` walks from their nodes in `at` to their leaves.

    The walks' arrays need room for LANES more, holding any valid offsets and swaps.
    """
    if nodes[0]["child"] <= 0:
        return
    for walk in range(count, count + LANES):
        at[U(walk)] = len(nodes) - 1  # the last record is never a split
    tree = (nodes, cells.values, U(cells.shift), offsets)
    for first in range(U(0), U(count), U(LANES)):
        second = first + U(4)
        a, b = _load_four(at, first), _load_four(at, second)
        before, now = -1, 0  # walks only move to later nodes, so an unchanged total means that none moved
        while now != before:
            a = _step_four(tree, a, first, swaps)
            b = _step_four(tree, b, second, swaps)
            before, now = now, _total(a) + _total(b)
        _store_four(at, first, a)
        _store_four(at, second, b)
