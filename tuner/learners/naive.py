"""The naive forecast of a number: its last value, or that of the same season, in the row's own group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.learner import Fit
from tuner.problem import Problem
from tuner.resampling import Fold, draw_plan

PERIODS = (4, 7, 12, 24, 52)  # tried as the length of a season's cycle where time is a plain number


def fit_naive(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    """Of the rules, take the best on the rolling origins. Each uses only values known at its origin."""
    plan, whole = problem.plan, problem.whole
    if whole.time is None or not plan.is_by_time or problem.task.classes:
        return []
    origins = plan.folds if plan.fold is not None else draw_plan(whole, plan.fitted, 0.25, 0, 0, False).folds
    scored = np.logical_or.reduce([fold.scored for fold in origins])

    def loss(season: np.ndarray) -> float:
        return problem.metric.score(whole.take(scored), _forecast(problem, season, origins)[scored])

    with resources.clock.timing("baselines"):
        rule, season = min(_seasons(whole.time), key=lambda each: loss(each[1]))
        predictions = _forecast(problem, season, [*plan.folds, Fold(plan.fitted, ~plan.fitted)])
    return [Fit(name="naive", predictions=predictions, settings={"rule": rule}, details={"naive": {"rule": rule}})]


def _seasons(time: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each rule in words, with a whole number that the rows of one season share."""
    yield "the last value", np.zeros(len(time), int)
    if time.dtype.kind != "M":
        step = np.unique(time, return_inverse=True)[1]
        yield from ((f"the last value a multiple of {period} times earlier", step % period) for period in PERIODS)
        return
    dates = pd.DatetimeIndex(time)
    hour = dates.hour.to_numpy()
    if hour.any():
        yield "the last value at the same hour of the day", hour
    yield (
        "the last value on the same weekday" + " and hour" * bool(hour.any()),
        dates.day_of_week.to_numpy() * 24 + hour,
    )
    yield "the last value in the same month of the year", dates.month.to_numpy()
    yield "the last value in the same week of the year", dates.isocalendar()["week"].to_numpy(int)
    yield "the last value on the same day of the year", (dates.month * 32 + dates.day).to_numpy()


def _forecast(problem: Problem, season: np.ndarray, folds: list[Fold]) -> np.ndarray:
    """A season that a group has not had gets the group's last value, and a new group that of all rows."""
    whole, predictions = problem.whole, problem.task.no_predictions(len(season))
    everyone = np.zeros(len(season), np.int64)
    group = everyone if problem.series is None else problem.series
    rows = pd.DataFrame({"time": whole.time, "weight": whole.row_shares, "total": whole.row_shares * whole.target})
    for fitted, scored in folds:
        known = fitted & (whole.row_shares > 0)
        for key in (group * (int(season.max()) + 1) + season, group, everyone):
            if (wanted := scored & np.isnan(predictions)).any():
                predictions[wanted] = _last_values(rows[known].assign(key=key[known])).reindex(key[wanted])
    return predictions


def _last_values(rows: pd.DataFrame) -> pd.Series:
    """By key, the mean target of its rows at its latest time."""
    latest = rows[rows["time"] == rows.groupby("key")["time"].transform("max")]
    sums = latest.groupby("key")[["total", "weight"]].sum()
    return sums["total"] / sums["weight"]
