"""What the forest's classifier and regressor share."""

import sys
import time
import warnings
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from forest.dataset import Dataset
from forest.estimators.common import TreeEstimator
from forest.estimators.inputs import row_weights, training_matrix
from forest.estimators.parameters import check_parameters, seed_from, settings_of
from forest.growth import fit
from forest.importance import MEASURES, importances
from forest.members import ForestMember
from forest.prediction import apply, predict, staged_predictions, staged_tallies
from forest.settings import Settings
from forest.trees import Trees

_MIXED = "There are no out-of-bag figures after a warm start with other data or parameters."


class BaseForest(TreeEstimator):
    _CRITERIA: ClassVar[Mapping[str, str]]  # scikit-learn's names, and ours for them
    _SPLITTER: ClassVar[str] = "best"
    trees_: Trees
    _settings: Settings
    _fingerprint: int | None  # of the training data; None once trees of different data or settings are mixed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            The predictors. A DataFrame may hold text, categories and dates, and any of them gaps.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Finite and at least 0. Weights shape the splits and leaves, not the draws.

        Returns
        -------
        self
        """
        check_parameters(self, self._CRITERIA)
        started = time.perf_counter()
        extending = self.warm_start and self.__sklearn_is_fitted__()
        if extending:
            values = self._matrix(X)
        else:
            self.__dict__.pop("trees_", None)  # a fit that fails must not leave old trees beside new columns or classes
            values, self._schema = training_matrix(self, X)
            self._learn_classes(y, len(values))
        dataset = self._dataset(values, y, sample_weight)
        rows = len(values) if dataset.weight is None else int(np.count_nonzero(dataset.weight))
        seed = self._settings.seed if extending else seed_from(self.random_state)
        settings = settings_of(self, self._CRITERIA[self.criterion], rows, values.shape[1], self._class_weight(), seed)
        if extending:
            self._extend(dataset, settings)
        else:
            self.trees_ = fit(dataset, settings, int(self.n_estimators), self._threads)
            self._settings, self._fingerprint = settings, _fingerprint(dataset)
        self.n_outputs_ = 1
        for name in ("oob_score_", "oob_prediction_", "oob_decision_function_"):
            self.__dict__.pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(dataset)
        if self.verbose:
            print(f"{len(self.trees_)} trees after {time.perf_counter() - started:.2f} s", file=sys.stderr)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """Find each row's leaf in each tree.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_estimators)
            Each leaf's index among its own tree's nodes.
        """
        return self._by_rows(lambda values: apply(self.trees_, values, self._threads), X)

    def error_curve(
        self, X: Any, y: Any, sample_weight: Any = None, *, oob: bool = False, points: Iterable[int] | None = None
    ) -> pd.DataFrame:
        """Measure the error of the first t trees, for growing t.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Rows with the columns of the fit.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Finite and at least 0.
        oob : bool, default=False
            Whether each row is scored only by the trees that did not draw it. Then pass what was passed to `fit`.
        points : iterable of int, optional
            Ascending values of t. By default, 1 to `n_estimators`.

        Returns
        -------
        DataFrame
            By number of trees: the `rows` scored, and `error_rate` and `brier`, or `mse` and `mae`.
        """
        check_is_fitted(self)
        points = list(range(1, len(self.trees_) + 1) if points is None else points)
        values = self._matrix(X)
        if oob:
            dataset = self._training_data(values, y, sample_weight)
            tallies = staged_predictions(self.trees_, dataset, self._settings, points, threads=self._threads)
        else:
            tallies = staged_tallies(self.trees_, values, points, self._threads)
        target, weight = self._target(y, len(values)), row_weights(sample_weight, len(values))
        weight, lines = np.ones(len(values)) if weight is None else weight, []
        for tally in tallies:
            scored = (tally.counts > 0) & (weight > 0)
            losses = self._losses(tally.predictions()[scored], target[scored])
            shares = weight[scored] / weight[scored].sum()
            means = {name: np.sum(loss * shares) if scored.any() else np.nan for name, loss in losses.items()}
            lines.append({"rows": scored.sum(), **means})
        return pd.DataFrame(lines, index=pd.Index(points, name="trees"))

    def importances(
        self, X: Any, y: Any, sample_weight: Any = None, measures: Iterable[str] = MEASURES
    ) -> pd.DataFrame:
        """Measure how much each column matters.

        Parameters
        ----------
        X, y, sample_weight
            What was passed to `fit`, as the estimator keeps no rows.
        measures : iterable of str, default=MEASURES
            Any of "impurity", "permutation", "corrected" and "mean_gain". `help(forest.importance)` defines them.

        Returns
        -------
        DataFrame
            A row for each predictor and a column for each measure, with `<measure>_se` for the out-of-bag ones.
        """
        check_is_fitted(self)
        dataset, columns = self._training_data(self._matrix(X), y, sample_weight), {}
        for measure, found in importances(self.trees_, dataset, self._settings, measures, self._threads).items():
            columns[measure] = found.values
            if found.standard_errors is not None:
                columns[f"{measure}_se"] = found.standard_errors
        return pd.DataFrame(columns, index=getattr(self, "feature_names_in_", None))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Impurity importance. Each tree's sums to 1 before they are averaged."""
        check_is_fitted(self)
        gains, tree = self.trees_.uses["gain"], np.repeat(np.arange(len(self.trees_)), np.diff(self.trees_.use_starts))
        totals = np.bincount(tree, gains)
        shares = self.trees_.column_totals(gains / np.where(totals > 0, totals, 1)[tree])
        return shares / (shares.sum() or 1)

    @property
    def estimators_(self) -> NoReturn:
        """Not supported: see `trees_` and `apply`."""
        raise AttributeError(
            "estimators_ is not supported: the trees are arrays, not estimators. See apply and trees_."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return "trees_" in vars(self)

    def _member(self) -> ForestMember:
        return ForestMember(self.trees_)

    def _predict_matrix(self, values: np.ndarray) -> np.ndarray:
        return predict(self.trees_, values, self._threads)

    def _extend(self, dataset: Dataset, settings: Settings) -> None:
        more = range(len(self.trees_), int(self.n_estimators))
        if more.stop < more.start:
            raise ValueError(f"With warm_start, n_estimators={more.stop} cannot be below the {more.start} trees grown.")
        if not more:
            warnings.warn("With warm_start and no more n_estimators, fit grows no new trees.", stacklevel=3)
            return
        unchanged = settings == self._settings and _fingerprint(dataset) == self._fingerprint
        if self.oob_score and not unchanged:
            raise ValueError(_MIXED)
        self.trees_ = Trees.join([self.trees_, fit(dataset, settings, more, self._threads)])
        self._fingerprint = self._fingerprint if unchanged else None

    def _training_data(self, values: np.ndarray, y: Any, sample_weight: Any) -> Dataset:
        dataset = self._dataset(values, y, sample_weight)
        self._require_training_data(dataset)
        return dataset

    def _require_training_data(self, dataset: Dataset) -> None:
        if self._fingerprint is None:
            raise ValueError(_MIXED)
        if _fingerprint(dataset) != self._fingerprint:
            raise ValueError("Out-of-bag figures need the X, y and sample_weight that were passed to fit, in order.")

    def _score_out_of_bag(self, dataset: Dataset) -> None:
        self._require_training_data(dataset)
        (tally,) = staged_predictions(self.trees_, dataset, self._settings, [len(self.trees_)], threads=self._threads)
        scored, predictions = tally.counts > 0, tally.predictions()
        if not scored.all():
            message = f"{np.sum(~scored)} rows were never out of bag. Their predictions are NaN, and are not scored."
            warnings.warn(message, stacklevel=3)
        self._keep_out_of_bag(predictions)
        weight = None if dataset.weight is None else dataset.weight[scored]
        if not scored.any() or (weight is not None and not weight.any()):
            self.oob_score_ = np.nan
            return
        actual, predicted = self._comparable(dataset.target[scored], predictions[scored])
        if callable(self.oob_score):
            self.oob_score_ = self.oob_score(actual, predicted)
        else:
            self.oob_score_ = self._default_score(actual, predicted, weight)

    # What differs between the tasks.

    def _losses(self, predictions: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def _keep_out_of_bag(self, predictions: np.ndarray) -> None:
        raise NotImplementedError

    def _comparable(self, target: np.ndarray, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The target and the predictions as a metric takes them."""
        return target, predictions

    def _default_score(self, actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None) -> float:
        raise NotImplementedError


def _fingerprint(dataset: Dataset) -> int:
    """Of the target, the weights and a lattice of values: enough to tell other or reordered rows, cheaply."""
    lattice = dataset.values[:: 1 + dataset.n_rows // 256, :: 1 + dataset.n_columns // 16]
    arrays = (dataset.target, () if dataset.weight is None else dataset.weight, np.nan_to_num(lattice))
    return zlib.crc32(b"".join(np.asarray(array, np.float64).tobytes() for array in arrays))
