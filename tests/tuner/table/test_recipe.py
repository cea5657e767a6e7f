import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tuner.errors import UserError
from tuner.table import read_by_recipe
from tuner.table.files import source, text_file

TRAINING = "x,region,joined,y\n1.5,north,13/01/2024,a\n2,south,14/01/2024,b\n-9,007,01/02/2024,a\n"


def test_kinds_come_from_training_and_not_from_the_new_rows(read, score):
    chunk = score(read(TRAINING, missing=[-9]), "JOINED,extra,region ,x\n03/04/2024,1,007,-9.0\n,2,NA,\n")
    assert list(chunk.predictors) == ["x", "region", "joined", "joined (weekday)"]
    assert chunk.predictors["x"].isna().all()
    assert chunk.predictors["region"].tolist() == ["007", "NA"]
    assert chunk.predictors["joined"][0] == pd.Timestamp("2024-04-03")
    assert chunk.target is chunk.ids is chunk.weight is None


def test_columns_with_no_values_keep_their_kinds(read, score):
    blank = pd.DataFrame({"x": [None], "region": [np.nan], "joined": [np.nan], "y": [np.nan]})
    chunk = score(read(TRAINING), blank)
    assert [str(dtype) for dtype in chunk.predictors.dtypes] == ["float64", "category", "datetime64[us]", "category"]
    assert chunk.predictors.isna().all(axis=None)
    assert chunk.target.tolist() == [-1]


def test_no_row_is_filtered(read, score):
    table = read("x,w,y\n1,1,1.5\n2,2,2.5\n3,1,4\n0,1,9\n", weight="w", transform="log", where={"x": {"min": 1}})
    chunk = score(table, "x,w,y\n0,1,1\n1,-1,0\n2,,pending\n")
    np.testing.assert_array_equal(chunk.target, [0, np.nan, np.nan])
    np.testing.assert_array_equal(chunk.weight, [1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("x,joined\n1,\n", "needs 'region', but new.csv has no such column"),
        ("x,x,region,joined\n1,1,north,\n", "needs 'x', but new.csv has 2 such columns"),
        ("x,region,joined\nlots,north,\n", "data row 1, column 'x': 'lots' is not a number"),
        ("x,region,joined\n1,north,45000\n", "'45000' is not a date"),
        ("x;region;joined\n1.234;north;\n", "'1.234'.*decimal point"),
        ("x,region,joined\n", "no data rows"),
    ],
)
def test_new_data_that_is_refused(read, score, new, message):
    with pytest.raises(UserError, match=message):
        score(read(TRAINING), new)


def test_a_column_never_stands_in_for_its_namesake(read, score):
    with pytest.raises(UserError, match="needs 'Size'"):
        score(read("size,Size,y\n1,2,a\n2,3,b\n"), "size,z\n1,2\n")


def test_the_decimal_mark_carries_over_only_to_a_like_file(read, score):
    table = read("x;z;y\n1.234,5;1;a\n2,5;2;b\n")
    assert score(table, "x;z\n1.234;1\n").predictors["x"][0] == 1234
    assert score(table, "x,z\n1.234,1\n").predictors["x"][0] == 1.234
    assert score(table, "x;z\n1.234;0.5\n").predictors["x"][0] == 1.234
    quoted = 'x,z,y\n"1,234",1,a\n"2,500",2,b\n'
    assert score(read(quoted, decimal=","), quoted).predictors["x"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (
            "d,y\n13/01/2021,a\n01/02/2021,b\n",
            "d\n02/11/2021\n03/12/2021\n02/25/2021\n",
            "row 1, column 'd': '02/11/2021' reads both ways.*'02/25/2021' in data row 3",
        ),
        ("x;z;y\n1,5;1;a\n2,5;2;b\n", "x;z\n1,250;1\n2.5;1\n", "'1,250' reads both ways.*'2.5' in data row 2"),
        (
            "x;z;y\n1,5;1;a\n2,5;2;b\n",
            "x;z\n1,250;1\n3,125;2.5\n",
            "'1,250' reads both ways.*'2.5' in data row 2 of 'z'",
        ),
        ("x;z;y\n1,5;1;a\n2,5;2;b\n", "x;z;other\n1,250;1;1\n2;1;0.5\n", "'1,250' reads both ways.*other cells"),
        ("x,z,y\n1.5,1,a\n2.5,2,b\n", 'x,z\n"1,250",1\n"2,5",1\n', "'1,250' reads both ways.*'2,5' in data row 2"),
    ],
)
def test_a_stray_cell_never_changes_how_the_other_rows_are_read(read, score, training, new, message):
    with pytest.raises(UserError, match=message):
        score(read(training), new)


def test_another_spelling_is_used_if_most_rows_show_it_or_no_other_cell_depends_on_it(read, score):
    table = read("d;x;y\n13/01/2021;1,5;a\n01/02/2021;2,5;b\n")
    chunk = score(table, "d;x\n02/11/2021;1.250\n02/24/2021;0.5\n02/25/2021;2.75\n")
    assert chunk.predictors["d"].dt.day.tolist() == [11, 24, 25]
    assert chunk.predictors["x"].tolist() == [1.25, 0.5, 2.75]
    assert sum(note.startswith("Most rows show another") for note in chunk.notes) == 2
    chunk = score(table, "d;x\n2021-02-11;1\n03/03/2021;2\n02/25/2021;2.75\n")
    assert chunk.predictors["d"].dt.day.tolist() == [11, 3, 25]
    assert chunk.predictors["x"].tolist() == [1, 2, 2.75]


def saved_as(kind, text, folder):
    """A CSV's text as a workbook, or as a CSV that Arrow (`csv`) or only the slower parser (`ragged`) reads."""
    if kind == "xlsx":
        cells = [[int(cell) if cell.isdigit() else cell or None for cell in row.split(",")] for row in text.split()]
        pd.DataFrame(cells).to_excel(folder / "new.xlsx", header=False, index=False)
        return folder / "new.xlsx"
    return text + "Source: a survey of stations\n" * (kind == "ragged")


@pytest.mark.parametrize("kind", ["csv", "ragged", "xlsx"])
def test_a_last_row_is_no_total_if_training_had_that_level(read, score, tmp_path, kind):
    new = saved_as(kind, "brand,p\nBP,1\nShell,2\nTotal,3\n", tmp_path)
    assert len(score(read("brand,p,y\nTotal,1,a\nBP,2,b\n"), new)) == 3
    assert len(score(read("brand,p,y\nShell,1,a\nBP,2,b\n"), new)) == 2


@pytest.mark.parametrize("kind", ["csv", "ragged", "xlsx"])
@pytest.mark.parametrize(
    ("new", "after"),
    [
        ("brand,p\nBP,1\nBP,3\n,\nShell,2\n", 2),
        ("brand,p\nBP,1\nbrand,p\nBP,3\nShell,2\n", 1),
        ("brand,p\nBP,1\nBP,3\nShell,2\n,\n", None),
    ],
)
def test_rows_skipped_among_the_data_are_noted(read, score, tmp_path, kind, new, after):
    chunk = score(read("brand,p,y\nShell,1,a\nBP,2,b\n"), saved_as(kind, new, tmp_path))
    assert chunk.predictors["p"].tolist() == [1, 3, 2]
    notes = [note for note in chunk.notes if note.startswith("Empty rows")]
    assert [f"after data row {after}." in note for note in notes] == [True] * (after is not None)


def test_names_repeated_among_words_are_no_class(read):
    assert read("a,b,y\nc,d,yes\ne,f,no\na,b,y\nc,f,no\n").task.classes == ("no", "yes")


def test_a_row_that_equals_numbered_names_is_data(read):
    table = read("0 1 2\n5 6 1.5\n0 1 2\n7 8 3.5\n", target="2")
    assert table.target.tolist() == [1.5, 2, 3.5]


def test_codes_and_labels_reach_the_same_levels(read, score, tmp_path):
    def stata(name, labels):
        frame = pd.DataFrame({"job": [1, 2], "y": ["a", "b"]})
        pyreadstat.write_dta(frame, tmp_path / name, variable_value_labels={"job": labels})
        return tmp_path / name

    table = read(stata("old.dta", {1: "Clerk", 2: "Smith"}))
    assert score(table, "job\n2\nClerk\n3\n").predictors["job"].tolist() == ["Smith", "Clerk", "3"]
    assert score(table, stata("new.dta", {1: "Smith", 2: "Clerk"})).predictors["job"].tolist() == ["Smith", "Clerk"]
    assert score(table, stata("new.dta", {1: "Baker", 2: "Clerk"})).predictors["job"].tolist() == ["Baker", "Clerk"]
    padded = read("job,y\n020,a\n030,b\n", categorical="job")
    assert score(padded, pd.DataFrame({"job": [20.0, np.nan]})).predictors["job"][0] == "020"


def test_a_new_level_of_indicators_is_marked(read, score):
    chunk = score(read("m,z,y\n1,1,a\n2,2,b\n", indicators="m"), "m,z\n2,1\n3,1\n,1\n")
    np.testing.assert_array_equal(chunk.predictors[["m=1", "m=2"]], [[0, 1], [0, 0], [np.nan, np.nan]])
    assert chunk.unseen["m"].tolist() == [False, True, False]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_large_files_arrive_in_bounded_chunks(read, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(text_file, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(source, "BATCH_CELLS", 1000)
    frame = pd.DataFrame({"x": np.arange(5000) / 8, "y": [0, 1] * 2500})
    getattr(frame, f"to_{kind}")(tmp_path / f"new.{kind}", index=False)
    chunks = list(read_by_recipe(read(frame).recipe, tmp_path / f"new.{kind}"))
    assert max(map(len, chunks)) < 700
    assert pd.concat(chunk.predictors for chunk in chunks)["x"].tolist() == frame["x"].tolist()


def test_the_order_of_day_and_month_cannot_change_within_a_file(read, save, monkeypatch):
    recipe = read(TRAINING).recipe
    monkeypatch.setattr(text_file, "BLOCK_BYTES", 1000)
    new = "x,region,joined\n" + "1,north,01/02/2024\n" * 200 + "1,north,01/13/2024\n" * 200
    with pytest.raises(UserError, match="data row 201"):
        list(read_by_recipe(recipe, save(new)))


def test_scoring_does_not_import_the_config():
    program = "import sys, tuner.table; sys.exit(bool({'pydantic', 'sklearn', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_absent_columns_are_reported_without_repetition(read, score):
    table = read(
        "age,income,region,y\n" + "".join(f"{row % 7},{row % 5},{row % 3},{'ab'[row % 2]}\n" for row in range(30))
    )
    with pytest.raises(
        UserError, match=r"^new.csv has none of the columns .* 'age', 'income', 'region'. Its .* 'p', 'q'"
    ):
        score(table, "p,q\n1,2\n")
    with pytest.raises(UserError, match=r"(?s)needs 'income'.*needs 'region'") as caught:
        score(table, "age,q\n1,2\n")
    assert str(caught.value).count("Its columns are") == 1


@pytest.mark.parametrize("size", [1e308, 1e-300])
def test_extreme_weights_are_scaled_as_in_training(read, score, size):
    frame = pd.DataFrame({"x": [1, 2], "w": [size, size / 2], "y": ["a", "b"]})
    table = read(frame, weight="w")
    assert score(table, frame).weight.tolist() == table.weight.tolist()
    assert 0.5 <= table.weight[0] == 2 * table.weight[1] <= 1
