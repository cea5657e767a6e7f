"""Monotone constraints: every node against the plain splitter, and whole forests' predictions."""

import numpy as np
import pytest

from forest import Dataset, Settings, fit, grow, predict, workspace
from tests.forest.oracle import Splitter, goes_right, obeys_constraint, random_table, walk

SIGNS = (1, -1, 0, 1, -1, 1, 0, 0, -1, 0)  # some with the signal, and some against it
TASKS = [(0, "auto"), (0, "poisson"), (2, "gini"), (2, "entropy")]
SLACK = 1e-5  # rounding decides whether a value that lies on a bound is within it


def table(rows, n_classes, criterion):
    return random_table(1, rows, n_classes, gaps=True, levels=True, weights=True, counts=criterion == "poisson")


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize(("size", "depth"), [(400, 0), (8000, 3)])
def test_every_split_is_the_best_allowed_and_every_leaf_is_clipped(n_classes, criterion, size, depth):
    dataset, settings = table(size, n_classes, criterion), Settings(10, 2, depth, criterion=criterion, monotone=SIGNS)
    plain, bounds = Splitter(dataset, settings, 0), {0: (-np.inf, np.inf)}
    trees = grow(dataset, settings, range(1))
    for nodes, values, place, _, rows in walk(dataset, trees, 0, np.flatnonzero(plain.draws)):
        node, (low, high) = nodes[place], bounds[place]
        if node["child"] <= 0:
            assert node["cut"] == pytest.approx(np.clip(plain.mean(rows)[-1], low, high), abs=1e-10)
            continue
        right = goes_right(node, values[rows])
        rivals = [plain.best_gain(rows, values[:, j], SIGNS[j], (low, high), -SLACK) or 0 for j in range(10)]
        assert plain.gain(rows, right) >= max(rivals) - 2e-5 * plain.impurity(rows)
        children = [(low, high)] * 2
        if (sign := SIGNS[node["column"] // 2]) and node["cut"] < np.inf:
            means = plain.mean(rows[~right])[-1], plain.mean(rows[right])[-1]
            assert obeys_constraint(*means, sign, (low, high), SLACK)
            middle = np.clip(np.mean(means), low, high)
            children = [(low, middle), (middle, high)][::sign]
        bounds[node["child"]], bounds[node["child"] + 1] = children


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_all_searches_grow_the_same_trees(monkeypatch, n_classes, criterion):
    whole = table(1500, n_classes, criterion)
    for columns, searches in ((range(10), [(0, 0), (0, 256)]), ([0, 1, 7], [(0, 0), (15, 0)])):
        settings = Settings(3, criterion=criterion, monotone=tuple(SIGNS[column] for column in columns))
        grown = set()
        for limits in searches:
            monkeypatch.setattr(workspace, "search_limits", lambda _, limits=limits: limits)
            grown.add(grow(whole.with_columns(columns), settings, range(8)).nodes.tobytes())
        assert len(grown) == 1


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (0, {}),
        (0, {"criterion": "poisson", "splitter": "random"}),
        (0, {"max_leaves": 30}),
        (2, {"splitter": "random"}),
        (2, {"combine": "vote"}),
        (2, {"class_weight": (1, 7), "unweighted_leaves": True}),
    ],
    ids=str,
)
def test_predictions_never_go_the_wrong_way(n_classes, options):
    dataset = table(800, n_classes, options.get("criterion"))
    trees, moved = fit(dataset, Settings(3, monotone=SIGNS, **options), 20), 0
    for column in np.flatnonzero(SIGNS):
        steps = [-np.inf, *np.nanquantile(dataset.values[:, column], np.linspace(0, 1, 38)), np.inf]
        values = np.repeat(dataset.values[:150], 40, axis=0)
        values[:, column] = np.tile(steps, 150)
        rises = SIGNS[column] * np.diff(predict(trees, values).reshape(150, 40, -1)[..., -1])
        assert rises.min() >= 0
        moved += rises.max() > 0
    assert moved >= 3


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rows", [20, 2000])
def test_gaps_are_learned_whichever_the_direction(splitter, sign, rows):
    values = np.where(np.arange(rows) % 2, np.nan, 1.0)[:, None]
    trees = fit(Dataset.encode(values, np.arange(rows) % 2), Settings(1, splitter=splitter, monotone=(sign,)), 5)
    np.testing.assert_array_equal(predict(trees, values[:2]), [0, 1])
