"""Tables on which tuners are known to mislead."""

import json

import numpy as np
import pandas as pd
import pytest

from tuner import UserError

QUICK = {"iterations": 40, "numvars": [1, 2], "lsize": 1}


def warnings_of(run):
    return {warning["code"]: warning for warning in run.summary["warnings"]}


def details_of(run):
    return json.loads((run.folder / "details.json").read_text())


@pytest.fixture
def customers():
    """100 customers of 12 nearly identical rows, with one coin flip each."""
    random = np.random.default_rng(0)
    customer = np.repeat(np.arange(100), 12)
    frame = pd.DataFrame(random.normal(size=(100, 4))[customer] + random.normal(0, 0.001, (1200, 4))).add_prefix("x")
    return frame.assign(customer=[f"C{number}" for number in customer], y=random.integers(0, 2, 100)[customer])


def test_grouped_customers_cannot_be_predicted(quick_tune, customers):
    run = quick_tune(customers, data={"group": "customer"}, forest=QUICK, split={"validation": 0.5})
    for part in ("oob", "validation"):
        assert 0.35 < run.summary["scores"]["forest"][part]["error_rate"] < 0.65
    assert not any("repeat" in code for code in warnings_of(run))


@pytest.mark.parametrize("dropped", [[], ["customer"]])
def test_ungrouped_customers_raise_a_warning(quick_tune, customers, dropped):
    run = quick_tune(customers.drop(columns=dropped), forest=QUICK)
    assert any("repeat" in code for code in warnings_of(run))


def test_an_effect_that_reverses_shows_in_the_latest_rows(quick_tune):
    random = np.random.default_rng(0)
    month, x = np.repeat(np.arange(1, 25), 30), random.normal(size=720)
    frame = pd.DataFrame({"month": month, "x": x, "z": random.normal(size=720), "y": (x > 0) ^ (month >= 21)})
    run = quick_tune(frame.sample(frac=1, random_state=0), data={"time": "month"}, forest=QUICK)
    scores = run.summary["scores"]["forest"]
    assert run.summary["headline"]["part"] == "test"
    assert scores["oob"]["error_rate"] < 0.05 < 0.95 < scores["test"]["error_rate"]
    assert "oob_gap" in warnings_of(run)


def test_a_class_of_one_row_keeps_its_column_and_leaves_auc_undefined(quick_tune, noisy_table):
    frame = noisy_table(100).assign(y=["a"] * 50 + ["b"] * 49 + ["c"])
    run = quick_tune(frame, forest=QUICK)
    columns = pd.read_csv(run.folder / "predictions.csv").columns
    assert {f"{model}p_{name}" for name in "abc" for model in ("", "linear_", "constant_")} <= set(columns)
    assert {"p_a", "p_b", "p_c"} <= set(run.predict(frame.head(1)))
    assert run.summary["scores"]["forest"]["validation"]["auc"] is None
    assert "“c”" in warnings_of(run)["rare_class"]["message"]
    with pytest.raises(UserError, match="AUC is undefined"):
        quick_tune(frame, forest=QUICK, tuning={"metric": "auc", "choose_on": "validation"})


def test_a_running_number_is_left_out_and_a_leak_is_named(quick_tune, noisy_table):
    frame = noisy_table().sort_values("y", ignore_index=True)
    recovered = np.where(frame["y"] == "yes", np.random.default_rng(0).uniform(10, 900, 300).round(2), np.nan)
    run = quick_tune(frame.assign(loan=range(1001, 1301), recovered=recovered), forest=QUICK)
    assert [column["name"] for column in details_of(run)["data"]["left_out"]] == ["loan"]
    assert run.summary["warnings"][0]["code"] == "leakage"
    assert run.summary["warnings"][0]["columns"] == ["recovered"]


def test_a_target_of_0_to_6_is_not_guessed_at(quick_tune, noisy_table):
    frame = noisy_table(140).assign(y=np.arange(140) % 7)
    with pytest.raises(UserError, match="task"):
        quick_tune(frame)
    assert quick_tune(frame, task="regression", forest=QUICK).summary["metric"] == "rmse"


def test_an_id_as_the_class_target_is_refused_before_fitting(quick_tune, noisy_table, tmp_path):
    with pytest.raises(UserError, match="300"):
        quick_tune(noisy_table().assign(y=[f"id-{row}" for row in range(300)]))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("predictors", [["*"], ["x0", "x1", "x2", "x3", "x4", "x5"]])
def test_the_sweep_stops_at_the_predictors_that_vary(quick_tune, noisy_table, predictors):
    frame = noisy_table(columns=6).assign(x2=7.0, x4=0.0)
    run = quick_tune(frame, data={"predictors": predictors}, forest=QUICK | {"numvars": {"from": 1, "to": 6}})
    assert run.numvars["numvars"].tolist() == [1, 2, 3, 4]
    assert any("numvars stops at 4" in note for note in details_of(run)["notes"])


def test_choosing_with_no_row_out_of_bag_is_refused(quick_tune, noisy_table):
    with pytest.raises(UserError, match="out of bag"):
        quick_tune(noisy_table(20), forest=QUICK | {"iterations": 2, "sample_fraction": 10})


@pytest.mark.parametrize(("scale", "cause"), [(1e200, r"data row 1, .* too large"), (1e-200, "varies by less than")])
def test_a_target_whose_squares_would_overflow_or_vanish_is_refused(quick_tune, customers, scale, cause):
    with pytest.raises(UserError, match=cause):
        quick_tune(customers.assign(y=customers.x0 * scale), forest=QUICK)
