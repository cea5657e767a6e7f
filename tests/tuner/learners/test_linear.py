import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from forest import Column, Dataset, Schema, Stopped
from tuner.config import Config
from tuner.execution import Checkpoints, Clock, Progress, Resources
from tuner.learners.linear import fit_linear, fitting, obeys
from tuner.learners.linear.ridge import Solver
from tuner.metrics import METRICS, squared_metric
from tuner.problem import Problem
from tuner.resampling import Plan
from tuner.stats import Sample
from tuner.stats.subsamples import assign_folds
from tuner.task import task_of

pytestmark = pytest.mark.filterwarnings("error")


def encoded(values, level_counts, whole, train):
    keys = {"n_classes": whole.task.n_classes, "weight": whole.weight, "group": whole.group}
    return Dataset.encode(values, whole.target, level_counts=level_counts, train=train, **keys)


def problem_of(values, level_counts, whole, train, seed=1):
    schema = Schema(tuple(Column(f"x{index}", "numeric") for index in range(len(level_counts))))
    dataset, plan = encoded(values, level_counts, whole, train), Plan(np.where(train, 0, 2))
    return Problem("table", schema, dataset, whole, plan, squared_metric(whole.task), seed)


def fit_problem(problem, penalty="auto", threads=1, time=None):
    keys = {"data": {"path": "table.csv", "target": "y", "time": time}, "baseline": {"penalty": penalty}}
    resources = Resources(threads, None, Checkpoints(None), None, None, Clock(0, lambda: 0), Progress(quiet=True))
    (fit,) = fit_linear(problem, Config.model_validate(keys), resources)
    return fit


def linear_fit(values, level_counts, whole, train, penalty="auto", seed=1, threads=1):
    return fit_problem(problem_of(values, level_counts, whole, train, seed), penalty, threads)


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
    found = linear_fit(values, level_counts, whole, train, penalty, seed=3)
    if n_classes:
        reference = LogisticRegression(alpha=1e-9 if penalty == "none" else penalty, tol=1e-8, max_iter=1000)
    else:
        reference = LinearRegression() if penalty == "none" else Ridge(penalty)
    in_fold = np.isin(np.arange(len(train)), np.flatnonzero(train)[assign_folds(whole.take(train), 3) == 2])
    for fitted, scored in [(train, ~train), (train & ~in_fold, in_fold)]:
        terms, weight = plain_terms(values, whole.weight, fitted), whole.weight / whole.weight[fitted].mean()
        with threadpool_limits(1):
            reference.fit(terms[fitted], whole.target[fitted], sample_weight=weight[fitted])
        expected = (reference.predict_proba if n_classes else reference.predict)(terms[scored])
        np.testing.assert_allclose(found.predictions[scored], expected, atol=2e-3)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_nothing_is_learned_from_held_out_rows(n_classes):
    values, level_counts, whole, train = table(n_classes)
    before = linear_fit(values, level_counts, whole, train)
    altered = ~train & (np.arange(len(train)) > 100)
    values[altered] = [1e6, np.nan, -np.inf, 3, 4]
    other = Sample(np.where(train, whole.target, 0), task_of(n_classes), np.where(train, whole.weight, 50))
    after = linear_fit(values, level_counts, other, train)
    np.testing.assert_array_equal(after.predictions[~altered], before.predictions[~altered])
    np.testing.assert_array_equal(other.take(train).constant(len(train)), whole.take(train).constant(len(train)))


@pytest.mark.parametrize("direct_work", [0, 1e9])
def test_any_number_of_threads_gives_the_same_bits(monkeypatch, direct_work):
    monkeypatch.setattr(fitting, "MAX_DIRECT_WORK", direct_work)
    arguments = table(4, rows=3000, columns=20)
    with threadpool_limits(1):
        expected = linear_fit(*arguments, threads=1).predictions
    with threadpool_limits(3):
        np.testing.assert_array_equal(linear_fit(*arguments, threads=3).predictions, expected)


def test_the_penalty_keeps_a_wide_table_of_noise_near_the_constant():
    random = np.random.default_rng(1)
    whole, train = Sample(random.integers(2, size=400), task_of(2)), np.arange(400) < 100
    found = linear_fit(random.normal(size=(400, 300)), np.full(300, -1), whole, train)
    assert METRICS["brier"].score(whole, found.predictions) < 0.27


def test_folds_keep_groups_whole():
    random = np.random.default_rng(2)
    group = np.repeat(np.arange(100), 12)
    whole = Sample(random.integers(2, size=100)[group], task_of(2), group=group)
    found = linear_fit(group[:, None] * 1.0, np.array([100]), whole, np.ones(1200, bool))
    assert METRICS["brier"].score(whole, found.predictions) > 0.23


def test_thousands_of_levels_are_learned_and_rare_or_new_ones_pooled():
    random = np.random.default_rng(3)
    level = np.append(random.integers(3000, size=40_000), [3000, 3001, 3000, 3001, 3002])
    whole = Sample(random.normal(size=3003)[level] + random.normal(0, 0.3, len(level)))
    train = np.append(np.arange(40_000) % 4 > 0, [True, True, False, False, False])
    found = linear_fit(level[:, None] * 1.0, np.array([3002]), whole, train)
    assert METRICS["rmse"].score(whole.take(~train), found.predictions[~train]) < 0.4
    assert np.ptp(found.predictions[-3:]) == 0


@pytest.mark.parametrize("n_classes", [0, 2])
def test_extreme_blank_and_constant_columns_do_no_harm(n_classes):
    values, level_counts, whole, train = table(n_classes)
    metric = "brier" if n_classes else "rmse"
    expected = METRICS[metric].score(whole, linear_fit(values, level_counts, whole, train).predictions)
    values[:, 1] *= 1e307 / np.abs(values[:, 1]).max()
    values[:, 2] = values[:, 2] * 1e-3 + 1e6
    values[np.argmax(values[:, 3]), 3] = np.inf
    padded = np.column_stack([values, np.full((len(values), 3), [np.nan, 0.1, np.inf])])
    found = linear_fit(padded, np.append(level_counts, [-1] * 3), whole, train)
    assert METRICS[metric].score(whole, found.predictions) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("training_rows", [1, 2, 3, 99, 100])
def test_every_class_keeps_its_column_however_few_rows_it_has(training_rows):
    whole = Sample(np.append(np.arange(99) % 2 * 2, 1), task_of(3))
    values = np.random.default_rng(4).normal(size=(100, 2))
    found = linear_fit(values, np.full(2, -1), whole, np.arange(100) < training_rows)
    assert found.predictions.shape == (100, 3)
    first, *others = found.predictions.sum(axis=1)
    np.testing.assert_allclose(others, 1)
    np.testing.assert_allclose(first, np.nan if training_rows == 1 else 1)  # a lone row has no others to learn from


def test_a_long_table_is_fitted_on_a_sample_in_bounded_memory_and_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_CELLS", 200_000)
    values, level_counts, whole, train = table(2, rows=200_000, columns=40)
    linear_fit(*table(2))  # imports are not what is measured
    problem = problem_of(values, level_counts, whole, train)
    tracemalloc.start()
    found = fit_problem(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes
    assert "4,080 of 150,000" in found.notes[0]
    assert METRICS["brier"].score(whole, found.predictions) < 0.7 * METRICS["brier"].score(
        whole, whole.take(train).constant(len(train))
    )


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_its_members_give_its_predictions(n_classes):
    values, _, _, train = arguments = table(n_classes)
    found = linear_fit(*arguments)
    for member, rows in [(*found.members, ~train), *found.out_of_fold]:
        np.testing.assert_array_equal(member.predict(values[rows]), found.predictions[rows])
    np.testing.assert_array_equal(sum(rows for _, rows in found.out_of_fold), train)
    assert found.fold_predictions is None


def test_a_refit_keeps_the_penalty_and_learns_the_new_levels():
    values, level_counts, whole, train = table(0)
    found = linear_fit(values, level_counts, whole, train)
    values[~train, -1] = 4
    wider = values, np.append(level_counts[:-1], 5), whole, np.ones(len(train), bool)
    (expected,) = linear_fit(*wider, penalty=found.settings["penalty"]).members
    (member,) = found.refit(encoded(*wider))
    np.testing.assert_array_equal(member.predict(values), expected.predict(values))


def by_time(values, level_counts, whole):
    """Four blocks of 100 rows, of which the last three are scored from rolling origins."""
    plan = Plan(np.zeros(400, int), np.arange(400) // 100, is_by_time=True, choose_on="validation")
    return replace(problem_of(values, level_counts, whole, plan.fitted), plan=plan)


def test_each_planned_fold_learns_from_its_own_rows_alone():
    values, level_counts, whole, _ = table(0)
    problem = by_time(values, level_counts, whole)
    found = fit_problem(problem, 3.0).fold_predictions
    assert np.isnan(found[:100]).all()
    for fitted, scored in problem.plan.folds:
        (alone,) = linear_fit(values[fitted], level_counts, whole.take(fitted), fitted[fitted], 3.0).members
        np.testing.assert_allclose(found[scored], alone.predict(values[scored]))


def test_by_time_the_penalty_is_chosen_on_rolling_origins():
    """The slope holds in the first block alone: it helps on shuffled folds, and only harms a forecast."""
    values = np.random.default_rng(5).normal(size=(400, 1))
    arguments = values, np.array([-1]), Sample(values[:, 0] * (np.arange(400) < 100))
    assert linear_fit(*arguments, np.ones(400, bool)).settings["penalty"] <= 100
    assert fit_problem(by_time(*arguments)).settings["penalty"] >= 1e4


@pytest.mark.parametrize(
    ("kind", "time", "penalty", "expected"),
    [
        ("numeric", None, "auto", [110, 99 + 3 * np.arange(100).std(), 99 + 3 * np.arange(100).std()]),
        ("date", None, "auto", [110, 500, 99 + 30 * np.arange(100).std()]),
        ("numeric", "x0", "auto", [110, 500, 99 + 30 * np.arange(100).std()]),
        ("numeric", None, "none", [110, 500, 1e6]),
    ],
)
def test_a_far_value_is_bounded_but_time_and_the_plain_fit_follow_the_trend(kind, time, penalty, expected):
    values = np.append(np.arange(100.0), [110, 500, 1e6])
    problem = problem_of(values[:, None], np.array([-1]), Sample(values), values < 100)
    found = fit_problem(replace(problem, schema=Schema((Column("x0", kind),))), penalty, time=time)
    np.testing.assert_allclose(found.predictions[100:], expected, rtol=1e-3)


def test_rare_levels_of_a_long_table_are_fitted_to_the_end():
    random = np.random.default_rng(6)
    level = np.append(random.integers(400, size=20_000), np.full(20, 400))
    whole = Sample(np.where(level == 400, 1, random.integers(2, size=len(level))), task_of(2))
    (member,) = linear_fit(level[:, None] * 1.0, np.array([401]), whole, level >= 0, 1.0).members
    # Its coefficient b solves b = 20 (1 - p), where p = 1 / (1 + exp(-b)).
    assert member.predict(np.array([[400.0]]))[0, 1] == pytest.approx(0.8936, abs=0.02)


@pytest.mark.parametrize("only", [0, 1])
def test_rows_of_one_class_of_two_predict_it_with_certainty(only):
    values, level_counts, whole, _ = table(2)
    found = linear_fit(values, level_counts, whole, whole.target == only)
    np.testing.assert_array_equal(found.predictions[:, only], 1)


@pytest.mark.parametrize("penalty", ["none", 1e-3, 1e6])
def test_separable_and_collinear_columns_are_fitted_without_a_warning(penalty):
    column = np.linspace(-1, 1, 200)
    whole = Sample((column > 0) * 1, task_of(2))
    found = linear_fit(np.column_stack([column, 2 * column]), np.full(2, -1), whole, np.arange(200) % 4 > 0, penalty)
    np.testing.assert_array_equal(found.predictions[[0, 196], 1] > found.predictions[100, 1], [False, True])


def test_an_iterative_fit_stops_when_asked():
    values, _, whole, _ = table(2)
    solver = Solver(is_direct=False)
    solver.stop.set()
    with pytest.raises(Stopped):
        solver.fit(values[:, 1:], whole, 1.0, None)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_member_obeys_only_the_directions_of_its_slopes(n_classes):
    (member,) = linear_fit(*table(n_classes)).members
    assert obeys(member, np.zeros(5))
    assert obeys(member, np.array([1, -1, 0, 0, 0]))
    assert not obeys(member, np.array([1, 1, 0, 0, 0]))
    assert not obeys(member, np.array([-1, 0, 0, 0, 0]))
    assert not obeys(member, np.array([0, 0, 0, 0, 1]))


def test_the_constant_is_the_weighted_training_mean():
    train, weight = np.array([True, True, False]), np.array([1.0, 3, 100])
    np.testing.assert_allclose(Sample(np.array([0.0, 4, 9]), task_of(0), weight).take(train).constant(3), 3)
    np.testing.assert_allclose(Sample(np.arange(3), task_of(3), weight).take(train).constant(3), [[0.25, 0.75, 0]] * 3)


@pytest.mark.parametrize(("n_classes", "rows", "columns"), [(0, 400, 4), (3, 400, 4), (2, 40, 60)])
def test_the_member_knows_each_columns_mean_term(n_classes, rows, columns):
    values, level_counts, whole, train = table(n_classes, rows, columns)
    (member,) = linear_fit(values, level_counts, whole, train, penalty=1.0).members
    expected = np.average(member.terms(values[train]), axis=0, weights=whole.weight[train])
    np.testing.assert_allclose(member.means, expected, atol=1e-12)
