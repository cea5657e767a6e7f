import json

import numpy as np
import pytest

from tuner.search.space import spread


@pytest.mark.parametrize("most", [1, 2, 7, 26, 12_600])
def test_a_spread_reaches_both_ends_in_few_steps(most):
    values = spread(most, 1.5, 12)
    assert (values[0], values[-1]) == (1, most)
    assert len(values) <= 14


@pytest.mark.parametrize(("word", "numvars"), [("all", 17), ("sqrt", 4), ("third", 5), (40, 17)])
def test_words_for_numvars(quick_tune, noisy_table, word, numvars):
    run = quick_tune(noisy_table(60, 17), forest={"iterations": 5, "numvars": word, "lsize": 1})
    assert run.summary["chosen"]["numvars"] == numvars


@pytest.mark.parametrize(
    "axis",
    [
        {"min_leaf": [1, 10]},
        {"max_leaves": [0, 4]},
        {"criterion": ["gini", "entropy"]},
        {"sample_fraction": [0.3, 1]},
        {"replace": [True, False]},
        {"class_weight": [None, "balanced", {"yes": 9}]},
        {"splitter": ["best", "random"]},
        {"combine": ["average", "vote"]},
    ],
    ids=lambda axis: next(iter(axis)),
)
def test_every_other_setting_can_be_swept(quick_tune, noisy_table, axis):
    ((key, values),) = axis.items()
    run = quick_tune(noisy_table(), forest={"iterations": 10, "numvars": 2, "lsize": 4, **axis})
    assert run.settings["oob"].nunique() == run.settings[key].nunique() == len(values)
    assert run.summary["scores"]["forest"]["oob"]["brier"] == run.settings["oob"].min()
    assert json.loads((run.folder / "details.json").read_text())["final"]["settings"][key] == run.summary["chosen"][key]


def test_a_class_weight_goes_to_the_class_it_names(quick_tune, noisy_table):
    frame = noisy_table()
    shares = [
        quick_tune(frame, forest={"iterations": 10, "numvars": 2, "lsize": 20, "class_weight": {name: 9}})
        .predict(frame)["prediction"]
        .eq("yes")
        .mean()
        for name in ("no", "yes")
    ]
    assert shares[0] < 0.3 < 0.6 < shares[1]


def test_an_edge_is_warned_of_unless_a_limit_put_it_there(quick_tune, noisy_table):
    frame = noisy_table(classes=False).assign(y=lambda table: table["x0"] * 3.5)
    listed = quick_tune(frame, forest={"iterations": 10, "numvars": [1, 2], "lsize": [10, 20]})
    limited = quick_tune(frame, forest={"iterations": 10}, tuning={"max_numvars": 2, "min_lsize": 10})
    assert listed.summary["chosen"] == limited.summary["chosen"] == {"iterations": 10, "numvars": 2, "lsize": 10}
    edges = [[warning["code"] for warning in run.summary["warnings"]].count("edge") for run in (listed, limited)]
    assert edges == [2, 0]


def test_a_limit_that_ends_a_falling_curve_is_warned_of(quick_tune, noisy_table):
    frame = noisy_table(classes=False).assign(y=lambda table: table["x0"] * 3.5)
    runs = [quick_tune(frame, forest={"iterations": 30}, tuning={"max_numvars": most}) for most in (2, 5)]
    limited, free = (
        [each["message"] for each in run.summary["warnings"] if each["code"] == "cut_short"] for run in runs
    )
    assert len(limited) == 1 and "stopped at numvars 2 of 5" in limited[0]
    assert free == []


def test_counts_are_tuned_by_their_deviance(quick_tune, noisy_table):
    frame = noisy_table(classes=False)
    frame["y"] = np.random.default_rng(0).poisson(np.exp(frame["x0"] + 1))
    keys = {"forest": {"iterations": 20, "criterion": "poisson"}, "data": {"task": "regression"}}
    run = quick_tune(frame, tuning={"metric": "poisson_deviance"}, **keys)
    assert run.summary["differences"]["constant"]["high"] < 0
    assert (run.predict(frame)["prediction"] > 0).all()
    assert not any("poisson" in name for name in quick_tune(frame, **keys).settings)
