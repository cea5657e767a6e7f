"""The `categorical_features` parameter: columns to split as categories, beside those that are so by their dtype."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import check_array


def are_named(categorical_features: Any) -> bool:
    """Whether the parameter picks any column, and so asks for more than the dtypes give."""
    if categorical_features is None or (isinstance(categorical_features, str) and categorical_features == "from_dtype"):
        return False
    picks = np.asarray(categorical_features)
    if picks.ndim != 1:
        raise ValueError(
            "categorical_features must be None, 'from_dtype', or a list of column names, indices or booleans. "
            f"Got {categorical_features!r}."
        )
    return bool(picks.any() if picks.dtype == bool else picks.size)


def with_categories(X: Any, categorical_features: Any) -> pd.DataFrame:
    """A pandas DataFrame or an array, as a DataFrame whose chosen columns are unordered categoricals."""
    is_frame = isinstance(X, pd.DataFrame)
    frame = X.copy(deep=False) if is_frame else array_as_frame(X)
    chosen = _mask(np.asarray(categorical_features), frame.shape[1], frame.columns.tolist() if is_frame else None)
    for position in np.flatnonzero(chosen).tolist():
        frame.isetitem(position, frame.iloc[:, position].astype("category").cat.as_unordered())
    return frame if is_frame else with_numbers(frame, ~chosen)


def array_as_frame(X: Any) -> pd.DataFrame:
    if issparse(X):
        raise NotImplementedError("Categorical features are not supported with sparse inputs.")
    is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
    array = X if is_numeric else np.asarray(X, dtype=object)  # a list's numbers must not become text
    return pd.DataFrame(check_array(array, dtype=None, ensure_all_finite=False))


def with_numbers(frame: pd.DataFrame, is_number: np.ndarray) -> pd.DataFrame:
    """An array has one dtype for all its columns, so it may hold its numbers as text or objects."""
    return frame.astype({name: np.float64 for name in frame.columns[is_number] if frame[name].dtype.kind == "O"})


def _mask(picks: np.ndarray, n_columns: int, names: list[Any] | None) -> np.ndarray:
    if picks.dtype == bool:
        if len(picks) != n_columns:
            raise ValueError(f"categorical_features as a mask must have shape ({n_columns},), not {picks.shape}.")
        return picks
    if picks.dtype.kind in "iu":
        if picks.min() < 0 or picks.max() >= n_columns:
            raise ValueError(f"categorical_features as indices must be in [0, {n_columns - 1}]. Got {picks.tolist()}.")
        return np.isin(np.arange(n_columns), picks)
    wanted = picks.tolist()
    if not all(isinstance(name, str) for name in wanted):
        raise ValueError(f"categorical_features must be an array-like of bool, int or str. Got {wanted}.")
    if names is None:
        raise ValueError("categorical_features must be indices or a boolean mask for data without feature names.")
    if unknown := [name for name in wanted if name not in names]:
        raise ValueError(f"categorical_features names {unknown[0]!r}, which is not among the columns {names}.")
    return np.array([name in wanted for name in names])
