"""The linear model: least squares or logistic regression, with a ridge penalty."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forest import Dataset, LinearMember
from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.learner import Fit
from tuner.problem import Problem
from tuner.resampling import Fold
from tuner.stats.numerics import blocks
lazy from tuner.learners.linear.fitting import LinearFitter

ENOUGH_TO_CHOOSE = 2000  # independent rows; the penalty is judged on as many shuffled folds as it takes to have them

# How many standard deviations past its fitted range a column is followed, so that one wild value does little harm.
REACH = 3.0
TREND_REACH = 30.0  # for dates and the time column: about nine times the span of evenly spread rows
PLAIN_REACH = 1e12  # only keeps a held-out 1e308 from overflowing the loss


def fit_linear(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    started, dataset, plan, reach = time.monotonic(), problem.dataset, problem.plan, _reach(problem, config)
    directions = np.array(problem.monotone or [0] * dataset.n_columns)

    def fitter_of(dataset: Dataset) -> LinearFitter:
        return LinearFitter(dataset, problem.task, reach, problem.seed, resources.threads, resources.checkpoints)

    def refit(dataset: Dataset) -> tuple[LinearMember]:
        """A slope that obeyed `data.monotone` before and turns now is near 0, and is set to 0."""
        (member,) = fitter_of(dataset).members([dataset.train], penalty)
        return (replace(member, slopes=np.where(member.slopes * directions[:, None] < 0, 0.0, member.slopes)),)

    with resources.clock.timing("baselines"), resources.progress.stage("Fitting the linear model"):
        fitter, inner = fitter_of(dataset), _with_weight(problem, problem.inner_folds(dataset.train))
        planned = [] if plan.fold is None else _with_weight(problem, plan.folds)
        if (asked := config.baseline.penalty) == "auto":
            penalty = fitter.choose_penalty(_judging_folds(problem, inner, planned))
        else:
            penalty = 0.0 if asked == "none" else float(asked)
        member, *others = fitter.members([dataset.train, *(fold.fitted for fold in inner + planned)], penalty)
        by_fold = [(other, fold.scored) for other, fold in zip(others, inner + planned, strict=True)]
        out_of_fold, of_plan = by_fold[: len(inner)], by_fold[len(inner) :]
        predictions = _predict(problem, [(member, ~dataset.train), *out_of_fold])
        fold_predictions = None if plan.fold is None else _predict(problem, of_plan)

    used, available = fitter.n_rows, np.count_nonzero(problem.whole.weights[dataset.train])
    note = f"To bound its time and memory, the linear model was fitted on {used:,} of {available:,} training rows."
    fit = Fit(
        name="linear",
        predictions=predictions,
        fold_predictions=fold_predictions,
        settings={"penalty": penalty or "none"},
        seconds=time.monotonic() - started,
        members=(member,) if obeys(member, directions) else (),
        refit=refit,
        out_of_fold=out_of_fold,
        notes=[note] if used < available else [],
    )
    return [fit]


def obeys(member: LinearMember, directions: np.ndarray) -> bool:
    """Whether the number, or the probability of class 1 of two, never moves against a column's +1 or -1. 0 is free."""
    is_constrained = directions != 0
    has_order = member.level_counts < 0
    return bool((has_order & (member.slopes[:, 0] * directions >= 0))[is_constrained].all())


def _reach(problem: Problem, config: Config) -> np.ndarray:
    columns = problem.schema.columns
    if config.baseline.penalty == "none":
        return np.full(len(columns), PLAIN_REACH)
    is_time = [column.kind == "date" or column.name == config.data.time for column in columns]
    return np.where(is_time, TREND_REACH, REACH)


def _with_weight(problem: Problem, folds: Sequence[Fold]) -> list[Fold]:
    """The folds that have something to learn from."""
    return [fold for fold in folds if problem.whole.weights[fold.fitted].any()]


def _judging_folds(problem: Problem, inner: list[Fold], planned: list[Fold]) -> list[Fold]:
    if problem.plan.is_by_time and planned:
        folds = planned
    else:
        size = problem.whole.take(problem.dataset.train).effective_size
        folds = inner[: math.ceil(len(inner) * ENOUGH_TO_CHOOSE / size)]
    return [fold for fold in folds if problem.whole.weights[fold.scored].any()]


def _predict(problem: Problem, parts: Sequence[tuple[LinearMember, np.ndarray]]) -> np.ndarray:
    """Each member's predictions for the rows of its mask, and NaN for the rest."""
    predictions = problem.task.no_predictions(len(problem.whole))
    for member, mask in parts:
        rows = np.flatnonzero(mask)
        for block in blocks(len(rows), problem.dataset.n_columns):
            predictions[rows[block]] = member.predict(problem.dataset.values[rows[block]])
    return predictions
