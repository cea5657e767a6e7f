import csv

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from tuner.errors import UserError
from tuner.storage import read_table, table_writer, tables, write_table

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "''-x"]
PLAIN = ["0042", "42", "NA", "-1", "+1.5", "-", "'tis", "年收入", 'say "a,b"', "two\nlines", "9007199254740993"]
SUFFIXES = [".csv", ".parquet", ".xlsx", ".dta"]


def read_back(path, text):
    if path.suffix == ".csv":
        return read_table(path, [text])
    if path.suffix == ".xlsx":
        with CalamineWorkbook.from_path(path) as book:
            header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
        return pd.DataFrame(rows, columns=header)
    return {".parquet": pd.read_parquet, ".dta": pd.read_stata}[path.suffix](path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_and_numbers_come_back_from_chunks(tmp_path, suffix):
    texts = FORMULAS + PLAIN
    frame = pd.DataFrame({"text": texts, "number": np.random.default_rng(0).normal(size=len(texts))})
    path = tmp_path / f"table{suffix}"
    with table_writer(path) as append:
        append(frame[:5].astype({"text": "category"}))
        append(frame[5:].astype({"text": "category"}))
    found = read_back(path, "text")
    assert found["text"].tolist() == texts
    np.testing.assert_allclose(found["number"], frame["number"], rtol=1e-15 if suffix == ".xlsx" else 0)


def test_csv_cells_and_names_never_begin_a_formula(tmp_path):
    write_table(pd.DataFrame({"=name": FORMULAS + PLAIN}), tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="", encoding="utf-8") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'" + text for text in ["=name", *FORMULAS]] + PLAIN
    assert read_table(tmp_path / "t.csv", ["=name"]).columns.tolist() == ["=name"]


def test_gaps_mixed_columns_and_infinities_in_csv(tmp_path):
    frame = pd.DataFrame({"gap": [np.nan, np.nan], "mixed": ["sqrt", 3], "far": [np.inf, 1.5], "text": [None, "a"]})
    write_table(frame, tmp_path / "t.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), frame.astype({"mixed": "str"}))


def test_stata_names_are_legal_and_distinct_with_the_originals_as_labels(tmp_path):
    names = ["p_<=50K", "p_>=50K", "1st", "x" * 40, "x" * 41, "in", "年收入"]
    write_table(pd.DataFrame([range(len(names))], columns=names), tmp_path / "t.dta")
    with pd.read_stata(tmp_path / "t.dta", iterator=True) as reader:
        labels = reader.variable_labels()
    assert list(labels) == ["p___50K", "p___50K_2", "_1st", "x" * 32, "x" * 30 + "_2", "_in", "年收入"]
    assert list(labels.values()) == names


def test_too_many_rows_for_excel_are_refused_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "EXCEL_ROWS", 4)
    write_table(pd.DataFrame({"a": range(4)}), tmp_path / "fits.xlsx")
    with pytest.raises(UserError, match="at most 4 rows"), table_writer(tmp_path / "t.xlsx") as append:
        append(pd.DataFrame({"a": range(3)}))
        append(pd.DataFrame({"a": range(2)}))
    assert [path.name for path in tmp_path.iterdir()] == ["fits.xlsx"]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"\.csv, \.parquet"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.json")
