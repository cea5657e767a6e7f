"""`tuner explain` and `--reasons`, from files and frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import tuner
from forest import Explainer
from tuner.cli import app
from tuner.errors import UserError
from tuner.predict import explain_frame, predict_frame
from tuner.storage import read_table

ROWS = 300
PREDICTORS = ["age", "=region", "plan", "joined", "base"]


def customers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "key": [f"{number:04}" for number in range(ROWS)],
            "age": np.where(random.random(ROWS) < 0.1, np.nan, random.integers(20, 70, ROWS)),
            "=region": random.choice(["north", "south", "=1+1"], ROWS),
            "plan": random.integers(1, 4, ROWS),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 60, ROWS), "D"),
            "base": random.normal(size=ROWS).round(1),
        }
    )
    signal = frame["age"].fillna(40) / 20 + 2 * (frame["=region"] == "=1+1") + (frame["plan"] == 2)
    return frame, signal + (frame["joined"].dt.day_of_week > 4) + random.normal(0, 0.3, ROWS)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    frame, signal = customers()
    tasks = {
        "number": (np.exp(signal), {"transform": "log"}),
        "two": (np.where(signal > 3.5, "bad", "good"), {"event": "bad"}),
        "three": (pd.qcut(signal, 3, ["low", "middle", "high"]).astype("str"), {}),
    }
    quick = {
        "forest": {"iterations": 20, "numvars": 3, "lsize": 2},
        "boosting": {"rounds": 30, "leaves": 4, "learning_rate": 0.3},
        "split": {"outer": 0},
        "baseline": {"iterations": 10},
        "report": {"importance": ["impurity"], "predictors": []},
    }
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tuner.pipeline.write_report", lambda folder: (folder / "report.html").write_text(""))
        for name, (target, data) in tasks.items():
            data |= {"id": "key", "indicators": ["plan"], "calendar": ["weekday"]}
            out = tmp_path_factory.mktemp(name) / "run"
            found[name] = tuner.tune(frame.assign(y=target), "y", data=data, out=out, jobs=1, quiet=True, **quick)
    return found


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--quiet"], catch_exceptions=False)


@pytest.mark.parametrize("task", ["number", "two", "three"])
def test_a_row_adds_up_to_its_prediction_in_any_batch(runs, task, monkeypatch):
    run, frame = runs[task], customers()[0].set_axis(np.arange(ROWS)[::-1])
    explained, scores = run.explain(frame), run.predict(frame)
    leading = ["row", "key", *["class"] * (task == "three"), "base"]
    assert list(explained) == [*leading, *PREDICTORS[:-1], "predictor_base"]
    assert explained.index.equals(frame.index)
    if task == "three":
        assert explained["class"].tolist() == scores["prediction"].tolist()
    expected = scores.filter({"number": ["prediction"], "two": ["p_bad"]}.get(task, ["p_low", "p_middle", "p_high"]))
    assert_allclose(explained.loc[:, "base":].sum(axis=1), expected.max(axis=1), atol=1e-12)

    monkeypatch.setattr("tuner.predict.contributions._MOST_ROWS", 7)
    some = run.explain(frame[5:30], jobs=3).drop(columns="row")
    assert_frame_equal(some, explained[5:30].drop(columns="row"), check_exact=True)


def test_indicators_and_calendar_parts_count_towards_their_column(runs):
    model, frame = runs["number"].model, customers()[0]
    parts = {f"plan={level}": frame["plan"] == level for level in (1, 2, 3)}
    values = model.schema.with_recipe(model.metadata["table"]).matrix(frame.assign(**parts))
    by_predictor = pd.DataFrame(Explainer(model.members).contributions(values), columns=model.schema.names)
    explained = runs["number"].explain(frame)
    for column, count in (("plan", 3), ("joined", 2)):
        own = by_predictor.filter(regex=f"^{column}")
        assert own.shape[1] == count
        assert_allclose(explained[column], own.sum(axis=1), atol=1e-14)
    assert explained["predictor_base"].abs().mean() < explained["joined"].abs().mean() / 3


@pytest.mark.parametrize("task", ["two", "three"])
def test_reasons_are_the_largest_effects_with_the_values_as_written(runs, task, tmp_path):
    written = customers()[0].astype("str").fillna("NA")
    written["joined"] = customers()[0]["joined"].dt.strftime("%d %b %Y")
    written["base"] += "0"
    written.loc[0, "age"], written.loc[1, "plan"] = "", "9"
    written.to_csv(data := tmp_path / "new.csv", index=False)
    scores = runs[task].predict(data, reasons=5)
    effects = runs[task].explain(data).drop(columns="base").rename(columns={"predictor_base": "base"})[PREDICTORS]
    assert_frame_equal(scores.drop(columns=scores.filter(like="reason").columns), runs[task].predict(data))
    for row in range(ROWS):
        for rank, name in enumerate(effects.loc[row].abs().sort_values(ascending=False, kind="stable").index, 1):
            found = scores.loc[row, f"reason_{rank}" : f"reason_{rank}_effect"].fillna("").tolist()
            assert found == [name, written.loc[row, name], effects.loc[row, name]]


def test_a_labelled_code_is_shown_by_its_label(runs, tmp_path):
    frame = customers()[0][:5].assign(plan=1).rename(columns={"=region": "region"})
    frame.to_stata(data := tmp_path / "new.dta", write_index=False, value_labels={"plan": {1: "Basic"}})
    recipe = runs["two"].model.metadata["table"] | {"predictors": ["plan", "age"]}
    (chunk,) = tuner.table.read_by_recipe(recipe, data, as_written=True)
    assert chunk.written["plan"].to_pylist() == ["Basic"] * 5


def test_the_commands_write_the_same_in_chunks_and_keep_text_as_text(runs, tmp_path, monkeypatch):
    run, frame = runs["two"], customers()[0]
    frame.to_parquet(data := tmp_path / "new.parquet")
    explained, scores = run.explain(frame), run.predict(frame, reasons=2)
    monkeypatch.setattr("tuner.table.files.source.BATCH_CELLS", 1)

    result = command("explain", run.folder, data, "--out", out := tmp_path / "why.csv")
    assert "Explained 300 rows" in result.stdout
    assert "add up to the probability of y = bad" in result.stdout
    assert ",'=region," in out.read_text().splitlines()[0]
    assert_frame_equal(read_table(out, ["key"]), explained, check_exact=True)

    for suffix in ("csv", "xlsx", "parquet", "dta"):
        assert command("predict", run.folder, data, "--out", tmp_path / f"s.{suffix}", "--reasons", 2).exit_code == 0
    assert '"\'=region","\'=1+1"' in (tmp_path / "s.csv").read_text()
    assert_frame_equal(pd.read_parquet(tmp_path / "s.parquet"), scores, check_exact=True)
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "s.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [row[header.index("reason_1_value")] for row in rows] == scores["reason_1_value"].fillna("").tolist()


def test_explain_replaces_no_file_unasked_and_leaves_none_after_a_failure(runs, tmp_path):
    run, frame, out = runs["two"].folder, customers()[0], tmp_path / "why.csv"
    frame.to_csv(data := tmp_path / "new.csv", index=False)
    frame.drop(columns="age").to_csv(lacking := tmp_path / "lacking.csv", index=False)
    out.write_text("mine")
    for arguments, message in [
        ((data, "--out", out), "--overwrite"),
        ((data, "--out", data, "--overwrite"), "names the data file"),
        ((lacking, "--out", out, "--overwrite"), "needs 'age'"),
    ]:
        result = command("explain", run, *arguments)
        assert (result.exit_code, out.read_text()) == (2, "mine")
        assert message in result.stderr
    assert command("explain", run, data, "--out", out, "--overwrite").exit_code == 0
    assert len(read_table(out)) == ROWS


@pytest.mark.parametrize("reasons", [0, -1, 6, 2.5, "3", True])
def test_an_impossible_number_of_reasons_is_refused(runs, reasons):
    with pytest.raises(UserError, match="whole number from 1 to 5"):
        runs["two"].predict(customers()[0], reasons=reasons)


def test_classes_of_two_give_opposite_effects(runs):
    model, frame = runs["two"].model, customers()[0]
    other = replace(model, metadata=model.metadata | {"table": model.metadata["table"] | {"event": 1}})
    assert_allclose(explain_frame(other, frame)["age"], -explain_frame(model, frame)["age"], atol=1e-14)


def test_the_class_explained_is_the_one_that_class_weights_predict(runs):
    model, frame = runs["three"].model, customers()[0]
    weighted = replace(model, metadata=model.metadata | {"class_weights": [1.0, 1.0, 50.0]})
    classes = explain_frame(weighted, frame)["class"]
    assert classes.tolist() == predict_frame(weighted, frame)["prediction"].tolist()
    assert (classes != explain_frame(model, frame)["class"]).any()


def test_a_run_of_format_1_must_be_tuned_again():
    model = next((Path(__file__).parents[1] / "format_1").rglob("model.npz"))
    run = tuner.load(model.parent)
    for explain in (run.explain, lambda frame: run.predict(frame, reasons=1)):
        with pytest.raises(UserError, match=r"format 1.*Tune or fit it again"):
            explain(customers()[0])
