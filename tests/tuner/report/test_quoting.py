"""What an analyst takes from a run: its figures, thresholds.csv and methods.md."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tuner
from tuner.presentation.folder import RunFolder
from tuner.report.methods import methods
from tuner.report.sections.thresholds import thresholds


def test_a_run_draws_its_figures_by_name(regression):
    run = tuner.load(regression)
    figure = run.figure("numvars")
    assert type(figure) is Figure
    assert list(figure.axes[0].lines[0].get_xdata()) == list(run.numvars["numvars"])
    assert run.figure("numvars") is not figure
    with pytest.raises(tuner.UserError, match=r"no figure named 'roc'.*'tree'"):
        run.figure("roc")


def test_every_threshold_has_its_counts(two_classes):
    table, rows = pd.read_csv(two_classes / "thresholds.csv"), tuner.load(two_classes).predictions
    rows, event = rows[rows["part"] == "validation"], RunFolder(two_classes).data["event"]
    probability, weight, is_event = rows[f"p_{event}"], rows["weight"] / rows["weight"].mean(), rows["actual"] == event
    assert list(table["threshold"]) == pytest.approx(sorted({*probability, 0.5}))
    for row in table.itertuples():
        flagged = probability >= row.threshold - 1e-15
        cells = (flagged & is_event, flagged & ~is_event, ~flagged & is_event, ~flagged & ~is_event)
        found = (row.true_positives, row.false_positives, row.false_negatives, row.true_negatives)
        assert found == pytest.approx([weight[cell].sum() for cell in cells], abs=1e-9)


def test_the_slider_starts_at_the_decision_and_shows_its_cost(two_classes):
    run = RunFolder(two_classes)
    run.decision = {"threshold": 0.25, "costs": {"false_positive": 1, "false_negative": 5}}
    section = thresholds(run)
    slider, row = section.blocks[0], section.files["thresholds.csv"].query("threshold == 0.25").iloc[0]
    shown = dict(zip(slider.labels, slider.stops[slider.start], strict=True))
    assert shown["Threshold"] == "0.25"
    assert row["cost"] == pytest.approx(row["false_positives"] + 5 * row["false_negatives"])
    assert float(shown["Cost"]) == pytest.approx(row["cost"], rel=0.01)


def test_a_rare_event_gets_thresholds_in_its_own_range_and_a_long_table_is_bounded(two_classes):
    run, random = RunFolder(two_classes), np.random.default_rng(0)
    chance = random.uniform(0, 0.02, 50_000)
    happened = np.where(random.random(50_000) < chance, run.event, 1 - run.event)
    run.scored = type(run.scored)(happened, happened, np.column_stack([chance, chance]), np.ones(50_000), None)
    section = thresholds(run)
    slider, table = section.blocks
    assert sum(float(row[0]) < 0.02 for row in table.rows) >= 8
    assert len(slider.stops) <= 401
    assert 1000 < len(section.files["thresholds.csv"]) <= 10_001


def test_the_methods_give_the_runs_own_design_and_figures(blended, drifting, many_classes):
    run = RunFolder(blended)
    for expected in ("outer 2-fold cross-validation with 2 repeats", "a blend of", run.metric.show(run.score("model"))):
        assert expected in methods(run)
    for expected in ("in order of “day”", "rolling origins", "a naive forecast", "final model was a random forest"):
        assert expected in (drifting / "methods.md").read_text(encoding="utf-8")
    assert "were compared" not in methods(RunFolder(many_classes))


def test_a_name_is_not_markup_in_the_methods(two_classes):
    paragraph = (two_classes / "methods.md").read_text(encoding="utf-8")
    assert r"“\<i\>y\</i\>”" in paragraph
    assert re.findall(r"(?<!\\)<", paragraph) == []
