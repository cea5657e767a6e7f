import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from tuner import limits
from tuner.errors import UserError
from tuner.table import read_by_recipe
from tuner.table.files import text_file

ROWS = [f"{row % 7 + 0.5},c{row % 3},{'ab'[row % 2]}\n" for row in range(600)]
CLEAN = "x,c,y\n" + "".join(ROWS)


def with_row(row, line):
    return "x,c,y\n" + "".join([*ROWS[: row - 1], line + "\n", *ROWS[row:]])


@pytest.fixture(params=[False, True], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text_file, "BLOCK_BYTES", 999)
        monkeypatch.setattr(text_file, "batch_rows", lambda width: 100)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN[:-1],
        CLEAN + "\x1a",
        CLEAN + "Total,,\n",
        CLEAN + "\n\nMade with: a spreadsheet\n",
        with_row(400, ROWS[399] + "   \n,,"),
        with_row(400, ROWS[399].replace(",c0,", ', "c0" ,')),
        "x,c,y,\n" + "".join(ROWS),
        '"x" "c" "y"\n' + "".join(f'"{number}" {row.replace(",", " ")}' for number, row in enumerate(ROWS)),
    ],
    ids=range(11),
)
def test_irregular_files_read_like_the_clean_one(read, save, blocks, content):
    clean = read(CLEAN)
    assert read(content).content_hash == clean.content_hash
    chunks = list(read_by_recipe(clean.recipe, save(content)))
    assert np.concatenate([chunk.predictors["x"] for chunk in chunks]).tolist() == clean.predictors["x"].tolist()
    assert np.concatenate([chunk.row_numbers for chunk in chunks]).tolist() == list(range(1, 601))


@pytest.mark.parametrize(
    ("row", "line", "message"),
    [
        (400, "1,5,c1,a", "line 401 has 4 value.*3 columns"),
        (400, "1,5,c1,", "line 401 has 4 value"),
        (400, "1.5,a", "line 401 has 2 value"),
        (400, "a remark in between", "line 401 has 1 value"),
        (600, "1.", "line 601.*cut short"),
        (400, '1.5,c1,"a', "line 401: a quote"),
        (400, "1..5,c1,a", "data row 400, column 'x': '1..5'"),
    ],
)
def test_a_damaged_line_is_named(read, blocks, row, line, message):
    with pytest.raises(UserError, match=message):
        read(with_row(row, line))


def test_a_quoted_value_may_hold_line_breaks_and_separators(read, blocks):
    table = read(with_row(400, '1.5,"one, ""two""' + "\nthree" * 300 + '",a'))
    assert len(table) == 600
    assert table.predictors["c"][399] == 'one, "two"' + "\nthree" * 300


def test_codes_that_begin_like_numbers_keep_their_spelling(read, blocks):
    table = read("x,y\n" + "007,a\n7,b\n" * 150 + "A7,a\nB7,b\n" * 150)
    assert table.predictors["x"].value_counts().to_dict() == {"007": 150, "7": 150, "A7": 150, "B7": 150}


@pytest.mark.parametrize("last", ["average,3,1.5", "good,,", "new,,"])
def test_a_last_data_row_is_no_footer(read, last):
    assert read(f"c,x,y\ngood,1,2.5\nbad,2,3.5\ngood,4,4.5\n{last}\n").rows.read == 4


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_far_into_a_file(read, encoding):
    words = ["España", "£5", "Tromsø"]
    text = "c,y\n" + "plain,a\n" * 150_000 + "".join(f"{word},b\n" for word in words)
    assert read(text.encode(encoding)).predictors["c"][-3:].tolist() == words


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1250", ["Łódź", "Gdańsk"]), ("cp1251", ["Москва", "Казань"]), ("cp932", ["東京", "大阪"])],
)
def test_the_encoding_key(read, score, encoding, words):
    text = "c,y\n{},a\n{},b\n".format(*words)
    content = text.encode(encoding)
    table = read(content, encoding=encoding)
    assert table.predictors["c"].tolist() == words
    assert score(table, content).predictors["c"].tolist() == score(table, text).predictors["c"].tolist() == words
    with pytest.raises(UserError, match=r"not utf-8 text.*data\.encoding"):
        read(content, encoding="utf-8")


def test_a_file_without_names(read, score):
    content = "|a remark\n" + "".join(ROWS)
    with pytest.raises(UserError, match=r"data\.names"):
        read(content)
    with pytest.raises(UserError, match=r"3 columns, but data\.names lists 2"):
        read(content, names=["x", "y"])
    table = read(content, names=["x", "c", "y"])
    assert table.content_hash == read(CLEAN).content_hash == read(CLEAN, names=["x", "c", "y"]).content_hash
    for new in ("1.5,c1,a\n", "1.5,c1\n", "c,x\nc1,1.5\n"):
        assert score(table, new).predictors.values.tolist() == [[1.5, "c1"]]


def test_names_in_two_rows(read):
    assert list(read("key,Body,,y\n,height,weight,\na,1,2,u\nb,2,3,v\n").predictors) == ["key", "height", "weight"]
    assert list(read("2019,2020,y\n1,2,0\n3,4,1\n").predictors) == ["2019", "2020"]
    assert read("height,weight,y\ncm,kg,\n1,2,u\n2,3,v\n").variable_labels == {"height": "cm", "weight": "kg"}


def test_sheets(read, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        for number, name in enumerate(["Old", "New"]):
            pd.DataFrame({"x": [number, 5], "y": ["a", "b"]}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(UserError, match=r"'Old', 'New'.*data\.sheet"):
        read(path)
    with pytest.raises(UserError, match="Did you mean 'New'"):
        read(path, sheet="Neww")
    assert [read(path, sheet=sheet).predictors["x"][0] for sheet in ("old", "New", 2)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"\n \n", "is empty"),
        ("t.csv", b"x,y\n", "no data rows"),
        ("t.csv", bytes(range(256)), "not a table|not .* text"),
        ("t.xls", b"<html><table></table></html>", "web page"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-20], "cut short"),
        ("t.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("t.xls", b"\xd0\xcf\x11\xe0 and no more", "cannot be read"),
        *((f"t.{kind}", CLEAN.encode(), "annot .*read") for kind in ("dta", "sav", "sas7bdat", "xpt", "parquet")),
    ],
    ids=range(13),
)
def test_files_that_hold_no_table(read, save, name, content, message):
    with pytest.raises(UserError, match=message):
        read(save(content, name))


def test_a_missing_file_gets_a_suggestion(read, save, tmp_path):
    save(CLEAN, "loans.csv")
    with pytest.raises(UserError, match=r"There is no file .*Did you mean 'loans\.csv'"):
        read(tmp_path / "loan.csv")
    with pytest.raises(UserError, match="is a folder"):
        read(tmp_path)


def test_an_archive_must_hold_one_table(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(UserError, match=r"'a\.csv', 'b\.csv'"):
        read(tmp_path / "t.zip")


def test_a_small_file_that_expands_hugely_is_refused(read, save):
    a_gigabyte = gzip.compress(b"x,y\n") + gzip.compress(b"0,1\n" * 2_500_000) * 100
    with pytest.raises(UserError, match="expands to over 200 times"):
        read(save(a_gigabyte, "t.csv.gz"))


def test_a_stray_far_cell_is_refused(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write("XFD1048576", 1)
    with pytest.raises(UserError, match="column XFD and row 1,048,576"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize("writer", ["csv", "parquet", "stata"])
def test_too_many_cells_are_refused(read, tmp_path, monkeypatch, writer):
    path = tmp_path / f"t.{writer.replace('stata', 'dta')}"
    getattr(pd.DataFrame({"x": range(50), "y": range(50)}), f"to_{writer}")(path)
    monkeypatch.setattr(limits, "MAX_CELLS", 99)
    with pytest.raises(UserError, match="the limit is 99 cells"):
        read(path)


def test_the_manual_states_the_limits():
    manual = (Path(__file__).parents[3] / "docs/files.md").read_text("utf-8")
    stated = [int(number.replace(",", "")) for number in re.findall(r"(?m)\| ([\d,]+)(?: times)? \|$", manual)]
    names = ["CELLS", "SHEET_CELLS", "COLUMNS", "LINE_BYTES", "EXPANSION", "CLASSES", "LEVELS", "INDICATOR_LEVELS"]
    assert stated == [getattr(limits, f"MAX_{name}") for name in names]


def test_a_row_of_units_may_be_one_sign_and_a_dash(read):
    table = read("region,amount,rate,y\n,$,-,\nwest,20.5,1.9,no\nnorth,31,1.2,yes\nwest,7,1.4,yes\n")
    assert table.rows.read == 3
    assert table.predictors["amount"].tolist() == [20.5, 31, 7]


@pytest.mark.parametrize("first", ["north", '"north\nside"'], ids=["Arrow", "slower parser"])
def test_a_total_is_found_above_more_empty_rows_than_a_batch_holds(read, monkeypatch, first):
    monkeypatch.setattr("tuner.table.files.source.BATCH_CELLS", 300)
    monkeypatch.setattr("tuner.table.files.text_file.BLOCK_BYTES", 400)
    assert read(f"shop,x,y\n{first},1,1.5\nwest,2,2.5\neast,4,3\nTotal,7,9\n" + ",,\n" * 500).rows.read == 3
