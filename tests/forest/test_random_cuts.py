"""Extra-trees, against the plain splitter."""

import numpy as np
import pytest
from scipy import stats

from forest import Dataset, Settings, fit, grow, predict
from forest.kernels.randomness import FIRST_CUT, ROOT, TREES
from tests.forest.oracle import Splitter, derive, goes_right, random_split, random_table, walk
from tests.forest.test_splits import CASES, TASKS


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("case", CASES)
def test_every_split_is_the_best_of_the_columns_random_cuts(n_classes, criterion, case):
    table, rules = CASES[case]
    dataset = random_table(1, 250, n_classes, counts=criterion == "poisson", **table)
    settings = Settings(10, criterion=criterion, splitter="random", seed=5, **rules)
    plain, keys = Splitter(dataset, settings, 3), {0: derive(5, TREES, 3, ROOT)}
    trees = grow(dataset, settings, range(3, 4))
    for nodes, values, place, depth, rows in walk(dataset, trees, 0, np.flatnonzero(plain.draws)):
        node, offers = nodes[place], {}
        may_split = np.ptp(dataset.target[rows]) > 0 and plain.draws[rows].sum() >= 2 * settings.lsize
        for column in range(10 if may_split and depth < (settings.depth or np.inf) else 0):
            bits = derive(keys[place], FIRST_CUT + column)
            if split := random_split(values[rows, column], bits, dataset.level_counts[column] >= 0):
                cut, right = split
                gain = plain.cuts(rows[np.argsort(right)])[0][np.sum(~right) - 1]
                offers |= {} if np.isnan(gain) else {column: (gain, cut, right)}
        assert (node["child"] > 0) == bool(offers)
        if offers:
            gain, cut, right = offers[node["column"] // 2]
            assert gain == pytest.approx(max(offer[0] for offer in offers.values()), abs=2e-5 * plain.impurity(rows))
            assert node["cut"] == cut
            np.testing.assert_array_equal(goes_right(node, values[rows]), right)
            keys |= {node["child"] + side: derive(keys[place], side) for side in (0, 1)}


def test_cuts_are_uniform_in_the_values_and_gaps_go_either_way():
    values = np.append(np.geomspace(1, 101, 40), np.nan)
    settings = Settings(1, depth=1, replace=False, splitter="random")
    trees = grow(Dataset.encode(values[:, None], np.arange(41)), settings, range(2000))
    roots = trees.nodes[trees.starts[:-1]]
    assert stats.kstest(roots["cut"], stats.uniform(1, 100).cdf).pvalue > 0.01
    assert np.mean(roots["column"] % 2) == pytest.approx(0.5, abs=0.04)


def test_extreme_values_are_told_apart():
    values = np.array([-np.inf, -1.7e308, 0, 5e-324, 1, 1 + 2**-52, 1.7e308, np.inf, np.nan])[:, None]
    trees = fit(Dataset.encode(values, np.arange(9)), Settings(1, replace=False, splitter="random"), 50)
    np.testing.assert_array_equal(predict(trees, values), np.arange(9))
