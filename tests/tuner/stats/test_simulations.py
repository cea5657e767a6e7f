"""Quick seeded versions of benchmarks/simulations.py."""

import numpy as np
import pytest

from benchmarks.simulations import (
    FOLD_CASES,
    HOLDOUT_CASES,
    RUN_CASES,
    TIME_CASES,
    fold_coverage,
    holdout_coverage,
    whole_runs,
)


def assert_covered(shares):
    """Few rows tell two forests' classes or worst rows apart, so only those differences may be covered more often."""
    for (metric, model), share in shares.items():
        assert share >= 0.92, (metric, model)
        assert share <= 0.98 or (model != "tuned" and metric not in ("brier", "rmse")), (metric, model)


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
    assert_covered(holdout_coverage(HOLDOUT_CASES[name], samples=800, forests=1, population_rows=20_000).shares())


def test_a_long_tailed_target_is_covered_on_few_rows():
    assert_covered(holdout_coverage(HOLDOUT_CASES["log-normal target, 50 rows"], samples=1500, forests=3).shares())


def test_average_precision_is_covered_though_small_classes_flatter_it():
    case = HOLDOUT_CASES["5 classes, stratified, 150 rows"]
    shares = holdout_coverage(case, samples=300, forests=1, population_rows=20_000).shares()
    assert 0.92 <= shares["average_precision", "tuned"] <= 0.98


@pytest.mark.parametrize("name", ["200 times, correlation 0.8", "4 periods of a panel, correlation 0"])
def test_errors_that_persist_or_are_shared_within_a_time_are_covered(name):
    shares = holdout_coverage(TIME_CASES[f"normal errors, {name}"], samples=600, forests=1).shares()
    assert 0.92 <= shares["rmse", "tuned"] <= 0.98
    assert 0.92 <= shares["rmse", "constant"] <= 0.98


def test_outer_folds_cover_the_procedures_loss_and_find_no_gain_in_noise():
    coverage = fold_coverage(FOLD_CASES["pure noise, 2 classes, 30 groups"], tables=120, trees=10)
    assert 0.92 <= np.mean(list(coverage.shares().values())) <= 0.98
    assert max(coverage.gains_claimed(metric) for metric in ("brier", "auc", "average_precision")) <= 0.025


def test_a_run_claims_a_gain_over_the_constant_only_where_there_is_one():
    small = {"forest": {"iterations": 30, "numvars": [1, 3], "lsize": [1, 20]}, "baseline": {"iterations": 10}}
    assert whole_runs(RUN_CASES["pure noise, 2 classes"], runs=10, **small)[1] <= 0.1
    assert whole_runs(RUN_CASES["regression"], runs=2, tuning={"models": ["forest"]}, **small)[1] == 1
