"""What every file format is reduced to: named columns of cells, not yet interpreted."""

import datetime
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tuner import limits
from tuner.errors import UserError
from tuner.table.files.mixed_cells import swapped_dates, typed_numbers

BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Hints:
    """What is known about a file before it is opened."""

    wanted: tuple[str, ...] = ()  # columns that should be there: they point to the sheet and the header row
    names: tuple[str, ...] = ()
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    levels: frozenset[str] = frozenset()  # a row that holds one of these is data, even if it looks like a total
    # For new data the hints come from the training file, and give way to what the new file shows.
    inherited: bool = False

    def choose_decimal(self, shown: str | None, separator: str | None) -> str | None:
        """The file's decimal mark. The training file's carries over only to a file that is separated alike."""
        if not self.inherited:
            return self.decimal or shown
        return shown or (self.decimal if separator == self.separator else None)


class Source:
    """An opened table. Formats that can stream override `read` and `batches`; the others pass their columns.

    A column is an Arrow array, or a list of Python values of mixed types, which is read as the text that they print as.
    """

    def __init__(self, name: str, names: list[str], columns: list[Any] | None = None) -> None:
        self.name = name
        self.unnamed = {index for index, given in enumerate(names) if not clean_name(given)}
        self.names = [clean_name(given) or f"column {index + 1}" for index, given in enumerate(names)]
        self.notes: list[str] = []
        self.header_advice = ""  # added to the message about an absent column
        self.variable_labels: dict[int, str] = {}
        self.value_labels: dict[int, dict[str, str]] = {}
        self.decimal: str | None = "."  # None when the file does not show its decimal mark
        self.points_may_group = False  # whether 1.234 could be a thousand when the mark is not shown
        self.encoding: str | None = None
        self.separator: str | None = None
        # By column. Numbers that were stored as such among text, where no decimal mark applies to them; NaN for text.
        self.typed_numbers: dict[int, np.ndarray] = {}
        self.date_faults: dict[int, str] = {}  # why a column must not be read as dates
        self._columns = list(columns or [])
        for index, cells in enumerate(self._columns):
            if isinstance(cells, list):
                self._columns[index] = text_column(cells)
                if not np.isnan(numbers := typed_numbers(cells)).all():
                    self.typed_numbers[index] = numbers
                if fault := swapped_dates(cells):
                    self.date_faults[index] = fault

    def read(self, verbatim: Collection[int] = ()) -> list[Any]:
        """Every column as an Arrow array. The `verbatim` ones keep their spelling even if they look like numbers."""
        return list(self._columns)

    def as_written(self, index: int, cells: Any) -> Any:
        """A column's cells as `read` would have given them, had it been among the `verbatim`."""
        return cells

    def batches(self, verbatim: Collection[int] = ()) -> Iterator[list[Any]]:
        """The same, a bounded number of rows at a time."""
        columns = self.read(verbatim)
        rows = batch_rows(len(columns))
        for start in range(0, len(columns[0]), rows):
            yield [column.slice(start, rows) for column in columns]


def batch_rows(width: int) -> int:
    return max(BATCH_CELLS // max(width, 1), 100)


def clean_name(name: str) -> str:
    """A column's name without outer spaces or line breaks, and with its accents composed."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\ufeff", "").split()))


def folded(name: str) -> str:
    """The form in which names are compared when no exact match exists."""
    return clean_name(name).casefold()


def cell_text(value: Any) -> str:
    """A Python value as a clean CSV would spell it."""
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    return "" if value is None else str(value)


def text_column(values: Any) -> pa.Array:
    return pa.array([cell_text(value) for value in values], pa.string())


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large to hold."""
    if columns > limits.MAX_COLUMNS:
        raise UserError(f"{name} has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. Keep fewer.")
    if rows * columns > limits.MAX_CELLS:
        raise UserError(
            f"{name} has about {rows:,} rows of {columns:,} columns, and the limit is {limits.MAX_CELLS:,} cells. "
            "Save a sample of its rows, or fewer columns."
        )


def check_expansion(name: str, stored: int, expanded: int) -> None:
    """Refuse a small file that unpacks to far more than any real table does."""
    if expanded > max(limits.EXPANSION_ALLOWANCE_BYTES, limits.MAX_EXPANSION * stored):
        raise UserError(
            f"{name} expands to over {limits.MAX_EXPANSION} times its size, which is the limit for a compressed file. "
            "If it is a real table, save it as plain CSV."
        )
