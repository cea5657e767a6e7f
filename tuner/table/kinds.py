"""Decide whether a column is numeric, categorical or a date, and record how to read it again."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from tuner.errors import UserError, listed, quoted
from tuner.table.cells.dates import USUAL_FIRST_YEAR, centred, lack_years, looks_like_date
from tuner.table.cells.numbers import GAP_MARKERS, looks_like_number
from tuner.table.cells.text import distinct, spread
from tuner.table.column import RawColumn, Reading, are_codes, narrowed, renamed, tidy_level

Kind = Literal["numeric", "categorical", "date"]

_MOST_COMPARED = 5000
_FEW_VALUES = 20  # up to this many distinct numbers can be codes, such as 0, 1, 2 and 3+


@dataclass
class Rule:
    """How one column was read. It is saved with the model, so that new data need no inference."""

    name: str
    kind: Kind
    missing: list[str] = field(default_factory=list)
    decimal: str | None = None
    dayfirst: bool | None = None
    levels: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # the level that each code stands for
    markers_are_gaps: bool = False
    ordered: bool = False  # the levels are in their order
    is_clock: bool = False  # the numbers are the seconds of times of day or durations
    whole_days: bool = False  # no date has a time of day
    first_year: int = USUAL_FIRST_YEAR  # of the hundred that years of two digits lie in
    timezone: str | None = None  # whose clock the values are on. Without one, times that have a zone are in UTC
    zones: list[str] = field(default_factory=list)  # the names or offsets that were written, and "" for none


@dataclass
class Variable:
    """An interpreted column."""

    rule: Rule
    values: Any  # float64, datetime64[us] or a Categorical
    note: str = ""
    reading: Reading | None = None  # of dates, whose calendar parts need the zones that `values` have lost


def interpret(column: RawColumn) -> Variable:
    """Read a column as what its cells show it to be. A stray cell among numbers or dates is refused by name."""
    if column.is_categorical or (column.labels and _is_fully_labelled(column)):
        return _in_order(as_categories(column), column)
    if column.is_dates:
        return _accepted(column, "date", column.dates())
    if not column.is_text:
        return _accepted(column, "numeric", column.numbers())

    sample = set(map(narrowed, spread(column.cells, skip=[*GAP_MARKERS, *column.missing])))
    note = ""
    attempts: list[tuple[Kind, Callable[[], Reading], Callable[[str], bool]]] = [
        ("numeric", column.numbers, looks_like_number),
        ("date", column.dates, looks_like_date),
    ]
    for kind, read, looks_right in attempts:
        if sample and not any(map(looks_right, sample)):
            continue  # words, ids and prose are spared a full parse
        if kind == "date" and lack_years(sample):
            continue
        reading = read()
        if not len(reading.bad):
            return _accepted(column, kind, reading)
        good = reading.values[~pd.isna(reading.values)]
        _, strays = distinct(column.cells.take(reading.bad))
        if _are_slips(len(good), len(pd.unique(good)), len(reading.bad), len(strays)):
            raise _stray_error(column, kind, reading, ", or list the column in data.categorical or data.exclude")
        if len(good) > len(reading.bad):
            note = (
                f"{quoted(column.name)} mixes {'numbers' if kind == 'numeric' else 'dates'} with text such as "
                f"{listed(strays.slice(0, 3).to_pylist())}, so it is read as categories."
            )
    variable = as_categories(column)
    variable.note = note or variable.note
    return variable


def _in_order(variable: Variable, column: RawColumn) -> Variable:
    """An ordered Categorical keeps the levels that no row has, since new data may have them."""
    present, missing = set(variable.rule.levels), {tidy_level(code) for code in column.missing_codes()}
    levels = dict.fromkeys(level if level in present else tidy_level(level) for level in column.order)
    if column.order and present <= levels.keys():
        variable.rule.ordered, variable.rule.levels = True, [level for level in levels if level not in missing]
        variable.values = variable.values.set_categories(pd.Index(variable.rule.levels, dtype="str"), ordered=True)
    return variable


def _are_slips(good: int, distinct_good: int, bad: int, distinct_bad: int) -> bool:
    """Whether unreadable cells are slips or missing codes among values, and not levels of a column of codes."""
    if good > bad and bad <= max(1, 0.02 * (good + bad)):
        return True
    is_measured = distinct_good > _FEW_VALUES or (distinct_good > 2 and 2 * distinct_good > good > bad)
    return is_measured and (distinct_bad <= 3 or bad <= 0.1 * (good + bad))


def _is_fully_labelled(column: RawColumn) -> bool:
    """Labels on only some values, such as 99 for "refused", leave a measurement a measurement."""
    if column.is_text:
        return True
    levels = column.codes().categories
    return len(levels) > 0 and bool(levels.isin(column.labels).all())


def as_kind(column: RawColumn, kind: Kind, remedy: str = "") -> Variable:
    """Read a column that must be numbers or dates."""
    reading = column.numbers() if kind == "numeric" else column.dates()
    if len(reading.bad):
        raise _stray_error(column, kind, reading, remedy)
    return _accepted(column, kind, reading)


def as_categories(
    column: RawColumn, markers_are_gaps: bool | None = None, exact: Collection[str] | None = None
) -> Variable:
    values = column.codes(markers_are_gaps, exact)
    if markers_are_gaps is None:
        markers_are_gaps = are_codes(values.categories.tolist())
    labels = column.level_names()
    if labels:
        values = renamed(values, lambda code: labels.get(code, code))
    levels = values.categories.tolist()
    rule = Rule(
        column.name,
        "categorical",
        column.missing_codes(),
        levels=levels,
        labels=labels,
        markers_are_gaps=markers_are_gaps,
    )
    return Variable(rule, values, _case_note(rule))


def _case_note(rule: Rule) -> str:
    first_spelling: dict[str, str] = {}
    for level in rule.levels[:_MOST_COMPARED]:
        if (other := first_spelling.setdefault(level.casefold(), level)) != level:
            return f"{quoted(rule.name)} has both {quoted(other)} and {quoted(level)}, which are kept apart."
    return ""


def _accepted(column: RawColumn, kind: Kind, reading: Reading) -> Variable:
    if reading.doubt:
        raise UserError(f"{reading.doubt} Set {reading.key}.")
    # A missing code that the config gave by its label is saved by its number too, for files without labels.
    missing = column.missing_codes()
    rule = Rule(column.name, kind, missing, reading.style.decimal, reading.style.dayfirst, is_clock=reading.is_clock)
    if reading.dates and (is_filled := ~np.isnat(reading.values)).any():
        rule.timezone, rule.whole_days = column.timezone, bool(_is_midnight(reading.values[is_filled]).all())
        rule.zones = [""] * bool((is_filled & np.isnat(reading.dates.offsets)).any()) + list(reading.dates.zones)
        rule.first_year = column.first_year or reading.dates.first_year or centred(_years(reading.values[is_filled]))
        check_zones(column, reading, rule, "the column's other times", "Set")
    return Variable(rule, reading.values, reading.example, reading if reading.dates else None)


def _years(dates: np.ndarray) -> np.ndarray:
    """Those of the first, the middle and the last date."""
    ticks = dates.view(np.int64)
    marks = np.array([ticks.min(), np.median(ticks[:: 1 + len(ticks) // 1000]), ticks.max()], np.int64)
    return marks.view(dates.dtype).astype("datetime64[Y]").astype(int) + 1970


def _is_midnight(dates: np.ndarray) -> np.ndarray:
    return dates == dates.astype("datetime64[D]")


def check_zones(column: RawColumn, reading: Reading, rule: Rule, others: str, remedy: str) -> None:
    """Times with and without a zone cannot be compared until `data.timezone` says whose clock the latter show."""
    if rule.timezone or not rule.zones or reading.dates is None:
        return
    is_zoned, values = ~np.isnat(reading.dates.offsets), reading.values
    if rule.zones == [""]:
        is_odd, problem = is_zoned, f"has a time zone, but {others} have none"
    else:
        is_odd, problem = ~is_zoned, f"has no time zone, but {others} have one ({rule.zones[-1]})"
    if rule.whole_days or ("" in rule.zones and any(rule.zones)):  # a day is the same in UTC as without a zone
        is_odd &= ~_is_midnight(values) | (reading.dates.offsets.astype(bool) & is_zoned)
    if len(odd := np.flatnonzero(is_odd & ~np.isnat(values))):
        raise column.error(odd, problem, f"{remedy} data.timezone to the zone of the times that name none.")


def _stray_error(column: RawColumn, kind: Kind, reading: Reading, remedy: str) -> UserError:
    has_others = np.any(~pd.isna(reading.values))
    noun = "number" if kind == "numeric" else "date"
    advice = "Correct it, or list it in data.missing if it marks a gap"
    if not has_others and len(distinct(column.cells.take(reading.bad))[1]) > 1:
        advice = f"None of them is a {noun}, so check that this is the right column"
    problem = f"is not a {noun}" + " like the column's others" * bool(has_others)
    return column.error(reading.bad, problem, f"{advice}{remedy}.")
