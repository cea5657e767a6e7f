"""Quick seeded versions of benchmarks/simulations.py."""

import numpy as np
import pytest

from benchmarks.simulations import CASES, IMPORTANCE_CASES, RUN_CASES, coverage, false_importance, whole_runs


@pytest.mark.parametrize(
    "name",
    [
        "2 classes, stratified, 150 rows",
        "2 classes, 30 groups",
        "normal errors, weights, 250 rows",
        "normal errors, 30 groups",
        "heavy-tailed errors, 100 rows",
    ],
)
def test_intervals_cover_the_fitted_forests_true_loss(name):
    for figure, share in coverage(CASES[name], forests=1, samples=800, population_rows=20_000).items():
        assert 0.92 <= share <= 0.98, figure


def test_scores_of_a_long_tailed_target_are_covered_on_few_rows():
    found = coverage(CASES["log-normal target, 100 rows"], forests=3, samples=500, population_rows=100_000)
    assert all(0.92 <= found[metric] <= 0.98 for metric in ("rmse", "mae", "r_squared")), found


@pytest.mark.parametrize("name", ["regression, 600 rows", "2 classes, 80 groups"])
def test_few_noise_columns_get_an_interval_that_excludes_zero(name):
    for measure, (noise, strongest) in false_importance(IMPORTANCE_CASES[name], runs=20, trees=60).items():
        assert np.mean(noise) <= 0.1, measure
        assert strongest >= 0.9, measure


def test_a_run_claims_a_gain_over_the_constant_only_where_there_is_one():
    small = {"forest": {"iterations": 30, "numvars": [1, 3], "lsize": [1, 20]}, "baseline": {"iterations": 10}}
    assert whole_runs(RUN_CASES["pure noise, 2 classes"], runs=10, **small)[1] <= 0.1
    assert whole_runs(RUN_CASES["regression"], runs=2, **small)[1] == 1
