"""Times of day, periods, centuries and zones: in training, and in new data read by the recipe."""

import json

import pandas as pd
import pytest

from tuner.errors import UserError

BIRTHS = [f"3/14/{year}" for year in range(38, 99, 3)] + ["7/2/99"]
TOKYO = ["2024-03-01T09:00+09:00", "2024-03-02T09:00+09:00"]
PLAIN = ["2024-03-01 09:00", "2024-03-02 09:00"]


def new(*cells):
    return "x,z\n" + "".join(f'"{cell}",1\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["06:11 PM", "6:11pm", "6.11 p.m.", "6:11\u202fPM", "6:11:00 PM", "6:11p"], "18:11:00"),
        (["18.11h", "18h11", "18H11", "18 h 11", "18:11 Uhr", "18.11 Uhr", "18:11 hrs"], "18:11:00"),
        (["6pm", "6 PM", "18h"], "18:00:00"),
        (["12am", "12:00 AM", "midnight"], "00:00:00"),
        (["12pm", "Noon"], "12:00:00"),
        (["18:11:05,5", "6:11:05.5 pm"], "18:11:05.5"),
        (["36h", "36:00", "1 days 12:00:00", "1 day, 12:00:00", "３６：００"], "36:00:00"),
    ],
)
def test_times_of_day(read_column, score, cells, expected):
    table = read_column([*cells, "1 am"])
    seconds = [pd.Timedelta(expected).total_seconds()] * len(cells)
    assert table.predictors["x"].tolist() == [*seconds, 3600]
    assert score(table, new(*cells)).predictors["x"].tolist() == seconds


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Oct-24", "OCT24", "Oct '24", "24-Oct", "October 2024", "Oct. 2024", "octubre de 2024"], "2024-10-01"),
        (["2024-10", "2024M10", "2024-M10", "10/2024", "10-2024", "2024 Oct", "2024年10月"], "2024-10-01"),
        (["2024Q3", "2024-q3", "Q3 2024", "Q3/2024", "Q3-24", "3Q24", "24Q3", "3rd quarter 2024"], "2024-07-01"),
        (["2024H2", "H2 2024", "2H24", "2024-S2"], "2024-07-01"),
        (["2024-W05", "2024w5", "W05 2024", "Week 5, 2024", "KW 5/2024", "2024-W05-1"], "2024-01-29"),
        (["2024-01-29/2024-02-04", "２０２４／１／２９"], "2024-01-29"),
        (["2024-03-01 18", "2024-03-01T18Z", "1.3.2024 18.00", "20240301T180000Z"], "2024-03-01 18:00"),
        (["2020-W53-5", "2021-Jan-01", "Fri 1/1/2021"], "2021-01-01"),
        (["Mar 1, 2024 at 6pm", "6:00 PM 1 Mar 2024", "Fri Mar  1 18:00:00 2024", "20240301T1800"], "2024-03-01 18:00"),
    ],
)
def test_months_quarters_and_weeks(read_column, cells, expected):
    for cell in cells:
        assert read_column([cell, cell, ""]).predictors["x"].tolist()[:2] == [pd.Timestamp(expected)] * 2, cell


@pytest.mark.parametrize(
    "cells",
    [
        ["Oct-5", "Oct-24", "Nov-12"],
        [f"Oct-{day:02}" for day in range(1, 32)],
        ["2H", "4H"],
        ["S1-05", "S2-07"],
        ["Q1", "Q2"],
        ["1.50h", "1.75h", "2.25h"],
    ],
)
def test_codes_and_days_without_a_year_stay_categories(read_column, cells):
    assert read_column(cells * 3).predictors["x"].tolist() == cells * 3


def test_a_unit_is_no_time_of_day_where_training_had_plain_numbers(read_column, score):
    with pytest.raises(UserError, match="'8h' is not a number"):
        score(read_column(["8", "7"]), new("8h"))


def test_birth_dates_are_of_the_last_century(read_column, score):
    table = read_column(BIRTHS)
    assert table.predictors["x"].dt.year.tolist() == [*range(1938, 1999, 3), 1999]
    assert score(table, new("3/14/38", "3/14/27", "3/14/04")).predictors["x"].dt.year.tolist() == [1938, 1927, 2004]
    assert read_column([*BIRTHS, "1/1/05"]).predictors["x"].dt.year.iloc[[0, -1]].tolist() == [1938, 2005]


def test_years_written_in_full_settle_the_century_of_new_data(read_column, score):
    assert score(read_column(["1938-03-14", "1999-07-02"]), new("3/14/38")).predictors["x"][0].year == 1938
    assert score(read_column(["2018-03-14", "2045-07-02"]), new("3/14/55")).predictors["x"][0].year == 2055


@pytest.mark.parametrize("years", [[38, 41], [38, 99], range(25, 56), range(100)])
def test_an_unclear_century_needs_the_key(read_column, score, years):
    cells = [f"3/14/{year:02}" for year in years]
    with pytest.raises(UserError, match=r"'3/14/3\d', whose century.*data\.first_year"):
        read_column(cells)
    for key, century in ((1900, 1900), ({"x": 2000}, 2000)):
        table = read_column(cells, first_year=key)
        assert table.predictors["x"].dt.year.tolist() == [century + year for year in years]
        assert score(table, new("3/14/01")).predictors["x"][0].year == century + 1


def test_a_zone_in_any_spelling_is_the_same_moment(read_column, score, tmp_path):
    table = read_column(TOKYO)
    moment = pd.Timestamp("2024-03-01 00:00")
    zones = ["09:00 +0900", "09:00 GMT+9", "09:00 JST", "09:00 Asia/Tokyo", "09:00+09:00[Asia/Tokyo]", "00:00Z"]
    zones += [
        "00:00 UTC",
        "00:00:00 +0000 UTC",
        "11:00 AEDT",
        "1:00 AM CET",
        "05:30 (UTC+05:30)",
        "09:00 GMT+0900 (Japan Time)",
    ]
    assert score(table, new(*(f"2024-03-01 {zone}" for zone in zones))).predictors["x"].tolist() == [moment] * 12
    frame = pd.DataFrame({"x": [moment.tz_localize("UTC").tz_convert("America/New_York")], "z": 1})
    frame.to_parquet(tmp_path / "new.parquet")
    assert score(table, frame).predictors["x"][0] == score(table, tmp_path / "new.parquet").predictors["x"][0] == moment
    assert table.recipe["columns"]["x"]["zones"] == ["+09:00"]


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(("trained", "scored"), [(TOKYO, PLAIN), (PLAIN, TOKYO)])
def test_times_with_and_without_a_zone_need_the_key(read, score, trained, scored, typed):
    old, later = (
        pd.DataFrame({"x": pd.to_datetime(cells) if typed else cells, "y": ["a", "b"]}) for cells in (trained, scored)
    )
    with pytest.raises(UserError, match=r"row 1, column 'x'.* time zone, but the training table's.*data\.timezone"):
        score(read(old), later)
    table = read(old, timezone="Asia/Tokyo")
    assert table.predictors["x"].tolist() == score(table, later).predictors["x"].tolist() == list(pd.to_datetime(PLAIN))


def test_midnight_in_utc_is_a_day_only_where_training_had_days(read_column, score):
    days, midnight = read_column(["2024-03-01", "2024-03-02"]), new("2024-03-01T00:00Z")
    assert score(days, midnight).predictors["x"][0] == pd.Timestamp("2024-03-01")
    for table, later in ((read_column(PLAIN), midnight), (days, new("2024-03-01T00:00+09:00"))):
        with pytest.raises(UserError, match="has a time zone"):
            score(table, later)


def test_one_column_with_and_without_zones_needs_the_key(read_column):
    cells = ["2024-03-01T00:00Z", "2024-03-01 10:00"]
    with pytest.raises(UserError, match=r"row 2.*has no time zone.*Set data\.timezone"):
        read_column(cells)
    assert read_column(cells, timezone="Asia/Tokyo").predictors["x"].dt.hour.tolist() == [9, 10]


def test_an_abbreviation_of_several_zones_needs_the_key(read_column):
    cells = ["2024-01-01 09:00 CST", "2024-01-01 16:00 UTC"]
    with pytest.raises(UserError, match=r"CST is the name of several time zones.*data\.timezone"):
        read_column(cells)
    assert read_column(cells, timezone="America/Chicago").predictors["x"].dt.hour.tolist() == [9, 10]


def test_a_recipe_of_format_1_reads_as_it_did(read, score):
    recipe = json.loads(json.dumps((table := read("x,c,y\n2024-01-01,6pm,a\n2024-01-02,3,b\n")).recipe))
    recipe["columns"] |= {"x": {"kind": "date"}, "c": {"kind": "categorical", "levels": ["3", "6pm"]}}
    table.recipe.update(recipe, format=1)
    chunk = score(table, "x,c\n3/14/38,6pm\n3/14/50,3\n2024-03-01T09:00+09:00,3.0\n2024-03-01 09:00,3.00\n")
    expected = ["2038-03-14", "1950-03-14", "2024-03-01", "2024-03-01 09:00"]
    assert chunk.predictors["x"].tolist() == list(map(pd.Timestamp, expected))
    assert chunk.predictors["c"].tolist() == ["6pm", "3", "3", "3"]
