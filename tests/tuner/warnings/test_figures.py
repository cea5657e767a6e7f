import json

import numpy as np
import pytest

from tuner.metrics import METRICS
from tuner.search.warnings import edge_warnings, plateau_warnings
from tuner.stats import Estimate, Sample
from tuner.task import task_of
from tuner.warnings import few_rows_warnings, gap_warnings, rare_class_warnings


def test_a_rare_class_is_named():
    whole = Sample(np.repeat([0, 1, 2], [50, 49, 1]), task_of("abc"))
    (warning,) = rare_class_warnings(whole.take(np.arange(100) % 4 == 0))
    assert "“c” (0 rows)" in warning.message
    assert "AUC is undefined" in warning.message
    assert rare_class_warnings(Sample(np.arange(10) % 2, task_of(2))) == []


@pytest.mark.parametrize(
    ("setting", "tried", "chosen", "word"),
    [
        ("numvars", [2, 3, 4], 4, "largest"),
        ("numvars", [2, 3, 4], 2, "smallest"),
        ("numvars", [2, 3, 4], 3, None),
        ("numvars", [1, 5, 10], 10, None),
        ("numvars", [1, 5, 10], 1, None),
        ("numvars", [4], 4, None),
        ("lsize", [1, 5, 25], 25, "largest"),
        ("lsize", [1, 5, 25], 1, None),
        ("depth", [0, 4, 8], 8, None),
        ("depth", [0, 4, 8], 0, None),
        ("depth", [0, 4, 8], 4, "smallest"),
        ("variance", [0, 0.1], 0, None),
        ("sample_fraction", [0.5, 1.0], 1.0, None),
        ("criterion", ["gini", "entropy"], "gini", None),
    ],
)
def test_an_edge_matters_only_with_room_beyond_it(setting, tried, chosen, word):
    warnings = edge_warnings({setting: chosen}, {setting: tried}, n_predictors=10)
    assert [word in warning.message for warning in warnings] == ([True] if word else [])


def test_a_curve_that_still_falls():
    (warning,) = plateau_warnings(trees=10, noise=0.1, loss=0.2)
    assert "5.0%" in warning.message
    assert plateau_warnings(trees=500, noise=0.1, loss=0.2) == plateau_warnings(10, np.nan, 0.2) == []


def test_a_gap_must_be_both_large_and_beyond_chance():
    oob = Estimate(0.10, 0.099, 0.101)
    assert gap_warnings(METRICS["brier"], {"oob": oob, "validation": Estimate(0.105, 0.104, 0.106)}) == []
    assert gap_warnings(METRICS["brier"], {"oob": oob, "validation": Estimate(0.2, 0.09, 0.3)}) == []
    assert gap_warnings(METRICS["brier"], {"oob": oob, "validation": Estimate(np.nan)}) == []
    (warning,) = gap_warnings(METRICS["brier"], {"oob": oob, "test": Estimate(0.2, 0.19, 0.21)}, time_ordered=True)
    assert "latest rows" in warning.message


def test_the_rows_that_make_a_baselines_error_are_named():
    sample, predictions = Sample(np.random.default_rng(1).normal(size=1000)), np.zeros(1000)
    numbers = np.arange(1000) + 501
    assert few_rows_warnings("linear", sample, predictions, numbers) == []
    predictions[[3, 40]] = np.nan, 200
    (warning,) = few_rows_warnings("linear", sample, predictions, numbers)
    assert json.loads(json.dumps(warning.as_json()))["rows"] == [541]
    assert warning.message.startswith("Row 541 makes 98% of the linear model's squared error")


def test_one_corrupt_row_is_named_though_it_makes_under_half_of_a_large_tables_error():
    sample, predictions = Sample(np.random.default_rng(2).normal(size=20_000)), np.zeros(20_000)
    predictions[7] = -100
    (warning,) = few_rows_warnings("linear", sample, predictions, np.arange(20_000) + 1)
    assert warning.rows == (8,)
