"""The target: which task it poses, its classes, and its transform."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tuner import limits
from tuner.errors import UserError, listed, quoted, suggestion
from tuner.table.cells.numbers import GAP_MARKERS
from tuner.table.column import RawColumn, tidy_level, to_number
from tuner.table.kinds import Rule, as_categories, as_kind, interpret
from tuner.task import Task, find_level, task_of
lazy from tuner.config import Config

_MOST_AMBIGUOUS_VALUES = 20
_GAP_WORDS = set(GAP_MARKERS) - {"None"}
_YES = ("1", "true", "yes", "y")


@dataclass(frozen=True)
class Target:
    rule: Rule
    task: Task
    present: np.ndarray  # the positions of rows that have a target; `values` has only those
    values: np.ndarray
    note: str = ""
    warning: str = ""


def read_target(column: RawColumn, config: Config, is_categorical: bool) -> Target:
    task = config.data.task
    if task == "regression":
        return _regression(column, config)
    if is_categorical:
        return _classification(column, config)
    variable = interpret(column)
    if variable.rule.kind == "date":
        raise UserError(f"The target {quoted(column.name)} holds dates. Predict a number or a class instead.")
    if variable.rule.kind == "categorical":
        return _text_classes(column, config, variable.values)
    seen = pd.unique(variable.values[~np.isnan(variable.values)])
    if task == "classification" or len(seen) <= 2:
        return _classification(column, config, are_numbers=True)
    if len(seen) <= _MOST_AMBIGUOUS_VALUES and (seen == np.floor(seen)).all():
        raise UserError(
            f"The target {quoted(column.name)} has {len(seen)} whole-number values, from {seen.min():g} to "
            f"{seen.max():g}, which could be classes or amounts. Set data.task (or --task) to classification or "
            "regression."
        )
    return _regression(column, config)


def _text_classes(column: RawColumn, config: Config, values: pd.Categorical) -> Target:
    """R writes a gap as NA, but beside EU and APAC it is a class."""
    levels = values.categories.tolist()
    marked = [] if _are_abbreviations(levels) else sorted(_GAP_WORDS.intersection(levels))
    if not (rows := int(values.isin(marked).sum())):
        return _classification(column, config)
    name = quoted(column.name)
    warning = (
        f"In {name}, {listed(marked)} is a gap, so {rows:,} of {len(values):,} rows were dropped. To make it a class, "
        f"list {name} in data.categorical. If it does mark a gap, list it in data.missing."
    )
    try:
        target = _classification(replace(column, missing=[*column.missing, *marked]), config)
    except UserError as error:
        raise UserError(f"{error} {warning}") from None
    return replace(target, note=f"{warning} {target.note}".strip(), warning=warning)


def _are_abbreviations(levels: list[str]) -> bool:
    others = set(levels).difference(GAP_MARKERS)
    return all(level.isupper() and 2 <= len(level) <= 5 for level in others) and not others <= {"YES", "NO"}


def _present(column: RawColumn, is_gap: np.ndarray) -> np.ndarray:
    if is_gap.all():
        raise UserError(f"The target {quoted(column.name)} has no value in any row of {column.source.name}.")
    return np.flatnonzero(~is_gap)


def _regression(column: RawColumn, config: Config) -> Target:
    variable = as_kind(column, "numeric", "; for classes, set data.task: classification")
    values, note = variable.values, variable.note
    present = _present(column, np.isnan(values))
    if np.isinf(values).any():
        raise column.error(np.flatnonzero(np.isinf(values)), "is not a finite target", "Correct it or leave it blank.")
    if len(present) > 10 and present[-1] == len(values) - 1 and _is_total(values[-1], values[present[:-1]]):
        raise column.error(
            present[-1:],
            "is the sum of the rows above, so this looks like a totals row",
            f"Delete the row, or set data.rows: {{to: {column.rows[-1] - 1}}}.",
        )
    if values[present].min() == values[present].max():
        raise UserError(
            f"The target {quoted(column.name)} is always {values[present[0]]:g}: there is nothing to learn."
        )
    transform = config.data.transform
    result = transformed(values, transform)
    if len(outside := present[np.isnan(result[present])]):
        other = " use log1p, which allows 0," if transform == "log" and values[outside].min() == 0 else ""
        problem = "is not positive, so it has no log" if transform == "log" else "is not above -1, so it has no log1p"
        raise column.error(outside, problem, f"Remove data.transform,{other} or drop such rows with data.where.")
    _check_size(column, result)
    return Target(variable.rule, task_of(), present, result[present], note=note)


def _check_size(column: RawColumn, modelled: np.ndarray) -> None:
    if len(huge := np.flatnonzero(np.abs(modelled) > limits.MAX_TARGET)):
        remedy = "List it in data.missing if it marks a gap, or else rescale the column."
        raise column.error(huge, f"is too large for a target, whose limit is {limits.MAX_TARGET:g}", remedy)
    if np.nanmax(modelled) - np.nanmin(modelled) < 1 / limits.MAX_TARGET:
        raise UserError(
            f"The target {quoted(column.name)} varies by less than {1 / limits.MAX_TARGET:g}, which is too little to "
            "score. Rescale it, or set data.transform: log."
        )


def _is_total(last: float, others: np.ndarray) -> bool:
    return bool(last > 3 * np.abs(others).max() and np.isclose(last, others.sum(), rtol=1e-6))


def transformed(values: np.ndarray, transform: str) -> np.ndarray:
    """The target on the modelled scale; NaN where it has no finite value there."""
    with np.errstate(all="ignore"):
        result = np.log(values) if transform == "log" else np.log1p(values) if transform == "log1p" else values
    return np.where(np.isfinite(result), result, np.nan)


def _classification(column: RawColumn, config: Config, are_numbers: bool = False) -> Target:
    variable = as_categories(column, markers_are_gaps=True, exact=()) if are_numbers else as_categories(column)
    rule, name = variable.rule, quoted(column.name)
    present = _present(column, variable.values.codes < 0)
    count = len(rule.levels)
    if count == 1:
        raise UserError(f"The target {name} has only one class, {quoted(rule.levels[0])}, so nothing can be learned.")
    if count > limits.MAX_CLASSES or (count > _MOST_AMBIGUOUS_VALUES and 2 * count > len(present)):
        limit = f"the limit is {limits.MAX_CLASSES:,}" if count > limits.MAX_CLASSES else "most would have one row"
        raise UserError(
            f"The target {name} would have {count:,} classes in {len(present):,} rows, and {limit}; each setting's "
            f"class shares alone would take {8e-6 * count * len(present):,.1f} MB. If it is an id, choose another "
            "target; if it is an amount, set data.task: regression."
        )
    if all(to_number(level) is not None for level in rule.levels):
        rule.levels.sort(key=float)
    classes = tuple(rule.levels)
    values = variable.values.reorder_categories(classes).codes[present].astype(np.int64)
    return Target(rule, task_of(classes, _event(config, rule, values), rule.labels), present, values, variable.note)


def _event(config: Config, rule: Rule, values: np.ndarray) -> int | None:
    classes, asked = tuple(rule.levels), config.data.event
    if asked != "auto":
        if len(classes) > 2:
            raise UserError(f"{config.locate('data.event')} is for two classes, not {len(classes)}. Remove it.")
        return class_named(asked, rule, config.locate("data.event"))
    if len(classes) > 2:
        return None
    coded = [index for index, name in enumerate(classes) if name.lower() in _YES]
    if not coded and {rule.labels.get("0"), rule.labels.get("1")} == set(classes):
        coded = [classes.index(rule.labels["1"])]
    return coded[0] if len(coded) == 1 else int(2 * values.sum() <= len(values))


def class_named(text: str, rule: Rule, place: str) -> int:
    index = find_level(text if text in rule.levels else tidy_level(text), tuple(rule.levels), rule.labels)
    if index is None:
        hint = suggestion(text, rule.levels)
        raise UserError(f"{place} names {quoted(text)}, but the classes are {listed(rule.levels)}.{hint}")
    return index
