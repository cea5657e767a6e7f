"""The search for small nodes: eight columns at once, one per lane, through a sorting network with no branches."""

from functools import cache

import numpy as np

from forest.kernels.batch import read_keys, scan_places
from forest.kernels.compile import inlined
from forest.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    gather_by_low_byte,
    load,
    low_half,
    maximum,
    minimum,
    store,
    where,
)
from forest.kernels.layout import MAX_SORTED_ROWS, NO_CODE, PLANE, Work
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
def search_by_sorting(work: Work, node: Record, rows: Pointer, columns: Pointer, floor: float) -> None:
    """Search eight columns. Each row is a place, and keys that sort last pad the end."""
    search = work.search
    read_keys(work, node, rows, node.size, columns)
    for i in range(8):
        store(search.keys + (node.size + i) * LANES, NO_CODE)
    network = (node.size - 1) >> 3
    for step in range(search.sorter_starts[network], search.sorter_starts[network + 1], 8):
        _sort_eight(search.keys, search.sorters + step)
    _add_up(work, node)
    scan_places(work, node, node.size, load(search.keys) >> 8 == 0, floor)


@inlined
def _ordered(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    return minimum(first, second), maximum(first, second)


@inlined
def _sort_eight(keys: Pointer, step: Pointer) -> None:
    """Batcher's 19 comparisons, in registers."""
    at = step[0], step[1], step[2], step[3], step[4], step[5], step[6], step[7]
    (a, b), (c, d) = _ordered(load(keys + at[0]), load(keys + at[1])), _ordered(load(keys + at[2]), load(keys + at[3]))
    (e, f), (g, h) = _ordered(load(keys + at[4]), load(keys + at[5])), _ordered(load(keys + at[6]), load(keys + at[7]))
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (b, c), (f, g) = _ordered(b, c), _ordered(f, g)
    (a, e), (b, f), (c, g), (d, h) = _ordered(a, e), _ordered(b, f), _ordered(c, g), _ordered(d, h)
    (c, e), (d, f) = _ordered(c, e), _ordered(d, f)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    in_order = a, b, c, d, e, f, g, h
    for i in range(8):
        store(keys + at[i], in_order[i])


@inlined
def _add_up(work: Work, node: Record) -> None:
    """Fill the planes with running sums, in each column's order."""
    search, end, n_present = work.search, node.size * LANES, node.n_present
    keys, pairs, left, slots = search.keys, search.pairs, search.left, search.bins
    weight_sum = value_sum = filled(np.int32(0))
    for at in range(0, end, LANES):
        pair = gather_by_low_byte(pairs, keys + at)
        weight, value = low_half(pair), low_half(pair >> 32)
        weight_sum += weight
        value_sum += where(value == 0, weight, 0) if n_present > 2 else value
        store(left + at, weight_sum)
        store(left + PLANE + at, value_sum)
        if n_present > 2:
            store(slots + at, value)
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
