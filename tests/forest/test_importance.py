from collections import defaultdict
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from forest import Dataset, Settings, fit, importance, importances, in_bag
from tests.forest.plain_forest import leaf_of, leaf_value, mixed_table, node_of, path_of

OUT_OF_BAG = ("permutation", "corrected")


def plain_gains(trees, dataset, settings, tree):
    """The definitions of impurity and corrected importance, node by node."""
    draws, members = in_bag(dataset, settings, tree), defaultdict(list)
    for row in np.flatnonzero(dataset.train):
        for index in path_of(trees, tree, dataset.values[row]):
            members[index].append(row)

    def impurities(index):
        rows = np.array(members[index])
        inside, outside = np.repeat(dataset.target[rows], draws[rows]), dataset.target[rows[draws[rows] == 0]]
        share = len(inside) / draws.sum()
        if dataset.n_classes:
            ours, theirs = (np.bincount(part, minlength=dataset.n_classes) for part in (inside, outside))
            corrected = 1 - ours @ theirs / len(inside) / len(outside) if len(outside) else np.nan
            return share * np.array([1 - ours @ ours / len(inside) ** 2, corrected])
        corrected = inside.var() + np.mean((outside - inside.mean()) ** 2) if len(outside) else np.nan
        return share * np.array([inside.var(), corrected])

    gains = np.zeros((dataset.n_columns, 2))
    for index in list(members):
        _, column, child = node_of(trees, tree, index)
        if child > 0:
            gains[column // 2] += np.nan_to_num(impurities(index) - impurities(child) - impurities(child + 1))
    return gains


def plain_rises(trees, dataset, settings, tree):
    """Every OOB row is scored again in full, with the donors that the kernel gives it."""
    plan = importance._OutOfBag(trees, dataset, settings, [], importance.deal_buckets(dataset, settings.seed))
    parts = [plan.shuffled[part][in_bag(dataset, settings, tree)[plan.shuffled[part]] == 0] for part in plan.parts]
    out = np.concatenate(parts)
    donors = np.concatenate([np.roll(part, -1 - int(plan.turns[tree] * (len(part) - 1))) for part in parts])
    actual = np.eye(dataset.n_classes)[dataset.target[out]] if dataset.n_classes else dataset.target[out]

    def loss(values):
        errors = np.array([leaf_value(trees, tree, leaf_of(trees, tree, row)) for row in values]) - actual
        by_row = np.square(errors).reshape(len(out), -1).sum(axis=1) / (2 if dataset.n_classes == 2 else 1)
        return np.average(by_row, weights=dataset.weight[out])

    swapped = (np.where(column, dataset.values[donors], dataset.values[out]) for column in np.eye(5, dtype=bool))
    return np.array([loss(values) for values in swapped]) - loss(dataset.values[out])


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_impurity_and_corrected_follow_their_definitions(n_classes):
    dataset, settings = mixed_table(n_classes), Settings(2, lsize=2)
    trees = fit(dataset, settings, 3)
    found = importances(trees, dataset, settings)
    impurity, corrected = np.mean([plain_gains(trees, dataset, settings, tree) for tree in range(3)], axis=0).T
    assert_allclose(found["impurity"].values, impurity, rtol=1e-5)
    assert_allclose(found["corrected"].values, corrected, atol=1e-12)


@pytest.mark.parametrize(("n_classes", "rows", "plain"), [(0, 200, False), (2, 4000, True), (4, 2000, False)])
def test_permutation_equals_scoring_every_shuffled_row_again(n_classes, rows, plain, monkeypatch):
    monkeypatch.setattr(importance, "_VALUES_IN_A_PART", 5000)  # the larger tables go in parts
    dataset, settings = mixed_table(n_classes, rows, plain=plain, weight=np.arange(rows) % 4), Settings(2, lsize=2)
    trees = fit(dataset, settings, 3)
    found = importances(trees, dataset, settings, ["permutation"])
    rises = np.array([plain_rises(trees, dataset, settings, tree) for tree in range(3)])
    assert_allclose(found["permutation"].values, rises.mean(axis=0), atol=1e-12)
    assert_allclose(found["permutation_scaled"].values, rises.mean(axis=0) / rises.std(axis=0, ddof=1) * 3**0.5)


def test_mean_gain_divides_by_the_number_of_splits():
    """Gini falls from 5/8 to 1/4 at the root, and from 1/2 to 0 at the one other split."""
    dataset = Dataset.encode(np.array([[0, 0], [1, 0], [2, 0], [3, 0.0]]), [0, 0, 1, 2], n_classes=3)
    settings = Settings(2, replace=False)
    found = importances(fit(dataset, settings, 2), dataset, settings)
    assert_allclose(found["mean_gain"].values, [(3 / 8 + 1 / 2) / 2, 0], rtol=1e-6)
    assert np.isnan([found[measure] for measure in OUT_OF_BAG]).all()  # no row is out of bag


def test_threads_change_no_bit():
    dataset, settings = mixed_table(3, group=np.arange(200) // 2), Settings(2)
    trees = fit(dataset, settings, 150)
    one, many = (importances(trees, dataset, settings, threads=threads) for threads in (1, 7))
    for measure in OUT_OF_BAG:
        assert_array_equal(one[measure], many[measure])


def test_resuming_from_any_block_changes_no_bit():
    dataset, settings, saved = mixed_table(0), Settings(2), {}
    trees = fit(dataset, settings, 70)
    whole = importances(trees, dataset, settings, on_block=lambda done, sums: saved.update({done: deepcopy(sums)}))
    assert list(saved) == [32, 64, 70]
    for sums in saved.values():
        resumed = importances(trees, dataset, settings, threads=2, resume=sums)
        assert_array_equal([resumed[name] for name in OUT_OF_BAG], [whole[name] for name in OUT_OF_BAG])


def test_a_table_laid_out_in_parts_gives_the_same_corrected_importance(monkeypatch):
    dataset, settings = mixed_table(0, rows=4000), Settings(2, lsize=10)
    trees = fit(dataset, settings, 30)
    whole = importances(trees, dataset, settings)
    monkeypatch.setattr(importance, "_VALUES_IN_A_PART", 5000)
    parts = importances(trees, dataset, settings)
    assert_array_equal(parts["corrected"], whole["corrected"])


def noisy_dataset(seed, design):
    """A weak 0/1 signal, then noise with 2, 20 and 1,000 values."""
    random, rows = np.random.default_rng(seed), 360
    unit = np.arange(rows) // (4 if design == "groups" else 1)
    values = np.column_stack([random.integers(0, count, rows)[unit] for count in (2, 2, 20, 1000)]).astype(float)
    target = 0.6 * values[:, 0] + random.normal(size=rows)[unit]
    if design == "groups":
        return Dataset.encode(values, target, group=unit)
    weight = np.where(target > 1, 5.0, 1.0) if design == "weights" else None
    return Dataset.encode(values, target > 1, n_classes=2, weight=weight, level_counts=[-1, -1, 20, -1])


@pytest.mark.parametrize("design", ["rows", "groups", "weights"])
def test_noise_averages_zero_and_a_weak_signal_is_found(design):
    runs = []
    for seed in range(50):
        dataset, settings = noisy_dataset(seed, design), Settings(2, seed=seed)
        runs.append(importances(fit(dataset, settings, 60), dataset, settings))
    assert np.mean([run["impurity"].values for run in runs], axis=0).argmax() == 3  # the bias to be corrected
    for measure in OUT_OF_BAG:
        values, errors = np.array([run[measure] for run in runs]).transpose(1, 0, 2)
        z = values.mean(axis=0) / values.std(axis=0) * len(runs) ** 0.5
        assert z[0] > 5
        assert np.abs(z[1:]).max() < 3
        assert np.mean(np.abs(values[:, 1:]) > 1.98 * errors[:, 1:]) <= 0.1
        assert 0.5 < np.mean(values[:, 1:].std(axis=0) / errors[:, 1:].mean(axis=0)) < 1.3  # nor needlessly wide


def test_an_unknown_measure_is_refused():
    dataset, settings = mixed_table(0), Settings(1)
    with pytest.raises(ValueError, match="no importance 'shap'"):
        importances(fit(dataset, settings, 1), dataset, settings, ["shap"])
