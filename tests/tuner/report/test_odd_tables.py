"""Tables that strain the charts and their captions."""

import re

import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.presentation.folder import RunFolder
from tuner.report.sections.classification import classification
from tuner.report.sections.effects import effects

LARGEST = np.finfo(float).max
QUICK = {"forest": {"iterations": 20, "numvars": 2, "lsize": 2}, "baseline": {"iterations": 20}, "quiet": True}
QUICK |= {"split": {"outer": 0}, "tuning": {"models": ["forest"]}}
ROWS = 400


def tuned(frame, folder, charted, **options):
    tuner.tune(
        frame, target="y", out=folder, report={"predictors": charted, "importance": ["impurity"]}, **QUICK, **options
    )
    return RunFolder(folder)


def assert_all_figures_are_finite(run):
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r".{0,60}\b(?:nan|inf)\b", page) == []


@pytest.mark.filterwarnings("error:::tuner.report", "error:::tuner.presentation", "error:::matplotlib")
@pytest.mark.parametrize("has_classes", [False, True])
def test_predictors_at_the_limits_of_float64(tmp_path, has_classes):
    random = np.random.default_rng(0)
    x = random.normal(size=ROWS)
    frame = pd.DataFrame(
        {
            "no_data": np.where(x < -0.5, -LARGEST, x),
            "both_ends": np.where(abs(x) > 1, np.sign(x) * LARGEST, x),
            "vast": random.uniform(-1, 1, ROWS) * LARGEST,
            "tiny": x * 1e-320,
        }
    )
    charted = list(frame)
    y = x + random.normal(size=ROWS)
    run = tuned(frame.assign(y=y > 0 if has_classes else y), tmp_path / "run", charted)
    assert len(effects(run).blocks) == 2 * len(charted)
    assert_all_figures_are_finite(run)


def test_vast_weights_count_by_their_ratios(tmp_path):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=["x", "z", "y"])
    weight = random.uniform(0.1, 1, ROWS)
    usual, vast = (
        tuned(frame.assign(w=weight * unit), tmp_path / name, [], data={"weight": "w"})
        for name, unit in (("usual", 1), ("vast", 2.0**1023))
    )
    assert vast.summary["scores"] == usual.summary["scores"]
    assert_all_figures_are_finite(vast)


def test_a_vast_target(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(4).normal(size=(ROWS, 3)) * [1, 1, 1e99], columns=["x", "z", "y"])
    run = tuned(frame, tmp_path / "run", ["x"])
    assert "Actual y (× 1e+99)" in (run.path / "figures/predicted_actual.svg").read_text(encoding="utf-8")
    assert_all_figures_are_finite(run)


@pytest.mark.parametrize("has_classes", [False, True])
def test_captions_do_not_pass_off_the_commonest_levels_as_all(tmp_path, has_classes):
    random = np.random.default_rng(1)
    level = np.r_[np.arange(600) % 12, 12 + np.arange(560) % 28]
    y = 5.0 * (level >= 12) + random.normal(size=len(level))
    frame = pd.DataFrame({"town": [f"town {each}" for each in level], "side": np.where(level % 2, "east", "west")})
    run = tuned(frame.assign(y=y > 2 if has_classes else y), tmp_path / "run", ["town", "side"])
    by_town, on_town, by_side, on_side = (chart.reading for chart in effects(run).blocks)
    assert "The 11 commonest of its 40 levels are drawn, and the rest as one group. Among the groups drawn" in by_town
    assert on_town.startswith("Among the 12 commonest of its 40 levels, the average")
    assert "commonest" not in by_side
    assert on_side.startswith("The average")


def test_captions_do_not_pass_off_the_commonest_classes_as_all(tmp_path):
    index = np.arange(700) % 35
    noise = np.random.default_rng(2).normal(size=(2, 700))
    frame = pd.DataFrame({"x": index + noise[0], "z": noise[1], "y": [f"class {each}" for each in index]})
    run = tuned(frame, tmp_path / "run", ["x"])
    for chart in classification(run).blocks[2:4]:
        assert chart.reading.startswith("Each of 30 of the 35 classes")
    assert effects(run).blocks[1].reading.startswith("Over the 20 values drawn")
