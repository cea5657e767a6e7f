"""What a learner is, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forest import Calibration, Dataset, Member, Shuffler, out_of_fold_shuffler
from tuner.config import Config
from tuner.execution import Resources
from tuner.problem import Problem
from tuner.warnings import RunWarning


@dataclass(frozen=True)
class Learner:
    # Makes its choices within the problem's plan, and gives one or more fitted models.
    fit: Callable[[Problem, Config, Resources], Sequence[Fit]]
    # Raises UserError for what it cannot do, before anything is fitted or written.
    check: Callable[[Problem, Config, Resources], object] = lambda problem, config, resources: None


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """A fitted model, and what its learner adds to the run folder."""

    name: str  # its key in summary.json, and the prefix of its columns in predictions.csv
    predictions: np.ndarray  # for every row; that of a row in `plan.fitted` is made without it, or is NaN
    # For every row, but of use only in `plan.choosing`: the predictions of `plan.folds`, where the plan has several.
    # None where `predictions` serve.
    fold_predictions: np.ndarray | None = None
    settings: Mapping[str, Any] = frozendict()  # as a config would spell them
    settings_tried: int = 1
    seconds: float = 0.0

    # What a model that can be saved has. The members' weights add up to 1.
    members: tuple[Member, ...] = ()
    calibration: Calibration | None = None  # that the members' sum goes through to give `predictions`
    refit: Callable[[Dataset], tuple[Member, ...]] | None = None  # fits it on other rows, keeping every choice
    out_of_fold: Sequence[tuple[Member, np.ndarray]] = ()  # what gave `predictions` to each mask of the fitted rows

    tables: Mapping[str, pd.DataFrame] = frozendict()  # by file name
    summary: Mapping[str, Any] = frozendict()  # keys of summary.json
    details: Mapping[str, Any] = frozendict()  # keys of details.json
    notes: Sequence[str] = ()  # sentences for the report
    warnings: Sequence[RunWarning] = ()

    @property
    def choosing(self) -> np.ndarray:
        """For every row; those of `plan.choosing` are what choices among models go by."""
        return self.predictions if self.fold_predictions is None else self.fold_predictions

    def shuffler(self, dataset: Dataset, rows: np.ndarray, threads: int) -> Shuffler:
        """Predicts these fitted rows as `predictions` does, and again with columns shuffled."""
        return out_of_fold_shuffler(self.out_of_fold, dataset, rows)
