"""All that the stages found, ready to be written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tuner.config import Config
from tuner.evaluation import Evaluation, LaterScore
from tuner.modelling import Models
from tuner.problem import Problem
from tuner.table import Table
from tuner.warnings import RunWarning


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    config: Config
    table: Table
    problem: Problem
    profiles: Sequence[Mapping[str, Any]]  # of the predictors
    models: Models
    evaluation: Evaluation
    importance: pd.DataFrame  # a row for each of `problem.sources`
    contributions: Mapping[str, Any]  # of the predictors to a sample of predictions
    later_rows: LaterScore | None
    description: Mapping[str, Any]  # of what the model does
    warnings: Sequence[RunWarning]
    notes: Sequence[str]
