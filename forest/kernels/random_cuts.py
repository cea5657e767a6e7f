"""The search of extra-trees: each column offers one cut, drawn evenly between its least and greatest value in the node.

A categorical column is cut at a random rank of the tree's order of its levels. Missing values take a random side, and
are split off if they are all that differs.
"""

import sys

import numpy as np

from forest.kernels.columns import code_extent, is_categorical, last_code_up_to, read_codes
from forest.kernels.compile import inlined, routine
from forest.kernels.gains import cut_scores
from forest.kernels.lanes import LANES, filled, load, store, total, where
from forest.kernels.layout import NO_CODE, NO_CUT, PLANE, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.monotone import where_monotone
from forest.kernels.randomness import FIRST_CUT, below, derive

_LARGEST = sys.float_info.max  # it stands in for an infinite end
_FEW_ROWS = 16  # reading so many values is quicker than bisecting the column's


@routine
def search_at_random(work: Work, node: Record, rows: Pointer, columns: Pointer, wanted: int, key: int) -> None:
    """Search `wanted` columns. `lowers` and `uppers` get the ends, from which `settle_cut` draws the same cut again."""
    search = work.search
    for plane in range(node.n_planes):
        store(search.left + plane * PLANE, 0)
    for lane in range(wanted):
        column = np.int64(columns[lane])
        read_codes(work, node, rows, column)
        low, high, has_missing = code_extent(search.codes, node.size)
        if high == 0 or (low == high and not has_missing):
            continue
        bits = derive(key, FIRST_CUT + column)
        missing_right = low == high or bits & 1 == 1
        last_left = high if low == high else _last_left(work, node, column, bits, low, high)
        _add_up_left(work, node, search.left + lane, last_left, np.int64(missing_right))
        search.lowers[lane], search.uppers[lane] = low, high if low < high else NO_CODE
        search.missing_right[lane] = missing_right if has_missing else 2 * search.left[lane] < search.totals[0]
    scores = cut_scores(work, node, search.left, NO_CUT)
    if work.settings.monotone:
        signs = where(load(search.uppers) == NO_CODE, 0, load(search.signs))
        scores = where_monotone(work, node, search.left, signs, scores)
    store(search.scores, scores)


@routine
def settle_cut(work: Work, branch: Record) -> None:
    """Replace the ends of the chosen column by its cut, and the codes on either side of that."""
    if branch.upper == NO_CODE:
        return
    column, low, high = np.int64(branch.column), np.int64(branch.lower), np.int64(branch.upper)
    bits = derive(branch.key, FIRST_CUT + column)
    if is_categorical(work.table, column):
        branch.lower = low + below(bits, high - low)
    else:
        values = work.table.values + work.table.value_starts[column]
        branch.cut = _draw_between(values[low], values[high], bits)
        branch.lower = last_code_up_to(values, branch.cut, low, high)
    branch.upper = branch.lower + 1


@inlined
def _last_left(work: Work, node: Record, column: int, bits: int, low: int, high: int) -> int:
    """A code that divides the node's rows as the column's cut does."""
    if is_categorical(work.table, column):
        return low + below(bits, high - low)
    values, codes = work.table.values + work.table.value_starts[column], work.search.codes
    cut = _draw_between(values[low], values[high], bits)
    if node.size > _FEW_ROWS:
        return last_code_up_to(values, cut, low, high)
    for i in range(node.size):
        low = max(low, codes[i] * (values[codes[i]] <= cut))
    return low


@inlined
def _draw_between(lower: float, upper: float, bits: int) -> float:
    """Always with lower <= cut < upper."""
    share = ((bits >> 11) & (2**53 - 1)) * 2.0**-53
    cut = (1 - share) * max(lower, -_LARGEST) + share * min(upper, _LARGEST)
    return cut if lower <= cut < upper else lower


@inlined
def _add_up_left(work: Work, node: Record, left: Pointer, last_left: int, side: int) -> None:
    """Fill one lane of the planes. With side 1, subtracting it wraps the missing values' code round to the top."""
    codes, pairs = work.search.codes, work.search.pairs
    if node.n_present > 2:
        for i in range(node.size):
            weight = (pairs[i] & 0xFFFFFFFF) * ((codes[i] - side) & NO_CODE <= last_left - side)
            left[0] += weight
            left[(1 + (pairs[i] >> 32)) * PLANE] += weight
    else:
        store(pairs + node.size, 0)  # rows past the end count for nothing
        sums = filled(np.int64(0))
        for i in range(0, node.size, LANES):
            sums += where((load(codes + i) - side) & NO_CODE <= last_left - side, load(pairs + i), 0)
        left[0], left[PLANE] = total(sums) & 0xFFFFFFFF, total(sums) >> 32
    if work.rules.counts_draws:
        draws = left + (node.n_planes - 1) * PLANE
        for i in range(node.size):
            draws[0] += work.search.draws[i] * ((codes[i] - side) & NO_CODE <= last_left - side)
