"""Contributions against their definition: every subset of the predictors, tried in turn."""

from dataclasses import replace
from itertools import product
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import forest
from forest import BoostedMember, Dataset, Explainer, ForestMember, Model, Settings, Trees, fit
from forest.contributions import MemberExplainer
from forest.kernels.nodes import NODE
from forest.trees import level_starts
from tests.forest.plain_forest import mixed_table, node_of
from tests.forest.test_members import LINKS, blend, boosted, linear


def odd_rows():
    """Ordinary rows, then gaps, infinities and a level never seen."""
    odd = [[np.nan] * 5, [np.inf, -np.inf, 0, 6, np.nan], [-np.inf, np.inf, 1, np.nan, 0]]
    return np.vstack([mixed_table(0, rows=20, seed=1).values[:6], odd])


def expected_values(trees, tree, row, subsets):
    """The tree's expected outputs for each subset of known predictors, [subsets, outputs]."""
    weights, values = trees.weights_and_values(tree)

    def below(index):
        cut, column, child = node_of(trees, tree, index)
        if child <= 0:
            return np.tile(values[index], (len(subsets), 1))
        value, levels = row[column // 2], trees.level_counts[column // 2]
        if levels >= 0:
            slot = 0 if np.isnan(value) else 1 + int(value)
            value = trees.ranks_of(tree)[level_starts(trees.level_counts)[column // 2] + slot]
        share = weights[child + 1] / weights[index] if weights[index] else 0.5
        right = np.where(subsets[:, [column // 2]], column % 2 if np.isnan(value) else value > cut, share)
        return (1 - right) * below(child) + right * below(child + 1)

    return below(0)


def brute_force(trees, row):
    """The base[outputs] and the Shapley values[columns, outputs] of the sum of the trees."""
    columns = len(row)
    subsets = np.array(list(product([False, True], repeat=columns)))
    worth = sum(expected_values(trees, tree, row, subsets) for tree in range(len(trees)))
    shapley = []
    for known in subsets.T:
        weights = [1 / (columns * comb(columns - 1, size)) for size in subsets[~known].sum(axis=1)]
        shapley.append(weights @ (worth[known] - worth[~known]))
    return worth[0], np.array(shapley)


def assert_exact(member, rows):
    explainer, is_forest = MemberExplainer(member), isinstance(member, ForestMember)
    divisor, first_score = (len(member.trees), 0) if is_forest else (1, member.base)
    for row, found in zip(rows, explainer.raw_contributions(rows), strict=True):
        base, shapley = brute_force(member.trees, row)
        assert_allclose(found, shapley / divisor, rtol=0, atol=1e-13)
        assert_allclose(explainer.raw_base, first_score + base / divisor, rtol=0, atol=1e-13)


@pytest.mark.parametrize("n_classes", [0, 2, 5, 70])
@pytest.mark.parametrize("lsize", [1, 6])
def test_a_forests_are_exact(n_classes, lsize):
    dataset = mixed_table(n_classes, weight=np.linspace(0.1, 3, 200))
    assert_exact(ForestMember(fit(dataset, Settings(2, lsize=lsize), 2)), odd_rows())


@pytest.mark.parametrize("link", ["identity", "softmax"])
def test_boosted_trees_are_exact_on_the_raw_score(link):
    assert_exact(boosted(link), odd_rows())


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_fitted_boosters_are_exact(symmetric):
    dataset = mixed_table(3)
    model = forest.BoostingClassifier(max_iter=10, min_samples_leaf=2, symmetric=symmetric, categorical_features=[3])
    assert_exact(model.set_params(random_state=0).fit(dataset.values, dataset.target).member_, odd_rows())


def comb_tree(columns, weights):
    """Each split has a leaf on its left, and the next split on its right."""
    random, nodes = np.random.default_rng(0), np.zeros(2 * len(columns) + 1, NODE)
    nodes["cut"] = random.normal(size=len(nodes))
    nodes["cut"][:-1:2] -= 1
    nodes["column"][:-1:2], nodes["child"][:-1:2] = 2 * np.array(columns), np.arange(1, len(nodes), 2)
    leaf_weights = np.zeros(len(nodes))
    leaf_weights[nodes["child"] == 0] = weights
    trees = Trees.of(nodes, leaf_weights, [0, len(nodes)], np.full(max(columns) + 1, -1), np.zeros((1, 0)))
    return BoostedMember(trees, base=np.zeros(1), link="identity")


def test_long_paths_and_leaves_without_weight_are_exact():
    columns = [*range(11), 3, 3, 0, 7]
    weights = np.append(np.linspace(1, 9, 13), [0, 0, 0])
    assert_exact(comb_tree(columns, weights), np.random.default_rng(1).normal(size=(4, 11)))


def test_hundreds_of_predictors_on_one_path_still_add_up():
    member = comb_tree(list(range(300)), 1.02 ** np.arange(301))
    rows, explainer = np.random.default_rng(1).normal(3, size=(20, 300)), Explainer([member])
    assert_allclose(explainer.base + explainer.contributions(rows).sum(axis=1), member.predict(rows), atol=1e-11)


@pytest.mark.parametrize("scale", [0.0, 1e-300, 1e307])
def test_targets_of_any_size_add_up(scale):
    plain = mixed_table(0, plain=True)
    member = ForestMember(fit(Dataset.encode(plain.values, plain.target * scale), Settings(2), 40))
    explainer = Explainer([member])
    totals = explainer.base + explainer.contributions(plain.values).sum(axis=1)
    assert_allclose(totals, member.predict(plain.values), rtol=0, atol=1e-12 * scale)


@pytest.mark.parametrize("link", LINKS)
def test_a_blend_adds_up_with_the_same_bits_in_any_batch_and_after_saving(link, tmp_path, monkeypatch):
    model, values = blend(link), np.vstack([odd_rows(), mixed_table(0, rows=3000, seed=1).values])
    explainer = Explainer(model.members)
    whole = explainer.contributions(values)
    assert_allclose(explainer.base + whole.sum(axis=1), model.predict_matrix(values), rtol=1e-10, atol=1e-10)
    assert_allclose(whole, sum(each.weight * MemberExplainer(each).contributions(values) for each in model.members))
    assert_array_equal([explainer.contributions(values[[row]])[0] for row in range(70)], whole[:70])
    assert explainer.contributions(values[:0]).shape == (0, *whole.shape[1:])
    model.save(tmp_path / "model.npz")
    monkeypatch.setattr("forest.tree_shap._MOST_NODES", 40)
    monkeypatch.setattr("forest.tree_shap._VISITS_FOR_A_THREAD", 1)
    loaded = Explainer(Model.load(tmp_path / "model.npz").members)
    assert_array_equal(loaded.contributions(np.asfortranarray(values), threads=3), whole)
    assert_array_equal(loaded.base, explainer.base)


@pytest.mark.parametrize("link", ["log", "logistic", "softmax"])
def test_a_link_carries_them_by_its_mean_slope(link):
    explainer, rows, inverse = MemberExplainer(linear(link)), odd_rows(), LINKS[link][1]
    raw, expected = explainer.raw_contributions(rows), 0
    for along in (np.arange(400) + 0.5) / 400:
        scores = explainer.raw_base + along * raw.sum(axis=1)
        rises = [inverse(scores + 1e-6 * own) - inverse(scores - 1e-6 * own) for own in raw.transpose(1, 0, 2)]
        expected += np.stack(rises, axis=1) / 2e-6 / 400
    assert_allclose(explainer.contributions(rows), expected, rtol=1e-4, atol=3e-3 if link == "softmax" else 1e-6)


@pytest.mark.parametrize("link", ["logistic", "softmax"])
@pytest.mark.parametrize("steepness", [0, 1, 1e4])
def test_flat_and_saturated_scores_and_impossible_classes_add_up(link, steepness):
    member = linear(link)
    terms = {name: getattr(member, name) * steepness for name in ("slopes", "missing", "levels", "means")}
    for base in (member.base, np.append(-np.inf, member.base[1:])):
        explainer = Explainer([changed := replace(member, base=base, **terms)])
        totals = explainer.base + explainer.contributions(odd_rows()).sum(axis=1)
        assert_allclose(totals, changed.predict(odd_rows()), atol=1e-9)


def test_a_model_of_format_1_and_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match=r"format 1.*Tune or fit it again"):
        Explainer(Model.load(Path(__file__).with_name("model_format_1.npz")).members)
    for member in blend("identity").members:
        with pytest.raises(ValueError, match="needs rows of 5 values"):
            Explainer([member]).contributions(np.zeros((2, 4)))


@pytest.mark.parametrize(
    ("model", "n_classes", "explained"),
    [
        (forest.RandomForestRegressor(5), 0, lambda model, X: model.predict(X)),
        *(
            (forest.RandomForestClassifier(5), classes, lambda model, X: model.predict_proba(X))
            for classes in (1, 2, 3)
        ),
        (forest.BoostingRegressor(max_iter=5), 0, lambda model, X: model.predict(X)),
        (forest.BoostingRegressor("poisson", max_iter=5), 3, lambda model, X: np.log(model.predict(X))),
        *((forest.BoostingClassifier(max_iter=5), k, lambda model, X: model.decision_function(X)) for k in (2, 3)),
    ],
)
def test_an_estimators_shap_values_add_up(model, n_classes, explained):
    dataset = mixed_table(n_classes if n_classes != 1 else 2)
    X = pd.DataFrame(dataset.values, columns=list("abcde")).astype({"d": "category"}).assign(constant=1)
    with pytest.raises(NotFittedError):
        model.shap_values(X)
    model.set_params(random_state=0).fit(X, dataset.target * (n_classes != 1))
    values, expected = model.shap_values(X), explained(model, X)
    assert values.shape == (200, 6, *expected.shape[1:])
    assert np.shape(model.expected_value_) == expected.shape[1:]
    assert_allclose(model.expected_value_ + values.sum(axis=1), expected, atol=1e-10)
    assert not values[:, 5].any()
