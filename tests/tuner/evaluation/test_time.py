import json

import numpy as np
import pandas as pd
import pytest

from tuner.storage import read_table

KEYS = {"forest": {"iterations": 30, "numvars": "all", "lsize": [1, 5]}, "report": {"importance": ["impurity"]}}


@pytest.fixture
def sales():
    """Ten years of months, with a trend that `spend` follows."""
    random = np.random.default_rng(0)
    spend = np.arange(120) + random.normal(size=120)
    return pd.DataFrame({"month": pd.date_range("2010-01-01", periods=120, freq="MS"), "spend": spend, "y": 2 * spend})


def test_each_row_is_predicted_from_all_the_parts_before_it(quick_tune, sales):
    run = quick_tune(sales, data={"time": "month"}, **KEYS)
    assert run.summary["periods"] == {
        "train": {"from": "2010-01-01", "to": "2015-12-01"},
        "validation": {"from": "2016-01-01", "to": "2018-06-01"},
        "test": {"from": "2018-07-01", "to": "2019-12-01"},
    }
    rows = read_table(run.folder / "predictions.csv")
    for start in (72, 82, 92, 102):  # three origins, then the test rows: a forest stops at the last level that it knows
        assert rows["prediction"][start + 5] == pytest.approx(sales["y"][start - 3 : start].mean(), abs=5)
    assert run.summary["headline"]["part"] == "test"


def test_later_targets_change_no_earlier_prediction(quick_tune, sales):
    keys = KEYS | {"forest": {"iterations": 20, "numvars": 1, "lsize": 1}, "baseline": {"penalty": 1, "iterations": 9}}
    keys |= {
        "boosting": {"rounds": 20, "shape": "random"},
        "tuning": {"models": ["boosting"]},
        "data": {"time": "month"},
    }
    altered = sales.assign(y=sales["y"].mask(sales.index >= 82, -7.5))
    before, after = (read_table(quick_tune(each, **keys).folder / "predictions.csv") for each in (sales, altered))
    columns = [name for name in before if name.endswith("prediction") and not name.startswith("naive")]
    pd.testing.assert_frame_equal(after.loc[72:91, columns], before.loc[72:91, columns], rtol=1e-6)


@pytest.mark.parametrize(
    ("times", "period", "rule"),
    [
        (pd.date_range("2020-01-01", periods=210), 7, "same weekday"),
        (pd.date_range("2000-01-01", periods=210, freq="MS"), 12, "same month"),
        (pd.date_range("2020-01-01", periods=210, freq="h"), 24, "same hour"),
        (np.arange(210) * 5, 4, "multiple of 4"),
    ],
)
def test_the_naive_forecast_finds_each_group_s_season(quick_tune, times, period, rule):
    random = np.random.default_rng(1)
    pattern = random.normal(size=(3, period))[:, np.arange(210) % period]
    frame = pd.DataFrame({"t": np.tile(times, 3), "shop": np.repeat([*"abc"], 210), "y": pattern.ravel()})
    frame = frame.assign(x=random.normal(size=630)).sample(frac=1, random_state=0)
    run = quick_tune(frame, data={"time": "t", "group": "shop"}, **KEYS)
    assert rule in json.loads((run.folder / "details.json").read_text())["naive"]["rule"]
    assert run.summary["scores"]["naive"]["test"]["rmse"] == pytest.approx(0, abs=1e-9)


def test_the_naive_forecast_uses_only_what_was_known_at_the_origin(quick_tune, sales):
    run = quick_tune(sales, data={"time": "month"}, **KEYS)
    naive = read_table(run.folder / "predictions.csv")["naive_prediction"]
    np.testing.assert_allclose(naive[72:], np.repeat(sales["y"][[71, 81, 91, 101]], [10, 10, 10, 18]))


def test_split_by_says_which_question_a_panel_answers(quick_tune):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        [(shop, month) for shop in range(40) for month in range(shop % 9, 24)], columns=["shop", "month"]
    )
    frame = frame.assign(x=random.normal(size=len(frame)), y=random.normal(size=len(frame)))
    later, new = (
        read_table(
            quick_tune(frame, data={"time": "month", "group": "shop"}, split={"by": by}, **KEYS).folder
            / "predictions.csv"
        )
        for by in ("auto", "group")
    )
    assert later.query("part == 'test'")["time"].min() > later.query("part != 'test'")["time"].max()
    assert new.groupby("group")["part"].nunique().max() == 1
    assert "naive_prediction" not in new
