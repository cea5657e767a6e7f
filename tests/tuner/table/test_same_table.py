"""One table, saved in every format and form, gives the same values and the same scores."""

import csv
import io
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter

import tuner
from forest import Dataset, Grid, Schema, Settings, StopRule, sweep
from tuner.config import make_config
from tuner.table import load_table, read_by_recipe

CITIES = ["Besançon", "Málaga", "São Paulo", "Zürich"]


def make_frame(rows=60):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "city": random.choice(CITIES, rows),
            "age": random.integers(18, 80, rows).astype(float),
            "income": random.normal(3000, 2500, rows).round(2),
            "share": random.integers(1, 999, rows) / 1000,
            "joined": (pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D")).date,
        }
    )
    frame["y"] = np.where(frame["income"] + random.normal(0, 2000, rows) > 3500, "payé", "impayé")
    for name, row in [("city", 4), ("age", 0), ("income", 7), ("joined", rows - 1)]:
        frame.loc[row, name] = None
    return frame


FRAME = make_frame()


def cells(**spellings):
    spell = {"age": "{:.0f}".format, **spellings}
    rows = [
        ["" if pd.isna(value) else spell.get(name, str)(value) for name, value in row.items()]
        for _, row in FRAME.iterrows()
    ]
    return [list(FRAME), *rows]


def text(rows=None, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows or cells())
    return out.getvalue()


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def dated(spelling):
    return text(cells(joined=lambda day: day.strftime(spelling)))


HEADER, *BODY = cells()
UNITS = ["", "years", "EUR", "", "", ""]
TEXTS = {
    "clean": text(),
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "decimal commas": text(cells(income=european, share=european), delimiter=";"),
    "decimal commas in quotes": text(cells(income=european, share=european)),
    "spaced thousands": text(cells(income=lambda value: european(value).replace(".", "\xa0") + " €"), delimiter=";"),
    "dollars": text(cells(income=lambda value: f"${value:,.2f}" if value > 0 else f"(${-value:,.2f})")),
    "percent": text(cells(share=lambda value: f"{100 * value:.1f}%")),
    "exponents": text(cells(income="{:.9e}".format)),
    "windows": text(lineterminator="\r\n").encode("cp1252"),
    "old mac": text(lineterminator="\r"),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "split accents": unicodedata.normalize("NFD", text()),
    "no-break spaces": text().replace("o P", "o\xa0P"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces": text().replace(",", " , "),
    "spaces around quotes": text(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "title": "Customers, by city\nExported:,2024-01-31\n\n" + text(),
    "separator line": "sep=;\n" + text(delimiter=";"),
    "second header": text([[f"X{number}" for number in range(6)], HEADER, *BODY]),
    "units": text([HEADER, UNITS, *BODY]),
    "dashes": text([HEADER, ["", "-", "-", "-", "", ""], *BODY]),
    "empty rows": text([HEADER, *BODY[:9], [], [""] * 6, ["  "], *BODY[9:], [""] * 6, []]),
    "empty columns": text([["", *row[:2], "", *row[2:], ""] for row in cells()]),
    "trailing separators": text([HEADER, *([*row, ""] for row in BODY)]),
    "totals": text([HEADER, *BODY, ["Total", "2900", "180000.5", "30.1", "", ""]]),
    "footnote": text() + "\nSource: our own records\n",
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted dates": dated("%d.%m.%Y"),
    "month names": dated("%d %b %Y"),
    "stata dates": dated("%d%b%Y"),
    "american dates": dated("%B %d, %Y 12:00 AM"),
}


def write_sheet(path, top=0, left=0, above=(), below=()):
    rows = [*above, list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).values.tolist(), *below]
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        if top:
            book.add_worksheet("Read me").write(0, 0, "The customers are on the next sheet")
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(top + number, left, row)


def write_labelled(write, path):
    labels = dict(enumerate(reversed(CITIES), 1))
    coded = FRAME.assign(city=FRAME["city"].map({city: code for code, city in labels.items()}))
    write(coded, path, variable_value_labels={"city": labels})


def write_zstandard(path):
    with pa.output_stream(path, compression="zstd") as stream:
        stream.write(text().encode())


WRITERS = {
    **{f"t.csv.{kind}": lambda path: FRAME.to_csv(path, index=False) for kind in ("gz", "bz2", "xz", "zip")},
    "t.csv.zst": write_zstandard,
    "t.xlsx": write_sheet,
    "offset.xlsx": lambda path: write_sheet(path, 3, 2, [["Customers"], []], [[], ["Source: our own records"]]),
    "t.parquet": FRAME.to_parquet,
    "narrow.parquet": FRAME.astype({"share": "float32", "age": "Int16", "city": "category"}).to_parquet,
    "t.dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "labelled.dta": lambda path: write_labelled(pyreadstat.write_dta, path),
    "t.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "labelled.sav": lambda path: write_labelled(pyreadstat.write_sav, path),
    "t.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}
FRAMES = {
    "frame": FRAME,
    "frame of objects": FRAME.astype(object).set_axis(range(100, 40, -1)),
    "nullable frame": FRAME.assign(joined=pd.to_datetime(FRAME["joined"], utc=True)).convert_dtypes(),
}


@pytest.fixture
def saved(save, tmp_path):
    def saved(form):
        if form in WRITERS:
            WRITERS[form](tmp_path / form)
            return tmp_path / form
        return FRAMES[form] if form in FRAMES else save(TEXTS[form])

    return saved


@pytest.fixture(scope="module")
def reference():
    return load_table(make_config({"data": {"target": "y"}}), FRAME)


def out_of_bag(table):
    schema = Schema.infer(table.predictors)
    values = schema.matrix(table.predictors)
    dataset = Dataset.encode(values, table.target, level_counts=schema.level_counts, n_classes=2)
    return sweep(dataset, Settings(2), Grid((2,), (StopRule(1, 0, 0.0),)), range(20)).predictions()


def test_the_reference_holds_the_values_that_were_saved(reference):
    for name in ("age", "income", "share"):
        np.testing.assert_array_equal(reference.predictors[name], FRAME[name])
    assert reference.predictors["city"].astype("str").equals(FRAME["city"])
    assert reference.predictors["joined"][:-1].dt.date.tolist() == FRAME["joined"][:-1].tolist()
    assert np.array(reference.task.classes)[reference.target].tolist() == FRAME["y"].tolist()


@pytest.mark.parametrize("form", [*TEXTS, *WRITERS, *FRAMES])
def test_every_form_gives_the_same_table_and_forest(form, saved, read, reference):
    data = saved(form)
    table = read(data)
    pd.testing.assert_frame_equal(table.predictors, reference.predictors, check_exact=True)
    assert table.content_hash == reference.content_hash
    np.testing.assert_array_equal(out_of_bag(table), out_of_bag(reference))

    # A run on any form can score any other.
    for recipe, new in [(reference.recipe, data), (table.recipe, data), (table.recipe, FRAME)]:
        (chunk,) = read_by_recipe(recipe, new)
        pd.testing.assert_frame_equal(chunk.predictors, reference.predictors, check_exact=True)
        assert chunk.target.tolist() == reference.target.tolist()


def test_whole_runs_give_identical_scores(saved, no_report, short_defaults, tmp_path):
    forest = {"iterations": 20, "numvars": 2, "lsize": 1}
    options = {"forest": forest, "report": {"importance": "impurity"}, "baseline": {"iterations": 20}, "quiet": True}
    first, second = (
        tuner.tune(saved(form), target="y", out=tmp_path / f"run{number}", **options).summary["scores"]
        for number, form in enumerate(["decimal commas", "labelled.dta"])
    )
    assert first == second
