import numpy as np
import pytest
from numpy.testing import assert_allclose

from forest import (
    BoostedMember,
    LinearMember,
    Settings,
    Trees,
    fit,
    in_bag,
    out_of_bag_shuffler,
    out_of_fold_shuffler,
    shuffling,
)
from forest.prediction import staged_tallies
from tests.forest.plain_forest import mixed_table

APART, JOINT = np.arange(5), np.array([0, -1, 1, 0, 2])


def pairs(dataset):
    """Some training rows, positions among them, and donors."""
    random, rows = np.random.default_rng(1), np.flatnonzero(dataset.train)[::2]
    return rows, random.integers(len(rows), size=1500), random.integers(dataset.n_rows, size=1500)


def predicted_in_full(predict, dataset, rows, donors, sources):
    own, donated = dataset.values[rows], dataset.values[donors]
    tables = [own, *(np.where(sources == source, donated, own) for source in range(sources.max() + 1))]
    predictions = np.stack([predict(table).reshape(len(rows), -1) for table in tables], axis=1)
    return predictions[:, :, 1:] if dataset.n_classes == 2 else predictions


@pytest.mark.parametrize("sources", [APART, JOINT])
@pytest.mark.parametrize(("n_classes", "plain"), [(0, False), (2, True), (4, False)])
def test_a_forest_predicts_shuffled_rows_as_its_out_of_bag_trees_do(n_classes, plain, sources, monkeypatch):
    monkeypatch.setattr(shuffling, "_MOST_WALKS", 4000)
    dataset, settings = mixed_table(n_classes, 600, plain=plain), Settings(2)
    trees, (rows, positions, donors) = fit(dataset, settings, 5), pairs(dataset)

    def predict(values):
        def drawn_by(tree):
            return in_bag(dataset, settings, tree)[rows[positions]] > 0

        return next(staged_tallies(trees, values, [5], drawn_by=drawn_by)).predictions()

    found = out_of_bag_shuffler(trees, settings, dataset, rows)(positions, donors, sources)
    assert 0 < np.isnan(found).mean() < 0.2  # some rows are in all five bags
    assert_allclose(found, predicted_in_full(predict, dataset, rows[positions], donors, sources), atol=1e-9)


def boosted(link, outputs, seed):
    grown = fit(mixed_table(0, seed=seed), Settings(2, lsize=10), 6)
    nodes = grown.nodes.copy()
    leaves = nodes["child"] <= 0
    nodes["column"][leaves] = np.repeat(np.arange(6) % outputs, np.diff(grown.starts))[leaves]
    trees = Trees.of(nodes, grown.leaf_weights, grown.starts, grown.level_counts, grown.level_ranks, outputs)
    return BoostedMember(trees, base=np.linspace(-2, 1, outputs), link=link)


def linear(link, outputs, seed):
    random, counts = np.random.default_rng(seed), np.array([-1, -1, -1, 6, -1])
    arrays = {name: random.normal(size=shape) for name, shape in LinearMember.shapes(counts, outputs).items()}
    arrays |= {"bounds": np.tile([-1.0, 2.0], (5, 1)), "scales": np.full(5, 2.0)}
    return LinearMember(base=random.normal(size=outputs), link=link, level_counts=counts, **arrays)


@pytest.mark.parametrize("make", [boosted, linear])
@pytest.mark.parametrize(("link", "n_classes", "outputs"), [("log", 0, 1), ("logistic", 2, 1), ("softmax", 3, 3)])
def test_other_members_predict_the_shuffled_rows_of_their_own_fold(make, link, n_classes, outputs):
    dataset = mixed_table(n_classes)
    rows, positions, donors = pairs(dataset)
    fold = np.arange(dataset.n_rows) % 3
    members = [(make(link, outputs, seed), fold == seed) for seed in range(2)]
    found = out_of_fold_shuffler(members, dataset, rows)(positions, donors, JOINT)
    for member, mask in members:
        held = mask[rows[positions]]
        expected = predicted_in_full(member.predict, dataset, rows[positions][held], donors[held], JOINT)
        assert_allclose(found[held], expected, rtol=1e-9, atol=1e-12)
    assert np.isnan(found[fold[rows[positions]] == 2]).all()
