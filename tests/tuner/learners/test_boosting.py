import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.config import load_config
from tuner.execution import checkpoints, jobs
from tuner.storage import read_table

SMALL_FOREST = {"iterations": 30, "numvars": "third", "lsize": 5}


@pytest.fixture
def boost(quick_tune):
    def tune(frame, tuning=None, **keys):
        tuning = {"models": ["forest", "boosting", "linear"], **(tuning or {})}
        return quick_tune(frame, forest=SMALL_FOREST, report={"importance": ["impurity"]}, tuning=tuning, **keys)

    return tune


@pytest.fixture
def frame():
    """Many small additive effects, which a forest learns slowly and a line not at all."""
    random = np.random.default_rng(0)
    x = random.normal(size=(1200, 6))
    kind = random.integers(12, size=1200)
    y = np.abs(x).sum(axis=1) + kind % 3 + random.normal(0, 0.3, 1200)
    return pd.DataFrame(x).add_prefix("x").assign(kind=[f"k{each}" for each in kind], y=y)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_chosen_model_beats_the_forest_and_is_the_one_saved(boost, frame, n_classes):
    if n_classes:
        frame["y"] = pd.qcut(frame["y"], n_classes, labels=list("abc"[:n_classes])).astype(str)
    run = boost(frame, {"max_rounds": 150})
    assert run.summary["model"]["weights"]["boosting"] > 0.5
    assert sum(run.summary["model"]["weights"].values()) == pytest.approx(1) == run.models["weight"].sum()
    assert run.summary["differences"]["forest"]["high"] < 0
    saved, column = read_table(run.folder / "predictions.csv"), "p_a" if n_classes else "prediction"
    held = saved["part"] == "validation"
    np.testing.assert_allclose(run.predict(frame)[column][held], saved[column][held], rtol=1e-12)
    assert {f"forest_{column}", f"boosting_{column}"} <= set(saved)


def test_the_curve_of_rounds_holds_the_fit_of_each_size(boost, frame):
    one = {"shape": "best_first", "leaves": 6}
    long = boost(frame, boosting=one | {"rounds": [12, 40]})
    short = boost(frame, boosting=one | {"rounds": 12})
    curve = read_table(long.folder / "rounds.csv").set_index("rounds")
    assert curve.loc[12, "oob"] == pytest.approx(short.summary["scores"]["boosting"]["oob"]["rmse"], rel=1e-5)
    assert curve.query("chosen == 1").index.tolist() == [40]


def test_listed_values_are_all_tried(boost, frame):
    run = boost(frame, boosting={"rounds": 10, "shape": ["random", "symmetric"], "learning_rate": [0.05, 0.3]})
    tried = run.models.query("model == 'boosting'")
    assert len(tried) == tried["oob"].nunique() == 4
    assert run.summary["scores"]["boosting"]["oob"]["rmse"] == pytest.approx(tried["oob"].min())


def test_a_shape_that_cannot_catch_up_is_dropped(boost, frame, monkeypatch):
    shapes = {
        "symmetric": {"leaves": 8, "column_fraction": 1},
        "random": {"leaves": 2, "column_fraction": 1, "l2": 3000},
    }
    monkeypatch.setattr("tuner.learners.boosting.space.SHAPES", shapes)
    last = read_table(boost(frame, {"max_rounds": 200}).folder / "rounds.csv").groupby("shape").last()
    assert last["dropped"].to_dict() == {"random": 1, "symmetric": 0}
    assert last.loc["random", "rounds"] < last.loc["symmetric", "rounds"]


def test_held_out_targets_have_no_say(boost, frame):
    frame["use"] = ["train", "train", "validation", "test"] * 300
    scrambled = frame.assign(y=frame["y"].where(frame["use"] == "train", -100 * frame["y"]))
    first, second = (boost(each, {"max_rounds": 60}, split={"column": "use"}) for each in (frame, scrambled))
    pd.testing.assert_frame_equal(first.predict(frame), second.predict(frame), check_exact=True)


@pytest.mark.parametrize("grouped", [False, True])
def test_noise_shows_no_gain_over_the_constant(boost, grouped):
    random = np.random.default_rng(1)
    group = np.repeat(np.arange(150), 8) if grouped else np.arange(1200)
    values = random.normal(size=(1200, 5))[group] + random.normal(0, 0.05, (1200, 5))
    frame = pd.DataFrame(values, columns=[*"abcdy"]).assign(g=group)
    summary = boost(frame, data={"group": "g"} if grouped else {}).summary
    assert summary["differences"]["constant"]["high"] >= 0
    assert summary["scores"]["boosting"]["oob"]["r_squared"] < 0.05


def test_threads_a_cluster_and_a_resume_change_no_number(boost, frame, run_numbers, monkeypatch, tmp_path):
    keys = {"tuning": {"max_rounds": 70}, "final": {"rows": "all"}}
    plain = boost(frame, **keys)
    monkeypatch.setattr("tuner.execution.workers.VALUES_IN_A_BLOCK", 200_000)
    others = [boost(frame, jobs=3, **keys), boost(frame, cluster="local", **keys)]

    monkeypatch.setattr(checkpoints, "SECONDS_NEVER_SAVED", 0.0)
    done, run = [], jobs.BoostJob.run

    def failing_once(job, dataset, block, stop):
        done.append(block)
        if len(done) == 40:
            raise InterruptedError
        return run(job, dataset, block, stop)

    monkeypatch.setattr(jobs.BoostJob, "run", failing_once)
    with pytest.raises(InterruptedError):
        boost(frame, out=tmp_path / "resumed", **keys)
    before = len(done)
    others.append(boost(frame, out=tmp_path / "resumed", **keys))
    assert done[before].start > 0
    for other in others:
        assert run_numbers(other) == run_numbers(plain)
        pd.testing.assert_frame_equal(other.predict(frame), plain.predict(frame), check_exact=True)


def test_a_time_budget_holds_and_the_saved_config_repeats_the_run(boost, frame, run_numbers, monkeypatch):
    ticks, run = SimpleNamespace(seconds=0.0), jobs.BoostJob.run

    def slow(job, dataset, block, stop):  # a round takes a second
        ticks.seconds += len(block)
        return run(job, dataset, block, stop)

    monkeypatch.setattr(jobs.BoostJob, "run", slow)
    for module in ("tuner.run", "tuner.execution.clock"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(monotonic=lambda: ticks.seconds))
    limited = boost(frame, {"time_budget": "4000s"}, final={"rows": "all"})
    assert 600 < limited.summary["seconds"]["total"] <= 4000
    assert load_config(limited.folder / "config.yaml").tuning.max_rounds < 100
    again = tuner.tune(limited.folder / "config.yaml", data=frame, out=limited.folder.with_name("again"), quiet=True)
    assert run_numbers(again) == run_numbers(limited)


def test_boosting_is_left_out_when_it_would_not_fit_the_memory(boost, frame, monkeypatch):
    monkeypatch.setattr("tuner.execution.MemoryBudget.spare", lambda *_: 5_000_000)
    run = boost(frame)
    assert "boosting" not in run.summary["scores"]
    assert "boosting was not tried" in " ".join(json.loads((run.folder / "details.json").read_text())["notes"])
    assert load_config(run.folder / "config.yaml").tuning.models == ["forest", "linear"]


def test_the_saved_blend_obeys_monotone_constraints(boost, frame):
    frame["y"] -= 2 * frame["x1"]  # so a line would slope the wrong way
    run = boost(frame, {"max_rounds": 60}, data={"monotone": {"x0": "up", "x1": "up"}}, final={"rows": "all"})
    assert "linear" not in run.summary["model"]["weights"]
    for column in ("x0", "x1"):
        steps = [run.predict(frame[:50].assign(**{column: value}))["prediction"] for value in np.linspace(-3, 3, 13)]
        assert np.diff(steps, axis=0).min() >= -1e-12
