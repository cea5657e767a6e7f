"""For a dated table that was split at random: how the chosen model does on the latest rows, from the earlier alone."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from forest import Model
from tuner.config import Config
from tuner.evaluation.scores import Evaluation
from tuner.execution import Resources
from tuner.execution.resuming import remember
from tuner.modelling import Models
from tuner.resampling import Fold, draw_plan
from tuner.stats import Estimate, Sample
from tuner.table import Table
from tuner.table.likely import LikelyTime
from tuner.warnings import RunWarning
from tuner.warnings.figures import FAR_APART
from tuner.words import listing

LATER_SHARE = 0.25
FEWEST_ROWS = 10  # on each side of the cut


@dataclass(frozen=True, eq=False)
class LaterRows:
    """The cut in time."""

    time: LikelyTime
    whole: Sample  # in order of that time
    fold: Fold  # a row without a time is on neither side

    @classmethod
    def of(cls, table: Table, config: Config) -> Self | None:
        """None where the split is not random, no column is likely to be the time, or too few rows lie on a side."""
        if (time := table.likely_time) is None or config.split.column is not None:
            return None
        whole, is_dated = replace(table.sample, group=None, time=time.values), ~pd.isna(time.values)
        plan = draw_plan(whole, is_dated, 0.0, LATER_SHARE, config.seed, stratify=False)
        fold = Fold(plan.train, plan.test & is_dated)
        earlier, later = (table.sample.take(rows & (whole.row_shares > 0)) for rows in fold)
        if min(len(earlier), len(later)) < FEWEST_ROWS or np.ptp(earlier.target) == 0 or len(earlier.unit_shares) < 2:
            return None
        return cls(time, whole, fold)

    def score(self, models: Models, evaluation: Evaluation, config: Config, resources: Resources) -> LaterScore:
        problem, (earlier, later) = models.problem, self.fold

        def predict() -> dict[str, np.ndarray]:
            assert models.chosen.refit is not None
            members = models.chosen.refit(problem.dataset.with_train(earlier))
            model = Model(members, problem.schema, problem.task.classes, calibration=models.chosen.calibration)
            return {"later": model.predict_matrix(problem.dataset.values[later], resources.threads)}

        job = ("later_rows", config.model_dump_json(), models.chosen.predictions, earlier, later)
        predictions = remember(resources.checkpoints, problem.dataset, job, predict)["later"]
        estimate = problem.metric.estimate(replace(self.whole, task=problem.task).take(later), predictions)
        # Whether the random split flattered these very rows is no question about other periods, so time plays no part.
        gap = problem.metric.difference(problem.whole.take(later), predictions, models.predictions["model"][later])
        is_worse = _is_clearly_worse(estimate, evaluation, gap)
        warnings = [self._warning(estimate, evaluation, config)] if is_worse else []
        return LaterScore(self.time.columns, estimate, warnings)

    def _warning(self, estimate: Estimate, evaluation: Evaluation, config: Config) -> RunWarning:
        metric, columns = evaluation.metric, self.time.columns
        key = columns[0] if len(columns) == 1 else f"[{', '.join(columns)}]"
        gaps = f", and drop the {self.time.gaps:,} row(s) without one with data.where" if self.time.gaps else ""
        cases = "groups" if config.data.group else "rows"
        message = (
            f"Later rows are harder to predict than the headline says. For new {cases}"
            f" from the same period, the {metric.label} is {metric.show(evaluation.estimates[metric.name].value)}. "
            f"For the future it is {metric.show(estimate.value)}: that is on the latest {self.fold.scored.sum():,} "
            f"rows by {listing([f'“{name}”' for name in columns])}, predicted from the earlier ones. "
            f"If the model is for later rows, set data.time: {key}{gaps}."
        )
        return RunWarning("later_rows", message, columns)


@dataclass(frozen=True)
class LaterScore:
    columns: tuple[str, ...]
    estimate: Estimate
    warnings: list[RunWarning]

    def as_json(self) -> dict[str, Any]:
        """`column` is what `data.time` would be set to."""
        return {"column": self.columns[0] if len(self.columns) == 1 else list(self.columns), **self.estimate.as_json()}


def _is_clearly_worse(later: Estimate, evaluation: Evaluation, on_same_rows: Estimate) -> bool:
    """Worse by much, and beyond chance: by the two intervals, or by the random split's errors on the very same rows."""
    metric, headline = evaluation.metric, evaluation.estimates[evaluation.metric.name]
    loss, usual = metric.as_loss(later.value), metric.as_loss(headline.value)
    least, most = (
        min(map(metric.as_loss, (later.low, later.high))),
        max(map(metric.as_loss, (headline.low, headline.high))),
    )
    is_beyond_chance = loss - usual > math.hypot(loss - least, most - usual) or on_same_rows.low > 0
    return bool(loss > (1 + FAR_APART) * usual and is_beyond_chance)
