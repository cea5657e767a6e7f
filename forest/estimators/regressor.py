"""The regressor."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from forest.estimators.base import BaseForest
from forest.estimators.inputs import single_target


class RandomForestRegressor(RegressorMixin, BaseForest):
    """A random forest for a numeric target, with the parameters and defaults of scikit-learn's.

    It differs from that one as `RandomForestClassifier` does, and splits by squared error only.
    """

    # For a single tree's splits, Friedman's criterion is squared error.
    _CRITERIA: ClassVar[Mapping[str, str]] = {"squared_error": "squared_error", "friedman_mse": "squared_error"}

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: None = None,
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Any) -> np.ndarray:
        """The mean of the trees' leaf means."""
        return self._predictions(X)

    def _target(self, y: Any, rows: int) -> np.ndarray:
        return single_target(self, y, rows, np.float64)

    def _losses(self, predictions: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        return {"mse": np.square(predictions - target), "mae": np.abs(predictions - target)}

    def _keep_out_of_bag(self, predictions: np.ndarray) -> None:
        self.oob_prediction_ = predictions

    def _default_score(self, actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None) -> float:
        return float(r2_score(actual, predicted, sample_weight=weight))
