"""The rows that a figure is computed on, and how they were drawn."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tuner.task import Regression, Task


@dataclass(frozen=True, eq=False)
class Sample:
    """Build one for the whole table, `take` each part once, and reuse it: it caches what it derives."""

    target: np.ndarray  # as the task codes it
    task: Task = field(default_factory=Regression)
    weight: np.ndarray | None = None
    group: np.ndarray | None = None  # whole numbers
    time: np.ndarray | None = None  # numbers or dates, where the rows are ordered in time
    strata: np.ndarray | None = None  # what the split was stratified on: small whole numbers, one value per group
    share: float = 1.0  # of the table's rows; `take` keeps it up to date
    # For the rows of outer folds, the number of the model that predicts each. A row comes once for each of the
    # `repeats`, all in one `group`. An interval is then for the procedure's expected score, not for one model's.
    fold: np.ndarray | None = None
    repeats: int = 1
    class_weights: np.ndarray | None = None  # in place of the task's: each row's, as its outer fold chose them

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: np.ndarray) -> Sample:
        """The sample of some of the rows, given as a mask or as indices."""
        target = self.target[rows]
        return replace(
            self,
            target=target,
            weight=None if self.weight is None else self.weight[rows],
            group=None if self.group is None else self.group[rows],
            time=None if self.time is None else self.time[rows],
            strata=None if self.strata is None else self.strata[rows],
            fold=None if self.fold is None else self.fold[rows],
            class_weights=None if self.class_weights is None else self.class_weights[rows],
            share=self.share * len(target) / max(len(self), 1),
        )

    def cross_validated(self, folds: np.ndarray) -> Sample:
        """These rows once for each repeat of a cross-validation, given folds[repeat, row], one repeat after another."""
        own = np.arange(len(self))
        stacked = replace(self, group=own if self.group is None else self.group).take(np.tile(own, len(folds)))
        first_of_repeat = (folds.max() + np.int64(1)) * np.arange(len(folds))
        return replace(stacked, share=1.0, repeats=len(folds), fold=(first_of_repeat[:, None] + folds).ravel())

    @property
    def is_cross_validated(self) -> bool:
        return self.fold is not None

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else np.asarray(self.weight, dtype=np.float64)

    @cached_property
    def row_shares(self) -> np.ndarray:
        """Each row's share of the total weight. All are 0 when nothing has weight."""
        return self.weights / (self.weights.sum() or 1.0)

    @cached_property
    def is_empty(self) -> bool:
        return not self.row_shares.any()

    @cached_property
    def units(self) -> np.ndarray | None:
        """Each row's group, renumbered from 0. Groups, or without them rows, are the independent units."""
        return None if self.group is None else np.unique(self.group, return_inverse=True)[1]

    @cached_property
    def periods(self) -> np.ndarray | None:
        """The rank of each row's time, from 0. None where intervals do not go by time: without it, or with groups."""
        if self.time is None or self.group is not None:
            return None
        return np.unique(self.time, return_inverse=True)[1]

    @cached_property
    def unit_shares(self) -> np.ndarray:
        return self.by_unit(self.row_shares)

    @cached_property
    def unit_strata(self) -> np.ndarray | None:
        if self.strata is None or self.units is None:
            return self.strata
        strata = np.zeros(len(self.unit_shares), dtype=np.int64)
        strata[self.units] = self.strata
        return strata

    @cached_property
    def effective_size(self) -> float:
        """How many equally weighted units would say as much as these (Kish's formula)."""
        return 0.0 if self.is_empty else float(1 / np.square(self.unit_shares).sum())

    @cached_property
    def row_step(self) -> float:
        """The share of the weight that one row typically has. The repeats of a cross-validation count as one row."""
        return float(np.square(self.row_shares).sum()) * self.repeats

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return values if self.units is None else np.bincount(self.units, values)

    def mean(self, values: np.ndarray) -> float:
        """The weighted mean. It avoids BLAS, whose sums depend on its number of threads."""
        if self.is_empty:
            return float("nan")
        return float(values.mean() if self.weight is None else (self.row_shares * values).sum())

    def class_shares(self) -> np.ndarray:
        return np.bincount(self.target, self.row_shares, minlength=self.task.n_classes)

    def constant(self, rows: int) -> np.ndarray:
        """This sample's mean or class shares, as the prediction for so many rows."""
        constant = self.task.constant(self.target, self.weight)
        return np.broadcast_to(constant, (rows, *constant.shape))

    def predicted_classes(self, probabilities: np.ndarray) -> np.ndarray:
        return self.task.predicted_classes(probabilities, self.class_weights)

    def squared_errors(self, predictions: np.ndarray) -> np.ndarray:
        return self.task.squared_errors(self.target, predictions)

    @cached_property
    def squared_deviations(self) -> np.ndarray:
        """Each row's squared distance from the mean of a numeric target: exactly 0 when that is constant."""
        shifted = self.target - self.target[np.argmax(self.row_shares)]
        return np.square(shifted - self.mean(shifted))

    @cached_property
    def target_skew(self) -> float:
        """The skewness of a numeric target: 0 if it is even about its mean, and 2 if exponential."""
        variance = self.mean(self.squared_deviations)
        if not 0 < variance < np.inf:
            return 0.0
        standard = (self.target - self.mean(self.target)) / np.sqrt(variance)
        return self.mean(standard * standard * standard)


def where_known(sample: Sample, *arrays: np.ndarray) -> tuple[Sample, list[np.ndarray]]:
    """Leave out the rows where any array is NaN, such as those that were never out of bag."""
    unknown = np.zeros(len(sample), dtype=bool)
    for array in arrays:
        unknown |= np.isnan(array if array.ndim == 1 else array[:, 0])
    if not unknown.any():
        return sample, list(arrays)
    known = np.flatnonzero(~unknown)
    return sample.take(known), [array[known] for array in arrays]
