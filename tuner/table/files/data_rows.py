"""Which rows of a text file or sheet are data: not empty rows, repeated names, or totals and notes at the end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.text import trimmed
from tuner.table.files.layout import TAIL_ROWS, Row, differ_from_data, find_footer, may_be_footer
from tuner.table.files.source import Hints, cell_text


class DataRows:
    """One pass through a table, a batch at a time. What it skips is added to `notes`."""

    def __init__(self, names: list[str], hints: Hints, notes: list[str]) -> None:
        self._names, self._hints, self._notes = names, hints, notes
        self._kept = 0
        self._kept_before_a_skip: int | None = None

    def mask(self, columns: list[Any], is_last: bool) -> np.ndarray:
        """Which rows of the next batch are data. Its columns are text or float64."""
        is_data = ~_rows_holding(columns, [""] * len(columns))
        if differ_from_data(self._names):
            is_data &= ~_rows_holding(columns, self._names)
        tail = np.flatnonzero(is_data)[-TAIL_ROWS:]
        if is_last and len(tail) and may_be_footer(_as_rows(columns, tail[-1:])[0]):
            count, notes = find_footer(_as_rows(columns, tail), self._hints)
            self._notes += notes
            is_data[tail[len(tail) - count :]] = False
        self._note_skips(is_data)
        return is_data

    def _note_skips(self, is_data: np.ndarray) -> None:
        if self._kept_before_a_skip is None and not is_data.all():
            self._kept_before_a_skip = self._kept + int(is_data.argmin())
        before, kept_earlier = self._kept_before_a_skip, self._kept
        self._kept += int(is_data.sum())
        if before is not None and kept_earlier <= before < self._kept:  # skips at the end shift no row
            where = f"after data row {before:,}" if before else "before data row 1"
            self._notes.append(
                f"Empty rows or repeated column names were skipped, first {where}. Row numbers do not count them."
            )


def _rows_holding(columns: list[Any], cells: Sequence[str]) -> np.ndarray:
    """A mask of the rows with exactly these cells. Numbers are the quicker to rule rows out, so come first."""
    found = np.ones(len(columns[0]), bool)
    for column, cell in sorted(zip(columns, cells, strict=True), key=lambda pair: pair[0].type == pa.string()):
        found &= _cells_holding(column, cell)
        if not found.any():
            break
    return found


def _cells_holding(column: Any, cell: str) -> np.ndarray | bool:
    is_text = column.type == pa.string()
    column = trimmed(column) if is_text else column
    if not cell:
        return np.asarray(column.is_null())
    try:
        return np.asarray(pc.equal(column, cell if is_text else float(cell)).fill_null(False))
    except ValueError:
        return False


def _as_rows(columns: list[Any], rows: Any) -> list[Row]:
    return list(zip(*(map(cell_text, column.take(rows).to_pylist()) for column in columns), strict=True))
