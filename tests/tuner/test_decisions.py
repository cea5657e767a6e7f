import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.base import clone

import tuner
from tuner.config import make_config
from tuner.deciding import choose_calibration, choose_decision
from tuner.errors import UserError
from tuner.metrics import METRICS
from tuner.stats import Sample
from tuner.task import task_of

COSTS = {"false_positive": 1, "false_negative": 4}
SMALL = {"forest": {"iterations": 30, "numvars": 2, "lsize": 10}, "report": {"importance": ["impurity"]}}


def drawn(rows, slope=1.0, intercept=0.0, seed=0):
    """Probabilities that this slope and intercept would put right."""
    random = np.random.default_rng(seed)
    truth = expit(random.normal(-1, 1.5, rows))
    stated = expit((logit(truth) - intercept) / slope)
    return Sample((random.random(rows) < truth).astype(int), task_of(2)), np.column_stack([1 - stated, stated])


def decided(sample, probabilities, unapplied=None, **rule):
    config = make_config({"data": {"target": "y"}, "decision": rule})
    return choose_decision(sample, probabilities, config, lambda: unapplied)


def test_a_calibration_is_found_where_it_is_needed_and_only_there():
    found = choose_calibration(*drawn(8000, slope=2, intercept=0.5), METRICS["brier"], seed=1)
    assert (found.slope, found.intercepts[1]) == pytest.approx((2, 0.5), abs=0.15)
    assert not any(choose_calibration(*drawn(500, seed=seed), METRICS["brier"], seed=1) for seed in range(10))


@pytest.mark.parametrize("intercepts", [(0, 0, 0), (0, 1, -1)])
def test_many_classes_get_intercepts_only_if_they_help(intercepts):
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 3)) * 2
    target = np.argmax(scores + random.gumbel(size=scores.shape), axis=1)
    stated = softmax((scores - intercepts) / 2, axis=1)
    found = choose_calibration(Sample(target, task_of(3)), stated, METRICS["brier"], seed=1)
    assert found.slope == pytest.approx(2, abs=0.2)
    assert found.intercepts == pytest.approx(intercepts, abs=0.15 * any(intercepts))


@pytest.mark.parametrize(
    ("rule", "threshold"),
    [({"recall": 0.5}, 0.75), ({"recall": 1}, 0.3), ({"precision": 0.7}, 0.55), ({"flagged": 0.3}, 0.75)],
)
@pytest.mark.parametrize("event", [0, 1])
def test_a_threshold_lies_between_the_rows_that_meet_the_rule_and_the_rest(rule, threshold, event):
    stated = np.repeat([0.9, 0.6, 0.5, 0.1], 10)
    is_event = np.arange(40) % 10 < np.repeat([9, 6, 3, 0], 10)
    probabilities = np.column_stack([1 - stated, stated])[:, :: 1 if event else -1]
    sample = Sample((is_event == event).astype(int), task_of(2, event))
    assert decided(sample, probabilities, **rule).threshold == pytest.approx(threshold)


def test_a_probability_on_the_threshold_is_flagged():
    for threshold in (0.01, 0.3, 0.5, 0.7, 1.0):
        stated = np.array([threshold - 1e-9, threshold])
        classes = task_of(2).with_threshold(threshold).predicted_classes(np.column_stack([1 - stated, stated]))
        assert classes.tolist() == [0, 1]


def test_costs_allow_for_probabilities_that_were_left_uncalibrated():
    sample, probabilities = drawn(8000, slope=2)
    unapplied = choose_calibration(sample, probabilities, METRICS["brier"], seed=1)
    assert decided(sample, probabilities, costs=COSTS).threshold == 0.2
    assert decided(sample, probabilities, unapplied, costs=COSTS).threshold == pytest.approx(1 / 3, abs=0.02)


def test_the_costs_interval_covers_when_the_dear_mistake_is_rare():
    task = task_of(2, costs={"false_positive": 1, "false_negative": 30})
    random, covered = np.random.default_rng(0), 0
    for _ in range(300):
        outcome = random.choice(3, 200, p=[0.695, 0.3, 0.005])  # passed, a false alarm, a miss
        sample, flags = Sample((outcome == 2).astype(int), task), np.eye(2)[(outcome == 1).astype(int)]
        found = METRICS["cost"].estimate(sample, flags)
        covered += found.low <= 0.3 + 30 * 0.005 <= found.high
    assert covered >= 0.93 * 300


def test_costs_decide_in_the_search_the_files_and_new_predictions(quick_tune, noisy_table):
    frame = noisy_table(600).assign(day=pd.date_range("2020-01-01", periods=600))
    keys = {"decision": {"costs": COSTS}, "tuning": {"metric": "cost"}, "final": {"calibrate": True}}
    run = quick_tune(frame, data={"exclude": ["day"]}, **keys, **SMALL)
    decision, held = run.summary["decision"], run.predictions.query("part == 'validation'")
    assert (decision["threshold"], decision["rule"], decision["costs"]) == (0.2, "costs", COSTS)
    is_event, is_flagged = held["actual"] == "yes", held["p_yes"] >= 0.2
    assert (held["prediction"] == "yes").equals(is_flagged)
    assert decision["counts"]["false_positive"] == (is_flagged & ~is_event).sum()
    assert decision["recall"]["value"] == pytest.approx(is_flagged[is_event].mean())
    cost = ((is_flagged & ~is_event) + 4 * (is_event & ~is_flagged)).mean()
    assert run.summary["headline"]["value"] == decision["cost"]["value"] == pytest.approx(cost)
    assert decision["cost"]["low"] < cost < decision["cost"]["high"]
    assert run.summary["later_rows"]["value"] == pytest.approx(cost, abs=0.2)

    new = frame.iloc[held["row"] - 1]
    scores = run.predict(new)
    assert scores["prediction"].tolist() == held["prediction"].tolist()
    np.testing.assert_allclose(scores["p_yes"], held["p_yes"], atol=1e-12)
    assert np.abs(held["p_yes"] - held["forest_p_yes"]).max() > 0.01
    assert f"cost per row {cost:.4g}" in scores.attrs["summary"]
    np.testing.assert_allclose(run.explain(new).drop(columns="row").sum(axis=1), held["p_yes"], atol=1e-9)


def test_the_forest_alone_is_calibrated_only_on_request(quick_tune, noisy_table):
    timid = {"forest": {"iterations": 30, "numvars": 1, "depth": 1}, "report": SMALL["report"]}
    alone = quick_tune(noisy_table(800), **timid)
    assert alone.model.calibration is None
    assert "calibration" not in alone.summary
    members = {"members": [{"model": "forest", "weight": 1}]}
    run = quick_tune(noisy_table(800), tuning={"models": ["forest", "linear"]}, final=members, **timid)
    assert run.summary["calibration"]["slope"] == run.model.calibration.slope > 2
    assert run.summary["differences"]["forest"]["high"] < 0


def test_a_refit_and_a_clone_keep_the_threshold_and_the_calibrating(quick_tune, noisy_table, tmp_path):
    run = quick_tune(noisy_table(400), decision={"recall": 0.9}, final={"calibrate": True}, **SMALL)
    other, threshold = noisy_table(400, seed=1), run.summary["decision"]["threshold"]
    again = run.refit(other, tmp_path / "again", quiet=True)
    assert (again.summary["decision"]["threshold"], again.summary["decision"]["rule"]) == (threshold, "recall")
    x = other.drop(columns="y")
    for estimator in (again.estimator, clone(run.estimator).fit(x, other["y"])):
        assert estimator.model_.calibration not in (None, run.model.calibration)
        np.testing.assert_array_equal(estimator.predict(x) == "yes", estimator.predict_proba(x)[:, 1] >= threshold)


def test_each_outer_fold_chooses_its_own_threshold(quick_tune, noisy_table):
    run = quick_tune(noisy_table(400), decision={"flagged": 0.2}, split={"outer": 3, "repeats": 2}, **SMALL)
    rows, decision = pd.read_csv(run.folder / "cross_validation.csv"), run.summary["decision"]
    is_flagged = rows["prediction"] == "yes"
    assert not is_flagged.equals(rows["p_yes"] >= decision["threshold"])
    assert decision["flagged"]["value"] == pytest.approx(is_flagged.mean()) == pytest.approx(0.2, abs=0.05)
    assert sum(decision["counts"].values()) == pytest.approx(400)


def test_an_unreachable_precision_names_the_highest_and_ends_no_outer_fold(quick_tune):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x0": random.random(400), "x1": random.random(400), "y": random.integers(2, size=400)})
    with pytest.raises(UserError, match=r"decision\.precision of 0\.99 cannot be reached") as refusal:
        quick_tune(frame, decision={"precision": 0.99}, **SMALL)
    highest = float(str(refusal.value).split("precision is ")[1].split(",")[0])
    run = quick_tune(frame, decision={"precision": highest}, split={"outer": 4, "repeats": 1}, **SMALL)
    assert run.summary["decision"]["part"] == "cross_validation"


@pytest.mark.parametrize(
    ("target", "keys", "message"),
    [
        (np.arange(60) / 7, {"decision": {"recall": 0.5}}, "decision.recall is for two classes, but 'y' is a number"),
        (np.arange(60) / 7, {"decision": {"costs": COSTS}, "tuning": {"metric": "cost"}}, "'y' is a number"),
        (np.arange(60) / 7, {"final": {"calibrate": True}}, "final.calibrate has a value for classification"),
        (list("abc") * 20, {"decision": {"threshold": 0.5}}, "is for two classes, but 'y' has 3 classes"),
        (list("ab") * 30, {"decision": {"recall": 0.5, "flagged": 0.1}}, "flagged cannot stand beside decision.recall"),
        (list("ab") * 30, {"tuning": {"metric": "cost"}}, "tuning.metric is cost, which needs decision.costs"),
        (list("ab") * 30, {"decision": {"recall": 60}}, "decision.recall cannot be '60'; it takes a share"),
        (list("ab") * 30, {"decision": {"costs": {"false_positive": 1}}}, "takes {false_positive, false_negative}"),
        (list("ab") * 30, {"final": {"threshold": 0.3}}, "use decision.threshold"),
    ],
)
def test_a_decision_that_cannot_be_made_gets_one_message(target, keys, message, tmp_path):
    with pytest.raises(UserError) as refusal:
        tuner.tune(pd.DataFrame({"x": np.arange(60) % 7, "y": target}), "y", out=tmp_path / "run", quiet=True, **keys)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_rolling_origins_calibrate_a_monotone_blend_whose_event_is_the_first_class(quick_tune, noisy_table):
    frame = noisy_table(800, 2).assign(day=range(800), weight=[1, 3] * 400)
    data = {"time": "day", "weight": "weight", "event": "no", "monotone": {"x0": "down"}}
    tuning = {"models": ["forest", "boosting", "linear"], "max_rounds": 40}
    run = quick_tune(frame, data=data, tuning=tuning, decision={"recall": 0.8}, final={"calibrate": True}, **SMALL)
    events = run.predictions.query("part == 'validation' and actual == 'no'")  # as the origins predicted them
    assert 0.8 <= np.average(events["prediction"] == "no", weights=events["weight"]) < 0.82
    scores = run.predict(frame.iloc[[0] * 50].assign(x0=np.linspace(-3, 3, 50)))
    assert scores["p_no"].is_monotonic_decreasing
    assert (scores["prediction"] == "no").equals(scores["p_no"] >= run.summary["decision"]["threshold"])
    assert scores["prediction"].nunique() == 2
