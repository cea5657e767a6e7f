"""Which of a text file's parsed rows are data: not empty rows, repeated names, or totals and notes at the end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.text import trimmed
from tuner.table.files.layout import TAIL_ROWS, Row, differ_from_data, find_footer, may_be_footer, skipped_rows_note
from tuner.table.files.source import Hints, cell_text


class DataRows:
    """One pass through a file, a batch at a time. What it skips is added to `notes`."""

    def __init__(self, names: list[str], hints: Hints, notes: list[str]) -> None:
        self._names, self._hints, self._notes = names, hints, notes
        self._kept = self._kept_before_a_skip = 0

    def of(self, columns: list[Any], is_last: bool) -> list[Any]:
        columns = self._without_filler(columns)
        rows = len(columns[0])
        if is_last and rows and may_be_footer(_as_rows(columns, rows - 1)[0]):
            count, notes = find_footer(_as_rows(columns, max(rows - TAIL_ROWS, 0)), self._hints)
            self._notes += notes
            columns = [column.slice(0, rows - count) for column in columns]
        self._kept += len(columns[0])
        if self._kept > self._kept_before_a_skip > 0:  # skips at either end shift no row
            note = skipped_rows_note(self._kept_before_a_skip)
            self._notes += [note] * (note not in self._notes)
        return columns

    def _without_filler(self, columns: list[Any]) -> list[Any]:
        skipped = _rows_holding(columns, [None] * len(columns))
        if all(column.type == pa.string() for column in columns) and differ_from_data(self._names):
            skipped |= _rows_holding(columns, [name or None for name in self._names])
        if not skipped.any():
            return columns
        kept_before = self._kept + np.cumsum(~skipped)[skipped]
        self._kept_before_a_skip = self._kept_before_a_skip or int(kept_before[np.argmax(kept_before > 0)])
        return [column.filter(~skipped) for column in columns]


def _rows_holding(columns: list[Any], cells: Sequence[str | None]) -> np.ndarray:
    """A mask of the rows with exactly these cells. None is an empty one."""
    found = np.ones(len(columns[0]), bool)
    for column, cell in sorted(zip(columns, cells, strict=True), key=lambda pair: pair[0].type == pa.string()):
        column = trimmed(column) if column.type == pa.string() else column
        found &= np.asarray(column.is_null() if cell is None else pc.equal(column, cell).fill_null(False))
        if not found.any():
            break
    return found


def _as_rows(columns: list[Any], start: int) -> list[Row]:
    return list(zip(*(map(cell_text, column.slice(start).to_pylist()) for column in columns), strict=True))
