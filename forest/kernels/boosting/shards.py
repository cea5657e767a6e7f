"""What a thread does with its own rows: sample them, part them, count them into a histogram and update their scores.

Scattered reads are done a batch at a time, apart from the writes whose addresses depend on them. Many CPUs hold back a
read until the address of every earlier write is known, and would otherwise wait for one cache miss after another.
"""

import numpy as np

from forest.kernels.boosting.layout import BATCH, BLOCK, OTHERS, SAMPLED, BoosterWork
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import LANES, filled, load, maximum, rounded, store, to_int, widened
from forest.kernels.memory import Pointer
from forest.kernels.randomness import derive


@inlined
def shard_range(work: BoosterWork, shard: int) -> tuple[int, int]:
    blocks, n_shards = work.rows.n_rows // BLOCK, work.scratch.n_shards
    return blocks * shard // n_shards * BLOCK, blocks * (shard + 1) // n_shards * BLOCK


@inlined
def span_of(work: BoosterWork, shard: int, node: int, kind: int) -> Pointer:
    return work.scratch.spans + 2 * (2 * (2 * work.rules.leaves * shard + node) + kind)


@inlined
def _list_of(work: BoosterWork, node: int, kind: int) -> Pointer:
    return work.scratch.lists + (2 * (work.scratch.branches[node].depth & 1) + kind) * work.rows.n_rows


@inlined
def histogram_at(work: BoosterWork, slot: int) -> Pointer:
    """Slots from 0 belong to leaves, and slot -s to shard s."""
    return work.scratch.histograms + (work.scratch.n_shards - 1 + slot) * work.scratch.histogram_size


@routine
def start_tree(work: BoosterWork, shard: int) -> None:
    start, end = shard_range(work, shard)
    _round_pairs(work, start, min(end, work.rows.scored_start))
    if work.scratch.tree[0].repack:
        _pack_words(work, start, min(end, work.rows.scored_start))
    _sample(work, shard, start, end)


@inlined
def _round_pairs(work: BoosterWork, start: int, end: int) -> None:
    tree, pairs = work.scratch.tree[0], work.scratch.pairs
    gradients = work.scratch.gradients + tree.output * work.rows.scored_start
    hessians = work.scratch.hessians + tree.output * work.rows.scored_start
    gradient_scale, hessian_scale = np.float32(tree.gradient_scale), np.float32(tree.hessian_scale)
    for row in range(start, end, LANES):
        gradient = to_int(rounded(load(gradients + row) * gradient_scale))
        hessian = maximum(to_int(rounded(load(hessians + row) * hessian_scale)), 1)  # so an empty bin is one of 0
        store(pairs + row, (widened(gradient) << 32) | widened(hessian))


@inlined
def _pack_words(work: BoosterWork, start: int, end: int) -> None:
    scratch, bins, n_rows = work.scratch, work.columns.bins, work.rows.n_rows
    for group in range(scratch.n_groups):
        words, sources = scratch.words + group * work.rows.scored_start, scratch.sources + group * LANES
        width = min(LANES, work.rules.n_chosen - group * LANES)
        for row in range(start, end, 2 * LANES):
            first = second = filled(np.int64(0))
            for lane in range(width - 1, -1, -1):
                column = bins + (sources[lane] * n_rows + row)
                first = (first << 8) | widened(load(column))
                second = (second << 8) | widened(load(column + LANES))
            store(words + row, first)
            store(words + (row + LANES), second)


@inlined
def _sample(work: BoosterWork, shard: int, start: int, end: int) -> None:
    rows, key = work.rows, work.scratch.tree[0].sample_key
    sampled, others = _list_of(work, 0, SAMPLED), _list_of(work, 0, OTHERS)
    sampled_end = others_end = start
    if work.rules.sample_fraction < 1:
        limit = np.int64(work.rules.sample_fraction * 2**32)
        for row in range(start, min(end, rows.n_fit)):
            drawn = int(derive(key, row) & 0xFFFFFFFF < limit)
            sampled[sampled_end] = others[others_end] = row
            sampled_end += drawn
            others_end += 1 - drawn
    else:
        sampled_end = max(start, min(end, rows.n_fit))
        for row in range(start, sampled_end):
            sampled[row] = row
    for row in range(max(start, rows.scored_start), min(end, rows.scored_start + rows.n_scored)):
        others[others_end] = row
        others_end += 1
    span = span_of(work, shard, 0, SAMPLED)
    span[0], span[1], span[2], span[3] = start, sampled_end, start, others_end


@routine
def partition(work: BoosterWork, shard: int) -> None:
    """Move the parent's rows to its children's lists: the left one's from the front, the right one's from the back."""
    node = work.scratch.tree[0].parent
    parent = work.scratch.branches[node]
    bins = work.columns.bins + work.scratch.sources[parent.place] * work.rows.n_rows
    shift = parent.cut & 1  # taking 1 from every bin wraps the missing values around to the right
    last_left = np.uint8(parent.cut // 2 - shift)
    sides = work.scratch.batches + shard * BATCH
    for kind in range(2):
        span = span_of(work, shard, node, kind)
        source, target = _list_of(work, node, kind), _list_of(work, parent.child, kind)
        start, end = span[0], span[1]
        n_right = 0
        for first in range(start, end, BATCH):
            size = min(BATCH, end - first)
            for at in range(size):
                sides[at] = np.uint8(bins[source[first + at]] - shift) > last_left
            for at in range(size):
                row = source[first + at]
                target[first + at - n_right] = target[end - 1 - n_right] = row  # the wrong one is overwritten later
                n_right += sides[at]
        left, right = span_of(work, shard, parent.child, kind), span_of(work, shard, parent.child + 1, kind)
        left[0], left[1], right[0], right[1] = start, end - n_right, end - n_right, end


@routine
def count(work: BoosterWork, shard: int) -> None:
    """The histogram of this shard's part of a node."""
    scratch = work.scratch
    node = scratch.tree[0].counted
    span = span_of(work, shard, node, SAMPLED)
    rows, size = _list_of(work, node, SAMPLED) + span[0], span[1] - span[0]
    pairs, gathered, batch = scratch.pairs, scratch.gathered + span[0], scratch.batches + shard * BATCH
    for at in range(size):
        gathered[at] = pairs[rows[at]]
    histogram = histogram_at(work, -shard if shard else scratch.branches[node].slot)
    for group in range(scratch.n_groups):
        for at in range(scratch.group_starts[group], scratch.group_starts[group + 1], LANES):
            store(histogram + at, 0)
        cells, words = histogram + scratch.group_starts[group], scratch.words + group * work.rows.scored_start
        for first in range(0, size, BATCH):
            own_rows, own_pairs, length = rows + first, gathered + first, min(BATCH, size - first)
            for at in range(length):
                batch[at] = words[own_rows[at]]
            if work.rules.n_chosen - group * LANES > 4:
                for at in range(length):
                    word, pair = batch[at], own_pairs[at]
                    _add_four(cells, word, pair)
                    _add_four(cells + 4, word >> 32, pair)
            else:
                for at in range(length):
                    _add_four(cells, batch[at], own_pairs[at])


@inlined
def _add_four(cells: Pointer, word: int, pair: int) -> None:
    cells[(word & 255) * LANES] += pair
    (cells + 1)[(word >> 8 & 255) * LANES] += pair
    (cells + 2)[(word >> 16 & 255) * LANES] += pair
    (cells + 3)[(word >> 24 & 255) * LANES] += pair


@routine
def add_leaves(work: BoosterWork, shard: int) -> None:
    """Add the finished tree to the scores, and weigh its leaves."""
    scratch, whole_weight = work.scratch, work.rows.whole_weight
    tree = scratch.tree[0]
    scores, nodes = work.rows.scores + tree.output * work.rows.n_rows, work.results.nodes + tree.first_node
    for node in range(tree.n_nodes):
        if nodes[node].child == 0:
            value, weight = nodes[node].value, 0
            for kind in range(2):
                rows, span = _list_of(work, node, kind), span_of(work, shard, node, kind)
                for at in range(span[0], span[1]):
                    row = rows[at]
                    scores[row] += value
                    weight += whole_weight[row]
            scratch.node_weights[2 * work.rules.leaves * shard + node] = weight
