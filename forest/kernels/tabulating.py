"""The search for tables whose columns all have few codes: one pass counts a node's rows for eight columns."""

import numpy as np

from forest.kernels.batch import read_keys, scan_places
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import LANES, filled, lane_numbers, load, low_half, store, where
from forest.kernels.layout import NO_CODE, PLANE, Work
from forest.kernels.memory import Pointer, Record

_CHUNK = 128  # rows read at a time


@routine
def search_by_tabulating(work: Work, node: Record, rows: Pointer, columns: Pointer, wanted: int, floor: float) -> None:
    """Search the first `wanted` of eight columns. A code's place is the code itself."""
    _count(work, node, rows, columns, wanted)
    _add_up(work, node)
    scan_places(work, node, work.rules.tabulated_codes, load(work.search.left) > 0, floor)


@inlined
def _count(work: Work, node: Record, rows: Pointer, columns: Pointer, wanted: int) -> None:
    """Add each row's pair to counts[part, code, lane], where each of many classes has a part of its own."""
    keys, counts, part_stride = work.search.keys, work.search.counts, work.rules.tabulated_codes * LANES
    for first in range(0, node.size, _CHUNK):
        count, pairs = min(node.size - first, _CHUNK), work.search.pairs + first
        read_keys(work, node, rows + first, count, columns)
        for at in range(0, count * LANES, LANES):
            store(keys + at, (load(keys + at) >> 8) * LANES + lane_numbers())
        for i in range(count):
            pair, bins = pairs[i], keys + i * LANES
            part = counts + (pair >> 32) * part_stride if node.n_present > 2 else counts
            for lane in range(LANES // 2):
                part[bins[lane]] += pair
            if wanted > LANES // 2:
                for lane in range(LANES // 2, LANES):
                    part[bins[lane]] += pair


@inlined
def _add_up(work: Work, node: Record) -> None:
    """Turn the counts into the planes' running sums and the places' keys, and leave them zero."""
    counts, left, keys, end = work.search.counts, work.search.left, work.search.keys, work.rules.tabulated_codes * LANES
    for slot in range(node.n_present if node.n_present > 2 else 1):
        part, plane, sums = counts + slot * end, left + (1 + slot) * PLANE, filled(np.int64(0))
        for at in range(0, end, LANES):
            sums += load(part + at)
            store(part + at, 0)
            store(plane + at, low_half(sums if node.n_present > 2 else sums >> 32))
            store(left + at, load(left + at) + low_half(sums) if slot else low_half(sums))
    key = filled(np.int32(0))
    store(keys, key)
    for at in range(LANES, end, LANES):
        key = where(load(left + at) > load(left + (at - LANES)), at // LANES << 8, key)
        store(keys + at, key)
    store(keys + end, NO_CODE)
