import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from forest import Dataset, Settings, apply, choose_class, fit, predict, staged_predictions, sweep
from tests.forest.plain_forest import leaf_of, leaf_value, mixed_table

TASKS = [0, 2, 5, 30]


@pytest.mark.parametrize("n_classes", TASKS)
@pytest.mark.parametrize("plain", [True, False])
def test_rows_reach_the_leaves_that_a_plain_walk_reaches(n_classes, plain):
    dataset = mixed_table(n_classes, plain=plain)
    trees, values = fit(dataset, Settings(2, lsize=2), 5), dataset.values[-45:].copy()
    values[0], values[1] = np.inf, -np.inf
    if not plain:
        values[2], values[3, 3] = np.nan, dataset.level_counts[3]
    leaves = [[leaf_of(trees, tree, row) for tree in range(5)] for row in values]
    assert_array_equal(apply(trees, values), leaves)
    expected = [np.mean([leaf_value(trees, tree, leaf) for tree, leaf in enumerate(row)], axis=0) for row in leaves]
    assert_allclose(predict(trees, values), expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_a_row_scores_the_same_in_any_batch_layout_and_on_any_threads(n_classes):
    trees = fit(mixed_table(n_classes), Settings(2), 50)
    values = mixed_table(n_classes, rows=9000, seed=1).values.astype(np.float32).astype(np.float64)
    whole = predict(trees, values)
    assert_array_equal(predict(trees, values, threads=3), whole)
    assert_array_equal(predict(trees, np.asfortranarray(values, np.float32)), whole)
    assert_array_equal([predict(trees, values[[row]])[0] for row in range(40)], whole[:40])
    assert predict(trees, values[:0]).shape == (0, *whole.shape[1:])


@pytest.mark.parametrize("n_classes", TASKS)
@pytest.mark.parametrize("rows", [200, 2500])
def test_staged_predictions_are_a_sweeps_tally(n_classes, rows):
    dataset, settings = mixed_table(n_classes, rows=rows), Settings(2, lsize=3)
    points = [1, 4, 45]
    staged = list(staged_predictions(fit(dataset, settings, 50), dataset, settings, points, spread=True, threads=2))
    for point, tally in zip(points, staged, strict=True):
        expected = sweep(dataset, settings, settings.grid, range(point), spread=True)
        assert_array_equal(tally.counts, expected.counts)
        assert_array_equal(tally.sums, expected.sums)


def test_trees_without_a_split_predict_their_root():
    trees = fit(Dataset.encode(np.ones((4, 1)), [0, 1, 2, 2], n_classes=3), Settings(1, replace=False), 2)
    assert_array_equal(predict(trees, np.array([[0.0], [np.nan], [5.0]])), [[0.25, 0.25, 0.5]] * 3)


def test_the_first_of_tied_classes_wins():
    assert choose_class(np.array([[0.2, 0.4, 0.4], [0.5, 0.5, 0.0]])).tolist() == [1, 0]


def test_other_columns_and_points_out_of_order_are_refused():
    dataset, settings = mixed_table(0), Settings(1)
    trees = fit(dataset, settings, 3)
    with pytest.raises(ValueError, match="rows of 5 values"):
        predict(trees, dataset.values[:, :4])
    for points in ([0], [2, 1], [4]):
        with pytest.raises(ValueError, match="must ascend"):
            list(staged_predictions(trees, dataset, settings, points))
