import numpy as np
import pandas as pd
import pytest

from tuner.config import Config
from tuner.problem import Problem
from tuner.resampling import plan_for
from tuner.table import load_table


@pytest.mark.parametrize(("event", "signs"), [("yes", (1, 0, -1, 1)), ("no", (-1, 0, 1, -1))])
def test_signs_are_those_of_the_second_class(noisy_table, event, signs):
    frame = noisy_table(columns=3).assign(day=pd.date_range("2020-01-01", periods=100).repeat(3))
    data = {"target": "y", "event": event, "monotone": {"x0": "up", "x2": "down", "day": "up"}}
    config = Config.model_validate({"data": data})
    table = load_table(config, frame)
    assert Problem.of(table, plan_for(table, config), config, 1).monotone == signs


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (False, {"tuning": {"select_predictors": True, "select_iterations": 10}}),
        (True, {"final": {"rows": "all"}}),
        (True, {"final": {"rows": "all"}, "tuning": {"models": ["forest", "boosting", "linear"]}}),
    ],
)
def test_the_saved_model_obeys_the_constraints(quick_tune, noisy_table, classes, keys):
    frame = noisy_table(400, 3, classes).mask(np.random.default_rng(0).random((400, 4)) < [0.1, 0.1, 0, 0])
    data = {"monotone": {"x0": "up", "x1": "down"}} | ({"event": "yes"} if classes else {})
    run = quick_tune(frame, data=data, forest={"iterations": 20, "splitter": ["best", "random"]}, **keys)
    rises = {}
    for name in ("x0", "x1"):
        moved = frame.loc[frame.index[:40].repeat(25)].assign(**{name: np.tile(np.linspace(-3, 3, 25), 40)})
        rises[name] = np.diff(run.predict(moved)["p_yes" if classes else "prediction"].to_numpy().reshape(40, 25))
    assert rises["x0"].min() >= 0 >= rises["x1"].max()
    assert rises["x0"].sum(axis=1).mean() > 0.3
