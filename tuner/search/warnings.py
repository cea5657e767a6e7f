"""Signs that a wider search, or more trees, would find a better forest."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

import numpy as np

from tuner.config import FOREST_SETTINGS
from tuner.config.setting import NumberValues
from tuner.problem import Problem
from tuner.search.convergence import least_loss
from tuner.search.record import SearchRecord
from tuner.search.space import Space
from tuner.stats import where_known
from tuner.warnings import RunWarning

PLATEAU_TOLERANCE = 0.01  # of the Brier score or MSE


def search_warnings(
    problem: Problem, space: Space, record: SearchRecord, rule: str, predictions: np.ndarray, noise: float
) -> list[RunWarning]:
    """`predictions` and `noise` are the final forest's."""
    found = []
    all_tie = len(record.choice.ties) == len(record.choice.trials)
    if rule == "lowest" and not all_tie:  # `simplest` seeks out the edge
        # `auto` stops short of all predictors, or of lsize 1, only where a limit was set. A wider range is no remedy.
        limits = {"numvars": space.grid.numvars[-1], "lsize": space.grid.rules[0].lsize}
        chosen = {key: value for key, value in record.chosen.items() if key not in space.raced or value != limits[key]}
        found += edge_warnings(chosen, record.tried, space.most_numvars) + _cut_short_warnings(space, record)
    sample, (predictions,) = where_known(problem.headline_sample, predictions[problem.plan.headline_rows])
    loss = max(sample.mean(sample.squared_errors(predictions)), least_loss(problem.samples["oob"]))
    return found + plateau_warnings(record.trees, noise, loss)


def edge_warnings(chosen: Mapping[str, Any], tried: Mapping[str, Iterable[Any]], n_predictors: int) -> list[RunWarning]:
    """Settings chosen at an end of their range, beyond which there are values left to try."""
    found = []
    for setting in FOREST_SETTINGS:
        name, numbers = setting.name, setting.values
        if name not in chosen or not isinstance(numbers, NumberValues):
            continue
        least, most = numbers.useful or (numbers.least, n_predictors if name == "numvars" else numbers.most)
        zero = inf if numbers.zero_is_no_limit else 0
        value, values = chosen[name] or zero, {each or zero for each in tried[name]}
        if len(values) > 1 and (value == max(values) < most or value == min(values) > least):
            end, beyond = ("largest", "larger") if value == max(values) else ("smallest", "smaller")
            message = (
                f"The chosen {name}, {value:g}, is the {end} that was tried, so a {beyond} one may do better. "
                f"Widen the range of forest.{name} to find out."
            )
            found.append(RunWarning("edge", message))
    return found


def plateau_warnings(trees: int, noise: float, loss: float) -> list[RunWarning]:
    """Whether more trees would still pay. `noise` is from `tree_noise`; `loss` is this forest's Brier score or MSE."""
    if not loss > 0 or not noise / trees > PLATEAU_TOLERANCE * loss:
        return []
    message = (
        f"The error has not levelled off at {trees:,} {'tree' if trees == 1 else 'trees'}: more trees would lower the "
        f"squared error by up to {min(noise / trees / loss, 1):.1%}. Raise the number of iterations."
    )
    return [RunWarning("not_levelled", message)]


def _cut_short_warnings(space: Space, record: SearchRecord) -> list[RunWarning]:
    """A limit on numvars that ended the search while the error was still clearly falling."""
    limit = space.grid.numvars[-1]
    is_limited = "numvars" in space.raced and 1 < limit < space.most_numvars
    if not is_limited or any(trial.settings.numvars < limit for trial in record.choice.ties):
        return []
    # The saved config turns a time budget into max_numvars and must give the same summary, so both are named.
    message = (
        f"The search stopped at numvars {limit:,} of {space.most_numvars:,} while the error was still falling, so a "
        "larger one may do better. Raise tuning.time_budget or tuning.max_numvars to find out."
    )
    return [RunWarning("cut_short", message)]
