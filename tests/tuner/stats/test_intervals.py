import math

import numpy as np
import pytest
from scipy import stats

from tuner.metrics import METRICS, metrics_for
from tuner.stats import Sample, mean_estimate
from tuner.task import task_of


def two_classes(probability):
    return np.column_stack([1 - probability, probability])


def width(found):
    return found.high - found.low


def test_even_values_get_students_interval():
    values = np.array([-3.0, -2, -1, -0.5, 0.5, 1, 2, 3]) + 1
    found = mean_estimate(Sample(values), values)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("errors", [0, 30, 1000])
def test_an_error_rate_gets_wilsons_interval(errors):
    target = (np.arange(1000) < errors).astype(int)
    found = METRICS["error_rate"].estimate(Sample(target, task_of(2)), two_classes(np.zeros(1000)))
    expected = stats.binomtest(errors, 1000).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=5e-5)


def test_the_auc_interval_is_as_wide_as_the_bootstraps():
    random = np.random.default_rng(1)
    sample = Sample(random.integers(3, size=600), task_of(3), weight=random.uniform(0.2, 2, 600))
    probabilities = random.dirichlet(np.ones(3), 600) + 0.2 * np.eye(3)[sample.target]
    draws = random.integers(600, size=(400, 600))
    spread = np.std([METRICS["auc"].score(sample.take(rows), probabilities[rows]) for rows in draws])
    assert width(METRICS["auc"].estimate(sample, probabilities)) == pytest.approx(3.92 * spread, rel=0.1)


@pytest.mark.parametrize("metric", metrics_for(task_of(2)))
def test_copies_within_a_group_add_no_certainty(metric):
    random = np.random.default_rng(2)
    probability = random.random(80)
    target = (random.random(80) < probability).astype(int)
    once = metric.estimate(Sample(target, task_of(2)), two_classes(probability))
    copies = Sample(np.repeat(target, 12), task_of(2), group=np.repeat(np.arange(80) * 7, 12))
    assert metric.estimate(copies, two_classes(np.repeat(probability, 12))).as_json() == pytest.approx(once.as_json())


def test_the_unit_of_the_weights_and_rows_of_no_weight_change_nothing():
    random = np.random.default_rng(3)
    target, weight = random.normal(size=100), np.append(random.uniform(1, 5, 60), np.zeros(40))
    expected = METRICS["rmse"].estimate(Sample(target[:60], weight=weight[:60]), np.zeros(60)).as_json()
    assert METRICS["rmse"].estimate(Sample(target, weight=weight * 1e6), np.zeros(100)).as_json() == pytest.approx(
        expected
    )


def test_a_stratified_part_knows_the_class_shares_as_well_as_the_whole_table():
    target = (np.arange(4000) % 5 == 0).astype(int)
    whole, constant = Sample(target, task_of(2), strata=target), two_classes(np.full(4000, 0.2))
    of_part = METRICS["brier"].estimate(whole.take(np.arange(1000)), constant[:1000])
    assert width(of_part) == pytest.approx(width(METRICS["brier"].estimate(whole, constant)), rel=0.01)


def test_a_flawless_small_sample_does_not_prove_a_flawless_model():
    sample = Sample(np.arange(30) % 2, task_of(2))
    flawless = two_classes(sample.target.astype(float))
    assert METRICS["brier"].estimate(sample, flawless).high > 0.1
    assert METRICS["auc"].estimate(sample, flawless).low < 0.9


@pytest.mark.parametrize("metric", metrics_for(task_of(2)) + metrics_for(task_of(0)))
def test_a_negative_difference_favours_the_first_model(metric):
    random = np.random.default_rng(4)
    truth = random.random(2000)
    good, bad = truth, (truth + 2 * random.random(2000)) / 3
    sample = Sample(np.abs(truth + random.normal(0, 0.1, 2000)))
    if metric in metrics_for(task_of(2)):
        sample, good, bad = (
            Sample((random.random(2000) < truth).astype(int), task_of(2)),
            two_classes(good),
            two_classes(bad),
        )
    found = metric.difference(sample, good, bad)
    assert found.low < found.value < found.high < 0
    assert -found.value == pytest.approx(abs(metric.score(sample, good) - metric.score(sample, bad)))
    assert metric.is_tie(sample, good, good)
    assert not metric.is_tie(sample, bad, good)


def test_pairing_finds_a_gap_that_separate_intervals_hide():
    target = np.random.default_rng(5).normal(size=500)
    sample, first, second = Sample(target), np.zeros(500), -0.01 * target
    assert METRICS["rmse"].estimate(sample, first).high > METRICS["rmse"].estimate(sample, second).value
    assert METRICS["rmse"].difference(sample, first, second).high < 0


def test_one_wild_row_or_four_disagreements_do_not_make_a_win():
    target = np.random.default_rng(6).normal(size=500)
    wild = np.append(np.zeros(499), 1e4)
    assert METRICS["rmse"].difference(Sample(target), np.zeros(500), wild).high > 0
    four_wrong = two_classes((np.arange(500) < 4) * 1.0)
    assert METRICS["error_rate"].is_tie(Sample(np.zeros(500, int), task_of(2)), four_wrong, two_classes(np.zeros(500)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [0, 2])
def test_tiny_and_degenerate_samples_give_ordered_or_undefined_intervals(n_classes):
    random = np.random.default_rng(7)
    for _ in range(300):
        rows = random.integers(7)
        target = random.integers(2, size=rows)
        sample = Sample(
            target if n_classes else target * 1e100,
            task_of(n_classes),
            weight=random.integers(3, size=rows) * 1.0 if random.random() < 0.5 else None,
            group=random.integers(2, size=rows) if random.random() < 0.3 else None,
            time=random.integers(4, size=rows) if random.random() < 0.3 else None,
            strata=target if random.random() < 0.5 else None,
            share=0.25,
        )
        if rows and random.random() < 0.3:
            sample = sample.cross_validated(random.integers(3, size=(2, rows)))
        first, second = random.choice([0, 0.5, 1, np.nan], (2, len(sample)))
        if n_classes:
            first, second = two_classes(first), two_classes(second)
        for metric in metrics_for(task_of(n_classes)):
            found = metric.estimate(sample, first)
            assert found.value == pytest.approx(metric.score(sample, first), nan_ok=True)
            for each in (found, metric.difference(sample, first, second)):
                assert math.isnan(each.low) or each.low <= each.value <= each.high


def test_a_single_group_has_a_value_but_no_interval():
    found = METRICS["mae"].estimate(Sample(np.arange(10.0), group=np.zeros(10, int)), np.zeros(10))
    assert found.as_json() == {"value": 4.5, "low": None, "high": None}


def test_r_squared_keeps_a_usable_interval_when_one_row_holds_all_the_variance():
    target = np.zeros(75)
    target[0] = 10
    found = METRICS["r_squared"].estimate(Sample(target), 0.8 * target + 0.1)
    assert 0 < found.low < found.value < found.high < 1


@pytest.mark.parametrize(("group", "units"), [(None, 6), (np.array([4, 4, 9, 9, 2, 2]), 3)])
def test_repeats_of_a_cross_validation_add_rows_but_no_units(group, units):
    stacked = Sample(np.arange(6.0), group=group).cross_validated(np.tile([0, 0, 1, 1, 2, 2], (3, 1)))
    assert stacked.target.tolist() == [0, 1, 2, 3, 4, 5] * 3
    assert (stacked.effective_size, stacked.share, stacked.is_cross_validated) == (pytest.approx(units), 1, True)


def persistent(rows, seed):
    return np.convolve(np.random.default_rng(seed).normal(size=rows + 9), np.ones(10), "valid")


def test_values_that_persist_widen_the_interval_in_whatever_order_the_rows_come():
    values, order = persistent(600, 8), np.random.default_rng(8).permutation(600)
    in_order = mean_estimate(Sample(values, time=np.arange(600.0)), values)
    assert width(in_order) > 2.5 * width(mean_estimate(Sample(values), values))
    shuffled = Sample(values[order], time=np.datetime64("2024-01-01") + order)
    assert mean_estimate(shuffled, values[order]).as_json() == pytest.approx(in_order.as_json())


def test_copies_within_a_time_and_times_of_no_weight_add_no_certainty():
    values = persistent(40, 9)
    once = mean_estimate(Sample(values[:30], time=np.arange(30)), values[:30])
    copies = Sample(np.tile(values, 5), weight=np.tile(np.arange(40) < 30, 5) * 2.0, time=np.tile(np.arange(40), 5))
    assert mean_estimate(copies, copies.target).as_json() == pytest.approx(once.as_json())


def test_groups_come_before_time_and_a_single_time_gives_no_interval():
    values, group = persistent(60, 10), np.arange(60) % 12
    by_group = mean_estimate(Sample(values, group=group), values)
    assert mean_estimate(Sample(values, group=group, time=np.arange(60)), values) == by_group
    assert math.isnan(mean_estimate(Sample(values, time=np.zeros(60)), values).low)


def test_the_constants_of_outer_folds_rank_nothing():
    target, fold = np.array([1, 1, 0, 1, 0, 0]), np.array([0, 0, 0, 1, 1, 1])
    sample, constants = Sample(target, task_of(2)).cross_validated(fold[None]), np.array([1 / 3, 2 / 3])[fold]
    assert METRICS["auc"].score(sample, two_classes(constants)) == pytest.approx(0.5)
    assert METRICS["auc"].score(sample, two_classes(constants / 10 + target / 2)) == pytest.approx(1)


def test_finding_none_of_a_few_events_does_not_prove_that_none_is_ever_found():
    sample = Sample((np.arange(200) < 10).astype(int), task_of(2))
    found = METRICS["balanced_accuracy"].estimate(sample, two_classes((np.arange(200) >= 190) * 1.0))
    assert found.high == pytest.approx((180 / 190 + stats.binomtest(0, 10).proportion_ci().high) / 2)


def test_rmse_and_r_squared_agree_on_a_long_tailed_target():
    random, rmse, r_squared = np.random.default_rng(11), METRICS["rmse"], METRICS["r_squared"]
    for _ in range(200):
        signal = random.normal(size=50)
        sample = Sample(np.exp(signal + random.normal(size=50) / 2))
        ours, constant = np.exp(signal), sample.constant(50)
        first, second = (metric.difference(sample, ours, constant) for metric in (rmse, r_squared))
        assert (first.low > 0, first.high < 0) == (second.low > 0, second.high < 0)
        error, deviation = rmse.estimate(sample, ours), rmse.estimate(sample, constant)
        explained = r_squared.estimate(sample, ours)
        assert (1 - explained.low) * deviation.low**2 <= error.high**2 * (1 + 1e-9)
        assert (1 - explained.high) * deviation.high**2 >= error.low**2 * (1 - 1e-9)
