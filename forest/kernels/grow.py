"""The tree grower, for plain fits and sweeps alike. A fit is a sweep of one point that keeps its trees."""

import numpy as np

from forest.kernels.choosing import choose_splits
from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.heap import add_to_heap, move_best_last
from forest.kernels.lanes import trailing_zeros
from forest.kernels.layout import Work
from forest.kernels.leaves import end_branch
from forest.kernels.memory import Pointer, Record, by_reference
from forest.kernels.packing import pack_rows
from forest.kernels.randomness import ROOT, tree_key
from forest.kernels.sampling import draw_bag
from forest.kernels.splitting import fill_in_cuts, split_branch
from forest.kernels.summary import make_targets_whole, make_whole, summarise

_NONE = 2**62


@kernel
def grow_trees(work: Work, packed: Work, first_tree: int, done: int, count: int) -> int:
    """Go on with a block of `count` trees until it is done, the store is full or work is stopped. Return `done`."""
    return _grow_trees(by_reference(work), by_reference(packed), first_tree, done, count)


@routine
def _grow_trees(work: Work, packed: Work, first_tree: int, done: int, count: int) -> int:
    tree, branches, best_first = work.tree[0], work.search.branches, work.settings.max_leaves > 0
    tree.start = 0
    while done < count and tree.start <= work.store.room and not work.stop[0]:
        tree.number, tree.n_nodes, tree.n_leaves, tree.n_cuts = done, 1, 1, 0
        if work.store.wanted:
            work.store.use_starts[done + 1] = work.store.use_starts[done]
        _plant(work, first_tree + done, branches[0])
        waiting, first_packed = 1, _NONE  # the branches from `first_packed` on have their rows in `packed`
        while waiting and not work.stop[0]:
            if best_first:
                move_best_last(branches, waiting)
            waiting -= 1
            if waiting < first_packed:
                branch, first_packed = branches[waiting], _NONE
                if branch.column < 0 and branch.size + branch.scored_size <= packed.table.n_rows:
                    pack_rows(work, packed, branch)
                    first_packed = waiting
            added = _advance(work if waiting < first_packed else packed, branches + waiting)
            if best_first:
                add_to_heap(branches, waiting, waiting + added)
            waiting += added
        if work.store.wanted:
            fill_in_cuts(work)
            work.store.sizes[done] = tree.n_nodes
            tree.start += tree.n_nodes
        done += 1
    return done


@routine
def _plant(work: Work, number: int, root: Record) -> None:
    """Draw the bag, and make the root's branch: its in-bag rows, then the scored rows that are not in the bag."""
    draw_bag(work.bag, number)
    rows, draws, drawable, scores = work.search.rows, work.bag.draws, work.table.drawable, work.scores
    end = 0
    for i in range(work.table.n_drawable):
        rows[end] = drawable[i]
        end += draws[drawable[i]] > 0
    root.start, root.size, root.scored_start = 0, end, end
    for i in range(scores.n_rows):
        rows[end] = scores.rows[i]
        scores.counts[i] += draws[scores.rows[i]] == 0
        end += draws[scores.rows[i]] == 0
    root.scored_size, root.free = end - root.size, end
    root.key, root.rules = tree_key(work.bag.seed, number, ROOT), (1 << work.rules.n_rules) - 1
    root.first, root.last, root.depth, root.place = 0, work.rules.n_numvars, 0, 0
    root.column, root.gain, root.shares_rows = -1, np.inf, False
    if work.settings.monotone:
        root.low, root.high = -np.inf, np.inf


@inlined
def _advance(work: Work, branches: Pointer) -> int:
    """Take branches[0] one step further, and return how many branches now wait in its place."""
    branch, tree, settings = branches[0], work.tree[0], work.settings
    if branch.column >= 0:
        if branch.gain >= tree.min_gain and tree.n_leaves != settings.max_leaves:
            tree.n_leaves += 1
            split_branch(work, branches)
            return 2
    elif branch.scored_size == 0 and not work.store.wanted and not settings.max_leaves:
        return 0  # whatever grows here changes no prediction

    node = summarise(work, work.search.rows + branch.start, np.int64(branch.size))
    if branch.depth == 0:
        tree.weight, tree.draws, tree.variance = node.weight, node.draws, node.impurity / node.weight
        tree.min_gain = settings.min_gain / work.scores.scale / work.scores.scale * tree.weight
    ending, n_branches = branch.rules, 0
    if branch.column < 0 and node.impurity > 0 and node.draws >= max(2 * settings.min_leaf, settings.min_split):
        live = _rules_that_allow_a_split(work, node, branch)
        if live:
            make_whole(work, node)
            if work.settings.criterion_poisson:
                make_targets_whole(work, node, work.search.rows + branch.start)
            if work.settings.monotone:
                node.low, node.high = branch.low - node.base_value, branch.high - node.base_value
            branch.rules, branch.weight = live, node.weight
            n_branches = choose_splits(work, node, branches)
            if n_branches:
                ending &= ~live
    if ending:
        end_branch(work, node, branch, branches[max(n_branches - 1, 0)].last, ending)
    if n_branches > 1:
        _share_rows(branches, n_branches)
    return n_branches


@inlined
def _rules_that_allow_a_split(work: Work, node: Record, branch: Record) -> int:
    live = unchecked = branch.rules
    while unchecked:
        rule = trailing_zeros(unchecked)
        unchecked &= unchecked - 1
        stop = work.rules.stops[rule]
        fires = (
            (node.draws < 2 * stop.lsize)
            | ((branch.depth >= stop.depth) & (stop.depth > 0))
            | (node.impurity < stop.variance * work.tree[0].variance * node.weight)
        )
        live &= ~(np.int64(fires) << rule)
    return live


@routine
def _share_rows(branches: Pointer, count: int) -> None:
    """Let the branch with the most numvars values wait longest and keep the rows, while the others copy them.

    Each copy then serves at most half of the values, which bounds how many copies exist at a time.
    """
    widest = 0
    for i in range(count):
        branches[i].shares_rows = True
        if branches[i].last - branches[i].first > branches[widest].last - branches[widest].first:
            widest = i
    branches[count] = branches[widest]
    branches[widest] = branches[0]
    branches[0] = branches[count]
    branches[0].shares_rows = False
