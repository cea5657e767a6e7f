"""The parts of their docstrings that the estimators share."""

from collections.abc import Callable

_PARAMETERS = """\
n_estimators : int, default=100
    The number of trees, at most 65,536.
max_depth : int, default=None
    The greatest depth of a leaf. None is unlimited.
min_samples_split : int or float, default=2
    The draws that a node needs to split, or that as a share of the rows. A row drawn twice counts twice.
min_samples_leaf : int or float, default=1
    The fewest draws in a leaf, or that as a share of the rows.
min_weight_fraction_leaf : float, default=0.0
    The least share of a tree's weight in a leaf.
max_leaf_nodes : int, default=None
    The most leaves in a tree, which then grows best split first. None is unlimited.
min_impurity_decrease : float, default=0.0
    The least fall in impurity, times the node's share of the tree's weight, for which a node splits.
bootstrap : bool, default=<bootstrap>
    Whether each tree draws rows with replacement. If not, it takes every row once.
max_samples : int or float, default=None
    The draws for each tree, or that as a share of the rows with any weight. None is as many as those rows.
oob_score : bool or callable, default=False
    Whether to score each training row by the trees that did not draw it. ``metric(y_true, y_pred)`` sets the score.
categorical_features : array-like of bool, int or str, or "from_dtype", default=None
    A mask, the indices or the names of columns to split as unordered categories. A DataFrame's text and unordered
    categorical columns are split so in any case, which makes None and "from_dtype" the same.
n_jobs : int, default=None
    The number of threads. None is 1 unless `joblib.parallel_config` sets it, and -1 is every core.
random_state : int, RandomState or None, default=None
    The same seed gives the same forest on any number of threads.
verbose : int, default=0
    Above 0, a fit prints one line when it ends.
warm_start : bool, default=False
    Whether a fit adds trees to those of the last one, up to `n_estimators`.
ccp_alpha : float, default=0.0
    Only 0 is supported.
monotonic_cst : array-like of int or dict, default=None
    For each column, or by name: 1 if the prediction may only rise with it, -1 if only fall, else 0. With two classes
    it is about the second one's probability. Not for categorical columns or more classes."""

_ATTRIBUTES = """\
trees_ : Trees
    The trees, as arrays.
feature_importances_ : ndarray of shape (n_features,)
    Impurity importance, summing to 1. `importances` has measures that do not favour columns with many values.
expected_value_ : float or ndarray of shape (n_classes,)
    What `shap_values` start from.
n_features_in_ : int
    The number of columns in the fit.
feature_names_in_ : ndarray of shape (n_features,)
    Their names, if all were text.
is_categorical_ : ndarray of bool of shape (n_features,), or None
    The columns that are split as categories, or None if there are none.
n_outputs_ : int
    Always 1."""


def with_sections[Estimator: type](parameters: str, attributes: str) -> Callable[[Estimator], Estimator]:
    """A decorator that fills in the lines "<parameters>" and "<attributes>" of a class's docstring."""

    def fill(estimator: Estimator) -> Estimator:
        text = estimator.__doc__ or ""  # python -OO drops docstrings
        estimator.__doc__ = text.replace("<parameters>", parameters).replace("<attributes>", attributes)
        return estimator

    return fill


def with_shared_sections[Estimator: type](estimator: Estimator) -> Estimator:
    """The same with the forests' sections."""
    return with_sections(_PARAMETERS.replace("<bootstrap>", str(estimator().bootstrap)), _ATTRIBUTES)(estimator)
