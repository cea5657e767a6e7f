"""The classifier."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from forest.estimators.base import BaseForest
from forest.estimators.inputs import single_target
from forest.prediction import choose_class


class RandomForestClassifier(ClassifierMixin, BaseForest):
    """A random forest for classes, with the parameters and defaults of scikit-learn's.

    A DataFrame's text and categorical columns are split as categories, and missing values need no imputing.
    `min_samples_split` and `min_samples_leaf` count bootstrap draws, and weights shape the splits, not the draws.
    """

    _CRITERIA: ClassVar[Mapping[str, str]] = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy"}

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
        monotonic_cst: None = None,
    ) -> None:
        self._keep_parameters(locals())

    def predict_proba(self, X: Any) -> np.ndarray:
        """The trees' mean class shares, in the order of `classes_`."""
        return self._predictions(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class. An exact tie goes to the first of `classes_`."""
        chosen = choose_class(self.predict_proba(X))
        return self.classes_[chosen]

    def _learn_classes(self, y: Any, rows: int) -> None:
        labels = single_target(self, y, rows, None)
        distinct = pd.unique(labels) if labels.dtype == object else np.unique(labels)
        # The check sorts and warns if over half is distinct, so the classes twice over stand in for the rows.
        check_classification_targets(np.tile(distinct, 2) if 2 * len(distinct) <= rows else labels)
        self.classes_ = np.sort(distinct)
        self.n_classes_ = len(self.classes_)

    def _target(self, y: Any, rows: int) -> np.ndarray:
        labels = single_target(self, y, rows, None)
        indices = pd.Index(self.classes_).get_indexer(labels)
        if (indices < 0).any():
            raise ValueError(f"y holds the class {labels[indices < 0][0]!r}, which the forest was not fitted with.")
        return indices

    def _class_weight(self) -> str | tuple[float, ...] | None:
        if not isinstance(self.class_weight, Mapping):
            if self.class_weight not in (None, "balanced", "balanced_subsample"):
                raise ValueError(
                    f"class_weight must be 'balanced', 'balanced_subsample' or a dict, not {self.class_weight!r}."
                )
            return self.class_weight
        classes = self.classes_.tolist()
        # A fold may lack a rare class, so a spare key is a slip only if some class also has none.
        if (spare := set(self.class_weight) - set(classes)) and not set(classes) <= set(self.class_weight):
            raise ValueError(f"class_weight names {min(spare, key=str)!r}, but the classes are {classes}.")
        return tuple(float(self.class_weight.get(label, 1)) for label in classes)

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
