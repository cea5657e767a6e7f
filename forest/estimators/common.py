"""What all the estimators share, whatever their trees: reading X and y, and the methods that predict."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from forest.dataset import Dataset
from forest.estimators.inputs import matrices, row_weights, single_target
from forest.estimators.parameters import threads_from
from forest.members import BoostedMember, ForestMember
from forest.prediction import choose_class
from forest.schema import Schema
lazy from forest.contributions import MemberExplainer


class TreeEstimator(BaseEstimator):
    _schema: Schema | None

    def shap_values(self, X: Any) -> np.ndarray:
        """Divide each prediction among the predictors, by exact path-dependent TreeSHAP.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
            With `expected_value_`, a row adds up to a forest's `predict` or `predict_proba`. For boosting it adds up
            to the raw score: `decision_function`, `predict`, or with the Poisson loss, the logarithm of `predict`.
        """
        check_is_fitted(self)
        explainer = MemberExplainer(member := self._member())

        def explain(values: np.ndarray) -> np.ndarray:
            if isinstance(member, ForestMember):
                return explainer.contributions(values, self._threads)
            return without_lone_output(explainer.raw_contributions(values, self._threads))

        return self._by_rows(explain, X)

    @property
    def expected_value_(self) -> float | np.ndarray:
        """What `shap_values` start from: the trees' mean over their training weight. A number, or one per class."""
        check_is_fitted(self)
        explainer = MemberExplainer(member := self._member())
        base = explainer.base if isinstance(member, ForestMember) else without_lone_output(explainer.raw_base)
        return base if base.ndim else float(base)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """scikit-learn reads the parameters' names from `__init__`, and wants each kept untouched under its name."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @property
    def _threads(self) -> int:
        return threads_from(self.n_jobs)

    def _by_rows(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        """A fitted estimator's function of a matrix, for any X."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return np.concatenate([function(part) for part in matrices(self, X, self._schema)])

    def _matrix(self, X: Any) -> np.ndarray:
        parts = list(matrices(self, X, self._schema))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _dataset(self, values: np.ndarray, y: Any, sample_weight: Any) -> Dataset:
        return Dataset.encode(
            values,
            self._target(y, len(values)),
            level_counts=None if self._schema is None else self._schema.level_counts,
            n_classes=getattr(self, "n_classes_", 0),
            weight=row_weights(sample_weight, len(values)),
            threads=self._threads,
        )

    def _member(self) -> ForestMember | BoostedMember:
        raise NotImplementedError

    def _predict_matrix(self, values: np.ndarray) -> np.ndarray:
        """Numbers, or probabilities[rows, classes]."""
        raise NotImplementedError

    # What differs between the tasks.

    def _learn_classes(self, y: Any, rows: int) -> None:
        pass

    def _class_weight(self) -> str | tuple[float, ...] | None:
        return None

    def _target(self, y: Any, rows: int) -> np.ndarray:
        """Class indices, or floats."""
        raise NotImplementedError


class TreeRegressor(RegressorMixin, TreeEstimator):
    def predict(self, X: Any) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._by_rows(self._predict_matrix, X)

    def _target(self, y: Any, rows: int) -> np.ndarray:
        return single_target(self, y, rows, np.float64)


class TreeClassifier(ClassifierMixin, TreeEstimator):
    _CLASS_WEIGHTS: ClassVar[tuple[str, ...]] = ("balanced",)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict each class's probability.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._by_rows(self._predict_matrix, X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Minus infinity where the probability is 0.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the likeliest class.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples,)
            An exact tie goes to the first of `classes_`.
        """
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
            raise ValueError(f"y holds the class {labels[indices < 0][0]!r}, which the model was not fitted with.")
        return indices

    def _class_weight(self) -> str | tuple[float, ...] | None:
        if not isinstance(self.class_weight, Mapping):
            if self.class_weight not in (None, *self._CLASS_WEIGHTS):
                names = ", ".join(map(repr, self._CLASS_WEIGHTS))
                raise ValueError(f"class_weight must be {names} or a dict, not {self.class_weight!r}.")
            return self.class_weight
        classes = self.classes_.tolist()
        # A fold may lack a rare class, so a spare key is a slip only if some class also has none.
        if (spare := set(self.class_weight) - set(classes)) and not set(classes) <= set(self.class_weight):
            raise ValueError(f"class_weight names {min(spare, key=str)!r}, but the classes are {classes}.")
        return tuple(float(self.class_weight.get(label, 1)) for label in classes)


def without_lone_output(scores: np.ndarray) -> np.ndarray:
    return scores[..., 0] if scores.shape[-1] == 1 else scores
