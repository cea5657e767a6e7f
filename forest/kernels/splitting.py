"""Carrying out a chosen split: the cut's value, the rows' division, and the stored node."""

import numpy as np

from forest.kernels.columns import codes_for, is_categorical, level_ranks
from forest.kernels.compile import inlined
from forest.kernels.lanes import LANES, lane_numbers, load, store, where
from forest.kernels.layout import NO_CODE, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.randomness import derive


@inlined
def split_branch(work: Work, branches: Pointer) -> None:
    """Replace branches[0] by its right child, and put the left one after it."""
    branch, table = branches[0], work.table
    start, scored_start = branch.start, branch.scored_start
    if branch.shares_rows:
        branch.start, branch.scored_start = branch.free, branch.free + branch.size
        branch.free += branch.size + branch.scored_size
    if is_categorical(table, branch.column):
        ranks, cut = level_ranks(work, branch.column), (branch.lower + branch.upper) / 2
        size = _divide(work, branch, start, branch.start, branch.size, ranks, cut)
        scored_size = _divide(work, branch, scored_start, branch.scored_start, branch.scored_size, ranks, cut)
        branch.missing_right = False
    else:
        values = table.values + table.value_starts[branch.column]
        cut = np.inf if branch.upper == NO_CODE else _midway(values[branch.lower], values[branch.upper])
        size = _divide(work, branch, start, branch.start, branch.size, None, cut)
        scored_size = _divide(work, branch, scored_start, branch.scored_start, branch.scored_size, values, cut)
    if work.store.wanted:
        _store_split(work, branch, cut)

    branch.column, branch.gain, branch.shares_rows = -1, np.inf, False
    branch.depth += 1
    branches[1] = branch
    left, right = branches[1], branch
    left.size, left.scored_size, left.key = size, scored_size, derive(branch.key, 0)
    right.start += size
    right.size -= size
    right.scored_start += scored_size
    right.scored_size -= scored_size
    right.place += 1
    right.key = derive(branch.key, 1)


@inlined
def _midway(lower: float, upper: float) -> float:
    """Halfway, without overflow, and always with lower <= cut < upper."""
    cut = lower / 2 + upper / 2
    return cut if lower <= cut < upper else lower


@inlined
def _divide(work: Work, branch: Record, source: int, target: int, size: int, values: Pointer, cut: float) -> int:
    """Write the rows that go left, then the others, each in their old order. Return the number on the left.

    In-bag rows need only their codes, and `values` is None. Other rows may lie between the cut's two neighbours.
    """
    table, row_stride, column_stride = codes_for(work.table, branch.size)
    codes, missing_right = table + branch.column * column_stride, branch.missing_right
    rows, left, right = work.search.rows + source, work.search.rows + target, work.search.cells
    last_left = np.uint32(branch.lower - missing_right)  # with this subtracted, code 0 wraps round to the top
    n_right = 0
    for i in range(size):
        row = rows[i]
        code = codes[row * row_stride]
        if values is None:
            goes_right = np.uint32(code - missing_right) > last_left
        else:
            goes_right = (values[code] > cut) | (missing_right & (values[code] != values[code]))
        left[i - n_right] = right[n_right] = row
        n_right += goes_right
    rest = left + (size - n_right)
    for i in range(0, n_right, LANES):
        store(rest + i, where(lane_numbers() < n_right - i, load(right + i), load(rest + i)))
    return size - n_right


@inlined
def _store_split(work: Work, branch: Record, cut: float) -> None:
    tree, store = work.tree[0], work.store
    split = store.nodes[tree.start + branch.place]
    split.cut, split.column, split.child = cut, 2 * branch.column + branch.missing_right, tree.n_nodes
    branch.place = tree.n_nodes
    tree.n_nodes += 2
    at = tree.number * work.table.n_columns + branch.column
    store.splits[at] += 1
    store.gains[at] += branch.gain / tree.weight
    store.mean_gains[at] += branch.gain / (branch.weight if work.table.n_classes else tree.weight / tree.draws)
