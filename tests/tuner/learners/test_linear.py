import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from tuner.learners.linear.fitting import linear_baseline
from tuner.metrics import METRICS
from tuner.stats import Sample
from tuner.stats.subsamples import assign_folds
from tuner.task import task_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def table(n_classes, rows=400, columns=4):
    """Correlated numbers of unlike scales, gaps in the first, and a last column of four levels."""
    random = np.random.default_rng(columns)
    values = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    level = random.integers(4, size=rows)
    signal = values[:, 0] - values[:, 1] + (level == 2) + random.normal(size=rows)
    values = np.column_stack([values * np.geomspace(0.01, 100, columns), level])
    values[random.random(rows) < 0.1, 0] = np.nan
    target = np.digitize(signal, np.linspace(-1, 1, n_classes + 1)[1:-1]) if n_classes else signal
    whole = Sample(target, task_of(n_classes), weight=random.uniform(0.5, 2, rows))
    return values, np.array([-1] * columns + [4]), whole, np.arange(rows) % 4 > 0


def plain_terms(values, weight, train):
    numbers = values[:, :-1]
    filled = np.where(np.isnan(numbers), np.nanmedian(numbers[train], axis=0), numbers)
    centred = filled - np.average(filled[train], axis=0, weights=weight[train])
    standard = centred / np.sqrt(np.average(centred[train] ** 2, axis=0, weights=weight[train]))
    return np.column_stack([standard, np.isnan(numbers[:, 0]), np.eye(4)[values[:, -1].astype(int)]])


@pytest.mark.parametrize(("columns", "penalty"), [(4, "none"), (4, 3.0), (500, 30.0)])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_it_matches_scikit_learn_on_held_out_rows_and_out_of_fold(n_classes, columns, penalty):
    values, level_counts, whole, train = table(n_classes, columns=columns)
    found = linear_baseline(values, level_counts, whole, train, penalty, seed=3)
    terms, weight = plain_terms(values, whole.weight, train), whole.weight / whole.weight[train].mean()
    if n_classes:
        reference = LogisticRegression(alpha=1e-9 if penalty == "none" else penalty, tol=1e-8, max_iter=1000)
    else:
        reference = LinearRegression() if penalty == "none" else Ridge(penalty)
    in_fold = np.isin(np.arange(len(train)), np.flatnonzero(train)[assign_folds(whole.take(train), 3) == 2])
    for fitted, scored in [(train, ~train), (train & ~in_fold, in_fold)]:
        with threadpool_limits(1):
            reference.fit(terms[fitted], whole.target[fitted], sample_weight=weight[fitted])
        expected = (reference.predict_proba if n_classes else reference.predict)(terms[scored])
        np.testing.assert_allclose(found.predictions[scored], expected, atol=2e-3)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_nothing_is_learned_from_held_out_rows(n_classes):
    values, level_counts, whole, train = table(n_classes)
    before = linear_baseline(values, level_counts, whole, train)
    altered = ~train & (np.arange(len(train)) > 100)
    values[altered] = [1e6, np.nan, -np.inf, 3, 4]
    other = Sample(np.where(train, whole.target, 0), task_of(n_classes), np.where(train, whole.weight, 50))
    after = linear_baseline(values, level_counts, other, train)
    np.testing.assert_array_equal(after.predictions[~altered], before.predictions[~altered])
    np.testing.assert_array_equal(other.take(train).constant(len(train)), whole.take(train).constant(len(train)))


def test_any_number_of_threads_gives_the_same_bits():
    arguments = table(4, rows=6000, columns=30)
    with threadpool_limits(1):
        expected = linear_baseline(*arguments, threads=1).predictions
    with threadpool_limits(3):
        np.testing.assert_array_equal(linear_baseline(*arguments, threads=3).predictions, expected)


def test_the_penalty_keeps_a_wide_table_of_noise_near_the_constant():
    random = np.random.default_rng(1)
    whole, train = Sample(random.integers(2, size=400), task_of(2)), np.arange(400) < 100
    found = linear_baseline(random.normal(size=(400, 300)), np.full(300, -1), whole, train)
    assert METRICS["brier"].score(whole, found.predictions) < 0.27


def test_folds_keep_groups_whole():
    random = np.random.default_rng(2)
    group = np.repeat(np.arange(100), 12)
    whole = Sample(random.integers(2, size=100)[group], task_of(2), group=group)
    found = linear_baseline(group[:, None] * 1.0, np.array([100]), whole, np.ones(1200, bool))
    assert METRICS["brier"].score(whole, found.predictions) > 0.23


def test_thousands_of_levels_are_learned_and_rare_or_new_ones_pooled():
    random = np.random.default_rng(3)
    level = np.append(random.integers(3000, size=40_000), [3000, 3001, 3000, 3001, 3002])
    whole = Sample(random.normal(size=3003)[level] + random.normal(0, 0.3, len(level)))
    train = np.append(np.arange(40_000) % 4 > 0, [True, True, False, False, False])
    found = linear_baseline(level[:, None] * 1.0, np.array([3002]), whole, train)
    assert METRICS["rmse"].score(whole.take(~train), found.predictions[~train]) < 0.4
    assert np.ptp(found.predictions[-3:]) == 0


@pytest.mark.parametrize("n_classes", [0, 2])
def test_extreme_blank_and_constant_columns_do_no_harm(n_classes):
    values, level_counts, whole, train = table(n_classes)
    metric = "brier" if n_classes else "rmse"
    expected = METRICS[metric].score(whole, linear_baseline(values, level_counts, whole, train).predictions)
    values[:, 1] *= 1e307 / np.abs(values[:, 1]).max()
    values[:, 2] = values[:, 2] * 1e-3 + 1e6
    values[np.argmax(values[:, 3]), 3] = np.inf
    padded = np.column_stack([values, np.full((len(values), 3), [np.nan, 0.1, np.inf])])
    found = linear_baseline(padded, np.append(level_counts, [-1] * 3), whole, train)
    assert METRICS[metric].score(whole, found.predictions) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("training_rows", [1, 2, 3, 99, 100])
def test_every_class_keeps_its_column_however_few_rows_it_has(training_rows):
    whole = Sample(np.append(np.arange(99) % 2 * 2, 1), task_of(3))
    values = np.random.default_rng(4).normal(size=(100, 2))
    found = linear_baseline(values, np.full(2, -1), whole, np.arange(100) < training_rows)
    assert found.predictions.shape == (100, 3)
    np.testing.assert_allclose(found.predictions.sum(axis=1), 1)


def test_a_long_table_is_fitted_on_a_sample_in_bounded_memory_and_says_so():
    values, level_counts, whole, train = table(2, rows=200_000, columns=40)
    linear_baseline(*table(2))  # imports are not what is measured
    tracemalloc.start()
    found = linear_baseline(values, level_counts, whole, train, max_cells=200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes
    assert f"{found.rows:,} of 150,000" in found.note
    assert METRICS["brier"].score(whole, found.predictions) < 0.7 * METRICS["brier"].score(
        whole, whole.take(train).constant(len(train))
    )


def test_the_constant_is_the_weighted_training_mean():
    train, weight = np.array([True, True, False]), np.array([1.0, 3, 100])
    np.testing.assert_allclose(Sample(np.array([0.0, 4, 9]), task_of(0), weight).take(train).constant(3), 3)
    np.testing.assert_allclose(Sample(np.arange(3), task_of(3), weight).take(train).constant(3), [[0.25, 0.75, 0]] * 3)
