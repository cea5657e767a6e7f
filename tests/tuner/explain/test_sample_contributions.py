"""A run's own contributions: `shap` in importance.csv, and the report's section."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tuner.presentation.folder import RunFolder
from tuner.report.drawing import draw
from tuner.report.sections.contributions import contributions

FOREST = {"iterations": 20, "numvars": 2, "lsize": 5}


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_they_are_what_explain_gives_for_the_held_out_rows(quick_tune, noisy_table, classes):
    frame, random = noisy_table(columns=3, classes=False), np.random.default_rng(0)
    frame["y"] = pd.qcut(frame["y"], classes, list("abc")[:classes]).astype("str") if classes else frame["y"]
    frame["town"], frame["weight"] = random.choice(["<b>", "=1+1", None], 300), random.integers(1, 4, 300)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 60, 300), "D")
    run = quick_tune(frame, data={"weight": "weight"}, forest=FOREST, report={"importance": "impurity"})
    held_out = frame.iloc[run.predictions.query("part != 'train'")["row"] - 1]
    explained, shap = run.explain(held_out), run.importance.set_index("predictor")["shap"]
    assert_allclose(shap, np.average(explained[shap.index].abs(), axis=0, weights=held_out["weight"]))

    folder = RunFolder(run.folder)
    found, totals = folder.details["contributions"], explained.loc[:, "base":].sum(axis=1)
    assert (found["rows"], found["held_out"]) == (len(held_out), True)
    assert [example["row"] - 1 for example in found["examples"][::4]] == [totals.idxmax(), totals.idxmin()]
    for example in found["examples"]:
        row, reasons = example["row"] - 1, example["reasons"]
        assert [each["effect"] for each in reasons] == [explained.loc[row, each["name"]] for each in reasons]
        assert example["base"] + sum(each["effect"] for each in reasons) + example["others"] == pytest.approx(
            totals[row]
        )
        assert all(each["value"] == frame.loc[row, each["name"]] for each in reasons if each["name"].startswith("x"))

    chart, table = contributions(folder).blocks
    numbers = chart.numbers.set_index("predictor")
    assert numbers.index[0] == "x0"
    assert numbers.loc["town", ["at_low_values", "at_high_values"]].isna().all()
    if classes < 3:
        rise = np.sign(explained["x0"].corr(held_out["x0"]))
        assert rise * numbers.loc["x0", "at_low_values"] < 0 < rise * numbers.loc["x0", "at_high_values"]
    assert "x0" in draw(chart.plot, chart.name).svg
    assert [len(row) for row in table.rows] == [len(table.header)] * 5


def test_the_sample_is_bounded_by_work(quick_tune, noisy_table, monkeypatch):
    monkeypatch.setattr("tuner.explain.contributions.FIXED_WORK", 0)
    monkeypatch.setattr("tuner.explain.contributions.WORK_PER_CELL", 1)
    run = quick_tune(noisy_table(600), forest=FOREST, report={"importance": "impurity"})
    assert RunFolder(run.folder).details["contributions"]["rows"] == 50
