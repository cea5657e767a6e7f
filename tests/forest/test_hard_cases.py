"""Kinds of fault that other forests have had. Damaged model files are in test_model.py."""

import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from forest import (
    Dataset,
    ForestMember,
    Model,
    RandomForestClassifier,
    RandomForestRegressor,
    Schema,
    Settings,
    apply,
    choose_class,
    fit,
    importances,
    in_bag,
    predict,
    staged_predictions,
    sweep,
)
from forest.estimators.parameters import threads_from
from tests.forest.plain_forest import mixed_table

EVERY_ROW = Settings(1, replace=False)


def column(*values):
    return np.array(values, np.float64)[:, np.newaxis]


def reloaded(trees, frame, folder):
    Model((ForestMember(trees),), Schema.infer(frame), ("no", "yes")).save(folder / "model.npz")
    return Model.load(folder / "model.npz")


def test_rows_never_out_of_bag_count_on_neither_side():
    random = np.random.default_rng(0)
    values, target = random.normal(size=(40, 2)), 1000 + random.normal(size=40)
    with pytest.warns(UserWarning, match="never out of bag"):
        model = RandomForestRegressor(3, oob_score=True, random_state=1).fit(values, target)
    out = [in_bag(Dataset.encode(values, target), Settings(2), tree) == 0 for tree in range(3)]
    scored = np.logical_or.accumulate(out)
    assert_array_equal(~np.isnan(model.oob_prediction_), scored[-1])
    curve, mse = model.error_curve(values, target, oob=True), np.nanmean((model.oob_prediction_ - target) ** 2)
    assert curve["rows"].tolist() == scored.sum(axis=1).tolist()
    assert curve["mse"][3] == pytest.approx(mse) and mse < 5
    assert model.oob_score_ == pytest.approx(1 - mse / target[scored[-1]].var())


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_threads_and_later_trees_change_no_byte(n_classes):
    dataset, settings = mixed_table(n_classes), Settings(2)
    forests = [fit(dataset, settings, 60, threads) for threads in (1, 2, 7)]
    assert len({b"".join(array.tobytes() for array in trees.arrays().values()) for trees in forests}) == 1
    point, _ = staged_predictions(forests[2], dataset, settings, [25, 60], threads=7)
    (whole,) = staged_predictions(fit(dataset, settings, 25), dataset, settings, [25])
    assert point.predictions().tobytes() == whole.predictions().tobytes()


def test_neighbouring_seeds_share_no_tree():
    forests = [fit(mixed_table(0), Settings(2, seed=seed), 50) for seed in (1, 2)]
    assert len({tree.tobytes() for trees in forests for tree in np.split(trees.nodes, trees.starts[1:-1])}) == 100


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        (16777216, 16777217),
        (1 + 2**-52, 1 + 2**-51),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (0, 5e-324),
        (1, np.inf),
        (-np.inf, 1),
        (-np.inf, np.inf),
    ],
)
def test_close_or_huge_neighbours_are_separated_also_after_loading(lower, upper, tmp_path):
    values, target = column(lower, lower, upper, upper), [0, 0, 1, 1]
    trees = fit(Dataset.encode(values, target, n_classes=2), EVERY_ROW, 1)
    assert len(trees.nodes) == 3
    assert lower <= trees.nodes["cut"][0] < upper
    assert reloaded(trees, pd.DataFrame(values), tmp_path).predict(pd.DataFrame(values))[:, 1].tolist() == target
    assert RandomForestClassifier(1, bootstrap=False).fit(values, target).predict(values).tolist() == target


@pytest.mark.parametrize(("offset", "factor"), [(1e9, 1), (0, 1e-9), (0, 1e300)])
def test_the_targets_origin_and_unit_change_no_split(offset, factor):
    values, target = column(1, 2, 3, 4), np.array([0, 0, 1, 1.0])
    plain, moved = (fit(Dataset.encode(values, y), Settings(1), 20) for y in (target, offset + factor * target))
    assert_array_equal(moved.nodes["child"], plain.nodes["child"])
    assert_array_equal(apply(moved, values), apply(plain, values))
    assert_allclose(predict(moved, values), offset + factor * predict(plain, values), rtol=1e-15)


def test_one_huge_target_leaves_the_others_finely_fitted():
    values = column(*range(300))
    target = np.sin(values[:, 0] / 20) / 100
    target[-1] = 1e12
    fitted = predict(fit(Dataset.encode(values, target), EVERY_ROW, 3), values)
    assert_allclose(fitted, target, rtol=1e-12, atol=1e-9)


def test_an_even_row_goes_to_the_first_class_everywhere():
    values, target = column(0, 0, 0, 0, 0, 0), np.array([1, 0, 1, 0, 1, 0])
    model = RandomForestClassifier(3, bootstrap=False).fit(values, np.array(["no", "yes"])[target])
    assert model.predict_proba(values[:1]).tolist() == [[0.5, 0.5]]
    assert {*model.predict(values[:1]), *model.predict(values)} == {"no"}
    # Each group is evenly split, so every bag is: the third group is held out, the others are out of bag in turn.
    dataset = Dataset.encode(values, target, n_classes=2, group=[0, 0, 1, 1, 2, 2], train=np.arange(6) < 4)
    tallied = sweep(dataset, Settings(1), Settings(1).grid, range(30)).predictions()
    assert (tallied == 0.5).all() and not choose_class(tallied).any()


@pytest.mark.parametrize(
    "sampling", [{}, {"sample_fraction": 0.3}, {"replace": False, "sample_fraction": 0.632}], ids=str
)
@pytest.mark.parametrize(
    "option", ["plain", "weight", "group", "vote", "balanced", "balanced_subsample", "class weights", "levels"]
)
def test_a_coin_flip_cannot_be_predicted_out_of_bag(sampling, option):
    random, rows = np.random.default_rng(3), 2000
    unit = np.arange(rows) // (2 if option == "group" else 1)
    values, target = random.integers(0, 700, (rows, 3))[unit].astype(float), (random.random(rows) < 0.5)[unit]
    data = {
        "weight": {"weight": np.where(target, 9.0, 1.0)},
        "group": {"group": unit},
        "levels": {"level_counts": [700] * 3},
    }
    class_weight = option if option.startswith("balanced") else (1.0, 20.0) if option == "class weights" else None
    settings = Settings(2, class_weight=class_weight, combine="vote" if option == "vote" else "average", **sampling)
    dataset = Dataset.encode(values, target, n_classes=2, **data.get(option, {}))
    (tally,) = staged_predictions(fit(dataset, settings, 30), dataset, settings, [30])
    assert roc_auc_score(target, tally.predictions()[:, 1]) == pytest.approx(0.5, abs=0.06)


def test_heavy_rows_are_drawn_evenly_and_weigh_in_the_leaves():
    heavy = np.arange(1000) >= 990
    dataset, settings = Dataset.encode(np.zeros((1000, 1)), heavy, n_classes=2, weight=1 + 98 * heavy), Settings(1)
    trees = fit(dataset, settings, 200)
    (tally,) = staged_predictions(trees, dataset, settings, [200])
    assert_allclose(tally.counts[heavy] / 200, 0.368, atol=0.12)
    assert predict(trees, column(0))[0, 1] == pytest.approx(0.5, abs=0.04)


def test_errors_are_weighted():
    model = RandomForestClassifier(5, bootstrap=False).fit(column(0, 1), [0, 1])
    values, target, weight = column(0, 1, 0, 1), [0, 1, 1, 0], [1, 1, 9, 9]
    assert model.error_curve(values, target, weight)["error_rate"].tolist() == pytest.approx([0.9] * 5)
    assert model.score(values, target, weight) == pytest.approx(0.1)
    # Out of bag too: each heavy row is alone in its class, so no tree that leaves it out can get it right.
    values, target = column(*[0] * 10, *range(1, 11)), [0] * 10 + list(range(1, 11))
    model = RandomForestClassifier(oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="unique classes"):
        assert model.fit(np.vstack([values, values[:1]]), [*target, 0], [1] * 10 + [9] * 10 + [0]).oob_score_ == 0.1


@pytest.mark.parametrize("bad", [-1, np.nan, None, np.inf])
def test_a_negative_or_blank_weight_is_refused_by_row(bad):
    with pytest.raises(ValueError, match="row 3: a weight"):
        RandomForestRegressor(2).fit(column(1, 2, 3, 4), [1, 2, 3, 4], sample_weight=[1, 1, bad, 1])


@pytest.mark.parametrize("levels", [33, 65, 257, 3000])
def test_signal_in_the_last_of_many_levels_is_found_also_after_loading(levels, tmp_path):
    codes = np.concatenate([np.repeat(np.arange(levels), 2), np.full(20, levels - 1)])
    frame, target = pd.DataFrame({"code": [f"{code:04}" for code in codes]}), codes == levels - 1
    schema = Schema.infer(frame)
    dataset = Dataset.encode(schema.matrix(frame), target, level_counts=schema.level_counts, n_classes=2)
    trees = fit(dataset, Settings(1), 10)
    assert_array_equal(choose_class(predict(trees, dataset.values)), target)
    assert_array_equal(choose_class(reloaded(trees, frame, tmp_path).predict(frame)), target)


def test_blank_and_constant_columns_take_no_importance():
    frame = pd.DataFrame({"blank": np.nan, "constant": 7.0, "signal": np.arange(100.0)})
    dataset, settings = Dataset.encode(frame.to_numpy(), frame["signal"] > 50, n_classes=2), Settings(1)
    for found in importances(fit(dataset, settings, 20), dataset, settings).values():
        assert found.values[:2].tolist() == [0, 0] and found.values[2] > 0
    model = RandomForestClassifier(20, max_features=1).fit(frame, dataset.target)
    assert dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))["signal"] == 1


def fitted_predictions(_=None):
    dataset = mixed_table(0, rows=1500, plain=True)
    return (
        RandomForestRegressor(30, n_jobs=2, random_state=1).fit(dataset.values, dataset.target).predict(dataset.values)
    )


def test_fits_from_two_threads_finish_and_agree():
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(*pool.map(fitted_predictions, range(2), timeout=300))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fit_in_a_worker_forked_after_a_fit_finishes():
    expected = fitted_predictions()
    with warnings.catch_warnings(action="ignore"), multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fitted_predictions).get(timeout=60), expected)


def test_n_jobs_counts_threads_also_in_a_pool_worker():
    asked, expected = [None, 3, -1, -999], [1, 3, joblib.cpu_count(), 1]
    assert list(map(threads_from, asked)) == expected
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(threads_from, asked).get(timeout=120) == expected
    with joblib.parallel_config(n_jobs=5):
        assert (threads_from(None), threads_from(2)) == (5, 2)
