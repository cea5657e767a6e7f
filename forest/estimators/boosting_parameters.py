"""The boosting estimators' parameters: described, checked and turned into a booster's settings."""

import math
from numbers import Real
from typing import Any

from forest.boosting.settings import BoostingSettings
from forest.estimators.parameters import (
    FOREST_RULES,
    ParameterRules,
    is_flag,
    is_share,
    is_whole,
    monotone_signs,
    seed_from,
)

PARAMETERS = """\
learning_rate : float, default=0.1
    The share of each tree's step that is taken.
max_iter : int, default=100
    The most rounds. Each grows one tree, or one for each of more than two classes.
max_leaf_nodes : int or None, default=31
    The most leaves in a tree. None is unlimited.
max_depth : int, default=None
    The greatest depth of a leaf. None is unlimited.
min_samples_leaf : int, default=20
    The fewest rows in a leaf, reckoned from its share of its parent's hessian. So heavy rows, and those whose
    prediction is uncertain, count for more. For squared error without weights it is the plain number of rows.
l2_regularization : float, default=0.0
    Added to each leaf's hessian.
max_features : float, default=1.0
    The share of the columns that each tree draws.
max_bins : int, default=255
    The most bins for a numeric column's values, from 2 to 255. It does not limit a category's levels.
categorical_features : array-like of bool, int or str, default="from_dtype"
    Columns to split as categories, beside a DataFrame's text and categorical ones.
monotonic_cst : array-like of int or dict, default=None
    For each column, or for some by name: 1 if the prediction may only rise with it, -1 if it may only fall, or 0.
    Not for categories, or for more than two classes.
interaction_cst : None, default=None
    Other values are refused.
warm_start : bool, default=False
    True is refused. `forest.Booster` can be advanced.
early_stopping : "auto" or bool, default="auto"
    Whether to stop once the validation loss no longer falls. "auto" does with over 10,000 rows, or with `X_val`.
scoring : "loss", default="loss"
    Other values are refused.
validation_fraction : int, float or None, default=0.1
    The number or share of rows that are set aside for early stopping. None watches the training rows.
n_iter_no_change : int, default=10
    Stop after this many rounds of which none has beaten the round before them.
tol : float, default=1e-7
    By how much they must beat it.
verbose : int, default=0
    Above 0, print one line when a fit ends.
random_state : int, RandomState or None, default=None
    For the validation rows, the draws of rows, columns and cuts, and the encoding of categories.
subsample : float, default=1.0
    Each row's chance of taking part in a round.
random_cuts : bool, default=False
    Try one random cut in each column, as extra-trees do.
symmetric : bool, default=False
    Grow level by level with one cut for all leaves, and not best leaf first.
score_noise : float, default=0.0
    Blurs the choice among columns, so that trees differ more. See `forest.BoostingSettings`.
n_jobs : int, default=-1
    The most threads; -1 is one for each core. The result is the same on any number."""

ATTRIBUTES = """\
member_ : BoostedMember
    The base score, the trees and the link.
n_iter_ : int
    The number of rounds.
n_trees_per_iteration_ : int
    The number of classes if there are more than two, and otherwise 1.
do_early_stopping_ : bool
    Whether early stopping was on.
validation_score_ : ndarray of shape (n_iter_ + 1,)
    Minus the watched rows' mean loss, before any round and after each. As in scikit-learn, squared error and Poisson
    deviance are halved. Empty without early stopping.
is_categorical_ : ndarray of bool or None
    Which columns are categories, or None if none is.
expected_value_ : float or ndarray of shape (n_classes,)
    The raw score that `shap_values` start from.
n_features_in_ : int
    The number of columns.
feature_names_in_ : ndarray of str
    Their names, if X had any and all were text."""


def _is_number(value: Any, most: float = math.inf, *, zero: bool = False) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and (0 < float(value) <= most or (zero and value == 0))


_AT_LEAST_0 = (lambda v: _is_number(v, zero=True), "at least 0")
_SHARE = (lambda v: _is_number(v, 1), "above 0 and at most 1")
_COUNT = (lambda v: is_whole(v, 1), "a whole number from 1")
_FLAG = (is_flag, "True or False")

RULES: ParameterRules = {
    **{name: FOREST_RULES[name] for name in ("max_depth", "max_leaf_nodes", "n_jobs", "verbose")},
    **dict.fromkeys(("l2_regularization", "tol", "score_noise"), _AT_LEAST_0),
    **dict.fromkeys(("max_features", "subsample"), _SHARE),
    **dict.fromkeys(("max_iter", "min_samples_leaf", "n_iter_no_change"), _COUNT),
    **dict.fromkeys(("random_cuts", "symmetric"), _FLAG),
    "learning_rate": (_is_number, "above 0"),
    "max_bins": (lambda v: is_whole(v, 2, 255), "a whole number from 2 to 255"),
    "early_stopping": (lambda v: is_flag(v) or v == "auto", "'auto', True or False"),
    "validation_fraction": (
        lambda v: v is None or is_whole(v, 1) or (is_share(v) and v < 1),
        "None, a number of rows, or a share",
    ),
    "scoring": (lambda v: v == "loss", "'loss', as early stopping by other scores is not supported"),
    "interaction_cst": (lambda v: v is None, "None, as interaction constraints are not supported"),
    "warm_start": (lambda v: v in (False,), "False. To add rounds to a fit, use forest.Booster"),
}


def boosting_settings(estimator: Any, rows: int, hessian_unit: float) -> BoostingSettings:
    """A booster scales its weights, so `hessian_unit` is what its hessian of 1 is in scikit-learn's terms."""
    return BoostingSettings(
        learning_rate=float(estimator.learning_rate),
        leaves=int(estimator.max_leaf_nodes or max(rows, 2)),
        depth=int(estimator.max_depth or 0),
        min_leaf=int(estimator.min_samples_leaf),
        column_fraction=float(estimator.max_features),
        sample_fraction=float(estimator.subsample),
        l2=float(estimator.l2_regularization) / hessian_unit,
        random_cuts=bool(estimator.random_cuts),
        symmetric=bool(estimator.symmetric),
        score_noise=float(estimator.score_noise),
        loss=estimator.loss,
        monotone=monotone_signs(estimator),
        seed=seed_from(estimator.random_state),
    )
