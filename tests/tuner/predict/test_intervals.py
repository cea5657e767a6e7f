"""Prediction intervals, held against fresh rows of known populations."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import tuner
from forest import Model
from tuner.cli import app
from tuner.presentation.folder import RunFolder
from tuner.report.sections.intervals import intervals

SMALL_FOREST = {"forest": {"numvars": 2, "lsize": 10, "iterations": 20}, "final": {"iterations": 60}}
ONE_BOOSTER = {"rounds": 150, "learning_rate": 0.1, "leaves": 31, "min_leaf": 5}


def skewed(rows, seed):
    """The spread follows x1, which says nothing of the mean, and the noise has a long upper tail."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-1, 1, (rows, 3))).add_prefix("x")
    return frame.assign(y=5 * frame["x0"] + np.exp(frame["x1"]) * (random.exponential(size=rows) - 1))


def covered(run, frame, level=0.9):
    found = run.predict(frame, interval=level)
    return frame["y"].between(found["low"], found["high"])


@pytest.mark.parametrize("model", ["forest", "boosting", "linear"])
def test_they_cover_at_any_level_and_follow_each_rows_spread(quick_tune, model):
    run, fresh = quick_tune(skewed(6000, 0), tuning={"models": [model]}, **SMALL_FOREST), skewed(8000, 1)
    for level, slack in ((0.5, 0.03), (0.9, 0.02), (0.99, 0.007)):
        assert covered(run, fresh, level).mean() == pytest.approx(level, abs=slack)
    found, held = run.predict(fresh, interval=0.9), covered(run, fresh)
    assert list(found) == ["row", "prediction", "low", "high", "flags"]
    for by in (found["prediction"], fresh["x1"]):
        assert held.groupby(pd.qcut(by, 5)).mean().min() > 0.84
    width = found["high"] - found["low"]
    assert width[fresh["x1"] > 0.6].mean() > 2.5 * width[fresh["x1"] < -0.6].mean()
    assert (fresh["y"] > found["high"]).mean() == pytest.approx(0.05, abs=0.015)
    assert (found["high"] - found["prediction"]).mean() > 1.5 * (found["prediction"] - found["low"]).mean()


def test_the_mean_of_boosters_gets_narrower_intervals_than_each_would(quick_tune):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(9000, 4))).add_prefix("x")
    frame["y"] = frame["x0"] * frame["x1"] + np.sin(2 * frame["x2"]) + random.normal(0, 0.1, 9000)  # little noise
    run = quick_tune(frame[:4000], tuning={"models": ["boosting"]}, boosting=ONE_BOOSTER, **SMALL_FOREST)
    assert covered(run, frame[4000:]).mean() == pytest.approx(0.9, abs=0.02)


def test_the_run_records_the_coverage_of_its_held_out_rows(quick_tune):
    frame = skewed(2000, 0)
    run = quick_tune(frame, **SMALL_FOREST)
    reached = run.summary["coverage"]
    assert reached["value"] == pytest.approx(covered(run, frame[run.predictions["part"] != "train"]).mean())
    assert reached["low"] < 0.9 < reached["high"] and len(reached["fifths"]) == 5
    section = intervals(RunFolder(run.folder))
    assert f"held {reached['value']:.1%}" in section.lead and "too few" not in section.lead


def test_held_out_targets_play_no_part_and_neither_do_threads(quick_tune):
    frame = skewed(1500, 0).assign(part=np.tile(["train", "train", "test"], 500))
    keys = {"split": {"column": "part"}, "tuning": {"models": ["boosting"]}, "boosting": ONE_BOOSTER, **SMALL_FOREST}
    first = quick_tune(frame, **keys)
    second = quick_tune(frame.assign(y=frame["y"].mask(frame["part"] == "test", 99)), jobs=2, **keys)
    pd.testing.assert_frame_equal(*(run.predict(frame, interval=0.8) for run in (first, second)), check_exact=True)
    assert second.summary["coverage"]["value"] == 0
    assert "clearly too few" in intervals(RunFolder(second.folder)).lead


def test_rows_that_made_the_intervals_give_no_coverage_and_outer_folds_do(quick_tune):
    frame = skewed(300, 0)
    assert "coverage" not in quick_tune(frame, split={"validation": 0}, **SMALL_FOREST).summary
    reached = quick_tune(frame, split={"validation": 0, "outer": 3, "repeats": 1}, **SMALL_FOREST).summary["coverage"]
    assert 0.8 < reached["low"] < 0.9 < reached["high"]


def test_they_cover_the_weight_and_not_the_rows(quick_tune):
    def table(seed):
        frame, is_heavy = skewed(4000, seed), np.arange(4000) % 2 == 0
        return frame.assign(
            y=frame["y"] + np.random.default_rng(seed).normal(size=4000) * 6 * is_heavy, w=1 + 9 * is_heavy
        )

    run, fresh = quick_tune(table(0), data={"weight": "w"}, **SMALL_FOREST), table(1)
    assert np.average(covered(run, fresh), weights=fresh["w"]) == pytest.approx(0.9, abs=0.025)


def test_they_cover_new_groups_and_few_groups_bound_the_level(quick_tune):
    def table(groups, seed):
        own = skewed(groups, seed).rename_axis("g").reset_index()
        frame = own.loc[own.index.repeat(5)].reset_index(drop=True)
        return frame.assign(y=frame["y"] + np.random.default_rng(seed).normal(0, 0.05, len(frame)))

    run = quick_tune(table(1200, 0), data={"group": "g"}, **SMALL_FOREST | {"final": {"iterations": 200}})
    assert covered(run, table(2000, 1)).mean() == pytest.approx(0.9, abs=0.03)
    with pytest.raises(tuner.UserError, match="too high"):
        run.predict(table(1, 1), interval=0.9993)  # which its rows, if unrelated, would support


def test_dated_rows_get_the_errors_of_forecasts(quick_tune):
    random = np.random.default_rng(0)
    day = np.arange(200).repeat(10)
    frame = pd.DataFrame({"day": day, "x": random.normal(size=2000)})
    frame["y"] = frame["x"] + 3 * random.normal(size=200)[day]  # out of bag, a day's shock is known from its other rows
    forest = {"numvars": 2, "lsize": 1, "iterations": 20}
    run = quick_tune(frame, data={"time": "day"}, forest=forest, final={"iterations": 60})
    reached, out_of_bag = run.summary["coverage"], run.predictions.query("part == 'train'").eval("actual - prediction")
    assert run.summary["headline"]["part"] == "test" and reached["low"] < 0.9 < reached["high"]
    assert reached["width"] > 2 * 1.645 * 3 and out_of_bag.std() < 2  # the shock alone needs that width
    assert "which are the latest" in intervals(RunFolder(run.folder)).lead


def test_they_are_in_the_targets_units_and_keep_to_its_floor_and_cap(quick_tune):
    frame = skewed(3000, 0)
    frame["y"] = np.clip(np.exp(frame["y"] / 4) * 1000, 401, 2503)
    run = quick_tune(frame, data={"transform": "log"}, **SMALL_FOREST)
    found = run.predict(frame, interval=0.9)
    assert [found["low"].min(), found["high"].max()] == pytest.approx([401, 2503])
    assert found["low"].min() <= 401 and found["high"].max() >= 2503
    assert found["prediction_median"].between(found["low"], found["high"]).mean() > 0.95


def test_a_refitted_model_with_new_levels_keeps_each_levels_spread(quick_tune, tmp_path):
    random = np.random.default_rng(0)
    kind = np.concatenate([random.choice(["b", "d"], 1500), random.choice(["a", "b", "c", "d"], 500)])
    frame = pd.DataFrame({"kind": kind, "x": random.normal(size=2000), "part": ["train"] * 1500 + ["test"] * 500})
    frame["y"] = frame["x"] + random.normal(size=2000) * np.where(kind == "d", 5, 0.5)
    run = quick_tune(frame, split={"column": "part"}, final={"rows": "all"}, forest=SMALL_FOREST["forest"])
    for each in (run, run.refit(frame.drop(columns="part"), tmp_path / "refit", jobs=1, quiet=True)):
        found = each.predict(frame, interval=0.9)
        width = (found["high"] - found["low"]).groupby(kind).mean()
        assert width["d"] > 4 * width["b"]


@pytest.mark.parametrize("rows", [6, 400])
def test_a_model_that_never_misses_gives_finite_intervals(quick_tune, rows):
    frame = pd.DataFrame({"x": np.arange(rows) % 2, "y": np.arange(rows) % 2 * 2.5})
    run = quick_tune(frame, data={"task": "regression"}, split={"validation": 0})
    assert np.isfinite(run.predict(frame, interval=0.5)[["low", "high"]]).all(axis=None)


def test_the_command_and_its_refusals(quick_tune, noisy_table, tmp_path):
    frame = noisy_table(100, classes=False)
    frame.to_csv(data := tmp_path / "new.csv", index=False)
    run = quick_tune(frame)

    def predict(folder, level):
        arguments = [folder, data, "--out", tmp_path / "out.csv", "--interval", level]
        return CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False)

    for folder, level, words in (
        (run.folder, 90, "between 0 and 1, such as 0.9 for 90%, not 90."),
        (run.folder, 0, "between 0 and 1"),
        (run.folder, "nan", "between 0 and 1"),
        (run.folder, 0.999, "too high for the number of rows or groups .* at most 0.9"),
        (quick_tune(noisy_table(100)).folder, 0.9, "is for a number, but 'y' has classes"),
    ):
        result = predict(folder, level)
        assert result.exit_code == 2 and pd.Series(result.stderr).str.contains(words).item(), result.stderr
        assert not (tmp_path / "out.csv").exists()
    assert predict(run.folder, 0.8).exit_code == 0
    written = pd.read_csv(tmp_path / "out.csv")[["low", "high"]]
    pd.testing.assert_frame_equal(written, run.predict(frame, interval=0.8)[["low", "high"]], check_exact=True)
    assert written.iloc[7].tolist() == run.predict(frame[7:8], interval=0.8)[["low", "high"]].iloc[0].tolist()


def test_a_model_of_format_1_must_be_tuned_again():
    folder = Path(__file__).parents[1] / "format_1"
    with pytest.raises(tuner.UserError, match=r"earlier release.*Tune again"):
        tuner.load(folder / "run").predict(folder / "new_rows.csv", interval=0.9)


def test_damaged_intervals_are_refused(quick_tune, tmp_path):
    model = quick_tune(skewed(200, 0), **SMALL_FOREST).model
    model.save(saved := io.BytesIO())
    arrays = dict(np.load(io.BytesIO(saved.getvalue())))
    for name, damage in (("quantiles", np.flip), ("shares", lambda a: a[1:]), ("columns", lambda a: a + 8)):
        np.savez(tmp_path / "bad.npz", **arrays | {f"intervals.{name}": damage(arrays[f"intervals.{name}"])})
        with pytest.raises(ValueError, match="damaged"):
            Model.load(tmp_path / "bad.npz")
    with pytest.raises(ValueError, match="other columns"):
        replace(quick_tune(skewed(200, 0).drop(columns="x2"), **SMALL_FOREST).model, intervals=model.intervals)
