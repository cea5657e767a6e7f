"""Outer cross-validation: the whole search again in each fold, for tables too small for one holdout to be steady."""

from dataclasses import replace
from functools import partial

import numpy as np

from tuner.config import Config
from tuner.conformal import fit_intervals
from tuner.errors import TooLittleData
from tuner.evaluation.coverage import bounds_for
from tuner.evaluation.scores import ScoredRows
from tuner.execution import Resources
from tuner.execution.resuming import remember
from tuner.modelling import fit_models
from tuner.problem import Problem
from tuner.resampling import outer_plans
from tuner.resampling.plan import Plan
from tuner.table import Table

AUTO_FOLDS = 5
FEWEST_ROWS, FEWEST_HELD_OUT = 1000, 250  # in the table, and among the headline's rows
FEWEST_GROUPS = FEWEST_EVENTS = 50  # among the headline's rows
REPEATED_ROWS, MOST_REPEATS = 1200, 5  # auto repeats until about so many rows have been scored
MOST_REPEATED_VALUES = 150_000  # rows x predictors x repeats: a wide table's search is too slow to repeat often


def cross_validate(table: Table, problem: Problem, config: Config, resources: Resources) -> ScoredRows | None:
    """None where it is off, or where `auto` finds the table too small to divide or no time to do it in."""
    folds = config.split.outer if config.split.outer != "auto" else AUTO_FOLDS * _is_unsteady(problem, config)
    if not folds:
        return None
    repeats = config.split.repeats if config.split.repeats != "auto" else _auto_repeats(problem, config)
    if not (repeats := resources.time.outer_repeats(repeats, folds)):
        return None
    try:
        plans = outer_plans(table, config, folds, repeats)
        found = _search_each([plan for repeat in plans for plan in repeat], table, problem, config, resources)
    except TooLittleData:
        if config.split.outer == "auto":
            return None
        raise
    rows = np.concatenate([np.flatnonzero(plan.test) for repeat in plans for plan in repeat])
    repeat = np.repeat(np.arange(repeats), len(table))
    fold = np.concatenate([np.full(plan.test.sum(), index) for repeat in plans for index, plan in enumerate(repeat)])
    order = np.lexsort((rows, repeat))
    predictions = {model: np.concatenate([each[model] for each in found])[order] for model in found[0]}
    sample = problem.whole.cross_validated(fold[order].reshape(repeats, -1))
    sample = replace(sample, class_weights=predictions.pop("class_weights"))
    bounds = predictions.pop("bounds")
    return ScoredRows(rows[order], sample, predictions, {"repeat": repeat + 1, "fold": fold[order] + 1}, bounds)


def _search_each(
    plans: list[Plan], table: Table, problem: Problem, config: Config, resources: Resources
) -> list[dict[str, np.ndarray]]:
    """Each plan's predictions for its test rows, by model, their `bounds`, and the `class_weights` that it chose.

    Sizes are as the budgets cut the main search's.
    """
    config = config.with_values(resources.pinned | {"tuning.select_predictors": False, "tuning.time_budget": None})

    def search(plan: Plan) -> dict[str, np.ndarray]:
        inner = replace(problem, plan=plan, dataset=problem.dataset.with_train(plan.fitted))
        if problem.dataset.level_counts.max() >= 0:  # each fold knows only its own rows' levels
            inner = Problem.of(table, plan, config, resources.threads)
        models = fit_models(inner, config, resources.for_inner_search())
        class_weights = models.problem.task.class_weights or np.ones(problem.task.n_classes)
        held_out = {model: predictions[plan.test] for model, predictions in models.predictions.items()}
        intervals = fit_intervals(inner, models.blend, resources.threads)
        held_out["bounds"] = bounds_for(plan.test, models, intervals, resources.threads)
        return held_out | {"class_weights": np.tile(class_weights, (plan.test.sum(), 1))}

    found = []
    with resources.progress.stage("Cross-validating the whole search", len(plans), "folds") as advance:
        for plan in plans:
            job = ("outer", config.model_dump_json(), plan.part)
            found.append(dict(remember(resources.checkpoints, problem.dataset, job, partial(search, plan))))
            advance(1)
    return found


def _is_unsteady(problem: Problem, config: Config) -> bool:
    """Whether the headline would rest on too few rows, groups or events. A split by time or column is kept."""
    if problem.plan.is_by_time or config.split.column is not None:
        return False
    held = problem.headline_sample
    few_rows = len(problem.whole) < FEWEST_ROWS or len(held) < FEWEST_HELD_OUT
    few_groups = held.group is not None and len(held.unit_shares) < FEWEST_GROUPS
    few_events = held.task.event is not None and np.bincount(held.target, minlength=2).min() < FEWEST_EVENTS
    return bool(few_rows or few_groups or few_events)


def _auto_repeats(problem: Problem, config: Config) -> int:
    affordable = 1 if config.split.folds else MOST_REPEATED_VALUES // problem.dataset.values.size
    return max(min(round(REPEATED_ROWS / len(problem.whole)), MOST_REPEATS, affordable), 1)
