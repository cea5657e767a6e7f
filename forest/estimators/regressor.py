"""The forests' regressors."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.metrics import r2_score

from forest.estimators.base import BaseForest
from forest.estimators.common import TreeRegressor
from forest.estimators.docstrings import with_shared_sections


class _ForestRegressor(TreeRegressor, BaseForest):
    # For a single tree's splits, Friedman's criterion is squared error.
    _CRITERIA: ClassVar[Mapping[str, str]] = {
        "squared_error": "squared_error",
        "friedman_mse": "squared_error",
        "poisson": "poisson",
    }

    def _losses(self, predictions: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        return {"mse": np.square(predictions - target), "mae": np.abs(predictions - target)}

    def _keep_out_of_bag(self, predictions: np.ndarray) -> None:
        self.oob_prediction_ = predictions

    def _default_score(self, actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None) -> float:
        return float(r2_score(actual, predicted, sample_weight=weight))


@with_shared_sections
class RandomForestRegressor(_ForestRegressor):
    """A random forest for a numeric target, with the parameters and defaults of scikit-learn's.

    A DataFrame may hold text, categories, dates and gaps as they are. `min_samples_split` and `min_samples_leaf` count
    bootstrap draws, and weights shape the splits and leaves, not the draws.

    Parameters
    ----------
    criterion : {"squared_error", "poisson"}, default="squared_error"
        The impurity that splits reduce. "poisson" is for counts and other targets of at least 0.
    max_features : {"sqrt", "log2"}, int, float or None, default=1.0
        The columns tried at each node: a function of their number, a count, a share, or None for all.
    <parameters>

    Attributes
    ----------
    oob_score_ : float
        With `oob_score`, the out-of-bag R², or the metric given.
    oob_prediction_ : ndarray of shape (n_samples,)
        With `oob_score`, the out-of-bag predictions. They are NaN for a row that every tree drew.
    <attributes>

    Examples
    --------
    >>> import pandas as pd
    >>> from forest import RandomForestRegressor
    >>> X = pd.DataFrame({"town": ["Ames", "Boone"] * 10, "rooms": [2, None, 4, 5] * 5})
    >>> model = RandomForestRegressor(random_state=0).fit(X, [200, 150] * 10)
    >>> model.predict(X[:2]).tolist()
    [200.0, 150.0]
    """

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
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep_parameters(locals())


@with_shared_sections
class ExtraTreesRegressor(_ForestRegressor):
    """Extremely randomised trees for a numeric target, with the parameters and defaults of scikit-learn's.

    Each column that a node tries offers one cut, drawn evenly between its least and greatest value there.

    A DataFrame may hold text, categories, dates and gaps as they are. `min_samples_split` and `min_samples_leaf` count
    bootstrap draws, and weights shape the splits and leaves, not the draws.

    Parameters
    ----------
    criterion : {"squared_error", "poisson"}, default="squared_error"
        The impurity that splits reduce. "poisson" is for counts and other targets of at least 0.
    max_features : {"sqrt", "log2"}, int, float or None, default=1.0
        The columns tried at each node: a function of their number, a count, a share, or None for all.
    <parameters>

    Attributes
    ----------
    oob_score_ : float
        With `oob_score`, the out-of-bag R², or the metric given.
    oob_prediction_ : ndarray of shape (n_samples,)
        With `oob_score`, the out-of-bag predictions. They are NaN for a row that every tree drew.
    <attributes>

    Examples
    --------
    >>> from forest import ExtraTreesRegressor
    >>> model = ExtraTreesRegressor(1000, random_state=0).fit([[0], [10]], [0, 10])
    >>> model.predict([[0], [3], [10]]).round().tolist()
    [0.0, 3.0, 10.0]
    """

    _SPLITTER = "random"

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
        bootstrap: bool = False,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep_parameters(locals())
