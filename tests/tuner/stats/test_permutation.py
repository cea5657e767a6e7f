from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from forest import Dataset, Settings, deal_buckets, fit, importance_terms, out_of_bag_shuffler
from tests.forest.plain_forest import mixed_table
from tuner.stats import Sample, permutation
from tuner.stats.importance import ranking, ranking_measures
from tuner.stats.permutation import Shuffles
from tuner.task import task_of

APART = np.arange(5)


def shuffles_of(dataset):
    whole = Sample(dataset.target, task_of(dataset.n_classes), dataset.weight)
    return Shuffles(dataset, whole, deal_buckets(dataset, 1), 1)


def forest_part(dataset, shuffles, seed=0, trees=30):
    settings = Settings(2, seed=seed)
    return out_of_bag_shuffler(fit(dataset, settings, trees), settings, dataset, shuffles.rows)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_it_is_the_rise_in_the_loss_of_the_weighted_sum_of_predictions(n_classes):
    dataset = mixed_table(n_classes, weight=np.arange(200) % 4)
    shuffles = shuffles_of(dataset)
    parts = [(0.3, forest_part(dataset, shuffles, 1, trees=4)), (0.7, forest_part(dataset, shuffles, 2))]
    positions = np.tile(np.arange(len(shuffles.rows)), shuffles.count)
    blended = sum(weight * part(positions, shuffles.donors, APART) for weight, part in parts)
    if n_classes == 2:
        blended = np.concatenate([1 - blended, blended], axis=2)
    known = ~np.isnan(blended[:, 0, 0])
    sample = shuffles.sample.take(positions[known])
    losses = np.array([sample.mean(sample.squared_errors(blended[known, line].squeeze())) for line in range(6)])
    assert not known.all()
    assert_allclose(shuffles.importance(parts, APART).values, losses[1:] - losses[0])


def test_close_correlates_count_for_no_more_than_they_do_together():
    """The target is the difference of the first two columns, and the next two are noise."""
    random = np.random.default_rng(0)
    values = random.normal(size=(1000, 3))[:, [0, 0, 1, 1, 2]] + 0.3 * random.normal(size=(1000, 5))
    dataset = Dataset.encode(values, values[:, 0] - values[:, 1] + 0.2 * random.normal(size=1000))
    shuffles = shuffles_of(dataset)
    parts = [(1.0, forest_part(dataset, shuffles))]
    found, alone = shuffles.importance(parts, APART), shuffles.rises(parts, APART)
    together = shuffles.rises(parts, np.array([0, 0, 1, 1, 2]))
    assert_allclose(found.values, np.minimum(alone.values, together.values[[0, 0, 1, 1, 2]]))
    assert (found.low > 0).tolist() == [True, True, False, False, False]


def test_donors_are_other_training_rows_with_weight():
    dataset = mixed_table(0, weight=np.arange(200) % 4)
    shuffles = shuffles_of(dataset)
    for donors in shuffles.donors.reshape(shuffles.count, -1):
        assert_array_equal(np.sort(donors), np.flatnonzero(dataset.train & (dataset.weight > 0)))
        assert (donors != shuffles.rows).all()


def test_threads_and_resuming_change_no_bit(monkeypatch):
    monkeypatch.setattr(permutation, "PAIRS_IN_A_STEP", 500)
    dataset, saved = mixed_table(3), []
    shuffles = shuffles_of(dataset)
    parts = [(1.0, forest_part(dataset, shuffles))]
    whole = shuffles.rises(parts, APART, saved=lambda *_: (None, lambda _, sums: saved.append(deepcopy(sums))))
    assert len(saved) == 4
    for sums in (None, *saved):
        assert_array_equal(shuffles.rises(parts, APART, 3, lambda *_, sums=sums: (sums, lambda *_: None)), whole)


def test_a_large_table_is_sampled_but_its_rare_class_is_kept():
    rows = 50_000
    dataset = Dataset.encode(np.zeros((rows, 1)), np.arange(rows) % 250 == 0, n_classes=2)
    shuffles = shuffles_of(dataset)
    assert len(shuffles.donors) < 2.1 * permutation.MOST_ROWS
    assert dataset.target[shuffles.rows].sum() == 200
    assert_allclose(shuffles.sample.class_shares()[1], 1 / 250)


def test_intervals_scale_with_a_vast_target():
    small = mixed_table(0)
    found = []
    for factor in (1.0, 2.0**400):
        dataset = Dataset.encode(small.values, small.target * factor)
        shuffles = shuffles_of(dataset)
        found.append(np.array(shuffles.importance([(1.0, forest_part(dataset, shuffles))], APART)) / factor**2)
    assert_allclose(*found)


def test_the_forests_measures_add_up_by_source():
    dataset, settings, sources = mixed_table(2), Settings(2), np.array([0, 1, 2, 0, 1])
    trees, buckets = fit(dataset, settings, 40), deal_buckets(dataset, 1)
    apart, joint = (
        importance_terms(trees, dataset, settings, ["impurity", "corrected"], each, buckets)
        for each in (APART, sources)
    )
    adds = np.eye(3)[:, sources]
    assert_allclose(joint["impurity"].values, adds @ apart["impurity"].values)
    assert_allclose(joint["corrected"].values, adds @ apart["corrected"].values)
    assert_allclose(joint["corrected"].deviations, adds @ apart["corrected"].deviations, atol=1e-15)


def test_the_fairest_measure_with_values_ranks_and_the_next_settles_ties():
    importance = {"impurity": np.array([3.0, 1, 2]), "corrected": np.array([0.0, 2, 1])}
    assert ranking(importance | {"permutation": np.array([0.0, 0, 1])}).tolist() == [2, 1, 0]
    assert ranking(importance | {"permutation": np.full(3, np.nan)}).tolist() == [1, 2, 0]
    assert ranking({"permutation": np.full(3, np.nan)}).tolist() == [0, 1, 2]
    assert ranking_measures(importance | {"permutation": np.ones(3)}, whole_model=False)[0] == "corrected"
