"""Merged regions of a sheet, whose value is stored in the top left cell alone."""

import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

type Region = tuple[range, range]  # rows and columns

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def load_sheet(path: Path, workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Region]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False), _open_document_regions(path, name)
    corners = sheet.merged_cell_ranges
    return sheet, [(range(top, bottom + 1), range(left, right + 1)) for (top, left), (bottom, right) in corners]


def regions_within(regions: list[Region], grid: list[list[Any]], top: int, left: int) -> list[Region]:
    """The regions that start in a grid whose corner is at `top` and `left`, cut to it and counted from there."""
    height, width = len(grid), len(grid[0]) if grid else 0
    return [
        (range(height)[rows.start - top : rows.stop - top], range(width)[columns.start - left : columns.stop - left])
        for rows, columns in regions
        if 0 <= rows.start - top < height and 0 <= columns.start - left < width
    ]


def fill_down(grid: list[list[Any]], regions: list[Region]) -> None:
    for rows, columns in regions:
        for row in rows:
            grid[row][columns.start] = grid[rows.start][columns.start]


def fill_across(grid: list[list[Any]], regions: list[Region]) -> None:
    for rows, columns in regions:
        if len(columns) < len(grid[0]):  # a region as wide as the table is a heading, and no column's value
            for row in rows:
                grid[row][columns.start : columns.stop] = [grid[row][columns.start]] * len(columns)


def _open_document_regions(path: Path, name: str) -> list[Region]:
    """calamine does not report those of an OpenDocument sheet."""
    regions: list[Region] = []
    top = 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_TABLE}table-row":
                left = 0
                for cell in element:
                    rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                    if rows * columns > 1:
                        regions.append((range(top, top + rows), range(left, left + columns)))
                    left += _count(cell, "columns-repeated")
                top += _count(element, "rows-repeated")
                element.clear()
            elif element.tag == f"{_TABLE}table":
                if element.get(f"{_TABLE}name") == name:
                    return regions
                regions, top = [], 0
    return []


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
