"""Carrying out a chosen split: the cut's value, the rows' division, and the stored node."""

import numpy as np

from forest.kernels.columns import codes_for, is_categorical, last_code_up_to, level_ranks
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import LANES, Lanes, count_ones, from_bytes, gather, load, permuted, store, true_lanes
from forest.kernels.layout import NO_CODE, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.monotone import bound_children
from forest.kernels.random_cuts import settle_cut
from forest.kernels.randomness import derive


@inlined
def split_branch(work: Work, branches: Pointer) -> None:
    """Replace branches[0] by its right child, and put the left one after it."""
    branch, table = branches[0], work.table
    start, scored_start = branch.start, branch.scored_start
    if branch.shares_rows:
        branch.start, branch.scored_start = branch.free, branch.free + branch.size
        branch.free += branch.size + branch.scored_size
    branch.missing_right &= not is_categorical(table, branch.column)
    if work.settings.splitter_random:
        settle_cut(work, branch)
    size = _divide(work, branch, start, branch.start, branch.size, branch.lower)
    scored_size = 0
    if work.store.wanted:
        _store_split(work, branch)
    elif branch.scored_size:
        last_left = _last_code_on_the_left(work, branch)
        scored_size = _divide(work, branch, scored_start, branch.scored_start, branch.scored_size, last_left)

    branch.gain, branch.shares_rows = np.inf, False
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
    if work.settings.monotone and work.rules.signs[branch.column] and branch.upper != NO_CODE:
        bound_children(work, left, right, work.rules.signs[branch.column])
    left.column = right.column = -1


@inlined
def _midway(lower: float, upper: float) -> float:
    """Halfway, without overflow, and always with lower <= cut < upper."""
    cut = lower / 2 + upper / 2
    return cut if lower <= cut < upper else lower


@inlined
def _last_code_on_the_left(work: Work, branch: Record) -> int:
    """Scored rows, unlike in-bag ones, may have codes between the cut's two neighbours."""
    lower, upper = branch.lower + 0, branch.upper + 0  # widened, as their sum needs
    if upper == NO_CODE or is_categorical(work.table, branch.column):
        return (lower + upper) >> 1
    values = work.table.values + work.table.value_starts[branch.column]
    if upper - lower > 1:
        return last_code_up_to(values, _midway(values[lower], values[upper]), lower, upper)
    return lower


def lane_packings() -> np.ndarray:
    """For each mask of lanes, an order that puts those lanes first."""
    is_set = np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1
    return np.argsort(-is_set, kind="stable").astype(np.uint8)


@inlined
def _to_the_front(lanes: Lanes, mask: int, packings: Pointer) -> Lanes:
    return permuted(lanes, from_bytes(load(packings + mask * LANES)))


@inlined
def _divide(work: Work, branch: Record, source: int, target: int, size: int, last_left: int) -> int:
    """Write the rows that go left, then the others, each in their old order. Return the number on the left."""
    table, row_stride, column_stride = codes_for(work.table, branch.size)
    codes, mask, packings = table + branch.column * column_stride, work.table.code_mask, work.search.packings
    rows, left, right = work.search.rows + source, work.search.rows + target, work.search.bins
    categorical, side = is_categorical(work.table, branch.column), np.int64(branch.missing_right)
    following = load(left + size)  # whole sets of lanes are written, so these need putting back
    n_left = n_right = 0
    for i in range(0, size, LANES):
        code = gather(codes, rows + i, row_stride) & mask
        if categorical:
            store(right + n_right, code)
            code = gather(level_ranks(work, branch.column), right + n_right, 1)
        # Subtracting 1 wraps the missing values' code round to the top.
        goes_right, row = true_lanes((code - side) & NO_CODE > last_left - side), load(rows + i)
        goes_left = ~goes_right & ((1 << min(size - i, LANES)) - 1)
        store(left + n_left, _to_the_front(row, goes_left, packings))
        if size <= LANES:  # the others follow in order, and those past the end stay where they were
            return count_ones(goes_left)
        store(right + n_right, _to_the_front(row, goes_right, packings))
        n_left += count_ones(goes_left)
        n_right = i + LANES - n_left
    for i in range(0, size - n_left, LANES):
        store(left + n_left + i, load(right + i))
    store(left + size, following)
    return n_left


@inlined
def _store_split(work: Work, branch: Record) -> None:
    tree, store = work.tree[0], work.store
    split = store.nodes[tree.start + branch.place]
    split.column, split.child = 2 * branch.column + branch.missing_right, tree.n_nodes
    store.leaf_weights[tree.start + branch.place] = 0
    if branch.upper == NO_CODE:
        split.cut = np.inf
    elif is_categorical(work.table, branch.column):
        split.cut = (branch.lower + branch.upper) / 2
    elif work.settings.splitter_random:
        split.cut = branch.cut
    else:
        cut, start = work.search.cuts[tree.n_cuts], work.table.value_starts[branch.column]
        cut.place, cut.lower, cut.upper = branch.place, start + branch.lower, start + branch.upper
        tree.n_cuts += 1
    branch.place = tree.n_nodes
    tree.n_nodes += 2
    if store.last_use[branch.column] < store.use_starts[tree.number]:
        store.last_use[branch.column] = store.use_starts[tree.number + 1]
        store.use_starts[tree.number + 1] += 1
    use = store.uses[store.last_use[branch.column]]
    use.column = branch.column
    use.splits += 1
    use.gain += branch.gain / tree.weight
    use.rforest_gain += branch.gain / (branch.weight if work.table.n_classes else tree.weight / tree.draws)


@routine
def fill_in_cuts(work: Work) -> None:
    """Look up the finished tree's cuts. Most values miss the cache, and here the misses overlap."""
    nodes, values = work.store.nodes + work.tree[0].start, work.table.values
    for i in range(work.tree[0].n_cuts):
        cut = work.search.cuts[i]
        nodes[cut.place].cut = _midway(values[cut.lower], values[cut.upper])
