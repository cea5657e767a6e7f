"""Find the table among what people put around it: titles, second header rows, units, totals and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tuner.errors import UserError, quoted
from tuner.table.files.source import Hints, folded

HEAD_ROWS = 200
TAIL_ROWS = 60
_EXAMINED_COLUMNS = 100

_VALUE = re.compile(r"[-+(−$€£¥.,]{0,3} ?\d[\d\s.,:/'’%$€£)eETZ+-]*")  # loosely, a number or a date
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|mean|average)( général| general)?:?")
_UNIT = re.compile(r"(?s)[(\[].*|[$€£¥%]")
_GAP = re.compile(r"(?i)|na|n/a|nan|null|none|[.?-]|\.[a-z]|#.+")

Row = Sequence[str]


@dataclass
class Layout:
    names: list[str]
    start: int  # the index of the first data row
    units: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    advice: str = ""


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def count_wanted(row: Row, hints: Hints) -> int:
    return len({folded(cell) for cell in row} & {folded(name) for name in hints.wanted})


class _Head:
    """A file's first rows, and what its data rows look like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [[cell.strip() for cell in row] for row in rows]
        self.filled = [len(row) - row.count("") for row in self.rows]
        self.used = [index for index, count in enumerate(self.filled) if count]
        self.typical = sorted(self.filled[index] for index in self.used)[len(self.used) * 3 // 4]
        self.wide = [index for index in self.used if 2 * self.filled[index] > self.typical]
        self.value_columns = _value_columns([self.rows[index] for index in self.wide[len(self.wide) // 2 :]])

    def cell(self, row: int, column: int) -> str:
        return self.rows[row][column] if column < len(self.rows[row]) else ""

    def has_values(self, row: int) -> bool:
        return any(_VALUE.fullmatch(self.cell(row, column)) for column in self.value_columns)

    def is_heading(self, row: int) -> bool:
        """Whether a row has words where data rows have numbers, and so cannot be a data row with one slip."""
        later = [index for index in self.used if index > row]
        words = [column for column in self.value_columns if not _GAP.fullmatch(self.cell(row, column))]
        cells = [(column, cell) for column, cell in enumerate(self.rows[row][:_EXAMINED_COLUMNS]) if cell]
        if later and len(cells) > 1 and not any(cell.strip("-–—=") for _, cell in cells):
            return True  # a rule under the names, or dashes for "no unit"
        if self.has_values(row) or not words or not later:
            return False
        recurs = any(cell == self.cell(index, column) for column, cell in cells for index in later)
        stands_alone = len(cells) == 1 and self.typical > 2
        return not recurs and (len(words) > 1 or stands_alone or bool(_UNIT.fullmatch(self.cell(row, words[0]))))

    def after(self, row: int) -> int:
        return next((index for index in self.used if index > row), len(self.rows))


def _value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    columns = []
    for column in range(min(max(map(len, rows), default=0), _EXAMINED_COLUMNS)):
        cells = [row[column] for row in rows if column < len(row) and not _GAP.fullmatch(row[column])]
        if 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in cells) > len(cells):
            columns.append(column)
    return columns


def find_layout(name: str, rows: Sequence[Row], hints: Hints, first_row: int = 1) -> Layout:
    """Find the column names and the first data row among a file's first rows."""
    if all(map(is_blank, rows)):
        raise UserError(f"{name} is empty. Save or export the table again.")
    head = _Head(rows)
    header = _row_with_wanted_names(head, hints)
    if hints.names and not (hints.inherited and header is not None):
        return _given_names(name, head, hints, first_row)
    advice = ""
    if header is None:
        first_data = next((index for index in head.wide if head.has_values(index)), 0)
        above = [index for index in head.wide if index < first_data]
        header = max(reversed(above), key=head.filled.__getitem__, default=head.wide[0])
        if head.has_values(header):
            advice = " The first row looks like data; if the file has no header row, list its columns in data.names."

    below = header + 1
    if below in head.used and head.is_heading(below) and _completes(head, header, below, hints):
        header = below
    # A name that is merged down over two header rows is stored in the upper one.
    names = [cell or (head.cell(header - 1, column) if header else "") for column, cell in enumerate(head.rows[header])]
    layout = Layout(names, header + 1, advice=advice)
    if header > head.used[0]:
        layout.notes.append(f"The column names are in row {header + first_row}; what stands above them was skipped.")
    below = head.after(header)
    if below in head.used and head.is_heading(below):
        layout.start = below + 1
        layout.units = {column: cell for column, cell in enumerate(head.rows[below]) if cell}
        layout.notes.append(
            f"Row {below + first_row} describes the columns ({_preview(head.rows[below])}), so is not data."
        )
    return layout


def _row_with_wanted_names(head: _Head, hints: Hints) -> int | None:
    wide = set(head.wide)
    wanted = {folded(name) for name in hints.wanted}
    best, found = (0, False), None
    for index in head.used:
        score = (len(wanted.intersection(map(folded, head.rows[index]))), index in wide)
        if score[0] and score > best:
            best, found = score, index
        if found is not None and index in wide and head.has_values(index):
            break
    return found


def _completes(head: _Head, upper: int, lower: int, hints: Hints) -> bool:
    """Whether the lower of two header rows has the names, and the upper only groups them."""
    merged = [cell or head.cell(upper, column) for column, cell in enumerate(head.rows[lower])]
    keeps_wanted = count_wanted(merged, hints) >= count_wanted(head.rows[upper], hints)
    return keeps_wanted and len(set(merged) - {""}) > len(set(head.rows[upper]) - {""})


def _given_names(name: str, head: _Head, hints: Hints, first_row: int) -> Layout:
    names = list(hints.names)
    start = head.wide[0]
    if head.is_heading(start) or list(map(folded, head.rows[start])) == list(map(folded, names)):
        start += 1
    width = max(max(column for column, cell in enumerate(head.rows[index]) if cell) for index in head.wide) + 1
    stored = len(head.rows[head.wide[0]])
    if hints.inherited and stored == len(names) - 1:
        names = [given for given in names if folded(given) != folded(hints.wanted[0])]  # new data without its target
    if not width <= len(names) <= max(stored, width):
        raise UserError(f"{name} has {width} columns, but data.names lists {len(hints.names)}. Give one name for each.")
    note = f"The data start in row {start + first_row}; what stands above was skipped."
    return Layout(names, start, notes=[note]) if start > head.used[0] else Layout(names, 0)


def may_be_footer(row: Row) -> bool:
    """A cheap first look at a row: is it a totals row, or sparse and without numbers?"""
    cells = [cell.strip() for cell in row if cell.strip()]
    is_sparse = 2 * len(cells) <= len(row) and not any(map(_VALUE.fullmatch, cells))
    return is_sparse or bool(cells and _TOTAL.fullmatch(cells[0]))


def find_footer(tail: Sequence[Row], hints: Hints) -> tuple[int, list[str]]:
    """Count the totals and footnotes among a table's last non-blank rows, and say what they were."""
    rows = [[cell.strip() for cell in row] for row in tail]
    end = len(rows)
    while end > 1 and may_be_footer(rows[end - 1]):
        end -= 1
    body = rows[:end]
    value_columns = set(_value_columns(body))
    seen = [set(column) for column in zip(*body, strict=True)]

    # A data row with many gaps is sparse too, but it repeats levels, or holds nothing but a short key.
    start = len(rows)
    for index in reversed(range(end, len(rows))):
        cells = [(column, cell) for column, cell in enumerate(rows[index]) if not _GAP.fullmatch(cell)]
        words = [(column, cell) for column, cell in cells if not _VALUE.fullmatch(cell)]
        if not words or any(cell in seen[column] or cell in hints.levels for column, cell in words):
            break
        if _TOTAL.fullmatch(cells[0][1]):
            # "Average" can be a level. It is a summary only where it replaces a number or other words are left blank.
            is_only_text = set(range(len(seen))) - value_columns == {cells[0][0]}
            if len(words) > 1 or (is_only_text and cells[0][1].lower() in ("mean", "average")):
                break
            start = index
            continue
        is_prose = any(column in value_columns or re.search(r" .* |:|```", cell) for column, cell in cells)
        if is_prose:
            start = index
        elif start == index + 1 < len(rows) and len(cells) == 1:
            start = index  # the first words of a note that runs on
    count = len(rows) - start
    if not count:
        return 0, []
    return count, [f"Totals or notes under the table were skipped: {count} row(s), from {_preview(rows[start])}."]


def differ_from_data(names: Row) -> bool:
    """Whether a row of these must be the names again, as where files were joined. A row 0, 1, 2 could be data."""
    return len(names) > 1 and any(name and not _VALUE.fullmatch(name) for name in names)


def _preview(row: Row) -> str:
    return quoted(" | ".join(cell for cell in row if cell))
