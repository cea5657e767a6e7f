"""Finding each column's best cut in a histogram, a group of columns at a time.

With gradient G and hessian H, a leaf of value v lowers twice the loss by about -(2 G v + (H + l2) v**2). That is its
score. The best v is -G / (H + l2), which scores G**2 / (H + l2). A cut gains its sides' scores less the node's.
"""

import numpy as np

from forest.kernels.boosting.layout import LOW_HALF, MAX_BINS, RANDOM_CUTS, BoosterWork
from forest.kernels.boosting.shards import histogram_at
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    load,
    low_half,
    maximum,
    minimum,
    store,
    to_float,
    true_lanes,
    where,
)
from forest.kernels.memory import Pointer, Record
from forest.kernels.randomness import below, derive

_MARGIN = 2.0**-20  # of the node's score. A smaller gain may be float32's rounding


@inlined
def can_split(work: BoosterWork, branch: Record) -> bool:
    return branch.size >= 2 * work.rules.min_leaf and branch.depth < work.rules.depth


@inlined
def best_value(work: BoosterWork, branch: Record) -> float:
    value = -(branch.pair >> 32) / (max(branch.pair & LOW_HALF, 1) + work.scratch.tree[0].l2)
    return min(max(value, branch.low), branch.high)


@routine
def _terms(work: BoosterWork, branch: Record, group: int) -> tuple:
    """What `_gains` needs to know of a node.

    Histograms hold no counts, so a side's rows are reckoned from its share of the hessian.
    """
    tree, gradient, hessian = work.scratch.tree[0], branch.pair >> 32, branch.pair & LOW_HALF
    least = max((work.rules.min_leaf - 0.5) * hessian / branch.size, tree.least_hessian)
    value = best_value(work, branch)
    score = -(2 * gradient + (hessian + tree.l2) * value) * value
    sums = np.int32(gradient), np.int32(hessian), np.int32(least + 1)
    bounds = work.rules.constrained, np.float32(branch.low), np.float32(branch.high)
    to_beat = np.float32(score + abs(score) * _MARGIN)
    return sums, np.float32(tree.l2), to_beat, bounds, work.scratch.signs + group * LANES


@inlined
def _gains(terms: tuple, left: Lanes) -> Lanes:
    """Of the cuts that send these pairs left. One that is not allowed gains 0."""
    (gradient, hessian, least), l2, node_score, (constrained, low, high), signs = terms
    left_gradient, left_hessian = low_half(left >> 32), low_half(left)
    allowed = minimum(left_hessian, hessian - left_hessian) >= least
    g_left, g_right = to_float(left_gradient), to_float(gradient - left_gradient)
    h_left, h_right = to_float(left_hessian) + l2, to_float(hessian - left_hessian) + l2
    if constrained:
        v_left = minimum(maximum((0.0 - g_left) / h_left, low), high)
        v_right = minimum(maximum((0.0 - g_right) / h_right, low), high)
        allowed = allowed & ((v_right - v_left) * load(signs) >= 0.0)
        score = 0.0 - (2.0 * g_left + h_left * v_left) * v_left - (2.0 * g_right + h_right * v_right) * v_right
    else:
        score = (g_left * g_left * h_right + g_right * g_right * h_left) / (h_left * h_right)
    return where(allowed, score - node_score, 0.0)


@inlined
def _cells(work: BoosterWork, branch: Record, group: int) -> tuple[Pointer, int]:
    """A group's part of a node's histogram, and its number of bins."""
    starts = work.scratch.group_starts
    return histogram_at(work, branch.slot) + starts[group], (starts[group + 1] - starts[group]) // LANES


@inlined
def _has_gaps(work: BoosterWork, cells: Pointer, group: int) -> bool:
    in_use = (1 << min(LANES, work.rules.n_chosen - group * LANES)) - 1
    return true_lanes(low_half(load(cells)) > 0) & in_use != 0


@routine
def search_children(work: BoosterWork, shard: int) -> None:
    """Complete the new nodes' histograms, and search them, in this shard's share of the groups."""
    scratch = work.scratch
    tree = scratch.tree[0]
    for group in range(shard, scratch.n_groups, scratch.n_shards):
        _complete(work, group)
        for which in range(0 if work.rules.symmetric else 2 if tree.derived else 1):
            node = tree.derived if which else tree.counted
            if can_split(work, scratch.branches[node]):
                at = (which * scratch.n_groups + group) * LANES
                if work.rules.random_cuts:
                    _try_random_cuts(work, node, group, scratch.gains + at, scratch.cuts + at)
                else:
                    _try_all_cuts(work, scratch.branches[node], group, scratch.gains + at, scratch.cuts + at)


@inlined
def _complete(work: BoosterWork, group: int) -> None:
    scratch = work.scratch
    tree, start, end = scratch.tree[0], scratch.group_starts[group], scratch.group_starts[group + 1]
    counted = histogram_at(work, scratch.branches[tree.counted].slot)
    for shard in range(1, scratch.n_shards):
        part = histogram_at(work, -shard)
        for at in range(start, end, LANES):
            store(counted + at, load(counted + at) + load(part + at))
    if tree.derived:
        derived = histogram_at(work, scratch.branches[tree.derived].slot)  # it holds the parent's
        for at in range(start, end, LANES):
            store(derived + at, load(derived + at) - load(counted + at))


@inlined
def _try_all_cuts(work: BoosterWork, branch: Record, group: int, gains: Pointer, cuts: Pointer) -> None:
    """A tie goes to missing values on the left, then to the lower cut."""
    terms, (cells, n_bins) = _terms(work, branch, group), _cells(work, branch, group)
    best, best_cut = filled(np.float32(0)), filled(np.int32(0))
    for missing_right in range(1 + _has_gaps(work, cells, group)):
        left = load(cells) * (1 - missing_right)
        for last_left in range(1, n_bins):
            left += load(cells + last_left * LANES)
            gain = _gains(terms, left)
            best_cut = where(gain > best, 2 * last_left + missing_right, best_cut)
            best = maximum(gain, best)
    store(gains, best)
    store(cuts, best_cut)


@inlined
def _try_random_cuts(work: BoosterWork, node: int, group: int, gains: Pointer, cuts: Pointer) -> None:
    """One cut in each column, drawn evenly from all of the column's, whichever bins the node's rows are in."""
    scratch = work.scratch
    key = derive(derive(scratch.tree[0].key, RANDOM_CUTS), node)
    for lane in range(LANES):
        column = scratch.chosen[group * LANES + lane]
        cuts[lane] = 2 + 2 * below(derive(key, column), work.columns.n_cuts[column])
    missing_left = load(cuts)
    if_left, if_right = gains_at(work, scratch.branches[node], group, missing_left >> 1)
    store(gains, maximum(if_left, if_right))
    store(cuts, where(if_right > if_left, missing_left + 1, missing_left))


@routine
def gains_at(work: BoosterWork, branch: Record, group: int, last_left: Lanes) -> tuple[Lanes, Lanes]:
    """The gains of cutting after these bins: with missing values on the left, and on the right."""
    terms, (cells, n_bins) = _terms(work, branch, group), _cells(work, branch, group)
    left = filled(np.int64(0))
    for each in range(1, n_bins):
        left += where(last_left >= each, load(cells + each * LANES), 0)
    return _gains(terms, left + load(cells)), _gains(terms, left)


@routine
def search_level(work: BoosterWork, shard: int) -> None:
    """For a symmetric tree: each column's cut that gains most over all the leaves that it can split."""
    scratch = work.scratch
    totals = scratch.level_gains + shard * 2 * MAX_BINS * LANES
    for group in range(shard, scratch.n_groups, scratch.n_shards):
        n_bins = _cells(work, scratch.branches[0], group)[1]
        for cut in range(2 * n_bins):
            store(totals + cut * LANES, 0.0)
        n_sides = 1
        for node in range(scratch.tree[0].n_nodes):
            branch = scratch.branches[node]
            if branch.child == 0 and can_split(work, branch):
                n_sides = max(n_sides, 1 + _has_gaps(work, _cells(work, branch, group)[0], group))
        for node in range(scratch.tree[0].n_nodes):
            branch = scratch.branches[node]
            if branch.child == 0 and can_split(work, branch):
                terms, cells = _terms(work, branch, group), _cells(work, branch, group)[0]
                for missing_right in range(n_sides):
                    left = load(cells) * (1 - missing_right)
                    for last_left in range(1, n_bins):
                        left += load(cells + last_left * LANES)
                        total = totals + (2 * last_left + missing_right) * LANES
                        store(total, load(total) + maximum(_gains(terms, left), 0.0))
        best, best_cut = filled(np.float32(0)), filled(np.int32(0))
        for cut in range(2, 2 * n_bins):
            gain = load(totals + cut * LANES)
            best_cut = where(gain > best, cut, best_cut)
            best = maximum(gain, best)
        store(scratch.gains + group * LANES, best)
        store(scratch.cuts + group * LANES, best_cut)
