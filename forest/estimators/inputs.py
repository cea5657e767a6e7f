"""Arrays, DataFrames and sparse matrices as the matrix that the forest reads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from forest.estimators.categories import are_named, array_as_frame, with_categories, with_numbers
from forest.frames import as_pandas
from forest.schema import Schema

_DENSE_CELLS = 2**22  # a sparse matrix is scored this many cells at a time


def training_matrix(estimator: Any, X: Any) -> tuple[np.ndarray, Schema | None]:
    """Also records the columns' number, names and kinds on the estimator. An array of numbers has no schema."""
    frame, estimator.is_categorical_ = as_pandas(X), None
    if are_named(estimator.categorical_features):
        frame = with_categories(X if frame is None else frame, estimator.categorical_features)
    if frame is None:
        values = _numbers(estimator, X, reset=True)
        return (values.toarray(order="F") if issparse(values) else values), None
    if 0 in frame.shape:
        raise ValueError(f"Found a table of shape {frame.shape}, while at least 1 row and 1 column are required.")
    validate_data(estimator, frame, skip_check_array=True)
    schema, values = Schema.read(frame)
    if (is_categorical := schema.level_counts >= 0).any():
        estimator.is_categorical_ = is_categorical
    return values, schema


def matrices(estimator: Any, X: Any, schema: Schema | None) -> Iterator[np.ndarray]:
    """The rows for a fitted estimator: in one piece unless they are sparse."""
    frame = as_pandas(X)
    if schema is not None and (frame is not None or not schema.is_numeric):
        is_array, frame = frame is None, array_as_frame(X) if frame is None else frame
        validate_data(estimator, frame, skip_check_array=True, reset=False)
        if is_array and not hasattr(estimator, "feature_names_in_"):
            is_number = [column.kind == "numeric" and not column.levels for column in schema.columns]
            frame = with_numbers(frame, np.array(is_number))
        yield schema.matrix_by_position(frame)
        return
    values = X if _is_ready(estimator, X) else _numbers(estimator, X, reset=False)
    if issparse(values):
        size = 1 + _DENSE_CELLS // values.shape[1]
        yield from (values[first : first + size].toarray() for first in range(0, values.shape[0], size))
    else:
        yield values


def single_target(estimator: Any, y: Any, rows: int, dtype: type | None) -> np.ndarray:
    name = type(estimator).__name__
    if y is None:
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    if issparse(y) or (np.ndim(y := np.asarray(y)) == 2 and y.shape[1] > 1):
        raise ValueError(f"Multi-output targets are not supported by {name}. Fit one forest for each column of y.")
    target = column_or_1d(y, warn=True)
    if len(target) != rows:
        raise ValueError(f"Found input variables with inconsistent numbers of samples: [{rows}, {len(target)}]")
    if len(blank := np.flatnonzero(pd.isna(target))):
        raise ValueError(f"Input y contains NaN: row {blank[0] + 1} has no target.")
    return check_array(target, ensure_2d=False, dtype=dtype, input_name="y")


def row_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    """Their values are checked, by row, when the dataset is encoded."""
    if sample_weight is None:
        return None
    weight = np.asarray(sample_weight, dtype=np.float64)
    if weight.ndim and weight.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, but there are {rows} rows.")
    return np.broadcast_to(weight, rows).copy()


def _numbers(estimator: Any, X: Any, reset: bool) -> Any:
    dtypes = [np.float64, np.float32]
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=dtypes, ensure_all_finite=False)


def _is_ready(estimator: Any, X: Any) -> bool:
    """scikit-learn's checks take longer than a row's prediction, and this array would pass them unchanged."""
    plain = type(X) is np.ndarray and X.dtype.kind == "f" and X.shape[1:] == (estimator.n_features_in_,)
    return plain and len(X) > 0 and not hasattr(estimator, "feature_names_in_")
