"""Ways of getting the same trees must give the same bits."""

from dataclasses import replace

import numpy as np
import pytest

from forest import Dataset, Grid, Settings, StopFlag, Stopped, StopRule, Trees, fit, grow, in_bag, sweep, workspace
from tests.forest.oracle import Splitter, leaf_output, random_table, walk

SIGNS = (1, -1, 0, 1, 0, -1, 0, 0, 1, 0)
SETTINGS = {
    "regression": (0, {}),
    "regression, few draws": (0, {"min_leaf": 3, "sample_fraction": 0.5, "replace": False}),
    "regression, max_leaves": (0, {"max_leaves": 12}),
    "two classes": (2, {}),
    "two classes, entropy": (2, {"criterion": "entropy", "class_weight": "balanced_subsample"}),
    "many classes": (6, {}),
    "poisson": (0, {"criterion": "poisson"}),
    "random cuts": (0, {"splitter": "random", "min_leaf": 2}),
    "random cuts, many classes": (4, {"splitter": "random", "class_weight": "balanced", "unweighted_leaves": True}),
    "monotone": (0, {"monotone": SIGNS}),
    "monotone, random cuts": (2, {"monotone": SIGNS, "splitter": "random"}),
    "many classes, votes": (6, {"combine": "vote", "class_weight": "balanced", "min_leaf": 2}),
}


@pytest.fixture(params=SETTINGS)
def case(request):
    n_classes, settings = SETTINGS[request.param]
    counts = settings.get("criterion") == "poisson"
    table = random_table(7, 700, n_classes, gaps=True, levels=True, weights=bool(settings), counts=counts)
    return table, Settings(3, seed=11, **settings)


def same(first, second):
    return all(array.tobytes() == second.arrays()[name].tobytes() for name, array in first.arrays().items())


def test_threads_and_blocks_change_nothing(case):
    whole = grow(*case, range(30))
    assert all(same(whole, fit(*case, 30, threads)) for threads in (1, 2, 7))
    assert same(whole, Trees.join([grow(*case, range(1)), grow(*case, range(1, 30))]))
    assert same(whole.head(13), fit(*case, 13))


def test_packing_subtrees_changes_nothing(case, monkeypatch):
    dataset, settings = case
    grid = Grid(tuple(range(1, 11)), (StopRule(1), StopRule(9)))
    trees, tally = grow(*case, range(6)), sweep(*case, grid, range(6), spread=True)
    monkeypatch.setattr(workspace, "_BYTES_WORTH_PACKING", 0)
    monkeypatch.setattr(workspace, "_ROWS_PER_CACHE_LINE", 3)
    packed = workspace.packed_work(workspace.new_work(dataset, settings, grid, range(1), None, StopFlag()))
    assert packed.table.n_rows == (0 if settings.max_leaves else 233)
    assert same(trees, grow(*case, range(6)))
    assert same(tally, sweep(*case, grid, range(6), spread=True))


def test_tallies_add_up_in_any_order(case):
    grid = Grid((1, 4), (StopRule(1), StopRule(9)))
    parts = sweep(*case, grid, range(7, 12), spread=True)
    parts += sweep(*case, grid, range(3), spread=True)
    sweep(*case, grid, range(3, 7), spread=True, into=parts)
    assert same(parts, sweep(*case, grid, range(12), spread=True))


def test_a_point_of_a_sweep_is_that_setting_grown_alone(case):
    dataset, settings = case
    rules = (StopRule(1), StopRule(4), StopRule(40), StopRule(1, 3), StopRule(2, 0, 0 if dataset.n_classes else 0.4))
    grid = Grid(tuple(range(1, 11)), rules)
    together = sweep(dataset, settings, grid, range(4), spread=True)
    for i, numvars in enumerate(grid.numvars):
        for j, rule in enumerate(rules):
            alone = sweep(dataset, settings, Grid((numvars,), (rule,)), range(4), spread=True)
            assert same(together.subset([i], [j]), alone), (numvars, rule)


def test_a_sweep_tallies_what_the_stored_trees_predict_out_of_bag(case):
    dataset, settings = case
    trees, tally = grow(*case, range(6)), sweep(*case, settings.grid, range(6), spread=True)
    outputs = np.full((6, dataset.n_rows, dataset.n_classes if dataset.n_classes > 2 else 1), np.nan)
    for tree in range(6):
        for nodes, _, place, _, rows in walk(dataset, trees, tree, np.flatnonzero(in_bag(*case, tree) == 0)):
            if nodes[place]["child"] <= 0:
                outputs[tree, rows] = leaf_output(nodes, place, dataset.n_classes)
    np.testing.assert_array_equal(tally.counts, np.isfinite(outputs[..., 0]).sum(axis=0))
    rows = tally.counts > 1
    predictions = tally.predictions()[rows].reshape(rows.sum(), -1)[:, -outputs.shape[2] :]
    np.testing.assert_allclose(predictions, np.nanmean(outputs[:, rows], axis=0), atol=1e-13)
    np.testing.assert_allclose(tally.tree_variance()[rows], np.nanvar(outputs[:, rows], 0, ddof=1).sum(1), atol=1e-7)


def test_held_out_rows_have_no_effect_on_the_trees(case):
    dataset, settings = case
    rows = dataset.train
    alone = Dataset.encode(
        dataset.values[rows],
        dataset.target[rows],
        level_counts=dataset.level_counts,
        n_classes=dataset.n_classes,
        weight=None if dataset.weight is None else dataset.weight[rows],
    )
    assert same(grow(alone, settings, range(10)), grow(dataset, settings, range(10)))


def test_max_leaves_takes_the_best_gain_first():
    dataset, settings = random_table(8, 400, 0), Settings(4)
    plain, gains = Splitter(dataset, settings, 0), {}
    visits = list(walk(dataset, grow(dataset, settings, range(1)), 0, np.flatnonzero(plain.draws)))
    nodes, impurities = visits[0][0], {place: plain.impurity(rows) for _, _, place, _, rows in visits}
    for place in np.flatnonzero(nodes["child"] > 0):
        gains[place] = impurities[place] - sum(impurities[nodes[place]["child"] + side] for side in (0, 1))
    leaves, expected = [0], 0
    for n_leaves in range(2, 40):
        leaves.remove(best := max(leaves, key=lambda place: gains.get(place, -1)))
        leaves += [nodes[best]["child"], nodes[best]["child"] + 1]
        expected += gains[best] / plain.weight.sum()
        limited = grow(dataset, replace(settings, max_leaves=n_leaves), range(1))
        assert (len(limited.nodes), limited.uses["gain"].sum()) == (2 * n_leaves - 1, pytest.approx(expected, rel=1e-4))


def test_more_stop_rules_than_one_pass_holds():
    dataset, grid = random_table(9, 300, 2), Grid((2,), tuple(StopRule(lsize) for lsize in range(1, 71)))
    together = sweep(dataset, Settings(2), grid, range(3))
    for j in (0, 62, 63, 69):
        assert same(together.subset([0], [j]), sweep(dataset, Settings(2), Grid((2,), grid.rules[j : j + 1]), range(3)))


def test_a_group_is_drawn_as_one():
    group = np.arange(600) // 6
    dataset = Dataset.encode(np.random.default_rng(1).random((600, 2)), group % 2, n_classes=2, group=group)
    draws = in_bag(dataset, Settings(1), 0).reshape(100, 6)
    assert (draws == draws[:, :1]).all()
    assert draws[:, 0].sum() == 100
    assert 20 < (draws[:, 0] == 0).sum() < 55


def test_a_set_stop_flag_ends_the_work():
    stop = StopFlag()
    stop.set()
    with pytest.raises(Stopped):
        grow(random_table(1, 100, 2), Settings(1), range(5), stop)
