"""The forests' classifiers."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from forest.estimators.base import BaseForest
from forest.estimators.common import TreeClassifier
from forest.estimators.docstrings import with_shared_sections
from forest.prediction import choose_class


class _ForestClassifier(TreeClassifier, BaseForest):
    _CLASS_WEIGHTS = ("balanced", "balanced_subsample")
    _CRITERIA: ClassVar[Mapping[str, str]] = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy"}

    def _losses(self, predictions: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        errors = predictions - (target[:, np.newaxis] == np.arange(self.n_classes_))
        brier = np.square(errors[:, 1:] if self.n_classes_ == 2 else errors).sum(axis=1)
        return {"error_rate": choose_class(predictions) != target, "brier": brier}

    def _keep_out_of_bag(self, predictions: np.ndarray) -> None:
        self.oob_decision_function_ = predictions

    def _comparable(self, target: np.ndarray, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return target.astype(np.int64), choose_class(predictions)  # indices, which scikit-learn also gives a metric

    def _default_score(self, actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None) -> float:
        return float(np.average(actual == predicted, weights=weight))


@with_shared_sections
class RandomForestClassifier(_ForestClassifier):
    """A random forest for classes, with the parameters and defaults of scikit-learn's.

    A DataFrame may hold text, categories, dates and gaps as they are. `min_samples_split` and `min_samples_leaf` count
    bootstrap draws, and weights shape the splits and leaves, not the draws.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits reduce. The last two are the same.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The columns tried at each node: a function of their number, a count, a share, or None for all.
    class_weight : {"balanced", "balanced_subsample"}, dict or None, default=None
        A weight for each class, or equal total weights over all rows or within each tree's draws.
    <parameters>

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    n_classes_ : int
        Their number.
    oob_score_ : float
        With `oob_score`, the out-of-bag accuracy, or the metric given.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With `oob_score`, the out-of-bag probabilities. They are NaN for a row that every tree drew.
    <attributes>

    Examples
    --------
    >>> import pandas as pd
    >>> from forest import RandomForestClassifier
    >>> X = pd.DataFrame({"plan": ["free", "paid"] * 10, "visits": [1, None, 3, 4] * 5})
    >>> model = RandomForestClassifier(random_state=0).fit(X, ["left", "stayed"] * 10)
    >>> model.predict(X[:2]).tolist()
    ['left', 'stayed']
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep_parameters(locals())


@with_shared_sections
class ExtraTreesClassifier(_ForestClassifier):
    """Extremely randomised trees for classes, with the parameters and defaults of scikit-learn's.

    Each column that a node tries offers one cut, drawn evenly between its least and greatest value there.

    A DataFrame may hold text, categories, dates and gaps as they are. `min_samples_split` and `min_samples_leaf` count
    bootstrap draws, and weights shape the splits and leaves, not the draws.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits reduce. The last two are the same.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The columns tried at each node: a function of their number, a count, a share, or None for all.
    class_weight : {"balanced", "balanced_subsample"}, dict or None, default=None
        A weight for each class, or equal total weights over all rows or within each tree's draws.
    <parameters>

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    n_classes_ : int
        Their number.
    oob_score_ : float
        With `oob_score`, the out-of-bag accuracy, or the metric given.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With `oob_score`, the out-of-bag probabilities. They are NaN for a row that every tree drew.
    <attributes>

    Examples
    --------
    >>> from forest import ExtraTreesClassifier
    >>> model = ExtraTreesClassifier(random_state=0).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [7]]).tolist()
    ['low', 'high']
    """

    _SPLITTER = "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep_parameters(locals())
