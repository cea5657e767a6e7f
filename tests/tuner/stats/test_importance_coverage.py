"""The importances' intervals, against known truths."""

import numpy as np
import pytest

from benchmarks.importance_coverage import IMPORTANCE_CASES, false_importance


@pytest.mark.parametrize("name", ["regression, 600 rows", "2 classes, 80 groups"])
def test_few_noise_columns_get_an_interval_that_excludes_zero(name):
    for measure, (noise, strongest) in false_importance(IMPORTANCE_CASES[name], runs=20, trees=60).items():
        assert np.mean(noise) <= 0.1, measure
        assert strongest >= 0.9, measure
