"""Typed cells, merged regions and swapped dates in workbooks."""

import datetime
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from tuner.errors import UserError


@pytest.fixture
def sheet(tmp_path):
    def sheet(rows, merged=(), corner=(0, 0)):
        """`merged` has each region's first row and column and its last, counted from the corner."""
        top, left = corner
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
            cells = book.add_worksheet()
            for row, column, last_row, last_column in merged:
                cells.merge_range(top + row, left + column, top + last_row, left + last_column, "")
            for number, row in enumerate(rows):
                cells.write_row(top + number, left, row)
        return tmp_path / "t.xlsx"

    return sheet


def beside_a_target(cells):
    return [["x", "z", "y"], *([cell, row % 3, "ab"[row % 2]] for row, cell in enumerate(cells))]


@pytest.mark.parametrize("keys", [{}, {"decimal": ","}])
@pytest.mark.parametrize(("text", "value"), [("2,5", 2.5), ("1.234,5", 1234.5), ("12,5%", 0.125), ("NA", -1), (3, 3)])
def test_a_number_cell_is_never_parsed_as_text(read, score, sheet, keys, text, value):
    rows = beside_a_target([1.234, text, 7.5, 12.345, 1000])
    for data in (sheet(rows), pd.DataFrame(rows[1:], columns=rows[0])):
        table = read(data, **keys)
        for result in (table, score(table, data)):
            assert result.predictors["x"].fillna(-1).tolist() == [1.234, value, 7.5, 12.345, 1000]
        assert read(data, rows={"from": 3}, **keys).predictors["x"].tolist() == [7.5, 12.345, 1000]


def test_number_cells_do_not_settle_the_mark_of_text(read, sheet):
    with pytest.raises(UserError, match=r"'1,234'.*data\.decimal"):
        read(sheet(beside_a_target([1.5, "1,234", 2.5])))


@pytest.mark.parametrize("corner", [(0, 0), (2, 3)])
def test_a_merged_region_fills_its_cells(read, sheet, corner):
    rows = [
        ["Sales by region"],
        ["region", "a", "b", "y"],
        ["north", 1, 2, "u"],
        [None, 3, None, "v"],
        [None, None, None, "u"],
        [None, 5, 6, "v"],
        ["south", 7, 8, "u"],
        [None, 9, 1, "v"],
        ["Source: our own records"],
    ]
    table = read(sheet(rows, [(0, 0, 0, 3), (2, 0, 5, 0), (3, 1, 4, 2), (6, 0, 7, 0), (8, 0, 8, 2)], corner))
    assert table.predictors.to_dict("list") == {
        "region": ["north"] * 4 + ["south"] * 2,
        "a": [1, 3, 3, 5, 7, 9],
        "b": [2, 3, 3, 6, 8, 1],
    }


def test_a_heading_across_the_table_is_no_class(read, sheet):
    rows = [["c", "x", "y"], ["p", 1, "u"], ["q", 2, "v"], ["Second half"], ["p", 4, "u"], ["q", 3, "v"]]
    assert read(sheet(rows, [(3, 0, 3, 2)])).task.classes == ("u", "v")


def test_merged_regions_of_an_open_document(read, tmp_path):
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    blank, covered = '<table:table-cell table:number-columns-repeated="2"/>', "<table:covered-table-cell/>"
    first = cell("north", 'table:number-rows-spanned="3"')
    rows = [(cell("region"), "y"), (first, "u"), (covered, "v"), (covered, "u"), (cell("south"), "v")]
    content = (
        "<office:document-content "
        + " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
        + '><office:body><office:spreadsheet><table:table table:name="Sales">'
        + f'<table:table-row table:number-rows-repeated="2">{blank}</table:table-row>'
        + "".join(f"<table:table-row>{blank}{region}{cell(y)}</table:table-row>" for region, y in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    assert read(tmp_path / "t.ods").predictors["region"].tolist() == ["north", "north", "north", "south"]


@pytest.mark.parametrize("text", ["25/03/2024", "3/25/24", "25.03.2024 10:30"])
def test_dates_that_excel_half_converted_are_refused(read, score, sheet, text):
    path = sheet(beside_a_target([datetime.date(2024, 1, 3), text, datetime.date(2024, 12, 3)]))
    with pytest.raises(UserError, match=r"Column 'x'.*takes days for months"):
        read(path)
    with pytest.raises(UserError, match="takes days for months"):
        score(read("x,y\n2024-01-31,a\n2024-02-01,b\n"), path)
    assert list(read(path, exclude=["x"]).predictors) == ["z"]


@pytest.mark.parametrize(("day", "texts"), [(13, ["25/03/2024"]), (3, ["25/03/2024", "02/03/2024"])])
def test_other_mixes_of_date_cells_and_text_are_read(read, sheet, day, texts):
    dates = read(sheet(beside_a_target([datetime.date(2024, 1, day), *texts]))).predictors["x"]
    assert dates[:2].tolist() == [pd.Timestamp(2024, 1, day), pd.Timestamp(2024, 3, 25)]


def test_repeated_names_may_have_outer_spaces_or_be_numbers(read, sheet):
    names = [" x ", 2019, "y "]
    table = read(sheet([names, [1, 2, "a"], names, [3, 4, "b"]]))
    assert table.predictors.to_dict("list") == {"x": [1, 3], "2019": [2, 4]}


@pytest.mark.parametrize("display", ["[h]:mm", "h:mm"])
def test_a_duration_may_pass_24_hours(read, tmp_path, display):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        cells = book.add_worksheet()
        cells.write_column(0, 0, ["x", 0.25, 1.25, 2], book.add_format({"num_format": display}))
        cells.write_column(0, 1, list("yaba"))
    assert (read(tmp_path / "t.xlsx").predictors["x"] / 3600).tolist() == [6, 30, 48]
