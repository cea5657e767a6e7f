"""Quick seeded versions of benchmarks/simulations.py."""

import pytest

from benchmarks.simulations import CASES, RUN_CASES, coverage, whole_runs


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


def test_a_run_claims_a_gain_over_the_constant_only_where_there_is_one():
    small = {"forest": {"iterations": 30, "numvars": [1, 3], "lsize": [1, 20]}, "baseline": {"iterations": 10}}
    assert whole_runs(RUN_CASES["pure noise, 2 classes"], runs=10, **small)[1] <= 0.1
    assert whole_runs(RUN_CASES["regression"], runs=2, **small)[1] == 1
