import re

import numpy as np
import pytest

import tuner
from tuner.presentation.folder import RunFolder
from tuner.report.sections.decision import decision
from tuner.report.sections.subgroups import subgroups

SMALL = {"iterations": 20, "numvars": 2, "lsize": 10}
REPORT = {"subgroups": ["region"], "importance": ["impurity"], "predictors": []}


def test_the_page_and_the_terminal_give_the_decision(noisy_table, tmp_path):
    frame = noisy_table(400, 2).assign(region=["<b>north</b>", "=south", None, "NA"] * 99 + ["tiny"] * 4)
    keys = {"tuning": {"models": ["forest"], "metric": "cost"}, "final": {"calibrate": True}, "split": {"outer": 0}}
    keys |= {"decision": {"costs": {"false_positive": 1, "false_negative": 3}}, "baseline": {"iterations": 20}}
    run = tuner.tune(frame, "y", out=tmp_path / "run", forest=SMALL, report=REPORT, quiet=True, **keys)
    page, found = run.report.read_text(encoding="utf-8"), run.summary["decision"]
    for text in (page, repr(run)):
        assert "“yes” from a probability of 0.25, as a false alarm costs 1 and a miss 3" in text
        assert f"{found['recall']['value']:.1%}" in text
    assert f"{found['counts']['true_positive']:.0f} events are caught" in page
    assert "were calibrated on out-of-bag rows" in page
    assert "&lt;b&gt;north" in page
    assert "<b>north" not in page
    assert re.findall(r".{0,60}\b(?:nan|inf)\b", page) == []


@pytest.mark.parametrize("rule", ["recall", "precision", "flagged", "threshold"])
def test_each_rule_is_put_in_words(quick_tune, noisy_table, rule):
    run = quick_tune(noisy_table(200, 2), forest=SMALL, decision={rule: 0.6}, report=REPORT | {"subgroups": []})
    assert ("0.6, as" if rule == "threshold" else " 60% of the ") in decision(RunFolder(run.folder)).lead


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_level_that_is_served_worse_is_named(quick_tune, noisy_table, has_classes):
    frame = noisy_table(800, 2, classes=False).assign(region=["north", "south", "south", "south"] * 200)
    frame["y"] += 4 * (frame["region"] == "north")
    if has_classes:
        frame["y"] = np.array(list("abc"))[np.digitize(frame["y"], [1, 3.5])]
    run = RunFolder(quick_tune(frame, data={"exclude": ["region"]}, forest=SMALL, report=REPORT).folder)
    scores, errors = subgroups(run).blocks
    assert scores.reading.endswith("clearly worse for “north”.")
    assert f"too {'high' if has_classes else 'low'} for “north”" in errors.reading
    assert decision(run) is None
