"""The search for small nodes: eight columns at once, one per lane, through a sorting network with no branches."""

from functools import cache

import numpy as np

from forest.kernels.columns import codes_for, is_categorical, level_ranks
from forest.kernels.compile import inlined
from forest.kernels.gains import cut_scores
from forest.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    gather,
    gather_by_low_byte,
    load,
    low_half,
    maximum,
    minimum,
    store,
    true_lanes,
    where,
)
from forest.kernels.layout import MAX_SORTED_ROWS, NO_CODE, NO_CUT, PLANE, Work
from forest.kernels.memory import Pointer, Record


@cache
def sorting_networks() -> tuple[np.ndarray, np.ndarray]:
    """Networks for 8, 16, 24, ... keys, and where each starts. A step names eight keys to sort among themselves.

    They are bitonic sorts, three levels to a step. A key beyond the last is replaced by the first one of the padding.
    """
    keys = np.arange(MAX_SORTED_ROWS)
    passes = [(1, keys.reshape(-1, 8))]
    for levels in range(4, MAX_SORTED_ROWS.bit_length()):
        runs = keys.reshape(-1, 2, 4, 2 ** (levels - 3)).copy()
        runs[:, 1] = runs[:, 1, :, ::-1]  # a merge begins by comparing the two runs from opposite ends
        passes.append((2 ** (levels - 1), runs.reshape(len(runs), 8, -1).swapaxes(1, 2).reshape(-1, 8)))
        for top in range(levels - 3, 0, -3):
            stride = 2 ** max(top - 3, 0)
            passes.append((2 ** (levels - 1), keys.reshape(-1, 8, stride).swapaxes(1, 2).reshape(-1, 8)))
    networks = []
    for size in range(8, MAX_SORTED_ROWS + 1, 8):
        # A merge is needed only where its second run has any key.
        steps = [step[(step[:, 1] < size) & (step[:, 0] // (2 * run) * 2 * run + run < size)] for run, step in passes]
        networks.append(np.minimum(np.concatenate(steps), size))
    starts = np.cumsum([0, *(network.size for network in networks)], dtype=np.int64)
    return (np.concatenate(networks) * LANES).astype(np.uint16), starts


@inlined
def search_by_sorting(work: Work, node: Record, rows: Pointer, columns: Pointer) -> None:
    """Leave the best cut in each of eight columns in `scores`, `lowers`, `uppers` and `missing_right`."""
    search = work.search
    _read_keys(work, node, rows, columns)
    network = (node.size - 1) >> 3
    for step in range(search.sorter_starts[network], search.sorter_starts[network + 1], 8):
        _sort_eight(search.keys, search.sorters + step)
    _add_up(work, node)

    has_missing = load(search.keys) >> 8 == 0
    best, lower = filled(NO_CUT), filled(np.int32(0))
    upper = best_weight = best_side = lower
    for side in range(2 if true_lanes(has_missing) else 1):  # missing values sort first, so they start on the left
        if side:
            _move_missing_right(work, node)
        code, best_before = load(search.keys) >> 8, best
        for at in range(0, (node.size - 1 + side) * LANES, LANES):
            following = load(search.keys + at + LANES) >> 8
            score = cut_scores(work, node, search.left + at)
            better = (score > best) & (code < following) & (code > 0)
            best, best_weight = where(better, score, best), where(better, load(search.left + at), best_weight)
            lower, upper = where(better, code, lower), where(better, following, upper)
            code = following
        best_side = where(best > best_before, side, best_side)
    heavier_right = where(best_weight < search.totals[0] - best_weight, filled(np.int32(1)), 0)
    store(search.scores, best)
    store(search.lowers, lower)
    store(search.uppers, where(upper == NO_CODE >> 8, NO_CODE, upper))
    store(search.missing_right, where(has_missing, best_side, heavier_right))


@inlined
def _read_keys(work: Work, node: Record, rows: Pointer, columns: Pointer) -> None:
    """A key is a row's code above its place in the node. Keys that sort last pad the end."""
    keys, size = work.search.keys, node.size
    codes, row_stride, column_stride = codes_for(work.table, size)
    mask = work.table.code_mask
    for i in range(size):
        store(keys + i * LANES, (gather(codes + rows[i] * row_stride, columns, column_stride) & mask) << 8 | i)
    for i in range(8):
        store(keys + (size + i) * LANES, NO_CODE)
    if work.table.has_levels:
        for lane in range(LANES):
            if is_categorical(work.table, columns[lane]):
                ranks = level_ranks(work, columns[lane])
                for i in range(size):
                    keys[i * LANES + lane] = ranks[keys[i * LANES + lane] >> 8] << 8 | i


@inlined
def _ordered(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    return minimum(first, second), maximum(first, second)


@inlined
def _sort_eight(keys: Pointer, at: Pointer) -> None:
    """Batcher's 19 comparisons, in registers."""
    places = keys + at[0], keys + at[1], keys + at[2], keys + at[3], keys + at[4], keys + at[5], keys + at[6], keys + at[7]  # fmt: skip
    (a, b), (c, d) = _ordered(load(places[0]), load(places[1])), _ordered(load(places[2]), load(places[3]))
    (e, f), (g, h) = _ordered(load(places[4]), load(places[5])), _ordered(load(places[6]), load(places[7]))
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (b, c), (f, g) = _ordered(b, c), _ordered(f, g)
    (a, e), (b, f), (c, g), (d, h) = _ordered(a, e), _ordered(b, f), _ordered(c, g), _ordered(d, h)
    (c, e), (d, f) = _ordered(c, e), _ordered(d, f)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    in_order = a, b, c, d, e, f, g, h
    for i in range(8):
        store(places[i], in_order[i])


@inlined
def _add_up(work: Work, node: Record) -> None:
    """Fill the planes with running sums, in each column's order."""
    search, end, n_present = work.search, node.size * LANES, node.n_present
    keys, pairs, left, slots = search.keys, search.pairs, search.left, search.cells
    weight_sum = value_sum = filled(np.int32(0))
    for at in range(0, end, LANES):
        pair = gather_by_low_byte(pairs, keys + at)
        weight, value = low_half(pair), low_half(pair >> 32)
        weight_sum += weight
        value_sum += where(value == 0, weight, 0) if n_present else value
        store(left + at, weight_sum)
        store(left + PLANE + at, value_sum)
        if n_present > 2:
            store(slots + at, value)
        elif n_present:
            store(left + 2 * PLANE + at, weight_sum - value_sum)
    for slot in range(1, n_present if n_present > 2 else 0):
        plane = left + (1 + slot) * PLANE
        weight_before = value_sum = filled(np.int32(0))
        for at in range(0, end, LANES):
            value_sum += where(load(slots + at) == slot, load(left + at) - weight_before, 0)
            weight_before = load(left + at)
            store(plane + at, value_sum)
    if work.rules.counts_draws:
        draws = filled(np.int32(0))
        for at in range(0, end, LANES):
            draws += gather_by_low_byte(search.draws, keys + at)
            store(left + (node.n_planes - 1) * PLANE + at, draws)


@inlined
def _move_missing_right(work: Work, node: Record) -> None:
    keys = work.search.keys
    for plane in range(node.n_planes):
        left, missing = work.search.left + plane * PLANE, filled(np.int32(0))
        for at in range(0, node.size * LANES, LANES):
            missing = where(load(keys + at) >> 8 == 0, load(left + at), missing)
            store(left + at, load(left + at) - missing)
