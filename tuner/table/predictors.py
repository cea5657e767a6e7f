"""Turn the candidate columns into predictors, leaving out those that identify rows or never vary."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from tuner import limits
from tuner.errors import UserError, joined, quoted
from tuner.table.calendar import Calendar, local_times, named_zone, part_name, wanted_parts
from tuner.table.cells.text import as_text, matches
from tuner.table.column import RawColumn, to_number
from tuner.table.design import read_time
from tuner.table.files.source import Source, check_size
from tuner.table.kinds import Rule, Variable, as_categories, interpret
from tuner.table.recipe import expand
from tuner.table.roles import Roles
from tuner.table.screening import RUNNING_NUMBER, UNIQUE_ID, may_identify, why_identifying, why_useless
from tuner.table.table import Profile
lazy from forest import calendar_part, in_order

_ROWS_WORTH_THREADS = 100_000
_ROWS_GLANCED_AT = 100


class UnreadableColumns(UserError):
    """Columns that need a key in the config or a corrected cell, with the message for each."""

    problems: dict[str, str]


@dataclass
class Predictors:
    values: dict[str, Any] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    indicators: dict[str, list[str]] = field(default_factory=dict)  # the levels of each expanded column
    calendar: dict[str, dict[str, Any]] = field(default_factory=dict)  # each part's source, part and timezone
    left_out: dict[int, str] = field(default_factory=dict)
    profiles: dict[int, Profile] = field(default_factory=dict)  # of those left out
    keys: dict[str, Any] = field(default_factory=dict)
    key_columns: dict[str, RawColumn] = field(default_factory=dict)  # the same, with every row's cell
    notes: list[str] = field(default_factory=list)


def read_predictors(
    take_column: Callable[[int], RawColumn],
    kept: np.ndarray,
    roles: Roles,
    source: Source,
    calendar: Calendar,
) -> Predictors:
    """`take_column` gives a column with every row that was read; `kept` are the positions of those to model."""

    def read(index: int) -> tuple[RawColumn, Variable | None, str | None] | UserError:
        try:
            column = take_column(index)
            return column, *_screened(index, column, kept, roles)
        except UserError as error:
            return error

    predictors, problems = Predictors(), {}
    results = in_order(read, roles.candidates, pa.cpu_count() if len(kept) > _ROWS_WORTH_THREADS else 1)
    for index, result in zip(roles.candidates, results, strict=True):
        if isinstance(result, UserError):
            problems[source.names[index]] = str(result)
            continue
        column, variable, reason = result
        if reason:
            _leave_out(predictors, column, variable, reason)
        elif variable:
            _add(predictors, variable, index in roles.indicators, source)
            if index not in roles.monotone:  # through its parts, the prediction could go either way
                _add_calendar(predictors, variable, calendar, source)
    if problems:
        unreadable = UnreadableColumns(joined(list(problems.values())))
        unreadable.problems = problems
        raise unreadable
    return predictors


def _screened(index: int, whole: RawColumn, kept: np.ndarray, roles: Roles) -> tuple[Variable | None, str | None]:
    """A column's values, and any reason to leave it out. Neither, for the empty margin of a sheet."""
    is_named = index in roles.named
    if not is_named and whole.cells is None:
        return None, "lists or bytes"
    if not is_named and index in whole.source.unnamed:
        return None, "it has no name" if whole.cells.null_count < len(whole.cells) else None
    column = whole.take(kept)
    is_coded = index in roles.categorical or index in roles.indicators or index == roles.panel_group
    variable = as_categories(column) if is_coded else read_time(column) if [index] == roles.time else interpret(column)
    has_role = index in roles.time or index == roles.panel_group  # days may well be a running number
    reason = None if is_named else why_useless(variable) or (None if has_role else _why_identifying(variable, whole))
    most = limits.MAX_INDICATOR_LEVELS if index in roles.indicators else limits.MAX_LEVELS
    if not reason and len(variable.rule.levels) > most:
        raise UserError(
            f"Column {quoted(column.name)} has {len(variable.rule.levels):,} levels, and the limit is {most:,}"
            f"{' for data.indicators' * (index in roles.indicators)}. Pool its levels, or list it in data.exclude."
        )
    return variable, reason


def _leave_out(predictors: Predictors, column: RawColumn, variable: Variable | None, reason: str) -> None:
    predictors.left_out[column.index] = reason
    if variable:
        predictors.profiles[column.index] = Profile.of(variable.values)
        if reason in (RUNNING_NUMBER, UNIQUE_ID):
            predictors.keys[column.name], predictors.key_columns[column.name] = variable.values, column


def _add(predictors: Predictors, variable: Variable, as_indicators: bool, source: Source) -> None:
    name = variable.rule.name
    added = {name: variable.values}
    if as_indicators:
        levels = sorted(variable.rule.levels, key=lambda level: (to_number(level) or 0, level))
        check_size(f"With its indicators, {source.name}", len(variable.values), len(predictors.values) + len(levels))
        predictors.indicators[name] = levels
        added = expand(name, variable.values, levels)
        if clash := set(added).intersection(source.names):
            raise UserError(f"The indicator {quoted(min(clash))} has the name of another column. Rename that column.")
    predictors.values |= added
    predictors.rules.append(variable.rule)
    predictors.notes += [variable.note] if variable.note else []


def _add_calendar(predictors: Predictors, variable: Variable, calendar: Calendar, source: Source) -> None:
    """A part that never varies is skipped, and so is one whose name the table has for a column of its own."""
    if variable.reading is None:
        return
    rule = variable.rule
    times = local_times(variable.reading, rule)
    for part in wanted_parts(rule.name, times, calendar):
        name, values = part_name(rule.name, part), calendar_part(times, part)
        if Profile.of(values).distinct > 1 and name not in source.names:
            predictors.values[name] = values
            predictors.calendar[name] = {"source": rule.name, "part": part, "timezone": named_zone(rule)}


def _are_long_whole_numbers(values: np.ndarray, whole: RawColumn) -> bool:
    """Whether the cells spell out more digits than a float holds. One huge value, such as inf or 1e30, is no sign."""
    if whole.cells.type == pa.float64():
        return False
    is_long = (values[:_ROWS_GLANCED_AT] > 2**53).mean() > 0.5
    return bool(is_long and matches(as_text(whole.cells.slice(0, _ROWS_GLANCED_AT)), r"^\d{16,}$").any())


def _why_identifying(variable: Variable, whole: RawColumn) -> str | None:
    if variable.rule.kind == "numeric" and _are_long_whole_numbers(variable.values, whole):
        variable = as_categories(whole)  # as numbers, neighbouring ids would look the same
    reason = why_identifying(variable)
    is_filtered = len(variable.values) < len(whole.rows)
    if not reason and is_filtered and variable.rule.kind == "numeric" and may_identify(variable.values):
        # Dropping rows leaves holes in a running number. The dropped rows need not be readable.
        with suppress(UserError):
            return why_identifying(interpret(whole))
    return reason
