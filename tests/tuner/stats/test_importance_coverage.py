"""A quick seeded version of benchmarks/importance_coverage.py."""

import pytest

from benchmarks.importance_coverage import CASES, coverage


@pytest.mark.parametrize(
    "name", ["log-normal target, 200 rows", "2 classes, 40 groups", "regression, 400 times, persistence 0.8"]
)
def test_intervals_cover_the_mean_importance_of_fresh_samples(name):
    for measure, shares in coverage(CASES[name], samples=100, trees=50).items():
        assert 0.92 <= shares["real"] <= 0.98, measure
        assert shares["useless"] >= 0.92, measure
        assert shares["useless above 0"] <= 0.05, measure
        assert shares["strongest above 0"] >= 0.7, measure
