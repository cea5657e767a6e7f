"""Searching eight columns side by side, one per lane: the steps that sorting and tabulating share.

Both leave a series of places in each column's order. A place has running sums in the planes, and a key whose upper
bits are the last code so far. So there is a cut wherever the next place has a higher code.
"""

import numpy as np

from forest.kernels.columns import categorical_lanes, codes_for, level_ranks
from forest.kernels.compile import inlined
from forest.kernels.gains import cut_scores
from forest.kernels.lanes import LANES, Lanes, filled, gather, load, store, trailing_zeros, true_lanes, where
from forest.kernels.layout import NO_CODE, NO_CUT, PLANE, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.monotone import where_monotone


@inlined
def read_keys(work: Work, node: Record, rows: Pointer, count: int, columns: Pointer) -> None:
    """For up to 256 of the node's rows: each one's code, above a byte for its place among them."""
    keys, mask, numbers = work.search.keys, work.table.code_mask, load(columns)
    codes, row_stride, column_stride = codes_for(work.table, node.size)
    for i in range(count):
        store(keys + i * LANES, (gather(codes + rows[i] * row_stride, numbers, column_stride) & mask) << 8 | i)
    if work.table.has_levels:
        lanes = categorical_lanes(work.table, columns)
        while lanes:
            lane = trailing_zeros(lanes)
            lanes &= lanes - 1
            ranks = level_ranks(work, columns[lane])
            for i in range(count):
                keys[i * LANES + lane] = ranks[keys[i * LANES + lane] >> 8] << 8 | i


@inlined
def scan_places(work: Work, node: Record, n_places: int, has_missing: Lanes, floor: float) -> None:
    """Leave each column's best cut in `scores`, `lowers`, `uppers` and `missing_right`, if it beats `floor`."""
    for side in range(2 if true_lanes(has_missing) else 1):
        _scan(work, node, n_places, has_missing, side, floor)


@inlined
def _scan(work: Work, node: Record, n_places: int, has_missing: Lanes, side: int, floor: float) -> None:
    """Missing values come first, so on side 0 they are on the left. Side 1 tries them on the right."""
    search, keys, left = work.search, work.search.keys, work.search.left
    if side:
        _move_missing_right(work, node, n_places)
    best = load(search.scores) if side else filled(NO_CUT)
    lower, upper, best_weight = load(search.lowers), load(search.uppers), filled(np.int32(0))
    code = load(keys) >> 8
    for at in range(0, (n_places - 1 + side) * LANES, LANES):
        following = load(keys + at + LANES) >> 8
        score = cut_scores(work, node, left + at, floor)
        if work.settings.monotone:
            signs = where(following == NO_CODE >> 8, 0, load(search.signs))
            score = where_monotone(work, node, left + at, signs, score)
        better = (score > best) & (code < following) & (code > 0)
        best, best_weight = where(better, score, best), where(better, load(left + at), best_weight)
        lower, upper = where(better, code, lower), where(better, following, upper)
        code = following
    if side:
        missing_right = where(best_weight > 0, 1, load(search.missing_right))
    else:
        heavier_right = where(best_weight < search.totals[0] - best_weight, filled(np.int32(1)), 0)
        missing_right = where(has_missing, 0, heavier_right)
    store(search.scores, best)
    store(search.lowers, lower)
    store(search.uppers, where(upper == NO_CODE >> 8, NO_CODE, upper))
    store(search.missing_right, missing_right)


@inlined
def _move_missing_right(work: Work, node: Record, n_places: int) -> None:
    keys = work.search.keys
    for plane in range(node.n_planes):
        left, missing = work.search.left + plane * PLANE, filled(np.int32(0))
        for at in range(0, n_places * LANES, LANES):
            missing = where(load(keys + at) >> 8 == 0, load(left + at), missing)
            store(left + at, load(left + at) - missing)
