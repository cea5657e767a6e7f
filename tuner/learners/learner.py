"""What a learner is, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forest import Dataset, Member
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
    predictions: np.ndarray  # for every row; a training row's is made without that row
    member: Member | None = None  # None for a baseline that cannot be saved
    refit: Callable[[Dataset], Member] | None = None  # fits it on other rows, keeping every choice
    settings_tried: int = 1

    tables: Mapping[str, pd.DataFrame] = frozendict()  # by file name
    summary: Mapping[str, Any] = frozendict()  # keys of summary.json
    details: Mapping[str, Any] = frozendict()  # keys of details.json
    notes: Sequence[str] = ()  # sentences for the report
    warnings: Sequence[RunWarning] = ()
