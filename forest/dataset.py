"""A table that is ready to grow trees on."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from forest.encoding import Codes
from forest.tally import TargetRange


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table that is ready to grow trees on. Make one with `Dataset.encode`.

    It has all rows, held-out ones too. Nothing about a held-out row has any effect on a tree.

    Attributes
    ----------
    values, target, level_counts, n_classes, weight, group, train
        As `encode` takes them. Only `weight` and `group` may be None.
    codes : Codes
        The values as ranks, which is all that growing a tree reads of them.
    """

    values: np.ndarray
    target: np.ndarray
    level_counts: np.ndarray
    n_classes: int
    weight: np.ndarray | None
    group: np.ndarray | None
    train: np.ndarray
    codes: Codes
    bags: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # kept here by `forest.sampling`

    @classmethod
    def encode(
        cls,
        values: np.ndarray,
        target: np.ndarray,
        *,
        level_counts: np.ndarray | None = None,
        n_classes: int = 0,
        weight: np.ndarray | None = None,
        group: np.ndarray | None = None,
        train: np.ndarray | None = None,
        threads: int = 1,
    ) -> Self:
        """Check a table and rank its columns, once for every fit and sweep.

        Parameters
        ----------
        values : ndarray of shape (rows, columns)
            NaN is missing, and a level is its index, as `Schema.matrix` gives them.
        target : ndarray of shape (rows,)
            Numbers, or indices of classes.
        level_counts : ndarray of shape (columns,), optional
            The number of levels of each column, or -1 where it is not categorical. By default none is.
        n_classes : int, default=0
            0 for regression.
        weight : ndarray of shape (rows,), optional
            Finite and at least 0. Weights shape the splits and leaves, not the draws.
        group : ndarray of int, shape (rows,), optional
            A group's rows are drawn together.
        train : ndarray of bool, shape (rows,), optional
            The rows that trees may draw. By default, all.
        threads : int, default=1
            The result is the same on any number.

        Returns
        -------
        Dataset

        Raises
        ------
        ValueError
            If a shape or a value is impossible. The message names the row or column.
        """
        values = np.asarray(values)
        if values.ndim != 2 or 0 in values.shape:
            raise ValueError(f"the predictors must be a table with rows and columns, not of shape {values.shape}")
        n_rows, n_columns = values.shape
        level_counts = np.full(n_columns, -1) if level_counts is None else level_counts
        level_counts = _vector("level_counts", level_counts, np.int64, n_columns)
        target = _vector("the target", target, np.float64, n_rows)
        if n_classes:
            is_class = (target >= 0) & (target < n_classes) & (target == np.floor(target))
            _refuse_rows(~is_class, f"the target must be a class index under {n_classes}")
            target = target.astype(np.int64)
        else:
            _refuse_rows(~np.isfinite(target), "the target must be a finite number")
        if weight is not None:
            weight = _vector("the weights", weight, np.float64, n_rows)
            _refuse_rows(~(np.isfinite(weight) & (weight >= 0)), "a weight must be a finite number of at least 0")
        if group is not None:
            group = _vector("the groups", group, np.int64, n_rows)
        train = _training_mask(np.ones(n_rows, bool) if train is None else train, n_rows)
        codes = Codes.of(values, level_counts, threads)
        return cls(values, target, level_counts, int(n_classes), weight, group, train, codes)

    @property
    def n_rows(self) -> int:
        """The number of rows, held-out ones included."""
        return self.values.shape[0]

    @property
    def n_columns(self) -> int:
        """The number of predictors."""
        return self.values.shape[1]

    @cached_property
    def target_range(self) -> TargetRange:
        """The scale and range of the training rows' target."""
        return TargetRange() if self.n_classes else TargetRange.of(self.target[self.train])

    def with_train(self, mask: np.ndarray) -> Self:
        """The same table, with the training rows that a boolean mask marks. Nothing is encoded again."""
        return replace(self, train=_training_mask(mask, self.n_rows))

    def with_columns(self, indices: Any) -> Self:
        """The same rows, with only the columns at these indices. Nothing is ranked again."""
        indices = np.asarray(indices, np.int64)
        if len(indices) == 0:
            raise ValueError("a dataset needs at least one column")
        values, level_counts = self.values[:, indices], self.level_counts[indices]
        return replace(self, values=values, level_counts=level_counts, codes=self.codes.columns(indices))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without what is cached."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self) if each.init)


def check_monotone(dataset: Dataset, signs: tuple[int, ...]) -> None:
    """Refuse monotone constraints that do not suit the table. There may be none."""
    if signs and len(signs) != dataset.n_columns:
        raise ValueError(f"monotone constraints need a value for each of {dataset.n_columns} columns, not {len(signs)}")
    if not any(signs):
        return
    if dataset.n_classes > 2:
        raise ValueError("monotone constraints are not supported for more than two classes")
    if len(wrong := np.flatnonzero(np.not_equal(signs, 0) & (dataset.level_counts >= 0))):
        raise ValueError(f"column {wrong[0]} is categorical, so it cannot have a monotone constraint")


def _vector(name: str, values: Any, dtype: type, length: int) -> np.ndarray:
    vector: np.ndarray = np.asarray(values, dtype)
    if vector.shape != (length,):
        raise ValueError(f"{name} must have {length} values, not shape {vector.shape}")
    return vector


def _training_mask(mask: np.ndarray, n_rows: int) -> np.ndarray:
    mask = _vector("the training mask", mask, bool, n_rows)
    if not mask.any():
        raise ValueError("there are no training rows")
    return mask


def _refuse_rows(wrong: np.ndarray, rule: str) -> None:
    if wrong.any():
        raise ValueError(f"row {np.argmax(wrong) + 1}: {rule}")
