import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from forest import BoostingClassifier, BoostingRegressor
from tests.forest.boosting.plain_booster import TASKS, random_table


def data(task, rows=600, **options):
    dataset = random_table(task, rows, **options).dataset
    return dataset.values, dataset.target


def estimator_for(task, **parameters):
    return BoostingClassifier(**parameters) if TASKS[task] else BoostingRegressor(task, **parameters)


def peer_of(ours):
    peer = getattr(ensemble, "HistGradient" + type(ours).__name__)
    return peer(**{name: value for name, value in ours.get_params().items() if name in peer().get_params()})


def scores_of(model, X):
    return getattr(model, "decision_function", model.predict)(X)


# On the checks' few rows the defaults hardly split, so they also run with small leaves. Those are bounded by a number
# of rows, as scikit-learn's are, and a weighted row is fewer rows than its repeats.
WEIGHTS_AS_REPEATS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "min_samples_leaf counts rows" for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [kind(**small) for kind in (BoostingClassifier, BoostingRegressor) for small in ({}, {"min_samples_leaf": 5})],
    expected_failed_checks=lambda estimator: WEIGHTS_AS_REPEATS if estimator.min_samples_leaf == 5 else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", [BoostingClassifier(), BoostingRegressor()], ids=repr)
def test_it_has_all_scikit_learns_parameters_and_defaults(ours):
    assert type(peer_of(ours))().get_params().items() <= clone(ours).get_params().items()


@pytest.mark.parametrize("task", TASKS)
def test_where_the_meanings_agree_the_fit_is_scikit_learns(task):
    (X, y), weight = data(task, distinct=6), np.tile([1.0, 5.0], 300)
    ours = estimator_for(task, max_iter=4, max_leaf_nodes=5, min_samples_leaf=1, l2_regularization=30.0)
    expected = scores_of(peer_of(ours).fit(X, y, weight), X)
    found = scores_of(ours.fit(X, y, weight), X)
    if task == "many":  # softmax does not see a shift
        expected, found = (each - each[:, :1] for each in (expected, found))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("task", TASKS)
def test_stages_are_the_shorter_fits(task):
    X, y = data(task, levels=(100,))
    shared = {"subsample": 0.7, "categorical_features": [5], "random_state": 3}
    long, short = (estimator_for(task, max_iter=rounds, **shared).fit(X, y) for rounds in (9, 4))
    for name in ("predict", "predict_proba", "decision_function") if TASKS[task] else ("predict",):
        stages = list(getattr(long, f"staged_{name}")(X))
        assert len(stages) == 9
        assert (stages[3] == getattr(short, name)(X)).all() and (stages[8] == getattr(long, name)(X)).all()


@pytest.mark.parametrize("task", ["squared_error", "many"])
def test_threads_change_nothing(task):
    X, y = data(task, 20_000, columns=30, gaps=True)
    one, several = (estimator_for(task, max_iter=3, n_jobs=jobs, random_state=0).fit(X, y) for jobs in (1, 4))
    assert one.do_early_stopping_
    assert scores_of(one, X).tobytes() == scores_of(several, X).tobytes()


@pytest.mark.parametrize("patience", [1, 10, 40])
def test_early_stopping_ends_at_the_first_stretch_without_gain(patience):
    X, y = data("two", 1000)
    weight = np.linspace(0, 2, 400)
    model = BoostingClassifier(max_iter=900, n_iter_no_change=patience)
    model.fit(X[:600], y[:600], X_val=X[600:], y_val=y[600:], sample_weight_val=weight)
    scores = model.validation_score_
    stalled = [
        end
        for end in range(patience, len(scores))
        if scores[end - patience + 1 : end + 1].max() <= scores[end - patience]
    ]
    assert stalled == [model.n_iter_] == [len(model.member_.trees)]
    assert -scores[-1] == pytest.approx(log_loss(y[600:], model.predict_proba(X[600:]), sample_weight=weight), rel=1e-5)
    alone = BoostingClassifier(max_iter=model.n_iter_).fit(X[:600], y[:600])
    assert (alone.predict_proba(X) == model.predict_proba(X)).all()


def test_early_stopping_sets_rows_aside_but_not_a_class_of_one():
    X, y = data("two")
    y[0] = 2
    model = BoostingClassifier(max_iter=900, early_stopping=True, validation_fraction=100, random_state=0).fit(X, y)
    assert model.n_iter_ < 200 and model.member_.trees.weights_and_values(0)[0][0] == 500
    on_training_rows = clone(model).set_params(validation_fraction=None, max_iter=200).fit(X, y)
    assert on_training_rows.n_iter_ > model.n_iter_


def test_a_frame_with_text_gaps_and_named_constraints():
    X, y = data("squared_error", gaps=True, levels=(7,))
    frame = pd.DataFrame(X, columns=[*"abcde", "town"])
    texts = frame.assign(town=frame["town"].map("t{:.0f}".format, na_action="ignore"))
    by_name = BoostingRegressor(monotonic_cst={"b": -1}, random_state=0).fit(texts, y)
    by_position = BoostingRegressor(monotonic_cst=[0, -1, 0, 0, 0, 0], categorical_features=[5], random_state=0)
    assert (by_position.fit(X, y).predict(X) == by_name.predict(texts)).all()
    assert by_name.is_categorical_.tolist() == [False] * 5 + [True]
    assert (by_name.predict(texts.assign(b=1.0)) <= by_name.predict(texts.assign(b=-1.0))).all()
    assert np.isfinite(by_name.predict(texts.assign(town="new"))).all()


def test_class_weights_are_row_weights():
    X, y = data("many")
    y = np.minimum(y, 2)
    for class_weight, by_class in (("balanced", 200 / np.bincount(y)), ({0: 3, 1: 0, 2: 1}, np.array([3, 0, 1]))):
        weighted = BoostingClassifier(max_iter=5, class_weight=class_weight).fit(X, y)
        assert (
            weighted.predict_proba(X) == BoostingClassifier(max_iter=5).fit(X, y, by_class[y]).predict_proba(X)
        ).all()


@pytest.mark.parametrize(
    "parameter",
    [
        {"loss": "absolute_error"},
        {"quantile": 0.5},
        {"interaction_cst": "pairwise"},
        {"warm_start": True},
        {"scoring": "r2"},
        {"max_iter": 0},
        {"max_bins": 256},
        {"learning_rate": "fast"},
        {"monotonic_cst": [1]},
        {"monotonic_cst": {"absent": 1}},
    ],
    ids=str,
)
def test_what_is_wrong_or_unsupported_is_refused_by_name(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        BoostingRegressor(**parameter).fit(*data("squared_error"))
