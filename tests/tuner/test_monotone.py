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
