import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.datasets import load_diabetes, load_wine
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

X, Y = load_diabetes(return_X_y=True)


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "region": random.choice(["north", "south", "west", None], 300),
            "spend": np.where(random.random(300) < 0.2, np.nan, random.normal(size=300)),
            "plan": pd.Categorical(random.choice([10, 20], 300)),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 300), unit="D"),
        }
    )
    return frame, np.where((frame["region"] == "south") | frame["spend"].isna(), "left", "stayed")


def test_text_dates_and_gaps_work_in_scikit_learns_tools(shop):
    model = RandomForestClassifier(20, random_state=0)
    assert cross_val_score(model, *shop, cv=3).min() > 0.95
    search = GridSearchCV(make_pipeline(model), {"randomforestclassifier__max_depth": [1, None]}, cv=3).fit(*shop)
    assert search.best_params_ == {"randomforestclassifier__max_depth": None}
    shuffled = permutation_importance(model.fit(*shop), *shop, n_repeats=2, random_state=0).importances_mean
    assert shuffled[:2].min() > 0.1 > shuffled[2:].max()
    effect = partial_dependence(model, shop[0], ["plan"], categorical_features=["plan"])["average"]
    assert np.ptp(effect) < 0.05


def test_a_pickled_or_memory_mapped_estimator_predicts_the_same(shop, tmp_path):
    model = RandomForestClassifier(5).fit(*shop)
    joblib.dump(model, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", mmap_mode="r")):
        assert_array_equal(copy.predict_proba(shop[0]), model.predict_proba(shop[0]))


def test_other_columns_are_refused_by_name(shop):
    model = RandomForestClassifier(2).fit(*shop)
    with pytest.raises(ValueError, match="spend"):
        model.predict(shop[0].drop(columns="spend"))
    with pytest.raises(ValueError, match=r"'spend' held numbers.*'lots'"):
        model.predict(shop[0].assign(spend="lots"))


@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.coo_matrix, pd.DataFrame, np.asfortranarray, np.ndarray.tolist]
)
def test_every_form_of_a_matrix_gives_the_same_forest(form):
    values = np.maximum(X, 0)
    expected = RandomForestRegressor(3, random_state=0).fit(values, Y).predict(values)
    assert_array_equal(RandomForestRegressor(3, random_state=0).fit(form(values), Y).predict(form(values)), expected)


def test_nullable_and_duration_columns_are_read_alike_in_fit_and_predict():
    frame = pd.DataFrame(
        {"n": pd.array([1, None, 3, 4], dtype="Int64"), "wait": pd.to_timedelta([4, 3, 2, 1], unit="D")}
    )
    model = RandomForestRegressor(5, max_features=1, bootstrap=False).fit(frame, [1, 2, 3, 4])
    assert model.predict(frame).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 0.05},
        {"min_samples_split": 60},
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 60.0},
        {"min_weight_fraction_leaf": 0.08},
    ],
    ids=str,
)
def test_without_randomness_a_tree_is_scikit_learns(parameters):
    values, weight = X.astype(np.float32), 1 + np.arange(len(Y)) % 3
    ours, theirs = (
        forest(1, bootstrap=False, random_state=0, **parameters).fit(values, Y, weight)
        for forest in (RandomForestRegressor, ensemble.RandomForestRegressor)
    )
    assert_allclose(ours.predict(values), theirs.predict(values))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 2: 0.5}], ids=str)
@pytest.mark.parametrize("criterion", ["gini", "log_loss"])
def test_class_weights_and_criteria_mean_what_they_do_in_scikit_learn(class_weight, criterion):
    values, target = X.astype(np.float32), np.digitize(Y, [70, 200])
    parameters = {"max_depth": 2, "max_features": None, "class_weight": class_weight, "criterion": criterion}
    ours, theirs = (
        forest(1, bootstrap=False, **parameters).fit(values, target).predict_proba(values)
        for forest in (RandomForestClassifier, ensemble.RandomForestClassifier)
    )
    assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("max_samples", [20, 20 / 442])
def test_max_samples_bounds_each_trees_rows(max_samples):
    leaves = RandomForestRegressor(30, max_samples=max_samples, random_state=0).fit(X, Y).apply(X)
    assert leaves.shape == (442, 30)
    assert max(len(set(tree)) for tree in leaves.T) == 20


def test_a_warm_start_gives_the_forest_of_one_fit():
    model = RandomForestRegressor(25, warm_start=True, oob_score=True, random_state=4).fit(X, Y)
    whole = RandomForestRegressor(40, oob_score=True, random_state=4).fit(X, Y)
    assert model.set_params(n_estimators=40).fit(X, Y).oob_score_ == whole.oob_score_
    assert_array_equal(model.predict(X), whole.predict(X))
    with pytest.warns(UserWarning, match="no new trees"):
        model.fit(X, Y)
    with pytest.raises(ValueError, match="cannot be below"):
        model.set_params(n_estimators=5).fit(X, Y)


def test_a_warm_start_on_other_rows_predicts_but_has_no_out_of_bag_figures():
    model = RandomForestRegressor(30, bootstrap=True, warm_start=True, oob_score=True, random_state=0)
    before = model.fit(X, Y).predict(X)
    with pytest.raises(ValueError, match="warm start with other data"):
        model.set_params(n_estimators=60).fit(X[:100], np.full(100, 1e6))
    assert_array_equal(model.predict(X), before)
    assert_allclose(model.set_params(oob_score=False).fit(X[:100], np.full(100, 1e6)).predict(X), (before + 1e6) / 2)
    assert not hasattr(model, "oob_score_")


def test_out_of_bag_figures_agree_with_one_another():
    values, target = load_wine(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(40, oob_score=True, random_state=0).fit(values, target)
    assert model.oob_score_ == np.mean(model.oob_decision_function_.argmax(axis=1) == target) > 0.93
    assert model.error_curve(values, target, oob=True)["error_rate"][40] == pytest.approx(1 - model.oob_score_)
    assert model.importances(values, target)["permutation"].idxmax() in ("proline", "flavanoids", "color_intensity")
    with pytest.raises(ValueError, match="passed to fit"):
        model.importances(values[::-1], target[::-1])
    custom = RandomForestRegressor(40, oob_score=mean_absolute_error, random_state=0).fit(X, Y)
    assert custom.oob_score_ == mean_absolute_error(Y, custom.oob_prediction_)


def test_a_point_of_the_error_curve_is_a_forest_of_that_size():
    large, small = (
        make_pipeline(StandardScaler(), RandomForestRegressor(trees, random_state=0)).fit(X[:300], Y[:300])
        for trees in (20, 7)
    )
    curve = large[-1].error_curve(large[0].transform(X[300:]), Y[300:], points=[7, 20])
    assert curve["mae"][7] == pytest.approx(mean_absolute_error(Y[300:], small.predict(X[300:])), rel=1e-12)


@pytest.mark.parametrize(
    "parameters",
    [
        {"ccp_alpha": 0.1},
        {"monotonic_cst": [2] * 10},
        {"criterion": "absolute_error"},
        {"max_features": "auto"},
        {"max_depth": 0},
        {"min_samples_split": 1},
        {"n_estimators": 10.0},
        {"oob_score": True, "bootstrap": False},
        {"max_samples": 0.5, "bootstrap": False},
    ],
    ids=str,
)
def test_what_is_unsupported_or_wrong_is_refused_by_name(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        RandomForestRegressor(**parameters).fit(X, Y)


def test_several_targets_single_trees_and_unknown_classes_are_refused_by_name():
    with pytest.raises(ValueError, match="Multi-output"):
        RandomForestRegressor().fit(X, np.column_stack([Y, Y]))
    with pytest.raises(AttributeError, match="estimators_ is not supported"):
        _ = RandomForestRegressor(1).fit(X, Y).estimators_
    with pytest.raises(ValueError, match="class_weight names 'yes'"):
        RandomForestClassifier(class_weight={"yes": 3}).fit(X, Y > 100)


def test_scoring_with_a_model_imports_no_scikit_learn():
    program = "import sys; from forest import Model, predict; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_poisson_criterion_means_what_it_does_in_scikit_learn():
    random = np.random.default_rng(0)
    values = random.integers(0, 50, (500, 4))
    counts = random.poisson(np.exp(values[:, 0] / 15 - values[:, 1] / 20))
    parameters = {"criterion": "poisson", "max_depth": 3, "bootstrap": False}
    ours, theirs = (
        kind(1, **parameters).fit(values, counts) for kind in (RandomForestRegressor, ensemble.RandomForestRegressor)
    )
    np.testing.assert_allclose(ours.predict(values), theirs.predict(values))


@pytest.mark.parametrize(
    "kind", [RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor]
)
def test_monotonic_cst_is_obeyed_by_place_or_by_name(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 2)), columns=["a", "b"])
    target, line = random.normal(size=300) > frame["b"], frame.assign(a=0.0, b=np.sort(frame["b"]))
    models = [kind(20, monotonic_cst=signs, random_state=0).fit(frame, target) for signs in ([0, -1], {"b": -1}, None)]
    by_place, by_name, free = (m.predict_proba(line)[:, 1] if is_classifier(m) else m.predict(line) for m in models)
    np.testing.assert_array_equal(by_place, by_name)
    assert np.diff(by_name).max() <= 0 < np.diff(free).max()
    assert by_name[0] - by_name[-1] > 0.5
