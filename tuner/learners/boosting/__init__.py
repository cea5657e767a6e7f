"""Gradient boosting. A model is the mean of one booster for each fold, so each row has a prediction made without it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forest import BinnedTable, BoostedMember, BoostingSettings, Dataset, Model
from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.boosting.folds import FoldBoosters, advance
from tuner.learners.boosting.race import Entrant, race
from tuner.learners.boosting.space import candidates
from tuner.learners.learner import Fit
from tuner.problem import Problem
from tuner.resampling import Fold

CURVE_POINTS = 120  # of each candidate in rounds.csv


def fit_boosting(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    """One fit for each candidate. Those that the race dropped have no members."""
    plan, tried = problem.plan, list(candidates(problem, config))
    if not tried or len(inner := problem.inner_folds(plan.fitted)) < 2:
        return []
    with resources.clock.timing("boosting"):
        bags = plan.folds if plan.fold is not None and not plan.is_by_time else inner
        judges = plan.folds if plan.fold is not None or plan.choose_on == "validation" else bags
        table = BinnedTable.of(problem.dataset, threads=resources.threads)
        most = max(each.most_rounds for each in tried)
        if not resources.memory.boosting_fits(table, [each.settings for each in tried], len(bags) + len(judges), most):
            resources.memory.leave_out("boosting", config.tuning.models)
            return []

        loss = "losses" if problem.metric.name in ("log_loss", "poisson_deviance") else "squared_errors"
        entrants = [Entrant(each, FoldBoosters(table, each.settings, judges), np.zeros(0)) for each in tried]
        race(entrants, loss, 1.0 if judges is bags else 0.5, resources)

        fits = [_fit(each, table, bags, problem, resources) for each in entrants]
    metric = problem.metric.name if loss == "losses" else problem.task.squared_metric
    curves = _curves(entrants, metric, plan.choose_on)
    return [replace(fits[0], tables={"rounds.csv": curves}, details={"boosting": {"metric": metric}}), *fits[1:]]


def _fit(entrant: Entrant, table: BinnedTable, bags: list[Fold], problem: Problem, resources: Resources) -> Fit:
    settings, rounds, threads, fitted = (
        entrant.candidate.settings,
        entrant.best_rounds,
        resources.threads,
        problem.plan.fitted,
    )
    judges, members = entrant.boosters, entrant.boosters.members(rounds, threads)
    judged = _out_of_fold(zip(members, judges.folds, strict=True), problem, threads)
    fit = Fit(
        name="boosting",
        predictions=judged if judges.folds is bags else problem.task.no_predictions(len(fitted)),
        fold_predictions=None if judges.folds is bags and problem.plan.fold is None else judged,
        settings=entrant.candidate.describe() | {"rounds": rounds},
        seconds=judges.seconds / threads,
    )
    if entrant.is_dropped:
        return fit
    if judges.folds is not bags:
        members = _mean_of_folds(table, settings, rounds, bags, resources)
    predictions = (
        judged.copy() if judges.folds is bags else _out_of_fold(zip(members, bags, strict=True), problem, threads)
    )
    model = Model(tuple(members), problem.schema, problem.task.classes)
    predictions[~fitted] = model.predict_matrix(problem.dataset.values[~fitted], threads)

    def refit(dataset: Dataset) -> tuple[BoostedMember, ...]:
        again = BinnedTable.of(dataset, threads=threads)
        return tuple(_mean_of_folds(again, settings, rounds, problem.inner_folds(dataset.train), resources))

    out_of_fold = [(member, fold.scored) for member, fold in zip(members, bags, strict=True)]
    return replace(fit, predictions=predictions, members=model.members, refit=refit, out_of_fold=out_of_fold)


def _mean_of_folds(
    table: BinnedTable, settings: BoostingSettings, rounds: int, folds: list[Fold], resources: Resources
) -> list[BoostedMember]:
    boosters = FoldBoosters(table, settings, [Fold(fold.fitted, np.zeros_like(fold.scored)) for fold in folds])
    advance([(boosters, rounds)], resources)
    return boosters.members(rounds, resources.threads)


def _out_of_fold(pairs: Iterable[tuple[BoostedMember, Fold]], problem: Problem, threads: int) -> np.ndarray:
    predictions = problem.task.no_predictions(len(problem.whole))
    for member, fold in pairs:
        predictions[fold.scored] = member.predict(problem.dataset.values[fold.scored], threads)
    return predictions


def _curves(entrants: Sequence[Entrant], metric: str, part: str) -> pd.DataFrame:
    """rounds.csv."""
    frames = []
    for entrant in entrants:
        best = entrant.best_rounds
        rounds = np.union1d(np.geomspace(1, len(entrant.curve) - 1, CURVE_POINTS).round().astype(int), best)
        errors = np.sqrt(entrant.curve[rounds]) if metric == "rmse" else entrant.curve[rounds]
        columns = {"rounds": rounds, part: errors, "chosen": (rounds == best) * 1, "dropped": int(entrant.is_dropped)}
        frames.append(pd.DataFrame(columns | entrant.candidate.describe()))
    return pd.concat(frames, ignore_index=True)
