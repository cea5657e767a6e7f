"""Public tables and the test files of other readers, with values that those sources document."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tuner.config import load_config
from tuner.errors import UserError
from tuner.table import load_table

CONFIGS = Path(__file__).parents[3] / "configs"
ADULT = {"names": [*"abcdefghijklmn", "y"], "missing": "?"}


@pytest.mark.parametrize(
    ("name", "keys", "shape", "categories", "left_out"),
    [
        ("adult.data", ADULT, (32561, 14), 8, []),
        ("adult.test", ADULT, (16281, 14), 8, []),
        ("letter-recognition.data", {"names": list("yabcdefghijklmnop")}, (20000, 16), 0, []),
        ("bank-full.csv", {}, (45211, 16), 9, []),
        ("winequality-white.csv", {"target": "quality", "task": "regression"}, (4898, 11), 0, []),
        ("flight_delays_100k.csv", {"target": "dep_delayed_15min"}, (100000, 8), 6, []),
        (
            "hflights.csv.gz",
            {"target": "ArrDelay"},
            (223874, 16),
            4,
            ["Year", "Cancelled", "CancellationCode", "Diverted"],
        ),
        ("singh_prostate.csv.gz", {"target": "class"}, (102, 12600), 0, []),
        ("AmesHousing.txt", {"target": "SalePrice"}, (2930, 79), 43, ["Order", "PID"]),
        ("california_housing.csv", {"target": "median_house_value"}, (20640, 9), 1, []),
        ("titanic3.xls", {"target": "survived"}, (1309, 12), 6, ["name"]),
    ],
)
def test_tables(read, data_folder, name, keys, shape, categories, left_out):
    table = read(data_folder / name, **keys)
    assert table.predictors.shape == shape
    assert (table.predictors.dtypes == "category").sum() == categories
    assert [column.name for column in table.left_out] == left_out


def test_the_study_configs_read_the_uci_layouts(data_folder):
    def study(config, name):
        return load_table(load_config(CONFIGS / config, {"data": {"path": data_folder / name}}))

    credit = study("credit_default.yaml", "credit_default_two_headers.xlsx")
    assert credit.predictors.shape == (30000, 26)
    assert credit.content_hash == study("credit_default.yaml", "credit_default.csv").content_hash
    news = study("online_news.yaml", "online_news_61_columns_sample.csv")
    assert [column.name for column in news.left_out] == ["url", "timedelta", "kw_min_min"]
    assert news.target[0] == np.log(755)


@pytest.mark.parametrize("kind", ["dta", "sav", "sas7bdat"])
def test_iris(read, data_folder, kind):
    table = read(data_folder / "formats" / f"haven_iris.{kind}", target="species")
    assert table.predictors.iloc[0].tolist() == [5.1, 3.5, 1.4, 0.2]
    assert (table.task.classes[0], np.bincount(table.target).tolist()) == ("setosa", [50, 50, 50])


def day(text):
    return pd.Timestamp(text)


SAMPLE = {"mychar": "b", "mydate": day("1880-05-06"), "dtime": day("1880-05-06 10:10:10"), "mytime": 83410}


@pytest.mark.parametrize(
    ("name", "keys", "rows", "second_row"),
    [
        ("pyreadstat_sample.dta", {"target": "mynum"}, 5, {**SAMPLE, "mylabl": "Female"}),
        ("pyreadstat_sample.sas7bdat", {"target": "mynum"}, 5, {**SAMPLE, "mylabl": 2}),
        ("pyreadstat_sample_missing.sav", {"target": "mynum"}, 5, {**SAMPLE, "myord": "medium"}),
        ("haven_types.dta", {"target": "vint"}, 2, {"vstr": "Hello, World!", "vdate": day("2015-12-01")}),
        ("readxl_datasets.xlsx", {"target": "mpg"}, 32, {"wt": 2.875}),
        ("readxl_datasets.xlsx", {"target": "feed"}, 71, {"weight": 160}),
        ("readxl_deaths.xlsx", {"target": "has kids", "sheet": "arts"}, 10, {"Date of birth": day("1956-10-21")}),
        (
            "alltypes_plain.parquet",
            {"target": "bool_col", "dayfirst": False},
            8,
            {"date_string_col": day("2009-03-01")},
        ),
        ("alltypes_plain.snappy.parquet", {"target": "bool_col", "dayfirst": False}, 2, {"float_col": 1.1}),
    ],
)
def test_other_readers_files(read, data_folder, name, keys, rows, second_row):
    table = read(data_folder / "formats" / name, **keys)
    assert len(table) == rows
    assert table.predictors.iloc[1][list(second_row)].to_dict() == second_row


@pytest.mark.parametrize("kind", ["double", "int"])
def test_tagged_missing_values(read, score, data_folder, kind):
    chunk = score(read("x,y\n1,a\n2,b\n"), data_folder / "formats" / f"haven_tagged-na-{kind}.dta")
    np.testing.assert_array_equal(chunk.predictors["x"], [1, 2, 3, 4, 5, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("haven_datetime-d.dta", "date", "holds dates"),
        ("pyreadstat_missing_test.dta", "var1", "no value in any row"),
        ("readxl_deaths.xlsx", "Age", r"data\.sheet"),
        ("alltypes_plain.parquet", "bool_col", r"data\.dayfirst"),
    ],
)
def test_files_that_get_a_message(read, data_folder, name, target, message):
    with pytest.raises(UserError, match=message):
        read(data_folder / "formats" / name, target=target)
