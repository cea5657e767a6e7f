"""Gradient boosting behind the parameters of scikit-learn's HistGradientBoosting estimators."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from forest.boosting.bins import BinnedTable
from forest.boosting.booster import Booster
from forest.dataset import Dataset
from forest.estimators.boosting_parameters import ATTRIBUTES, PARAMETERS, RULES, boosting_settings
from forest.estimators.common import TreeClassifier, TreeEstimator, TreeRegressor, without_lone_output
from forest.estimators.docstrings import with_sections
from forest.estimators.inputs import row_weights, single_target, training_matrix
from forest.estimators.parameters import ParameterRules, check_rules, seed_from
from forest.members import BoostedMember, inverse_link
from forest.prediction import choose_class, staged_scores

_ROWS_FOR_EARLY_STOPPING = 10_000
_ROUNDS_AT_A_TIME = 16  # while stopping early. Any that come after the stop are dropped


class BaseBoosting(TreeEstimator):
    _LOSSES: ClassVar[tuple[str, ...]]
    member_: BoostedMember

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit the trees.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            The predictors. A DataFrame may hold text, categories and dates, and any of them gaps.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Finite and at least 0.
        X_val, y_val, sample_weight_val : optional
            The same for the rows that early stopping is to watch, in place of a share of X.

        Returns
        -------
        self
        """
        check_rules(self, self._rules())
        if X_val is None and not (y_val is None and sample_weight_val is None):
            raise ValueError("y_val and sample_weight_val need X_val.")
        if X_val is not None and not self.early_stopping:
            raise ValueError("X_val is only for early stopping, but early_stopping is False.")
        started = time.perf_counter()
        self.__dict__.pop("member_", None)  # a fit that fails must not leave old trees beside new columns or classes
        values, self._schema = training_matrix(self, X)
        self._learn_classes(y, len(values))
        is_large = len(values) > _ROWS_FOR_EARLY_STOPPING or X_val is not None
        self.do_early_stopping_ = is_large if self.early_stopping == "auto" else bool(self.early_stopping)

        if X_val is None:
            dataset, watched = self._set_rows_aside(self._dataset(values, y, sample_weight))
        else:
            dataset = self._joined((values, y, sample_weight), (self._matrix(X_val), y_val, sample_weight_val))
            watched = ~dataset.train
        booster = self._booster(self._with_class_weights(dataset), watched)
        if self.do_early_stopping_:
            self.n_iter_ = self._advance_until_no_change(booster)
            self.validation_score_ = self._scores(booster)[: self.n_iter_ + 1]
        else:
            booster.advance(int(self.max_iter), threads=self._threads)
            self.n_iter_, self.validation_score_ = booster.rounds, np.zeros(0)
        self.member_ = booster.member(self.n_iter_)
        self.n_trees_per_iteration_ = len(self.member_.base)
        if self.verbose:
            print(f"{self.n_iter_} rounds after {time.perf_counter() - started:.2f} s", file=sys.stderr)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "member_" in vars(self)

    def _rules(self) -> ParameterRules:
        return RULES | {"loss": (lambda v: v in self._LOSSES, " or ".join(map(repr, self._LOSSES)))}

    def _set_rows_aside(self, dataset: Dataset) -> tuple[Dataset, np.ndarray]:
        """The dataset with its training rows marked, and the rows that early stopping watches."""
        if not self.do_early_stopping_ or self.validation_fraction is None:
            return dataset, dataset.train & self.do_early_stopping_
        rows = np.arange(dataset.n_rows) if dataset.weight is None else np.flatnonzero(dataset.weight)
        strata = None
        if dataset.n_classes:
            rows = rows[np.bincount(dataset.target[rows], minlength=dataset.n_classes)[dataset.target[rows]] > 1]
            strata = dataset.target[rows]  # a class of one row cannot be divided, and stays in training
        seed = seed_from(self.random_state) % 2**32
        watched = np.zeros(dataset.n_rows, bool)
        watched[train_test_split(rows, test_size=self.validation_fraction, stratify=strata, random_state=seed)[1]] = (
            True
        )
        return dataset.with_train(~watched), watched

    def _joined(self, *parts: tuple[np.ndarray, Any, Any]) -> Dataset:
        """One dataset of several matrices, each with its target and weights. The first holds the training rows."""
        targets = [single_target(self, y, len(values), None) for values, y, _ in parts]
        weights = [row_weights(1 if weight is None else weight, len(values)) for values, _, weight in parts]
        matrix = np.concatenate([values for values, _, _ in parts])
        dataset = self._dataset(matrix, np.concatenate(targets), np.concatenate(weights))  # type: ignore[arg-type]
        return dataset.with_train(np.arange(len(matrix)) < len(targets[0]))

    def _with_class_weights(self, dataset: Dataset) -> Dataset:
        if (by_class := self._class_weight()) is None:
            return dataset
        if by_class == "balanced":
            counts = np.bincount(dataset.target[dataset.train], minlength=dataset.n_classes)
            factors = counts.sum() / dataset.n_classes / np.maximum(counts, 1)
        elif not (np.isfinite(factors := np.array(by_class)) & (factors >= 0)).all():
            raise ValueError(f"class_weight must hold finite weights of at least 0. Got {self.class_weight!r}.")
        return replace(dataset, weight=factors[dataset.target] * (1 if dataset.weight is None else dataset.weight))

    def _booster(self, dataset: Dataset, watched: np.ndarray) -> Booster:
        weight = np.ones(dataset.n_rows) if dataset.weight is None else dataset.weight
        fit = np.flatnonzero(dataset.train & (weight > 0))
        hessians = weight[fit] * np.abs(dataset.target[fit]) if self.loss == "poisson" else weight[fit]
        settings = boosting_settings(self, len(fit), float(hessians.mean()) if hessians.any() else 1.0)
        if watched.any() and not weight[watched].any():
            raise ValueError("Early stopping needs rows to watch, but all their weights are zero.")
        return Booster(BinnedTable.of(dataset, int(self.max_bins), self._threads), fit, watched, settings)

    def _scores(self, booster: Booster) -> np.ndarray:
        return -booster.losses / (1 if self.loss == "log_loss" else 2)

    def _advance_until_no_change(self, booster: Booster) -> int:
        """The first round that ends `n_iter_no_change` rounds of no gain, or else `max_iter`."""
        patience = int(self.n_iter_no_change)
        while booster.rounds < self.max_iter:
            first = max(booster.rounds + 1 - patience, 0)  # the earliest round that has yet to be judged
            booster.advance(min(_ROUNDS_AT_A_TIME, int(self.max_iter) - booster.rounds), threads=self._threads)
            if booster.rounds >= patience:
                windows = sliding_window_view(self._scores(booster)[first:], patience + 1)
                if (no_gain := windows[:, 1:].max(axis=1) <= windows[:, 0] + self.tol).any():
                    return first + int(no_gain.argmax()) + patience
        return booster.rounds

    def _member(self) -> BoostedMember:
        return self.member_

    def _predict_matrix(self, values: np.ndarray) -> np.ndarray:
        return self.member_.predict(values, self._threads)

    def _staged_scores(self, X: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        return staged_scores(self.member_.trees, self._matrix(X), self.member_.base, self._threads)

    def _staged_predictions(self, X: Any) -> Iterator[np.ndarray]:
        return (inverse_link(self.member_.link, scores) for scores in self._staged_scores(X))


@with_sections(PARAMETERS, ATTRIBUTES)
class BoostingRegressor(TreeRegressor, BaseBoosting):
    """Gradient boosting for a numeric target, with the parameters of scikit-learn's HistGradientBoostingRegressor.

    A DataFrame may hold text, categories of any number of levels, dates and gaps as they are.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default="squared_error"
        Poisson is for counts and rates. It needs a target of at least 0, and its predictions are positive.
    quantile : None, default=None
        Other values are refused.
    <parameters>

    Attributes
    ----------
    <attributes>

    Examples
    --------
    >>> import numpy as np
    >>> from forest import BoostingRegressor
    >>> X = np.arange(200.0).reshape(-1, 1)
    >>> model = BoostingRegressor(monotonic_cst=[1]).fit(X, X[:, 0] // 100)
    >>> model.predict([[30], [170]]).round(2).tolist()
    [0.0, 1.0]
    """

    _LOSSES = ("squared_error", "poisson")

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: None = None,
        warm_start: bool = False,
        early_stopping: bool | str = "auto",
        scoring: str = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        subsample: float = 1.0,
        random_cuts: bool = False,
        symmetric: bool = False,
        score_noise: float = 0.0,
        n_jobs: int | None = -1,
    ) -> None:
        self._keep_parameters(locals())

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict` would give after each round."""
        return self._staged_predictions(X)

    def _rules(self) -> ParameterRules:
        return super()._rules() | {"quantile": (lambda v: v is None, "None, as the quantile loss is not supported")}


@with_sections(PARAMETERS, ATTRIBUTES)
class BoostingClassifier(TreeClassifier, BaseBoosting):
    """Gradient boosting for classes, with the parameters of scikit-learn's HistGradientBoostingClassifier.

    A DataFrame may hold text, categories of any number of levels, dates and gaps as they are.

    Parameters
    ----------
    loss : {"log_loss"}, default="log_loss"
        Through the logistic link for two classes, and softmax for more.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class, or the inverse of its frequency. It multiplies `sample_weight`.
    <parameters>

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    n_classes_ : int
        Their number.
    <attributes>

    Examples
    --------
    >>> import pandas as pd
    >>> from forest import BoostingClassifier
    >>> X = pd.DataFrame({"town": ["Ames", "Boone"] * 40, "rooms": [2, None, 4, 5] * 20})
    >>> model = BoostingClassifier(random_state=1).fit(X, ["sold", "unsold"] * 40)
    >>> model.predict(X[:2]).tolist()
    ['sold', 'unsold']
    """

    _LOSSES = ("log_loss",)

    def __init__(
        self,
        loss: str = "log_loss",
        *,
        class_weight: Any = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: None = None,
        warm_start: bool = False,
        early_stopping: bool | str = "auto",
        scoring: str = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        subsample: float = 1.0,
        random_cuts: bool = False,
        symmetric: bool = False,
        score_noise: float = 0.0,
        n_jobs: int | None = -1,
    ) -> None:
        self._keep_parameters(locals())

    def decision_function(self, X: Any) -> np.ndarray:
        """The raw scores, before the link.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, the log odds of the second.
        """
        return without_lone_output(self._by_rows(lambda values: self.member_.raw_scores(values, self._threads), X))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `decision_function` would give after each round."""
        return map(without_lone_output, self._staged_scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict_proba` would give after each round."""
        return self._staged_predictions(X)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict` would give after each round."""
        return (self.classes_[choose_class(probabilities)] for probabilities in self._staged_predictions(X))
