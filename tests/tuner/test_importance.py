"""Importance in whole runs."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.special import expit

from tuner.compare.differences import importance_section
from tuner.presentation.folder import RunFolder
from tuner.report.sections.effects import effects
from tuner.report.sections.importance import importance

FORMAT_1 = Path(__file__).parent / "format_1" / "run"


def test_correlated_noise_does_not_outrank_a_weak_signal_anywhere(quick_tune):
    random = np.random.default_rng(0)
    x, z, first, second = random.normal(size=(4, 3000))
    y = random.random(3000) < expit(-2.5 + 0.6 * x)
    frame = pd.DataFrame({"a": z + 0.2 * first, "b": z + 0.2 * second, "x": x, "y": y})
    tuning = {"select_predictors": True, "select_iterations": 60}
    run = quick_tune(frame, forest={"iterations": 200, "numvars": 1, "lsize": [1, 40]}, tuning=tuning)
    table, folder = run.importance.set_index("predictor"), RunFolder(run.folder)
    assert table.index[0] == "x"
    assert table["permutation"].is_monotonic_decreasing
    assert (table.loc[["a", "b"], "permutation_low"] < 0).all()
    assert (table.loc[["a", "b"], "permutation_high"] > 0).all()
    assert folder.details["effects"][0]["name"] == folder.search["selected"][0] == "x"
    assert importance(folder).blocks[0].title == "Permutation importance"
    assert "Figures are permutation importance" in importance_section(folder, folder).lead


def test_permutation_measured_tree_by_tree_neither_leads_nor_is_compared(quick_tune, noisy_table):
    old = RunFolder(FORMAT_1)
    corrected, permutation, _ = importance(old).blocks
    assert corrected.title == "Corrected importance"
    assert "a single tree's" in permutation.reading
    new = RunFolder(quick_tune(noisy_table(), forest={"iterations": 30, "numvars": 2}).folder)
    assert "Figures are corrected importance" in importance_section(new, old).lead


def test_permutation_describes_the_chosen_model_and_the_other_measures_the_forest(quick_tune):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 3)), columns=["a", "b", "c"])
    frame["y"] = 2 * frame["a"] + frame["b"] + 0.1 * random.normal(size=500)
    stumps = {"iterations": 30, "numvars": 3, "lsize": 1, "depth": 1}
    found = {
        name: quick_tune(frame, forest=stumps, tuning={"models": [name]}).importance.set_index("predictor")
        for name in ("forest", "linear", "boosting")
    }
    assert found["forest"].loc["b", "permutation"] == 0
    for name in ("linear", "boosting"):  # shuffling a term adds twice its variance to the MSE
        assert_allclose(found[name].loc[["a", "b", "c"], "permutation"], [8, 2, 0], rtol=0.25, atol=0.02)
        assert_allclose(found[name].loc[found["forest"].index, "corrected"], found["forest"]["corrected"])


def test_a_date_is_one_column_and_is_charted_by_its_leading_part(quick_tune):
    random = np.random.default_rng(0)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1000, size=600), unit="D")
    frame = pd.DataFrame({"x": random.normal(size=600), "day": day})
    frame["y"] = 4.0 * (day.day_of_week >= 5) + frame["x"] + 0.3 * random.normal(size=600)
    tuning = {"select_predictors": True, "select_iterations": 20}
    run = quick_tune(frame, forest={"iterations": 40, "numvars": 3, "lsize": 1}, tuning=tuning)
    folder = RunFolder(run.folder)
    assert run.importance["predictor"].tolist() == folder.search["selected"] == ["day", "x"]
    assert_allclose(run.importance.loc[0, "permutation"], 2 * 16 * 10 / 49, rtol=0.25)
    effect = folder.details["effects"][0]
    assert "weekday" in effect["name"]
    assert "this moves the prediction most" in effects(folder).blocks[1].reading
