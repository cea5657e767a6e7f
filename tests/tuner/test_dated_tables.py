"""Whole runs on tables that have a time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import tuner
from forest import Model
from tuner.errors import UserError

QUICK = {"iterations": 30, "numvars": 3, "lsize": 3}


def daily_sales(days):
    random, dates = np.random.default_rng(0), pd.date_range("2021-01-01", periods=days)
    price, week = random.normal(size=days), np.array([0, 1, 0, 2, 5, 9, -4])[dates.day_of_week]
    return pd.DataFrame(
        {"date": dates, "price": price, "y": 0.02 * np.arange(days) + week - price + random.normal(size=days)}
    )


def shops(opening):
    """100 shops for up to 24 months, each with a level of its own."""
    random = np.random.default_rng(0)
    shop, month = np.divmod(np.arange(2400), 24)
    frame = pd.DataFrame({"shop": shop + 100, "month": pd.date_range("2022-01", periods=24, freq="MS")[month]})
    frame["price"] = random.normal(size=2400)
    frame["y"] = random.normal(0, 5, 100)[shop] - frame["price"] + random.normal(size=2400)
    return frame[month >= random.integers(0, opening + 1, 100)[shop]]


def test_a_default_run_is_no_worse_than_a_forest_given_calendar_columns_by_hand(no_report, tmp_path):
    frame = daily_sales(800)
    run = tuner.tune(frame, "y", data={"time": "date"}, out=tmp_path / "run", quiet=True, jobs=1)
    dates, earlier = frame["date"].dt, len(frame) - run.summary["rows"]["test"]
    by_hand = np.column_stack([frame.index, frame["price"], dates.year, dates.month, dates.day, dates.day_of_week])
    peer = RandomForestRegressor(random_state=0).fit(by_hand[:earlier], frame["y"][:earlier])
    error = np.sqrt(np.mean((peer.predict(by_hand[earlier:]) - frame["y"][earlier:]) ** 2))
    assert run.summary["headline"]["value"] <= error
    assert run.summary["scores"]["linear"]["test"]["rmse"] < 1.2  # the noise is 1, and the weekly pattern 3.8
    assert "leakage" not in [warning["code"] for warning in run.summary["warnings"]]


def test_later_rows_are_scored_from_their_dates_and_are_not_flagged_for_being_later(quick_tune):
    frame = daily_sales(500).assign(price=np.tile([1.0, 2.0], 250))
    frame["shipped"] = frame["date"] + pd.Timedelta(days=2)
    run, later = quick_tune(frame[:400], data={"time": "date"}, forest=QUICK), frame[400:]
    scores = run.predict(later.astype({"date": str}), strict=True)
    assert "No predictor has shifted" in scores.attrs["summary"]
    np.testing.assert_array_equal(Model.load(run.folder / "model.npz").predict(later), scores["prediction"])
    by_weekday = scores["prediction"].groupby(later["date"].dt.day_name()).mean()
    assert by_weekday["Saturday"] > by_weekday["Sunday"] + 8

    odd = later[:2].assign(date=[pd.NaT, pd.Timestamp("1999-01-01")])
    assert run.predict(odd)["flags"].tolist() == ["missing: date", "outside range: date"]
    with pytest.raises(UserError, match=r"'date' is the run's data\.time"):
        run.predict(later.drop(columns="date"))
    with pytest.raises(ValueError, match=r"needs: 'date'\.$"):
        Model.load(run.folder / "model.npz").predict(later.drop(columns="date"))


@pytest.mark.parametrize("opening", [0, 20])
def test_a_panel_is_scored_on_later_rows_with_its_group_as_a_predictor(quick_tune, opening):
    run = quick_tune(shops(opening), data={"time": "month", "group": "shop"}, forest=QUICK)
    times = pd.read_csv(run.folder / "predictions.csv").groupby("part")["time"]
    assert times.max()["train"] < times.min()["validation"] <= times.max()["validation"] < times.min()["test"]
    assert {"name": "shop", "kind": "categorical", "missing": 0} in run.summary["predictors"]
    assert run.summary["headline"]["value"] < 2.5  # the shops' levels alone vary by 5
    assert "leakage" not in [warning["code"] for warning in run.summary["warnings"]]


def drifting_shops():
    frame = shops(0)
    return frame.assign(y=frame["y"] / 5 + frame["month"].rank(method="dense") / 2)


@pytest.mark.parametrize("time", ["month", ["year", "month"]])
def test_without_the_key_both_figures_are_given(quick_tune, time):
    frame = drifting_shops()
    if time != "month":
        frame = frame.assign(year=frame["month"].dt.year, month=frame["month"].dt.month)
    summary = quick_tune(frame, forest=QUICK).summary
    later, headline = summary["later_rows"], summary["headline"]
    assert later["column"] == time
    assert later["low"] < later["value"] < later["high"]
    assert later["value"] > 1.5 * headline["value"]
    (message,) = [warning["message"] for warning in summary["warnings"] if warning["code"] == "later_rows"]
    assert f"same period, the RMSE is {headline['value']:#.3g}. For the future it is {later['value']:#.3g}" in message
    assert message.endswith("data.time: month." if time == "month" else "data.time: [year, month].")
    assert "later_rows" in summary["seconds"]

    keyed = quick_tune(frame, data={"time": time}, forest=QUICK)
    assert "later_rows" not in keyed.summary
    future = frame[-1:].assign(**({"month": pd.Timestamp("2024-01")} if time == "month" else {"year": 2024}))
    assert keyed.predict(future)["flags"].tolist() == [""]


def test_a_date_that_does_not_matter_raises_no_warning(quick_tune, noisy_table):
    frame = noisy_table(600).assign(date=pd.Series(pd.date_range("2020-01-01", periods=600))[5:])
    summary = quick_tune(frame, data={"exclude": ["date"]}, forest=QUICK).summary
    assert summary["later_rows"]["value"] == pytest.approx(summary["headline"]["value"], rel=0.3)
    assert "later_rows" not in [warning["code"] for warning in summary["warnings"]]
