"""Which predictors a table's dates, time and group give."""

import numpy as np
import pandas as pd
import pytest

from forest import Schema
from tuner.errors import UserError


def dated(dates, **columns):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {"date": dates, "x": random.normal(size=len(dates)), "y": random.normal(size=len(dates))} | columns
    )


def parts_of(table):
    return [part["part"] for part in table.recipe["calendar"].values()]


@pytest.mark.parametrize(
    ("step", "periods", "parts"),
    [
        ("D", 1100, ["year", "month", "day", "weekday", "yearday"]),
        ("D", 400, ["month", "day", "weekday"]),
        ("D", 200, ["day", "weekday"]),
        ("D", 12, []),
        ("h", 500, ["weekday", "hour"]),
        ("W", 160, ["year", "month", "yearday"]),
        ("ME", 24, ["month"]),
        ("YS", 30, []),
    ],
)
def test_auto_takes_the_parts_that_the_span_and_steps_can_teach(read, step, periods, parts):
    table = read(dated(pd.date_range("2020-01-01", periods=periods, freq=step)))
    assert parts_of(table) == parts
    assert list(table.predictors) == ["date", *(f"date ({part})" for part in parts), "x"]
    assert table.sources == {f"date ({part})": "date" for part in parts}


def test_listed_parts_are_taken_if_they_vary(read):
    table = read(dated(pd.date_range("2024-02-28", periods=12)), calendar=["yearday", "hour", "month", "weekday"])
    assert parts_of(table) == ["month", "weekday", "yearday"]
    assert table.predictors.iloc[2, 1:4].tolist() == ["03 Mar", "5 Fri", 61]


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ({}, ["date", "date (weekday)", "x"]),
        ({"calendar": "none"}, ["x"]),
        ({"calendar": "none", "predictors": ["date", "x"]}, ["date", "x"]),
        ({"exclude": ["date"]}, ["x"]),
        ({"predictors": ["x"]}, ["x"]),
        ({"monotone": {"date": "up"}}, ["date", "x"]),
    ],
)
def test_the_time_is_a_predictor_unless_the_config_keeps_it_out(read, keys, names):
    assert list(read(dated(pd.date_range("2024-01-01", periods=30)), time="date", **keys).predictors) == names


def test_a_time_that_is_a_running_number_is_a_predictor(read):
    assert list(read(dated(np.arange(30)), time="date").predictors) == ["date", "x"]


def test_a_time_may_be_given_by_year_and_month(read):
    frame = dated([2023] * 2 + [2024] * 2, month=["Nov", "December", "1", "feb"])
    times = read(frame, time=["date", "month"]).time
    assert times.astype("datetime64[M]").astype(str).tolist() == ["2023-11", "2023-12", "2024-01", "2024-02"]
    with pytest.raises(UserError, match=r"row 1.*'Nov' is not a year.*\[year, month, day\]"):
        read(frame, time=["month", "date"])
    with pytest.raises(UserError, match=r"row 4.*'30' is not a day of its month"):
        read(frame.assign(day=30), time=["date", "month", "day"])


def test_a_panels_group_is_a_predictor_only_where_later_rows_have_the_same_groups(read):
    keys = {"time": "date", "group": "shop"}
    panel = dated(np.repeat(np.arange(10), 4), shop=np.tile([7, 8, 9, 10], 10))
    assert read(panel, **keys).predictors["shop"].dtype == "category"
    assert "shop" not in read(panel, {"split": {"by": "group"}}, **keys).predictors
    assert "shop" not in read(panel, exclude=["shop"], **keys).predictors
    (column,) = read(panel.assign(shop=np.arange(40) // 2), **keys).left_out
    assert (column.name, column.reason) == ("shop", "the group, whose levels hardly come again in later rows")


@pytest.mark.parametrize("form", ["zone", "offsets", "timezone"])
def test_parts_are_of_local_time_in_training_and_in_both_ways_of_scoring(read, score, form):
    local = pd.date_range("2024-03-01 22:00", periods=200, freq="7h", tz="America/New_York")  # past a change of clocks
    cells = {"zone": local, "offsets": [time.isoformat() for time in local], "timezone": local.tz_convert("UTC")}[form]
    table = read(dated(cells), timezone="America/New_York" if form == "timezone" else None)
    assert table.predictors["date (hour)"].tolist() == [f"{hour:02}h" for hour in local.hour]

    schema = Schema.infer(table.predictors)
    wanted, new = schema.matrix(table.predictors), dated(local.tz_convert("Asia/Tokyo"))
    if form == "offsets":
        new = dated(pd.Series([pd.Timestamp(text) for text in cells], dtype=object))
    np.testing.assert_array_equal(
        schema.matrix(score(table, dated(cells) if form == "offsets" else new).predictors), wanted
    )
    np.testing.assert_array_equal(schema.with_recipe(table.recipe).matrix(new), wanted)


def test_a_gap_in_a_date_is_a_gap_in_its_parts(read):
    frame = dated(pd.date_range("2024-01-01", periods=200))
    frame.loc[[3, 4], "date"] = [pd.NaT, pd.Timestamp("1900-01-01")]
    table = read(frame, missing={"date": ["1900-01-01"]})
    values = Schema.infer(table.predictors).with_recipe(table.recipe).matrix(frame)
    assert np.isnan(values).sum(axis=0).tolist() == table.predictors.isna().sum().tolist() == [2, 2, 2, 0]
