"""Class weights shape the splits and the predicted classes, and leave the probabilities as they are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from tuner.compare import compare

FOREST = {"iterations": 40, "numvars": 2, "lsize": 20}


@pytest.fixture(scope="module")
def rare_events():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 3))).add_prefix("x")
    signal = frame["x0"] + random.normal(size=2000)
    return frame.assign(y=np.where(signal > signal.quantile(0.9), "fraud", "sound"))


@pytest.mark.parametrize("model", ["forest", "linear"])
def test_probabilities_keep_the_event_rate_and_classes_keep_the_weighting(quick_tune, rare_events, model):
    run = quick_tune(rare_events, forest=FOREST | {"class_weight": "balanced"}, tuning={"models": [model]})
    table, scored = pd.read_csv(run.folder / "predictions.csv"), run.predict(rare_events)
    held = table[table["part"] == "validation"]
    for prefix in ("", "forest_", "default_forest_", "linear_"):
        assert held[f"{prefix}p_fraud"].mean() == pytest.approx(0.1, abs=0.025)
        assert (held[f"{prefix}prediction"] == "fraud").equals(held[f"{prefix}p_fraud"] > 0.1 + 1e-9)
        found = run.summary["scores"][prefix[:-1] or "model"]["validation"]["balanced_accuracy"]
        assert found == pytest.approx(balanced_accuracy_score(held["actual"], held[f"{prefix}prediction"]))
    assert set(table["constant_prediction"]) == {"sound"}
    assert list(scored["prediction"][held.index]) == list(held["prediction"])


def test_a_sweep_scores_each_weighting_by_its_own_classes(quick_tune, rare_events):
    forest = FOREST | {"class_weight": [None, "balanced"]}
    run = quick_tune(rare_events, forest=forest, tuning={"metric": "balanced_accuracy"})
    assert run.summary["chosen"]["class_weight"] == "balanced"
    plain, balanced = run.settings["oob"]
    assert balanced > plain + 0.1
    assert run.summary["scores"]["forest"]["oob"]["balanced_accuracy"] == pytest.approx(balanced)


def test_each_outer_fold_predicts_classes_by_its_own_weights(quick_tune, rare_events):
    run = quick_tune(rare_events[:403], forest=FOREST | {"class_weight": "balanced"}, split={"outer": 4, "repeats": 1})
    table = pd.read_csv(run.folder / "cross_validation.csv")
    assert set(table["constant_prediction"]) == {"sound"}
    assert (table["prediction"] == "fraud").equals(table["p_fraud"] > table["constant_p_fraud"] + 1e-9)
    found = run.summary["scores"]["model"]["cross_validation"]["error_rate"]
    assert found == pytest.approx(np.mean(table["prediction"] != table["actual"]))


def test_compare_counts_each_runs_own_classes(quick_tune, rare_events):
    runs = [quick_tune(rare_events, forest=FOREST | {"class_weight": weights}) for weights in ({"fraud": 9}, None)]
    a, b = (run.summary["scores"]["model"]["validation"]["error_rate"] for run in runs)
    assert a > b + 0.05
    comparison = compare(runs[0].folder, runs[1].folder)
    assert comparison.verdict.differences["error_rate"].value == pytest.approx(b - a)
