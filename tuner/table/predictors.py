"""Turn the candidate columns into predictors, leaving out those that identify rows or never vary."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tuner import limits
from tuner.errors import UserError, joined, quoted
from tuner.table.column import Column, to_number
from tuner.table.kinds import Rule, Variable, as_categories, interpret
from tuner.table.recipe import expand
from tuner.table.roles import Roles
from tuner.table.screening import RUNNING_NUMBER, UNIQUE_ID, may_identify, why_identifying, why_useless
from tuner.table.table import Profile


class UnreadableColumns(UserError):
    """Columns that need a key in the config or a corrected cell, with the message for each."""

    problems: dict[str, str]


@dataclass
class Predictors:
    values: dict[str, Any] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    indicators: dict[str, list[str]] = field(default_factory=dict)  # the levels of each expanded column
    left_out: dict[int, str] = field(default_factory=dict)
    profiles: dict[int, Profile] = field(default_factory=dict)  # of those left out
    keys: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_predictors(take_column: Callable[[int], Column], kept: np.ndarray, roles: Roles) -> Predictors:
    """`take_column` gives a column with every row that was read; `kept` are the positions of those to model."""
    predictors, problems = Predictors(), {}
    for index in roles.candidates:
        column = take_column(index)
        try:
            _add(predictors, index, column, kept, roles)
        except UserError as error:
            problems[column.name] = str(error)
    if problems:
        unreadable = UnreadableColumns(joined(list(problems.values())))
        unreadable.problems = problems
        raise unreadable
    return predictors


def _add(predictors: Predictors, index: int, whole: Column, kept: np.ndarray, roles: Roles) -> None:
    is_named = index in roles.named
    if not is_named and (whole.cells is None or index in whole.source.unnamed):
        if whole.cells is None or whole.cells.null_count < len(whole.cells):
            predictors.left_out[index] = "lists or bytes" if whole.cells is None else "it has no name"
        return
    column = whole.take(kept)
    is_coded = index in roles.categorical or index in roles.indicators
    variable = as_categories(column) if is_coded else interpret(column)
    reason = None if is_named else why_useless(variable) or _why_identifying(variable, whole)
    if reason:
        predictors.left_out[index] = reason
        predictors.profiles[index] = Profile.of(variable.values)
        if reason in (RUNNING_NUMBER, UNIQUE_ID):
            predictors.keys[column.name] = variable.values
        return

    most = limits.MAX_INDICATOR_LEVELS if index in roles.indicators else limits.MAX_LEVELS
    if len(variable.rule.levels) > most:
        raise UserError(
            f"Column {quoted(column.name)} has {len(variable.rule.levels):,} levels, and the limit is {most:,}"
            f"{' for data.indicators' * (index in roles.indicators)}. Pool its levels, or list it in data.exclude."
        )
    added = {column.name: variable.values}
    if index in roles.indicators:
        levels = variable.rule.levels
        predictors.indicators[column.name] = sorted(levels, key=lambda level: (to_number(level) or 0, level))
        added = expand(column.name, variable.values, predictors.indicators[column.name])
        if clash := set(added).intersection(column.source.names):
            raise UserError(f"The indicator {quoted(min(clash))} has the name of another column. Rename that column.")
    predictors.values |= added
    predictors.rules.append(variable.rule)
    predictors.notes += [variable.note] if variable.note else []


def _why_identifying(variable: Variable, whole: Column) -> str | None:
    reason = why_identifying(variable)
    is_filtered = len(variable.values) < len(whole.rows)
    if not reason and is_filtered and variable.rule.kind == "numeric" and may_identify(variable.values):
        # Dropping rows leaves holes in a running number. The dropped rows need not be readable.
        with suppress(UserError):
            return why_identifying(interpret(whole))
    return reason
