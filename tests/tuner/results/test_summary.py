import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

FOREST = {"iterations": 30, "numvars": [1, 3], "lsize": [1, 10]}
PREFIXES = {"forest": "", "default_forest": "default_forest_", "linear": "linear_", "constant": "constant_"}
RECOMPUTED = {
    "brier": lambda rows, p, **weight: metrics.brier_score_loss(rows.actual == "yes", rows[p + "p_yes"], **weight),
    "auc": lambda rows, p, **weight: metrics.roc_auc_score(rows.actual == "yes", rows[p + "p_yes"], **weight),
    "error_rate": lambda rows, p, **weight: metrics.zero_one_loss(rows.actual, rows[p + "prediction"], **weight),
    "rmse": lambda rows, p, **weight: metrics.root_mean_squared_error(rows.actual, rows[p + "prediction"], **weight),
    "mae": lambda rows, p, **weight: metrics.mean_absolute_error(rows.actual, rows[p + "prediction"], **weight),
}


@pytest.mark.parametrize("classes", [True, False])
def test_scores_can_be_recomputed_from_the_predictions(quick_tune, noisy_table, classes):
    frame = noisy_table(classes=classes).assign(w=np.random.default_rng(0).integers(1, 9, 300))
    run = quick_tune(frame, data={"weight": "w"}, forest=FOREST, split={"test": 0.2})
    predictions = pd.read_csv(run.folder / "predictions.csv")
    for model, prefix in PREFIXES.items():
        for part in ("oob", "validation", "test"):
            rows = predictions[predictions["part"] == part.replace("oob", "train")].dropna(subset=prefix + "prediction")
            scores = run.summary["scores"][model][part]
            for metric in ("brier", "auc", "error_rate") if classes else ("rmse", "mae"):
                assert scores[metric] == pytest.approx(RECOMPUTED[metric](rows, prefix, sample_weight=rows["weight"]))
    ours, linear = (run.summary["scores"][model]["test"][run.summary["metric"]] for model in ("forest", "linear"))
    assert run.summary["headline"]["low"] < run.summary["headline"]["value"] == ours < run.summary["headline"]["high"]
    assert run.summary["differences"]["linear"]["value"] == pytest.approx(ours - linear)


@pytest.mark.parametrize(
    ("keys", "part", "optimistic"),
    [
        ({}, "validation", False),
        ({"split": {"validation": 0}}, "oob", True),
        ({"split": {"validation": 0}, "forest": {"iterations": 9, "numvars": 2, "lsize": 1}}, "oob", False),
        ({"tuning": {"choose_on": "validation"}}, "test", False),
        ({"tuning": {"choose_on": "validation"}, "split": {"test": 0}}, "validation", True),
        ({"split": {"folds": 3}}, "test", False),
        ({"split": {"folds": 3, "test": 0}}, "cross_validation", True),
    ],
)
def test_the_headline_avoids_the_rows_that_chose(quick_tune, noisy_table, keys, part, optimistic):
    headline = quick_tune(noisy_table(), **{"forest": FOREST} | keys).summary["headline"]
    assert (headline["part"], headline["optimistic"]) == (part, optimistic)


def test_with_folds_the_validation_curve_is_the_mean_over_them(quick_tune, noisy_table):
    frame, forest = noisy_table(), {"iterations": 10, "numvars": 2, "lsize": 3}
    run = quick_tune(frame, forest=forest, split={"folds": 3, "test": 0})
    fold = pd.read_csv(run.folder / "predictions.csv")["fold"]
    by_fold = [
        quick_tune(
            frame.assign(use=np.where(fold == number, "validation", "train")), forest=forest, split={"column": "use"}
        )
        for number in (1, 2, 3)
    ]
    assert run.numvars["validation"].item() == pytest.approx(
        np.mean([each.summary["headline"]["value"] for each in by_fold])
    )


def test_refitting_on_all_rows_changes_the_model_but_no_figure(quick_tune, noisy_table, run_numbers):
    frame = noisy_table().assign(kind=["a", "b"] * 149 + ["late", "late"], use=["train"] * 200 + ["validation"] * 100)
    scored, refitted = (
        quick_tune(frame, forest=FOREST, split={"column": "use"}, final={"rows": rows}) for rows in ("train", "all")
    )
    assert run_numbers(refitted) == run_numbers(scored)
    assert [run.model.schema.columns[-1].levels for run in (scored, refitted)] == [("a", "b"), ("a", "b", "late")]
    hits = [(run.predict(frame)["prediction"] == frame["y"])[200:].mean() for run in (scored, refitted)]
    assert hits[1] > hits[0]


def test_importance_has_the_measures_asked_for(quick_tune, noisy_table):
    importance = quick_tune(noisy_table(), forest=FOREST).importance
    assert importance.iloc[0][["predictor", "impurity"]].tolist() == ["x0", 1]
    assert importance.loc[0, "permutation_low"] > 0 < importance.loc[0, "corrected_low"]
    only = quick_tune(noisy_table(), forest=FOREST, report={"importance": ["mean_gain"]}).importance
    assert only.columns.tolist() == ["predictor", "mean_gain", "shap"]
