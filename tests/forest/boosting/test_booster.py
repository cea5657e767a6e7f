import hashlib
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error

from forest import (
    BinnedTable,
    Booster,
    BoostingSettings,
    Column,
    Dataset,
    Model,
    Schema,
    StopFlag,
    Stopped,
    booster_bytes,
)
from forest.boosting import booster as booster_module
from tests.forest.boosting.plain_booster import TASKS, plain_scores, random_table

SHAPES = {"best": {}, "random": {"random_cuts": True}, "symmetric": {"symmetric": True, "score_noise": 1.0}}
any_task, any_shape = pytest.mark.parametrize("task", TASKS), pytest.mark.parametrize("shape", SHAPES)


def settings_for(task, shape="best", **changes):
    usual = {"leaves": 8, "min_leaf": 5, "column_fraction": 0.7, "sample_fraction": 0.8, "l2": 1.0}
    return BoostingSettings(loss="poisson" if task == "poisson" else "auto", **usual | SHAPES[shape] | changes)


def fitted(table, settings, rounds=10, threads=1, n_fit=None):
    """On the first two thirds of the rows, scoring the rest."""
    fit = np.arange(table.dataset.n_rows) < (n_fit or table.dataset.n_rows * 2 // 3)
    booster = Booster(table, fit, ~fit, settings)
    booster.advance(rounds, threads=threads)
    return booster


def content(member):
    trees = member.trees
    return b"".join(each.tobytes() for each in (member.base, trees.nodes, trees.leaf_weights, trees.level_ranks))


def with_changes(table, **changes):
    old = table.dataset
    parts = {name: getattr(old, name) for name in ("values", "target", "level_counts", "n_classes", "weight", "train")}
    return BinnedTable.of(Dataset.encode(**parts | changes))


@any_task
@pytest.mark.parametrize(
    ("table_has", "changes"),
    [
        ({}, {"l2": 0.0, "min_leaf": 20}),
        ({"gaps": True, "weights": True, "columns": 10}, {"depth": 3, "leaves": 6}),
        ({"gaps": True}, {"symmetric": True}),
    ],
)
def test_the_fit_is_the_plain_boosters(task, table_has, changes):
    table = random_table(task, distinct=8, **table_has)
    settings = settings_for(task, column_fraction=1, sample_fraction=1, learning_rate=0.3, **changes)
    scores = fitted(table, settings, 3, n_fit=600).member().raw_scores(table.dataset.values)
    np.testing.assert_allclose(scores, plain_scores(table.dataset, settings, 3), atol=1e-4)


@pytest.mark.parametrize("task", ["squared_error", "two"])
def test_the_monotone_fit_is_the_plain_boosters(task):
    table = random_table(task, distinct=8, gaps=True)
    settings = settings_for(task, column_fraction=1, sample_fraction=1, monotone=(1, 1, -1, 0, 0))
    scores = fitted(table, settings, 3, n_fit=600).member().raw_scores(table.dataset.values)
    np.testing.assert_allclose(scores, plain_scores(table.dataset, settings, 3), atol=1e-4)


@any_task
@any_shape
def test_stored_trees_give_the_scores_and_losses_that_the_booster_tracked(task, shape):
    table = random_table(task, 1500, gaps=True, weights=True, levels=(4, 700), distinct=5000)
    booster, dataset = fitted(table, settings_for(task, shape), 20), table.dataset
    values, target, weight = (each[booster.scored_rows] for each in (dataset.values, dataset.target, dataset.weight))
    np.testing.assert_allclose(booster.member().raw_scores(values), booster.raw_scores(), atol=1e-12)
    np.testing.assert_allclose(booster.member().predict(values), booster.predictions(), atol=1e-12)
    loss = log_loss if TASKS[task] else mean_poisson_deviance if task == "poisson" else mean_squared_error
    for rounds in (1, 7, 20):
        predicted = booster.member(rounds).predict(values)
        assert booster.losses[rounds] == pytest.approx(loss(target, predicted, sample_weight=weight), rel=1e-5)
        if TASKS[task]:
            errors = np.square(predicted - np.eye(TASKS[task])[target]).sum(axis=1) / (2 if task == "two" else 1)
        else:
            errors = np.square(predicted - target)
        assert booster.squared_errors[rounds] == pytest.approx(np.average(errors, weights=weight), rel=1e-5)
    assert len(booster.losses) == 21 and booster.losses[20] < booster.losses[0]


@any_task
@any_shape
def test_threads_pauses_and_later_rounds_change_nothing(task, shape):
    table = random_table(task, 1500, columns=20, gaps=True, weights=True, levels=(300,))
    whole = fitted(table, settings_for(task, shape), 12)
    with patch.object(booster_module, "_CELLS_FOR_A_THREAD", 1):
        parts = fitted(table, settings_for(task, shape), 5, threads=3)
        assert content(parts.member()) == content(whole.member(5))
        parts = pickle.loads(pickle.dumps(parts))
        parts.advance(7, threads=2)
    assert content(parts.member()) == content(whole.member())
    assert parts.losses.tobytes() == whole.losses.tobytes()
    assert parts.raw_scores().tobytes() == whole.raw_scores().tobytes()


def test_progress_goes_through_a_file_without_pickle(tmp_path):
    table, settings = random_table("two"), settings_for("two")
    np.savez(tmp_path / "progress.npz", allow_pickle=False, **fitted(table, settings, 4).arrays())
    booster = fitted(table, settings, 0)
    with np.load(tmp_path / "progress.npz") as arrays:
        booster.restore(arrays)
    booster.advance(6)
    assert content(booster.member()) == content(fitted(table, settings, 10).member())


def test_score_noise_varies_the_columns_that_trees_split_first():
    def first_columns(noise):
        settings = BoostingSettings(learning_rate=1e-6, leaves=2, score_noise=noise)
        trees = fitted(random_table("squared_error"), settings, 60).member().trees
        return set(trees.nodes["column"][trees.starts[:-1]] // 2)

    assert first_columns(0) == first_columns(0.1) == {0}
    assert first_columns(30) == set(range(5))


def test_the_seed_changes_the_draws():
    table = random_table("two")
    assert len({content(fitted(table, settings_for("two", seed=seed)).member()) for seed in (0, 1, -1)}) == 3


@any_task
def test_held_out_rows_have_no_effect_on_the_trees(task):
    train = np.arange(900) < 600
    table = random_table(task, 900, gaps=True, weights=True, levels=(5, 200), distinct=5000, train=train)
    other, dataset = random_table(task, 900, weights=True, levels=(5, 200), seed=1).dataset, table.dataset
    changed = with_changes(
        table,
        values=np.where(train[:, np.newaxis], dataset.values, other.values),
        target=np.where(train, dataset.target, other.target),
        weight=np.where(train, dataset.weight, other.weight),
    )
    alone = Booster(changed, train, [], settings_for(task))
    alone.advance(10)
    assert content(alone.member()) == content(fitted(table, settings_for(task)).member())
    assert np.isnan(alone.losses).all()


@any_shape
@pytest.mark.parametrize("task", ["squared_error", "poisson", "two"])
def test_predictions_are_monotone_where_asked(task, shape):
    table = random_table(task, 900, gaps=True, weights=True, levels=(6,))

    def steps(column, monotone):
        member = fitted(table, settings_for(task, shape, leaves=16, monotone=monotone), 60).member()
        values = np.repeat(table.dataset.values[:100], 50, axis=0)
        values[:, column] = np.tile(np.linspace(-2.5, 2.5, 50), 100)
        return np.diff(member.raw_scores(values).reshape(100, 50))

    for column, sign in enumerate((1, -1, 1)):
        assert (sign * steps(column, (1, -1, 1, 0, 0, 0)) >= 0).all()
        assert (sign * steps(column, ()) < 0).any()
    assert steps(0, (1, -1, 1, 0, 0, 0)).max() > 0


@any_task
def test_a_weight_is_a_number_of_repeats(task):
    table, repeats = random_table(task, distinct=8), np.tile([0, 1, 2], 200)
    rows, settings = np.repeat(np.arange(600), repeats), settings_for(task, sample_fraction=1, min_leaf=1, l2=0.0)
    weighted = fitted(with_changes(table, weight=repeats * 1e-200), settings, 3, n_fit=600).member()
    repeated = Booster(table, rows, [], settings)
    repeated.advance(3)
    values = table.dataset.values[rows]
    np.testing.assert_allclose(weighted.raw_scores(values), repeated.member().raw_scores(values), atol=1e-4)


def test_leaves_weigh_all_fitting_rows_and_hold_min_leaf():
    booster = fitted(random_table("squared_error"), settings_for("squared_error", min_leaf=30, leaves=99))
    trees = booster.member().trees
    assert [trees.weights_and_values(tree)[0][0] for tree in range(10)] == [400] * 10
    assert trees.leaf_weights[trees.nodes["child"] == 0].min() >= 30


@pytest.mark.parametrize("like", [-1.0, 1.0, 5.0])
def test_gaps_go_where_their_targets_say(like):
    values = np.tile([-1.0, 1.0, np.nan], 100)[:, np.newaxis]
    target = np.nan_to_num(values[:, 0], nan=like)
    member = fitted(BinnedTable.of(Dataset.encode(values, target)), BoostingSettings(learning_rate=1), 1).member()
    np.testing.assert_allclose(member.predict(values), target, atol=1e-5)
    assert len(member.trees.nodes) == (5 if like == 5 else 3)


def test_a_gap_never_seen_follows_the_larger_side():
    for values in ([0.0, 0.0, 1.0], [1.0, 1.0, 0.0]):
        column = np.tile(values, 100)
        table = BinnedTable.of(Dataset.encode(column[:, np.newaxis], column))
        member = fitted(table, BoostingSettings(learning_rate=1), 1).member()
        assert member.predict(np.array([[np.nan]]))[0] == pytest.approx(values[0], abs=1e-5)


def test_an_id_column_teaches_nothing_and_real_levels_do():
    random = np.random.default_rng(0)
    levels, noise = random.integers(1000, size=12_000), random.standard_normal(12_000)

    def share_of_loss_left(column, target):
        dataset = Dataset.encode(column[:, np.newaxis], target, level_counts=[column.max() + 1])
        losses = fitted(BinnedTable.of(dataset), settings_for("squared_error"), 60).losses
        return losses[-1] / losses[0]

    assert share_of_loss_left(np.arange(12_000), noise) < 1.01
    assert share_of_loss_left(levels, noise) < 1.02
    assert share_of_loss_left(levels, noise + random.standard_normal(1000)[levels]) < 0.62  # 0.56 is the best possible


@pytest.mark.parametrize("n_levels", [9, 300])
def test_a_level_never_seen_is_taken_for_an_average_one(n_levels):
    levels = np.random.default_rng(0).integers(n_levels, size=3000)
    dataset = Dataset.encode(levels[:, np.newaxis], levels % 3 - 1.0, level_counts=[n_levels + 1])
    member = fitted(BinnedTable.of(dataset), settings_for("squared_error"), 80).member()
    low, high, absent, unseen, missing = member.predict(np.array([[0], [2], [n_levels], [n_levels + 1], [np.nan]]))
    assert low < -0.8 and high > 0.8
    assert absent == unseen == missing and abs(unseen) < 0.4


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 1e12, 1e300])
def test_the_targets_scale_and_centre_do_not_matter(scale):
    table, settings = random_table("squared_error"), settings_for("squared_error")
    moved = fitted(with_changes(table, target=(table.dataset.target + 1e6) * scale), settings)
    np.testing.assert_allclose(moved.predictions() / scale - 1e6, fitted(table, settings).predictions(), atol=1e-4)


@any_task
def test_nothing_to_learn_gives_the_constant(task):
    table = random_table(task)
    for flat in (with_changes(table, values=np.full((600, 5), np.nan)), with_changes(table, target=np.zeros(600))):
        for n_fit in (1, 400):
            booster = fitted(flat, settings_for(task, "random", sample_fraction=1), n_fit=n_fit)
            predictions = booster.predictions()
            assert np.isfinite(booster.losses).all()
            np.testing.assert_allclose(predictions, predictions[[0] * len(predictions)], atol=1e-9)


def test_classes_that_can_be_told_apart_keep_finite_scores():
    column = np.arange(300.0) % 3
    for n_classes in (2, 3):
        table = BinnedTable.of(Dataset.encode(column[:, np.newaxis], column % n_classes, n_classes=n_classes))
        booster = fitted(table, BoostingSettings(learning_rate=1, sample_fraction=0.5), 300)
        assert np.isfinite(booster.raw_scores()).all() and booster.losses[-1] < 1e-3


@any_task
def test_a_saved_model_predicts_the_same(task, tmp_path):
    table = random_table(task, gaps=True, levels=(4, 150))
    members = tuple(fitted(table, settings_for(task, shape)).member(weight=0.5) for shape in ("best", "symmetric"))
    columns = [Column(f"x{number}", "numeric") for number in range(5)]
    columns += [Column(f"c{count}", "categorical", tuple(map(str, range(count)))) for count in (4, 150)]
    model = Model(members, Schema(tuple(columns)), tuple("abcd"[: TASKS[task]]))
    model.save(tmp_path / "model.npz")
    values = table.dataset.values
    assert Model.load(tmp_path / "model.npz").predict_matrix(values).tobytes() == model.predict_matrix(values).tobytes()


@any_task
def test_more_rounds_store_no_more_levels(task):
    booster = fitted(random_table(task, levels=(4, 150)), settings_for(task), 40)
    assert booster.member(40).trees.level_ranks.shape == booster.member(8).trees.level_ranks.shape


def test_a_stopped_booster_goes_on_as_if_it_had_not_stopped():
    table, settings, stop = random_table("two"), settings_for("two"), StopFlag()
    booster = fitted(table, settings, 3)
    threading.Timer(0.02, stop.set).start()
    with pytest.raises(Stopped):
        booster.advance(10**9, stop)
    booster.advance(2)
    assert content(booster.member()) == content(fitted(table, settings, booster.rounds).member())


@pytest.mark.parametrize("task", ["two", "many"])
def test_the_memory_estimate_is_near_and_above_the_use(task):
    table, settings = random_table(task, 30_000, columns=12, levels=(5, 900)), settings_for(task)
    fitted(table, settings, 1)
    tracemalloc.start()
    booster = fitted(table, settings, 20)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    kept, working = booster_bytes(table, 20_000, 10_000, settings, booster.rounds)
    assert held <= kept * 1.02 and kept < 1.5 * held
    assert peak <= (kept + working) * 1.1 and kept + working < 2 * peak


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("two", {"loss": "poisson"}, "does not suit classes"),
        ("squared_error", {"loss": "log_loss"}, "does not suit a numeric target"),
        ("squared_error", {"loss": "poisson"}, "at least 0"),
        ("many", {"monotone": (1, 0, 0, 0, 0, 0)}, "more than two classes"),
        ("two", {"monotone": (0, 0, 0, 0, 0, 1)}, "column 5 is categorical"),
        ("two", {"monotone": (1,)}, "each of 6 columns"),
        ("two", {"leaves": 1}, "leaves must be at least 2"),
        ("two", {"learning_rate": float("nan")}, "learning_rate must be above 0"),
        ("two", {"sample_fraction": 1.5}, "sample_fraction must be"),
    ],
)
def test_unsuitable_settings_are_refused(task, changes, message):
    with pytest.raises(ValueError, match=message):
        fitted(random_table(task, levels=(3,)), replace(BoostingSettings(), **changes))


@pytest.mark.parametrize("rows", [[], [600], [-1], [0.5], [True, False]])
def test_unusable_rows_are_refused(rows):
    with pytest.raises(ValueError, match="rows"):
        Booster(random_table("two"), rows, [], BoostingSettings())


@patch.object(booster_module, "_CELLS_FOR_A_THREAD", 1)
def digest():
    found = hashlib.sha256()
    for task in TASKS:
        table = random_table(task, 700, columns=11, gaps=True, weights=True, levels=(3, 300), distinct=900)
        for shape in SHAPES:
            for threads, monotone in ((1, ()), (3, (task != "many",) + (0,) * 12)):
                booster = fitted(table, settings_for(task, shape, monotone=monotone), threads=threads)
                found.update(b"".join(array.tobytes() for array in (booster.member().trees.nodes, booster.losses)))
    return found.hexdigest()


def test_a_generic_cpu_grows_the_same_trees_within_bounds():
    generic = subprocess.run(
        [sys.executable, "-c", "from tests.forest.boosting.test_booster import digest; print(digest())"],
        env=os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert generic.stdout.strip() == digest(), generic.stderr
