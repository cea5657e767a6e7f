import numpy as np
import pandas as pd
import pytest

from tuner.errors import UserError
from tuner.evaluation.subgroups import subgroups_of

SMALL = {"iterations": 20, "numvars": 2, "lsize": 10}


def subgroups(run):
    return pd.read_csv(run.folder / "subgroups.csv", dtype={"level": str}).set_index(["column", "level"])


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        ([10.0, 2, 2, np.nan], {"2": 2, "10": 1, "(missing)": 1}),
        (np.arange(100.0), {"0 to 19": 20, "20 to 39": 20, "40 to 59": 20, "60 to 79": 20, "80 to 99": 20}),
        ([0.0] * 80 + list(range(1, 21)), {"0": 80, "1 to 20": 20}),
        (pd.to_datetime(["2024-01-31", None]), {"2024-01-31": 1, "(missing)": 1}),
        (pd.Categorical(["(missing)", None]), {"(missing)": 1, "((missing))": 1}),
        (pd.Categorical(["big"] * 10 + [f"r{each}" for each in range(30)]), {"big": 10, "(30 rare levels)": 30}),
        ([np.nan] * 2, {"(missing)": 2}),
    ],
)
def test_levels(values, sizes):
    codes, levels = subgroups_of(pd.Series(values))
    assert list(zip(levels, np.bincount(codes), strict=False)) == list(sizes.items())


def test_error_rates_by_columns_that_are_no_predictors(quick_tune, noisy_table):
    frame = noisy_table(600).assign(sex=["f", "m", None] * 200, shop=np.arange(600) % 100, key=np.arange(600))
    frame.loc[frame["shop"] < 12, "sex"] = np.where(frame.index[frame["shop"] < 12] < 100, "x", "f")
    keys = {"data": {"exclude": ["sex"], "group": "shop"}, "decision": {"flagged": 0.3}, "forest": SMALL}
    run = quick_tune(frame, report={"subgroups": ["sex", "shop", "key", "x0"]}, **keys)
    found = subgroups(run)
    held = run.predictions.join(frame["sex"]).query("part == 'validation'")
    assert found.groupby("column")["rows"].sum().tolist() == [len(held)] * 4
    for level, rows in held.groupby(held["sex"].fillna("(missing)")):
        own, is_event, is_flagged = found.loc["sex", level], rows["actual"] == "yes", rows["prediction"] == "yes"
        expected = {
            "brier": ((rows["p_yes"] - is_event) ** 2).mean(),
            "mean_prediction": rows["p_yes"].mean(),
            "bias": rows["p_yes"].mean() - is_event.mean(),
            "flagged": is_flagged.mean(),
            "false_positive_rate": is_flagged[~is_event].mean(),
            "false_negative_rate": (~is_flagged)[is_event].mean(),
        }
        assert own[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
        for name in expected.keys() - {"mean_prediction"}:
            assert np.isnan(own[f"{name}_low"]) if level == "x" else own[f"{name}_low"] < own[f"{name}_high"]
    assert found.loc["sex", "x"]["rows"] < 10


def test_a_level_that_the_model_misses_shows_its_bias_and_its_values_name_the_run(quick_tune, noisy_table):
    frame = noisy_table(600, classes=False).assign(region=["north", "south"] * 300)
    frame["y"] += 2 * (frame["region"] == "north")
    keys = {"data": {"exclude": ["region"]}, "report": {"subgroups": "region"}, "forest": SMALL}
    run = quick_tune(frame, **keys)
    found = subgroups(run).loc["region"]
    assert found.loc["north", "bias_high"] < -0.5 < 0.5 < found.loc["south", "bias_low"]
    with pytest.raises(UserError, match="already holds a run of other data"):
        quick_tune(frame.assign(region=["south", "north"] * 300), out=run.folder, **keys)
    with pytest.raises(UserError, match=r"report\.subgroups names 'regoin'"):
        quick_tune(frame, report={"subgroups": ["regoin"]})
