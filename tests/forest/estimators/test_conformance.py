import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
# A bootstrap of weighted rows is not a bootstrap of repeated ones. scikit-learn's forests fail these checks too.
WEIGHTS_AS_REPEATS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "weights are not repeats in a bootstrap"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [kind(n_estimators=10) for kind in FORESTS],
    expected_failed_checks=lambda estimator: WEIGHTS_AS_REPEATS if estimator.bootstrap else {},
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check is skipped
    check(estimator)


@pytest.mark.parametrize("ours", [kind() for kind in FORESTS], ids=repr)
def test_parameters_and_defaults_are_scikit_learns(ours):
    assert clone(ours).get_params() == getattr(ensemble, type(ours).__name__)().get_params()
