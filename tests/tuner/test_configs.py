"""The configs that come with the project."""

from pathlib import Path

import pytest

import tuner

CONFIGS = Path(__file__).parents[2] / "configs"
SHORT = {
    "forest": {"iterations": [5, 10]},
    "tuning": {"keep_iterations": 2},
    "baseline": {"iterations": 5},
    "quiet": True,
}


def codes(run):
    return {warning["code"] for warning in run.summary["warnings"]}


@pytest.mark.parametrize("name", ["breast_cancer", "diabetes"])
def test_a_bundled_example_beats_the_constant_and_raises_no_false_alarm(no_report, short_defaults, tmp_path, name):
    run = tuner.tune(CONFIGS / f"{name}.yaml", out=tmp_path, quiet=True)
    assert run.summary["differences"]["constant"]["high"] < 0
    assert "leakage" not in codes(run)


def test_a_short_credit_study(no_report, tmp_path, data_folder):
    table = data_folder / "credit_default.csv"
    run = tuner.tune(CONFIGS / "credit_default.yaml", data=table, out=tmp_path, final={"iterations": 100}, **SHORT)
    assert run.summary["rows"] == {"read": 30_000, "dropped": 0, "train": 15_000, "validation": 15_000, "test": 0}
    assert run.numvars["numvars"].tolist() == list(range(1, 27))
    assert 0.174 <= run.summary["headline"]["value"] <= 0.192
    assert 0.179 <= run.summary["scores"]["linear"]["validation"]["error_rate"] <= 0.198
    assert run.summary["headline"]["optimistic"]
    assert "leakage" not in codes(run)


def test_a_short_news_study_on_the_original_layout(no_report, tmp_path, data_folder):
    table = data_folder / "online_news_61_columns_sample.csv"
    run = tuner.tune(CONFIGS / "online_news.yaml", data=table, out=tmp_path, final={"iterations": 20}, **SHORT)
    assert len(run.summary["predictors"]) == len(run.numvars) == 57  # kw_min_min is constant in this sample
    assert "mean_gain" in run.importance
    assert "leakage" not in codes(run)
