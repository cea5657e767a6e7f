"""Reading the encoded table."""

from forest.kernels.compile import inlined
from forest.kernels.lanes import gather, true_lanes
from forest.kernels.layout import CodedTable, Work
from forest.kernels.memory import Pointer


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
