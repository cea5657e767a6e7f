"""Growing one tree: best leaf first, or level by level with one cut for all leaves."""

import numpy as np

from forest.kernels.boosting.layout import LOW_HALF, SAMPLED, SCORE_NOISE, BoosterWork
from forest.kernels.boosting.search import best_value, can_split, gains_at
from forest.kernels.boosting.shards import histogram_at, span_of
from forest.kernels.boosting.steps import COUNT, PARTITION, SEARCH_CHILDREN, SEARCH_LEVEL, START_TREE, run_step
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import LANES, filled, store
from forest.kernels.memory import Pointer, Record
from forest.kernels.randomness import derive


@routine
def grow(work: BoosterWork) -> None:
    """Fill `branches`, given the tree's columns and scales."""
    tree, root = work.scratch.tree[0], work.scratch.branches[0]
    root.depth, root.slot, root.child, root.gain, root.low, root.high = 0, 0, 0, 0.0, -np.inf, np.inf
    tree.n_nodes, tree.counted, tree.derived = 1, 0, 0
    run_step(work, START_TREE)
    run_step(work, COUNT)
    root.size, root.pair = _size(work, 0), 0
    for shard in range(work.scratch.n_shards):
        for at in range(0, work.scratch.group_starts[1], LANES):  # every row is in one bin of the first column
            root.pair += histogram_at(work, -shard)[at]
    _search(work)
    if work.rules.symmetric:
        _grow_by_level(work)
    else:
        _grow_by_leaf(work)


@inlined
def _is_full(work: BoosterWork) -> bool:
    return work.scratch.tree[0].n_nodes >= 2 * work.rules.leaves - 1


@inlined
def _grow_by_leaf(work: BoosterWork) -> None:
    branches = work.scratch.branches
    while not _is_full(work):
        best, best_gain = 0, 0.0
        for node in range(work.scratch.tree[0].n_nodes):
            if branches[node].child == 0 and branches[node].gain > best_gain:
                best, best_gain = node, branches[node].gain
        if best_gain == 0:
            return
        _split(work, best)


@inlined
def _grow_by_level(work: BoosterWork) -> None:
    """A leaf that the level's cut would not improve stays whole, and may take a later level's."""
    scratch = work.scratch
    for level in range(work.rules.depth):
        if _is_full(work):
            return
        run_step(work, SEARCH_LEVEL)
        place = _best_place(work, scratch.gains, level)
        if scratch.gains[place] <= 0:
            return
        cut = scratch.cuts[place]
        for node in range(scratch.tree[0].n_nodes):
            branch = scratch.branches[node]
            if branch.child == 0 and can_split(work, branch) and not _is_full(work):
                if_left, if_right = gains_at(work, branch, place // LANES, filled(np.int32(cut // 2)))
                store(scratch.gains, if_right if cut & 1 else if_left)
                branch.place, branch.cut, branch.gain = place, cut, scratch.gains[place % LANES]
                if branch.gain > 0:
                    _split(work, node)


@routine
def _size(work: BoosterWork, node: int) -> int:
    size = 0
    for shard in range(work.scratch.n_shards):
        span = span_of(work, shard, node, SAMPLED)
        size += span[1] - span[0]
    return size


@routine
def _best_place(work: BoosterWork, gains: Pointer, number: int) -> int:
    """The tree's column with the highest gain, once any noise is added to its root. A tie goes to the earlier one."""
    tree, best, highest = work.scratch.tree[0], 0, -np.inf
    key = derive(derive(tree.key, SCORE_NOISE), number)
    for place in range(work.rules.n_chosen):
        merit = np.float64(gains[place])
        if merit > 0:
            if tree.noise > 0:
                merit = np.sqrt(merit) + tree.noise * _bell(derive(key, place))
            if merit > highest:
                best, highest = place, merit
    return best


@inlined
def _bell(bits: int) -> float:
    """The sum of three uniform numbers, with mean 0 and variance 1."""
    return ((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF)) / 2**15 - 3


@routine
def _search(work: BoosterWork) -> None:
    """Give the nodes that were just counted and derived their best cuts."""
    scratch = work.scratch
    tree = scratch.tree[0]
    run_step(work, SEARCH_CHILDREN)
    for which in range(0 if work.rules.symmetric else 2 if tree.derived else 1):
        node = tree.derived if which else tree.counted
        branch, first = scratch.branches[node], which * scratch.n_groups * LANES
        if can_split(work, branch):
            place = _best_place(work, scratch.gains + first, node)
            branch.place, branch.cut, branch.gain = place, scratch.cuts[first + place], scratch.gains[first + place]


@routine
def _split(work: BoosterWork, node: int) -> None:
    tree, branches = work.scratch.tree[0], work.scratch.branches
    parent, child = branches[node], tree.n_nodes
    left, right = branches[child], branches[child + 1]
    parent.child, tree.parent, tree.n_nodes = child, node, child + 2
    _divide_pair(work, parent, left, right)
    for each in range(child, child + 2):
        branch = branches[each]
        branch.depth, branch.child, branch.gain = parent.depth + 1, 0, 0.0
        branch.low, branch.high = parent.low, parent.high
    _keep_monotone(work, work.scratch.signs[parent.place], left, right)
    run_step(work, PARTITION)
    left.size = _size(work, child)
    right.size = parent.size - left.size
    if not _is_full(work) and (can_split(work, left) or can_split(work, right)):
        tree.counted, tree.derived = (child, child + 1) if left.size <= right.size else (child + 1, child)
        branches[tree.counted].slot, branches[tree.derived].slot = (child + 1) // 2, parent.slot
        run_step(work, COUNT)
        _search(work)


@inlined
def _divide_pair(work: BoosterWork, parent: Record, left: Record, right: Record) -> None:
    """If the node has no missing values, this also sends any future ones to the side of greater hessian."""
    start = work.scratch.group_starts[parent.place // LANES] + parent.place % LANES
    cells, pair = histogram_at(work, parent.slot) + start, 0
    for each in range(parent.cut & 1, parent.cut // 2 + 1):
        pair += cells[each * LANES]
    left.pair, right.pair = pair, parent.pair - pair
    if cells[0] == 0:
        parent.cut = parent.cut // 2 * 2 + np.int64(right.pair & LOW_HALF > left.pair & LOW_HALF)


@inlined
def _keep_monotone(work: BoosterWork, sign: float, left: Record, right: Record) -> None:
    """All that grows from the lower side must stay below the middle of the two values, and the rest above it."""
    middle = (best_value(work, left) + best_value(work, right)) / 2
    if sign > 0:
        left.high = right.low = middle
    elif sign < 0:
        left.low = right.high = middle
