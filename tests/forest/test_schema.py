import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from forest.schema import Column, Schema

NAN = np.nan


def test_kinds_follow_the_content():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "flag": [True, None],
            "text": ["b", "a"],
            "coded": pd.Categorical([7, 7], categories=[7, 8]),
            "day": [datetime.date(1970, 1, 2), None],
            "wait": pd.to_timedelta([90, None], unit="s"),
            "blank": [None, None],
        }
    )
    schema = Schema.infer(frame)
    kinds = ["numeric", "numeric", "categorical", "categorical", "date", "numeric", "numeric"]
    assert [column.kind for column in schema.columns] == kinds
    assert schema.level_counts.tolist() == [-1, -1, 2, 1, -1, -1, -1]
    expected = [[1, 1, 1, 0, 86400, 90, NAN], [NAN, NAN, 0, 0, NAN, NAN, NAN]]
    assert_array_equal(schema.matrix(frame), expected)
    assert Schema.read(frame)[0] == schema
    assert_array_equal(Schema.read(frame)[1], expected)


def test_a_level_keeps_its_number_whatever_the_other_rows_hold():
    schema = Schema.infer(pd.DataFrame({"region": ["north", "south", "west"], "code": pd.Categorical([1, 2, 10])}))
    new = pd.DataFrame({"region": ["west", "east", None], "code": [2.0, NAN, 3.0]})
    assert_array_equal(schema.matrix(new), [[2, 2], [3, NAN], [NAN, 3]])


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([True, "x", 1, None]),
        pd.Series([2**60 + 1, None, 2**60 + 2, 3], dtype="Int64").astype("category"),
        pd.Series(["a", None, "b", "c"], dtype="string"),
    ],
    ids=["mixed", "large codes", "text"],
)
def test_short_and_long_tables_read_levels_alike(cells):
    long = pd.concat([cells] * 40)
    column = Column.infer("cells", long)
    assert len(column.levels) == 3
    assert_array_equal(column.numbers(long), np.tile(column.numbers(cells), 40))


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_an_instant_is_one_number_in_every_unit_and_zone(unit, zone):
    instant = pd.Series(pd.to_datetime(["2024-05-06 07:08:09.123"], utc=True)).dt.as_unit(unit).dt.tz_convert(zone)
    assert Column("when", "date").numbers(instant)[0] == 1714979289.123


def test_columns_are_found_by_name():
    schema = Schema.infer(pd.DataFrame({"a": [1.0], "b": [2.0]}))
    assert schema.matrix(pd.DataFrame({"extra": ["x"], "b": [2], "a": [1]})).tolist() == [[1, 2]]
    with pytest.raises(ValueError, match=r"lacks.*'b'"):
        schema.matrix(pd.DataFrame({"a": [1]}))
    with pytest.raises(ValueError, match="'a' appears 2 times"):
        schema.matrix(pd.DataFrame([[1, 2, 3]], columns=["a", "b", "a"]))


def test_a_column_of_another_kind_is_refused_unless_blank():
    schema = Schema((Column("age", "numeric"), Column("born", "date")))
    assert np.isnan(schema.matrix(pd.DataFrame({"age": [None], "born": [NAN]}))).all()
    with pytest.raises(ValueError, match=r"'age' held numbers.*'4o'"):
        schema.matrix(pd.DataFrame({"age": [30, "4o"], "born": [None, None]}))
    with pytest.raises(ValueError, match="'born' held dates"):
        schema.matrix(pd.DataFrame({"age": [30], "born": [1990]}))
