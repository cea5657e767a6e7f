"""Every node of grown trees against the plain splitter, through every search."""

import numpy as np
import pytest

from forest import Dataset, Settings, grow, workspace
from tests.forest.oracle import Splitter, goes_right, leaf_output, random_table, walk

TASKS = [(0, "auto"), (0, "poisson"), (2, "gini"), (2, "entropy"), (5, "gini"), (5, "entropy")]
CASES = {
    "plain": ({}, {}),
    "gaps and levels": ({"gaps": True, "levels": True}, {"lsize": 3}),
    "weights": ({"weights": True}, {"depth": 7, "min_weight_fraction_leaf": 0.01}),
    "min_leaf": ({"gaps": True}, {"min_leaf": 4, "replace": False, "sample_fraction": 0.7}),
    "min_leaf with weights": ({"weights": True, "gaps": True}, {"min_leaf": 5}),
}


def check_tree(dataset, settings, tree=0):
    trees, plain = grow(dataset, settings, range(tree, tree + 1)), Splitter(dataset, settings, tree)
    bag = np.flatnonzero(plain.draws)
    root_variance, gains = plain.impurity(bag) / plain.weight.sum(), np.zeros(dataset.n_columns)
    for nodes, values, place, depth, rows in walk(dataset, trees, 0, bag):
        node = nodes[place]
        may_split = (
            len(np.unique(dataset.target[rows])) > 1
            and plain.draws[rows].sum() >= 2 * settings.lsize
            and depth < (settings.depth or np.inf)
            and plain.impurity(rows) / plain.weight[rows].sum() >= settings.variance * root_variance
        )
        best = [plain.best_gain(rows, column) for column in values.T] if may_split else [None]
        assert (node["child"] > 0) == any(gain is not None for gain in best)
        if node["child"] <= 0:
            expected = plain.mean(rows)[1:] if dataset.n_classes == 2 else plain.mean(rows)
            np.testing.assert_allclose(leaf_output(nodes, place, dataset.n_classes), expected, atol=1e-10)
            continue

        right, column = goes_right(node, values[rows]), node["column"] // 2
        rivals = best if settings.numvars == dataset.n_columns else [best[column]]
        gain = plain.gain(rows, right)
        assert gain == pytest.approx(max(g for g in rivals if g is not None), abs=2e-5 * plain.impurity(rows))
        assert min(plain.draws[rows[right]].sum(), plain.draws[rows[~right]].sum()) >= settings.min_leaf
        gains[column] += gain / plain.weight.sum()
        present = ~np.isnan(values[rows, column])
        lower, upper = values[rows[present & ~right], column], values[rows[present & right], column]
        assert node["cut"] == ((lower.max() + upper.min()) / 2 if len(upper) else np.inf)
        excess = plain.weight[rows[right]].sum() / plain.weight[rows].sum() - 0.5
        if present.all() and dataset.level_counts[column] < 0 and abs(excess) > 1e-6:
            assert node["column"] % 2 == (excess > 0), "values missing later follow the heavier child"
    np.testing.assert_allclose(trees.column_totals(trees.uses["gain"]), gains, rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("case", CASES)
def test_every_split_is_the_best_one(n_classes, criterion, case):
    table, rules = CASES[case]
    check_tree(
        random_table(1, 450, n_classes, counts=criterion == "poisson", **table),
        Settings(10, criterion=criterion, **rules),
    )


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("case", CASES)
def test_large_nodes_find_the_best_cut_inside_a_bucket(n_classes, criterion, case):
    table, rules = CASES[case]
    settings = Settings(1, criterion=criterion, **rules | {"depth": 3})
    check_tree(random_table(2, 12_000, n_classes, counts=criterion == "poisson", **table), settings, tree=n_classes)


def test_variance_rule():
    check_tree(random_table(3, 500, 0), Settings(10, variance=0.3))


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("numvars", [1, 10])
def test_sorting_and_counting_grow_the_same_trees(monkeypatch, n_classes, criterion, case, numvars):
    table, rules = CASES[case]
    dataset, settings = (
        random_table(4, 900, n_classes, counts=criterion == "poisson", **table),
        Settings(numvars, criterion=criterion, **rules),
    )
    grown = []
    for limits in ((0, 0), (0, 256)):
        monkeypatch.setattr(workspace, "search_limits", lambda _, limits=limits: limits)
        grown.append(grow(dataset, settings, range(8)).nodes.tobytes())
    assert grown[0] == grown[1]


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("numvars", [3, 12])
def test_tabulating_grows_the_same_trees_too(monkeypatch, n_classes, criterion, case, numvars):
    table, rules = CASES[case]
    dataset = random_table(4, 900, n_classes, counts=criterion == "poisson", **table).with_columns([0, 1, 6, 7] * 3)
    settings = Settings(numvars, criterion=criterion, **rules)
    assert workspace.search_limits(dataset)[0] > 0
    tabulated = grow(dataset, settings, range(8))
    monkeypatch.setattr(workspace, "search_limits", lambda _: (0, 0))
    assert tabulated.nodes.tobytes() == grow(dataset, settings, range(8)).nodes.tobytes()


def test_a_column_with_more_values_than_16_bits_hold():
    rng = np.random.default_rng(5)
    values = rng.permutation(200_000)[:, None].astype(float)
    dataset = Dataset.encode(values, (values[:, 0] > 123_456) + rng.normal(size=len(values)))
    check_tree(dataset, Settings(1, depth=2))


@pytest.mark.parametrize("numvars", [1, 4, 9, 17])
def test_a_node_tries_numvars_columns(numvars):
    rng = np.random.default_rng(6)
    values = rng.random((60, 20))
    trees = grow(Dataset.encode(values, values[:, 13] > 0.5, n_classes=2), Settings(numvars, depth=1), range(4000))
    assert np.mean(trees.uses["column"] == 13) == pytest.approx(numvars / 20, abs=0.025)


@pytest.mark.parametrize(("n_classes", "class_weight"), [(2, (1, 9)), (5, (1, 9, 0.1, 1, 2)), (5, "balanced")])
def test_class_weights_can_shape_the_splits_alone(n_classes, class_weight):
    dataset = random_table(5, 400, n_classes, gaps=True, weights=True)
    weighted = grow(dataset, Settings(3, 10, class_weight=class_weight), range(1))
    trees = grow(dataset, Settings(3, 10, class_weight=class_weight, unweighted_leaves=True), range(1))
    splits, plain = weighted.nodes["child"] > 0, Splitter(dataset, Settings(3), 0)
    assert trees.nodes[splits].tobytes() == weighted.nodes[splits].tobytes()
    for nodes, _, place, _, rows in walk(dataset, trees, 0, np.flatnonzero(plain.draws)):
        if nodes[place]["child"] <= 0:
            expected = plain.mean(rows)[1:] if n_classes == 2 else plain.mean(rows)
            np.testing.assert_allclose(leaf_output(nodes, place, n_classes), expected, atol=1e-10)
