"""Permutation importance: the rise in a tree's out-of-bag loss when one predictor's values change rows.

Each out-of-bag row takes the predictor's value from a donor among them. Its path is unchanged until a split on that
predictor sends the donor's value the other way, so only from there, and only then, is the row routed again.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.descent import LANES, Matrix, Routes, descend, goes_right, write_ranks
from forest.kernels.lanes import trailing_zeros
from forest.kernels.memory import Pointer, Record, by_reference
from forest.kernels.out_of_bag import Bags, arrange

WALKER = np.dtype([("row", np.int64), ("donor_offset", np.int64), ("loss", np.float64)])
DETOURS = 1024  # walks that may wait to be routed again


class Shuffle(NamedTuple):
    routes: Routes
    matrix: Matrix
    bags: Bags  # its rows are in random order, so rotating them shuffles them
    scale: float
    turns: Pointer  # float64[trees]: how far each tree rotates its OOB rows, as a share of a turn
    per_weight: Pointer  # float64[trees]: one over the tree's OOB weight
    n_lines: int
    by_tree: Pointer  # float64[trees, lines], which gets each tree's own importances
    totals: Pointer
    # Scratch by position in `bags.order`:
    walkers: Pointer  # WALKER records
    gone: Pointer  # uint64[lines, words]: a bit for each row that the predictor has already sent off its path
    # Scratch for DETOURS walks, zeros at first:
    positions: Pointer
    offsets: Pointer
    swaps: Pointer
    at: Pointer


@kernel
def add_permutation(shuffle: Shuffle) -> None:
    work = by_reference(shuffle)
    routes, spans = work.routes, work.bags.spans
    for tree in range(routes.n_trees):
        nodes, count = routes.nodes + routes.starts[tree], arrange(routes, tree, work.bags)
        write_ranks(routes, tree, work.matrix, work.bags.out, count)
        _pair_with_donors(work, tree, count)
        words, waiting = (count + 63) >> 6, 0
        for word in range(work.n_lines * words):
            work.gone[word] = 0
        for index in range(routes.starts[tree + 1] - routes.starts[tree]):  # parents come before their children
            node = nodes[index]
            if node.child <= 0:
                continue
            gone = work.gone + work.bags.line_of[node.column >> 1] * words
            first, end = np.int64(spans[index].first), spans[index].first + spans[index].count
            while first < end:
                stop = min(end, (first | 63) + 1)
                waiting = _queue_strays(work, node, first, stop, gone, waiting)
                if waiting + 64 + LANES > DETOURS:
                    _finish_detours(work, tree, waiting)
                    waiting = 0
                first = stop
        _finish_detours(work, tree, waiting)


@inlined
def _pair_with_donors(work: Shuffle, tree: int, count: int) -> None:
    bags, nodes = work.bags, work.routes.nodes + work.routes.starts[tree]
    leaves, rotation = bags.leaves + tree * bags.n_rows, 1 + int(work.turns[tree] * (count - 1))
    for position in range(count):
        row, donor, walker = bags.out[bags.order[position]], bags.order[position] + rotation, work.walkers[position]
        walker.row, walker.donor_offset = row, bags.out[donor - count * (donor >= count)] * work.matrix.width
        walker.loss = _loss(work, nodes, np.int64(leaves[row]), bags.rows[row].target)


@inlined
def _queue_strays(work: Shuffle, node: Record, first: int, stop: int, gone: Pointer, waiting: int) -> int:
    """Queue the rows, at positions within one word, that their donors first send the other way at this node."""
    walkers, values, cut = work.walkers, work.matrix.values + (node.column >> work.matrix.shift), node.cut
    right_from, word, strays = work.bags.spans[node.child + 1].first, first >> 6, np.uint64(0)
    for position in range(first, stop):
        differs = goes_right(values[walkers[position].donor_offset], cut) != (position >= right_from)
        strays |= np.uint64(differs) << np.uint64(position & 63)
    strays &= ~gone[word]
    gone[word] |= strays
    while strays:
        position, swap = 64 * word + int(np.int64(trailing_zeros(strays))), work.swaps[waiting]
        offset = walkers[position].row * work.matrix.width
        work.positions[waiting], work.offsets[waiting] = position, offset
        work.at[waiting] = node.child + (position < right_from)
        swap.predictor, swap.distance = node.column >> 1, walkers[position].donor_offset - offset
        strays &= strays - np.uint64(1)
        waiting += 1
    return waiting


@routine
def _finish_detours(work: Shuffle, tree: int, count: int) -> None:
    bags, nodes = work.bags, work.routes.nodes + work.routes.starts[tree]
    descend(work.routes, tree, work.matrix, work.offsets, work.swaps, work.at, count)
    for walk in range(count):
        walker, line = work.walkers[work.positions[walk]], bags.line_of[work.swaps[walk].predictor]
        row = bags.rows[walker.row]
        rise = (_loss(work, nodes, work.at[walk], row.target) - walker.loss) * row.weight * work.per_weight[tree]
        work.totals[line * bags.n_buckets + row.bucket] += rise
        work.by_tree[tree * work.n_lines + line] += rise


@inlined
def _loss(work: Shuffle, nodes: Pointer, index: int, target: float) -> float:
    """Squared error or Brier score, less a constant."""
    if work.bags.n_classes <= 2:
        error = nodes[index].cut / work.scale - target
        return error * error
    loss = 0.0
    while True:
        leaf = nodes[index]
        loss += leaf.cut * (leaf.cut - 2.0 * (leaf.column == target))
        index = -leaf.child
        if index == 0:
            return loss
