"""Excel and OpenDocument workbooks, read by calamine."""

import re
import zipfile
from itertools import compress
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tuner import limits
from tuner.errors import UserError, listed, quoted, suggestion
from tuner.table.files.data_rows import DataRows
from tuner.table.files.dialect import find_decimal
from tuner.table.files.layout import HEAD_ROWS, Row, count_wanted, find_layout, is_blank
from tuner.table.files.merged_cells import Region, fill_across, fill_down, load_sheet, regions_within
from tuner.table.files.source import Hints, Source, cell_text, check_expansion, folded, text_column

type Grid = list[list[Any]]

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_FAR_CELL = re.compile(rb'c r="(?:[A-Z]{3}|[A-Z]{2}\d{6})')


def read_workbook(path: Path, hints: Hints) -> Source:
    if zipfile.is_zipfile(path):
        _check_extent(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, regions, sheets = _choose_sheet(path, workbook, hints)
    except PasswordError:
        raise UserError(f"{path.name} is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise UserError(f"{path.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV.") from None

    top, left = sheet.start or (0, 0)
    grid = sheet.to_python(skip_empty_area=True)
    layout = find_layout(path.name, _as_text(grid[:HEAD_ROWS]), hints, top + 1)
    notes = [f"The sheet {quoted(sheet.name)} was read, of {sheets}."] * (sheets > 1) + layout.notes
    body, width = grid[layout.start :], len(layout.names)
    # Totals and notes are known by their empty cells, so regions are filled across only once those are found.
    regions = regions_within(regions, body, top + layout.start, left)
    fill_down(body, regions)
    columns = _columns(body, width)
    arrays = [text_column(cells) if isinstance(cells, list) else cells for cells in columns]
    is_data = DataRows(layout.names, hints, notes).mask(arrays, is_last=True)
    if regions or not is_data.all():
        fill_across(body, regions)
        body = list(compress(body, is_data))
        columns = _columns(body, width)
    source = Source(path.name, layout.names, columns)
    source.notes = notes
    source.variable_labels, source.header_advice = layout.units, layout.advice
    # Only numbers that were stored as text have a decimal mark.
    shown = find_decimal([[cell if isinstance(cell, str) else "" for cell in row] for row in body[:HEAD_ROWS]])
    source.decimal = hints.choose_decimal(shown, None)
    return source


def _choose_sheet(path: Path, workbook: CalamineWorkbook, hints: Hints) -> tuple[CalamineSheet, list[Region], int]:
    """The sheet, its merged regions, and how many sheets there are."""
    name = path.name
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    candidates = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if hints.sheet is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(names, 1)}
        named = {**by_number, **{folded(sheet): sheet for sheet in names}}.get(folded(hints.sheet))
        if named is None and not hints.inherited:
            hint = suggestion(hints.sheet, names)
            raise UserError(f"data.sheet is {quoted(hints.sheet)}, but {name} has {listed(names)}.{hint}")
        candidates = candidates if named is None else [named]

    best: dict[str, tuple[CalamineSheet, list[Region]]] = {}
    most = 0
    for sheet in candidates:
        cells, regions = load_sheet(path, workbook, sheet)
        rows = [row for row in _as_text(cells.to_python(skip_empty_area=True, nrows=HEAD_ROWS)) if not is_blank(row)]
        found = max((count_wanted(row, hints) for row in rows), default=-1)
        if found > most:
            best, most = {}, found
        if found == most:
            best[sheet] = cells, regions
    if not best:
        raise UserError(f"{name} is empty. Save or export the table again.")
    if len(best) > 1:
        which = "could each be the table" if most else f"have no column {listed(hints.wanted[:1])}"
        remedy = "Save the one to score as a file of its own." if hints.inherited else "Choose one with data.sheet."
        raise UserError(f"The sheets {listed(best)} of {name} {which}. {remedy}")
    return *best.popitem()[1], len(names)


def _check_extent(path: Path) -> None:
    """calamine allocates the whole rectangle around a sheet's cells, so one stray far cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        check_expansion(path.name, path.stat().st_size, sum(info.file_size for info in archive.infolist()))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                letters, rows = _far_corner(archive, member)
                columns = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
                if rows * columns > limits.MAX_SHEET_CELLS:
                    raise UserError(
                        f"A sheet of {path.name} reaches column {letters.decode()} and row {rows:,}, and the limit is "
                        f"{limits.MAX_SHEET_CELLS:,} cells. Clear any stray cells, or save the table as CSV."
                    )


def _far_corner(archive: zipfile.ZipFile, member: str) -> tuple[bytes, int]:
    """The last filled column and row. Columns are looked for only where the sheet is wide enough to matter."""
    letters, rows = b"A", 0
    with archive.open(member) as xml:
        block = b""
        while more := xml.read(2**22):
            block = block[-100:] + more
            end = block.rfind(b"</c>")
            cells = _FILLED_CELL.findall(block, 0 if _FAR_CELL.search(block) else max(end - 40_000, 0))
            letters = max({letters, *(column for column, _ in cells)}, key=lambda column: (len(column), column))
            rows = max(rows, int(cells[-1][1])) if cells else rows
    return letters, rows


def _as_text(grid: Grid) -> list[Row]:
    return [[cell_text(cell) for cell in row] for row in grid]


def _columns(rows: Grid, width: int) -> list[Any]:
    return [_as_column(cells) for cells in list(zip(*rows, strict=True))[:width] or [()] * width]


def _as_column(cells: tuple[Any, ...]) -> Any:
    """An Arrow array if all cells are numbers or all are text, and else a list."""
    if set(map(type, cells)) == {str} and any(cells):
        return pa.array(cells, pa.string())
    values = [None if cell == "" else cell for cell in cells]
    if set(map(type, values)) <= {float, int, type(None)}:
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return values
