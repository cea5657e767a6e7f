import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from typer.testing import CliRunner

import tuner
from tuner.cli import app

SEARCH = {
    "forest": {"iterations": 20, "numvars": [1, 3], "lsize": [1, 10], "min_leaf": [1, 2]},
    "tuning": {"models": ["forest", "boosting", "linear"], "max_rounds": 60},
    "final": {"rows": "all"},
    "report": {"importance": ["impurity"]},
}


@pytest.fixture(params=[True, False], ids=["classes", "number"])
def frame(request, noisy_table):
    return noisy_table(600, classes=request.param).assign(key=[f"{row:05}" for row in range(600)])


@pytest.fixture
def run(quick_tune, frame):
    return quick_tune(frame, data={"id": "key"}, **SEARCH)


def test_on_the_same_rows_a_refit_is_the_same_model(run, frame, tmp_path):
    assert (run.models["weight"] > 0).sum() > 1
    again = run.refit(frame, tmp_path / "again", quiet=True)
    pd.testing.assert_frame_equal(again.predict(frame), run.predict(frame), check_exact=True)


def test_on_other_rows_it_learns_from_them_and_keeps_every_choice(run, frame, tmp_path):
    frame.assign(x0=-frame["x0"]).to_csv(tmp_path / "new.csv", index=False)
    arguments = ["refit", run.folder, tmp_path / "new.csv", "--out", tmp_path / "new", "--quiet"]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    new, kept = tuner.load(tmp_path / "new"), ["model", "shape", "rounds", "penalty", "weight"]
    assert len(new.settings) == 1
    assert new.settings.loc[0, list(run.summary["chosen"])[1:]].tolist() == list(run.summary["chosen"].values())[1:]
    before, after = (each.models.query("weight > 0")[kept].reset_index(drop=True) for each in (run, new))
    pd.testing.assert_frame_equal(after, before, check_dtype=False)
    assert np.corrcoef(new.predict(frame).iloc[:, -2], frame["x0"])[0, 1] < -0.5


def test_a_format_1_run_refits_its_forest(no_report, tmp_path):
    fixture = Path(__file__).with_name("format_1")
    old = tuner.load(shutil.copytree(fixture / "run", tmp_path / "old"))
    rows = pd.concat([pd.read_csv(fixture / "new_rows.csv", dtype=str)] * 8, ignore_index=True)
    new = old.refit(rows, tmp_path / "new", quiet=True)
    assert new.summary["model"]["kind"] == "forest"
    assert new.summary["chosen"] == old.summary["chosen"]


def test_the_estimator_is_the_saved_model_and_a_clone_keeps_its_choices(run, frame):
    x, y, scores = frame.drop(columns=["y", "key"]), frame["y"], run.predict(frame)
    for estimator in (run.estimator, clone(run.estimator).fit(x, y)):
        assert (
            estimator.predict(x).tolist() == estimator.predict(x.to_numpy()).tolist() == scores["prediction"].tolist()
        )
    if run.model.classes:
        assert run.estimator.classes_.tolist() == ["no", "yes"]
        np.testing.assert_array_equal(run.estimator.predict_proba(x), scores[["p_no", "p_yes"]])
    assert cross_val_score(run.estimator, x, y, cv=2).min() > (0.65 if run.model.classes else 0.4)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "Arrow"])
def test_polars_and_arrow_tables_give_the_run_of_their_dataframe(quick_tune, noisy_table, run_numbers, convert):
    frame = noisy_table().assign(
        kind=pd.Categorical(["a", "b", None] * 100),
        day=pd.date_range("2020-01-01", periods=300).date,
        count=pd.array([1, None, 3, 9] * 75, dtype="Int64"),
        key=pd.array([None, *range(2**60, 2**60 + 299)], dtype="Int64"),
    )
    plain, other = (quick_tune(each, forest={"iterations": 9}, data={"id": "key"}) for each in (frame, convert(frame)))
    assert run_numbers(other) == run_numbers(plain)
    assert plain.predictions["key"][1] == str(2**60)
    pd.testing.assert_frame_equal(plain.predict(convert(frame)), plain.predict(frame))


def test_a_longer_table_gives_no_further_calendar_parts(quick_tune, noisy_table, tmp_path):
    frame = noisy_table(1200, classes=False).assign(day=pd.date_range("2020-01-01", periods=1200))
    run = quick_tune(frame[:60], data={"time": "day"}, forest={"iterations": 9})
    names = [[each["name"] for each in one.summary["predictors"]] for one in (run, run.refit(frame, tmp_path / "new"))]
    assert names[0] == names[1]
    assert names[0][-2:] == ["day", "day (weekday)"]
