import numpy as np
import pytest
from scipy.stats import binomtest, norm, t
from sklearn import metrics

from tuner.report import counting


@pytest.fixture
def tied():
    random = np.random.default_rng(0)
    probability = random.integers(0, 21, 2000) / 20
    return probability, random.random(2000) < probability, random.uniform(0.1, 3, 2000)


def test_areas_agree_with_scikit_learn(tied):
    probability, happened, weight = tied
    ranking = counting.Ranking(*tied)
    assert ranking.auc == pytest.approx(metrics.roc_auc_score(happened, probability, sample_weight=weight))
    expected = metrics.average_precision_score(happened, probability, sample_weight=weight)
    assert ranking.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.33, 1.0])
def test_a_threshold_flags_rows_at_or_above_it(tied, threshold):
    probability, happened, weight = tied
    row = counting.Ranking(*tied).at(np.array([threshold])).iloc[0]
    flagged = probability >= threshold
    assert row["precision"] == pytest.approx(metrics.precision_score(happened, flagged, sample_weight=weight))
    assert row["recall"] == pytest.approx(metrics.recall_score(happened, flagged, sample_weight=weight))
    assert row["error_rate"] == pytest.approx(np.average(flagged != happened, weights=weight))


def test_a_curve_is_short_and_keeps_its_shape():
    random = np.random.default_rng(1)
    probability = random.random(100_000)
    ranking = counting.Ranking(probability, random.random(100_000) < probability, np.ones(100_000))
    curve = ranking.curve(100)
    assert len(curve) <= 101
    assert np.trapezoid(curve["recall"], curve["false_positive_rate"]) == pytest.approx(ranking.auc, abs=2e-3)


def test_calibration_gives_wilson_intervals():
    stated = np.repeat([0.1, 0.9], 40)
    table = counting.calibration(stated, np.arange(80) >= 44, np.ones(80))
    assert list(table["observed"]) == pytest.approx([0, 0.9])
    # The variance is estimated, so 40 rows count as 39, and the quantile is Student's.
    level = 2 * norm.cdf(t.ppf(0.975, 39) * np.sqrt(40 / 39)) - 1
    expected = binomtest(36, 40).proportion_ci(level, method="wilson")
    assert list(table.loc[1, ["low", "high"]]) == pytest.approx([expected.low, expected.high])


def test_calibration_joins_thin_groups_and_keeps_distant_ones_apart():
    stated = np.repeat([0.0, 0.35, 0.45, 0.85, 1.0], [500, 6, 6, 30, 3])
    assert list(counting.calibration(stated, stated > 0.5, np.ones(545))["rows"]) == [500, 12, 33]


def test_one_far_outlier_does_not_stretch_the_bins():
    assert counting.even_edges(np.r_[np.linspace(0, 1, 1000), 1e12], 10)[-1] < 2


def test_equal_values_still_get_bins():
    assert np.all(np.diff(counting.even_edges(np.full(5, 1e9), 10)) > 0)
