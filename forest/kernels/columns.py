"""Reading the encoded table."""

import numpy as np

from forest.kernels.compile import inlined
from forest.kernels.lanes import LANES, filled, gather, largest, load, maximum, minimum, smallest, store, true_lanes
from forest.kernels.layout import NO_CODE, CodedTable, Work
from forest.kernels.memory import Pointer, Record


@inlined
def codes_for(table: CodedTable, size: int) -> tuple[Pointer, int, int]:
    """The copy of the codes that is quicker for a node of this size, with its strides per row and per column."""
    if size < table.by_row_below:
        return table.by_row, table.n_columns * table.code_bytes, table.code_bytes
    return table.by_column, table.code_bytes, table.n_rows * table.code_bytes


@inlined
def is_categorical(table: CodedTable, column: int) -> bool:
    return table.has_levels and table.level_starts[column] >= 0


@inlined
def categorical_lanes(table: CodedTable, columns: Pointer) -> int:
    """The same for eight columns, as bits."""
    return true_lanes(gather(table.level_starts, columns, 1) >= 0)


@inlined
def level_ranks(work: Work, column: int) -> Pointer:
    """The current tree's rank for each code of a categorical column."""
    return work.table.level_ranks + (work.tree[0].number * work.table.n_slots + work.table.level_starts[column])


@inlined
def read_codes(work: Work, node: Record, rows: Pointer, column: int) -> None:
    """Fill `Search.codes` with the node's codes in one column, or its levels' ranks."""
    codes, size = work.search.codes, node.size
    table, row_stride, column_stride = codes_for(work.table, size)
    source, mask = table + column * column_stride, work.table.code_mask
    for i in range(0, size, LANES):
        store(codes + i, gather(source, rows + i, row_stride) & mask)
    if is_categorical(work.table, column):
        ranks = level_ranks(work, column)
        for i in range(size):
            codes[i] = ranks[codes[i]]


@inlined
def code_extent(codes: Pointer, size: int) -> tuple[int, int, bool]:
    """The lowest and highest code that is not missing, and whether any is. It pads the codes with the first."""
    store(codes + size, codes[0])
    lowest, highest = filled(np.int32(NO_CODE)), filled(np.int32(0))
    lowest_of_all = lowest
    for i in range(0, size, LANES):
        code = load(codes + i)
        lowest, highest = minimum(lowest, (code - 1) & NO_CODE), maximum(highest, code)
        lowest_of_all = minimum(lowest_of_all, code)
    return smallest(lowest) + 1, largest(highest) + 0, true_lanes(lowest_of_all == 0) != 0


@inlined
def last_code_up_to(values: Pointer, cut: float, lower: int, upper: int) -> int:
    """The last code whose value is at most `cut`, given that values[lower] <= cut < values[upper]."""
    while upper - lower > 1:
        middle = (lower + upper) >> 1
        lower, upper = (lower, middle) if values[middle] > cut else (middle, upper)
    return lower
