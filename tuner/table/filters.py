"""The conditions of `data.where`. They compare values and are never evaluated as code."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tuner.errors import UserError, listed, quoted, suggestion
from tuner.table.cells.dates import parse_dates
from tuner.table.cells.zones import to_local
from tuner.table.column import RawColumn, tidy_level, to_number
from tuner.table.kinds import Variable, as_categories, as_kind, interpret
from tuner.task import find_level
lazy from tuner.config.values import Bounds


def meets(column: RawColumn, condition: list[str] | Bounds, is_categorical: bool, place: str) -> np.ndarray:
    """Which rows meet a condition; a gap meets none. `place` begins any message."""
    if isinstance(condition, Bounds):
        return _within(column, condition, place)
    variable = as_categories(column) if is_categorical else interpret(column)
    if variable.rule.kind != "categorical":
        # A label or a truth value stands for its number.
        codes = {"true": "1", "false": "0"} | {label.lower(): code for code, label in column.labels.items()}
        wanted = [_value(codes.get(text.lower(), text), variable, place) for text in condition]
        return np.isin(variable.values, np.array(wanted, variable.values.dtype))
    levels = tuple(variable.rule.levels)
    kept = []
    for text in condition:
        index = find_level(text if text in levels else tidy_level(text.strip()), levels, variable.rule.labels)
        if index is None:
            hint = suggestion(text, levels) or f" It has {listed(levels)}."
            raise UserError(f"{place} asks for {quoted(text)}, but {quoted(column.name)} has no such value.{hint}")
        kept.append(index)
    return np.isin(variable.values.codes, kept)


def _within(column: RawColumn, bounds: Bounds, place: str) -> np.ndarray:
    variable = ordered(column, f", since {place} compares it with a bound")
    keep = ~pd.isna(variable.values)
    if bounds.min is not None:
        keep &= variable.values >= _value(bounds.min, variable, place)
    if bounds.max is not None:
        is_whole_day = variable.rule.kind == "date" and ":" not in bounds.max
        values = variable.values.astype("datetime64[D]") if is_whole_day else variable.values
        keep &= values <= _value(bounds.max, variable, place)
    return keep


def ordered(column: RawColumn, remedy: str) -> Variable:
    """Read a column that must have an order: as dates if it holds any, else as numbers."""
    has_dates = column.is_dates or (column.is_text and not np.isnat(column.dates().values).all())
    return as_kind(column, "date" if has_dates else "numeric", remedy)


def _value(text: str, variable: Variable, place: str) -> float | np.datetime64:
    name = quoted(variable.rule.name)
    if variable.rule.kind == "numeric":
        number = to_number(text)
        if number is None:
            raise UserError(f"{place} gives {quoted(text)}, but {name} holds numbers. Write one such as 18 or 0.5.")
        return number
    rule = variable.rule
    parsed = parse_dates(
        pa.array([text]), np.ones(1), usual=rule.dayfirst, first_year=rule.first_year, timezone=rule.timezone
    )
    if np.isnat(parsed.values[0]) or parsed.doubt:
        raise UserError(f"{place} gives {quoted(text)}, but {name} holds dates. Write one such as 2024-01-31.")
    return (to_local(parsed.values, rule.timezone) if rule.timezone and parsed.zones else parsed.values)[0]
