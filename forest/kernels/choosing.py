"""Choosing a node's split, for many numvars values at once.

A node puts the columns in a random order, and numvars m takes the best of the first m, or else the first that can
split at all. So m and m + 1 part ways only when column m + 1 wins, and until then they share one branch.
"""

import numpy as np

from forest.kernels.compile import inlined
from forest.kernels.counting import search_by_counting
from forest.kernels.lanes import (
    LANES,
    float_bits,
    gather,
    lane_numbers,
    largest,
    load,
    store,
    trailing_zeros,
    true_lanes,
    where,
)
from forest.kernels.layout import MAX_SORTED_ROWS, NO_CUT, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.random_cuts import search_at_random
from forest.kernels.randomness import below
from forest.kernels.sorting import search_by_sorting
from forest.kernels.tabulating import search_by_tabulating


@inlined
def choose_splits(work: Work, node: Record, branches: Pointer) -> int:
    """Turn branches[0] into one branch per distinct split, and return their number: 0 if no column can split."""
    search, numvars, n_columns = work.search, work.rules.numvars, work.table.n_columns
    rows, order = search.rows + branches[0].start, _column_order(work, branches[0].key)
    value, last = np.int64(branches[0].first), branches[0].last
    limit, perfect = numvars[last - 1], node.impurity * (1 - 1e-6)
    best, n_branches, tried = NO_CUT, 0, 0
    while tried < (limit if n_branches else n_columns) and best * node.gain_unit < perfect:
        columns, searched = order + tried, min(max(limit - tried, 1), LANES)
        if work.settings.monotone:
            store(search.signs, gather(work.rules.signs, columns, 1))
        if work.settings.splitter_random:
            search_at_random(work, node, rows, columns, searched, branches[0].key)
        else:
            searched = _search(work, node, rows, columns, searched, best)
        scores, places = load(search.scores), lane_numbers() + tried
        end = min(tried + searched, n_columns)
        while True:
            better = true_lanes((scores > best) & (places < (min(end, limit) if n_branches else end)))
            if not better:
                break
            place = tried + trailing_zeros(better)
            while n_branches and numvars[value] <= place:
                value += 1
            # This column matters from numvars[value] on, which also sees all others before its own end.
            rivals = where(places < min(max(numvars[value], place + 1), end), float_bits(scores), -1)
            lane = trailing_zeros(true_lanes(rivals == largest(rivals)))
            best = search.scores[lane]
            if n_branches == 0:
                n_branches = 1
            elif value > branches[n_branches - 1].first:
                branches[n_branches] = branches[n_branches - 1]
                branches[n_branches - 1].last = branches[n_branches].first = value
                n_branches += 1
            branch = branches[n_branches - 1]
            branch.column, branch.gain = order[tried + lane], best * node.gain_unit
            branch.lower, branch.upper = search.lowers[lane], search.uppers[lane]
            branch.missing_right = search.missing_right[lane]
        tried = end
    return n_branches


@inlined
def _column_order(work: Work, key: int) -> Pointer:
    """One of the seed's shuffles of the columns, read from a random place on: no shuffling at each node."""
    n_columns = work.table.n_columns
    shuffle, place = below(key, work.rules.n_orders), below(key << 32, n_columns)
    return work.rules.column_orders + (shuffle * (2 * n_columns + LANES) + place)


@inlined
def _search(work: Work, node: Record, rows: Pointer, columns: Pointer, wanted: int, floor: float) -> int:
    """Search at least `wanted` columns, and return how many. All three methods find the same cuts."""
    if 0 < work.rules.tabulated_codes < node.size * 2 // 3 and wanted > 2:
        search_by_tabulating(work, node, rows, columns, wanted, floor)
        return wanted
    if node.size <= min(work.rules.sorted_rows_per_column * wanted, MAX_SORTED_ROWS):
        search_by_sorting(work, node, rows, columns, floor)
        return LANES
    for lane in range(wanted):
        search_by_counting(work, node, rows, np.int64(columns[lane]), floor, lane)
        floor = max(floor, work.search.scores[lane])
    return wanted
