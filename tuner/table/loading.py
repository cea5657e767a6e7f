"""From a config to the Table that is tuned on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tuner import limits
from tuner.config import Config, values_of
from tuner.config.checks import poisson_keys, task_conflicts
from tuner.errors import UserError, quoted, raise_all
from tuner.table import design, likely
from tuner.table.calendar import dates_that_follow
from tuner.table.column import RawColumn, Style
from tuner.table.files import Source, open_table, read_example
from tuner.table.filters import meets
from tuner.table.kinds import Rule, as_categories, interpret
from tuner.table.predictors import Predictors, read_predictors
from tuner.table.recipe import RECIPE_FORMAT, indicator_names
from tuner.table.roles import Roles, assign_roles, hints_of
from tuner.table.screening import likeliest_id
from tuner.table.table import LeftOut, RowCounts, Table
from tuner.table.target import Target, class_named, read_target

_DEFAULTS = vars(Rule("", "numeric"))


def load(config: Config, frame: pd.DataFrame | None) -> Table:
    data, hints = config.data, hints_of(config)
    if frame is None and data.example:
        return _Loader(config, read_example(data.example, hints)).table()
    origin = data.path if frame is None else frame
    if origin is None:
        raise UserError("No table is named. Set data.path or data.example in the config, or pass --data FILE.")
    with open_table(origin, hints) as source:
        return _Loader(config, source).table()


class _Loader:
    def __init__(self, config: Config, source: Source) -> None:
        self.config, self.source = config, source
        self.roles: Roles = assign_roles(config, source)
        self.cells = source.read(self.roles.verbatim)
        self.row_numbers = np.arange(1, len(self.cells[0]) + 1)
        if not len(self.row_numbers):
            raise UserError(f"{source.name} has column names but no data rows. Save or export the table again.")
        self.kept = self.row_numbers - 1
        self.dropped: dict[str, int] = {}

    def column(self, index: int) -> RawColumn:
        data = self.config.data
        return RawColumn.of(
            self.source,
            index,
            self.cells[index],
            self.row_numbers,
            missing=self.roles.missing.get(index, ()),
            style=Style(data.decimal, data.dayfirst),
            first_year=self.roles.first_year.get(index),
            timezone=data.timezone,
        )

    def take_column(self, index: int) -> RawColumn:
        """A column whose cells are needed no more afterwards, so that the table is never held twice."""
        column = self.column(index)
        self.cells[index] = None
        return column

    def keep(self, positions: np.ndarray, reason: str) -> None:
        """Narrow the kept rows, by a mask or by positions among them, and count the rest."""
        before, self.kept = len(self.kept), self.kept[positions]
        if len(self.kept) < before:
            self.dropped[reason] = self.dropped.get(reason, 0) + before - len(self.kept)

    def filter_rows(self) -> None:
        data, read = self.config.data, len(self.row_numbers)
        if data.rows:
            if data.rows.start > read:
                raise UserError(
                    f"{self.config.locate('data.rows')} starts past the {read:,} rows of {self.source.name}."
                )
            self.keep(np.arange(data.rows.start - 1, min(data.rows.to or read, read)), "outside data.rows")
        place = self.config.locate("data.where")
        masks = [
            meets(self.column(index).take(self.kept), data.where[name], index in self.roles.categorical, place)
            for name, index in self.roles.where.items()
        ]
        if masks:
            self.keep(np.logical_and.reduce(masks), "not matching data.where")
            if not len(self.kept):
                raise UserError(f"{place} keeps none of the rows of {self.source.name}. Loosen it.")

    def role(self, key: str, read: Callable[[RawColumn], Any]) -> Any:
        index = self.roles.single.get(key)
        return None if index is None else read(self.column(index).take(self.kept))

    def role_name(self, key: str) -> str | None:
        return self.source.names[self.roles.single[key]] if key in self.roles.single else None

    def other_times(self) -> list[likely.LikelyTime]:
        """What could be the time, besides the dates among the predictors."""

        def column(index: int) -> RawColumn:
            return self.column(index).take(self.kept)

        counts, target = Counter(self.source.names), self.roles.single["data.target"]
        names = {index: name for index, name in enumerate(self.source.names) if counts[name] == 1 and index != target}
        unused = [time for index in self.roles.unused if index in names for time in likely.unused_dates(column(index))]
        return [*unused, *likely.times_by_name(names, column)]

    def subgroup(self, index: int) -> Any:
        is_coded = index in self.roles.verbatim and index != self.roles.single["data.target"]
        return (as_categories if is_coded else interpret)(self.column(index).take(self.kept)).values

    def found_id(self, predictors: Predictors) -> pd.Series | None:
        """A column that was left out for identifying rows, as `data.id` would have read it."""
        if not predictors.key_columns:
            return None
        column = predictors.key_columns[likeliest_id(list(predictors.key_columns))]
        cells = self.source.as_written(column.index, column.cells)
        return RawColumn.of(self.source, column.index, cells, self.row_numbers).take(self.kept).verbatim()

    def table(self) -> Table:
        config, source, roles = self.config, self.source, self.roles
        self.filter_rows()
        is_categorical = roles.single["data.target"] in roles.categorical
        target: Target = self.role("data.target", lambda column: read_target(column, config, is_categorical))
        self.keep(target.present, "no target")
        _check_against_target(config, target)

        ids = self.role("data.id", RawColumn.verbatim)
        weight = self.role("data.weight", design.read_weights)
        group, group_names = self.role("data.group", design.read_groups) or (None, None)
        time = design.read_times([self.column(index).take(self.kept) for index in roles.time]) if roles.time else None
        if group is not None and time is not None:
            roles = _without_idle_group(roles, group, time)
        split_column = self.role("split.column", design.read_parts)
        other_times = [] if roles.time else self.other_times()  # before the predictors' cells are let go
        subgroups = {source.names[index]: self.subgroup(index) for index in roles.subgroups}
        predictors = read_predictors(self.take_column, self.kept, roles, source, config.data.calendar)
        ids = self.found_id(predictors) if ids is None else ids
        reasons = {index: why for index, why in roles.unused.items() if index not in source.unnamed}
        reasons = dict(sorted((reasons | predictors.left_out).items()))
        if not predictors.values:
            why = "; ".join(f"{quoted(source.names[index])}: {reasons[index]}" for index in list(reasons)[:8])
            raise UserError(
                f"{source.name} has no column left to predict from ({why or 'the target is its only column'}). "
                "To use a column that was left out, name it in data.predictors."
            )

        indicators = {name: indicator_names(name, levels) for name, levels in predictors.indicators.items()}
        labels, frame = source.variable_labels, pd.DataFrame(predictors.values, copy=False)
        dates = [likely.LikelyTime((name,), each) for name, each in predictors.values.items() if each.dtype.kind == "M"]
        time_names = [source.names[index] for index in roles.time]
        dating = {"time": time_names, "follows_time": [] if time is None else dates_that_follow(time, frame)}
        return Table(
            source=source.name,
            predictors=frame,
            target=target.values,
            target_name=target.rule.name,
            task=target.task,
            row_numbers=self.row_numbers[self.kept],
            ids=ids,
            weight=weight.values if weight else None,
            group=group,
            group_names=group_names,
            time=time,
            split_column=split_column,
            keys=pd.DataFrame(predictors.keys | ({} if ids is None else {ids.name: ids}), copy=False),
            subgroups=pd.DataFrame(subgroups, copy=False),
            left_out=tuple(
                LeftOut(source.names[index], why, predictors.profiles.get(index)) for index, why in reasons.items()
            ),
            rows=RowCounts(len(self.row_numbers), len(self.kept), self.dropped),
            notes=(*source.notes, *filter(None, [target.note]), *predictors.notes),
            variable_labels={name: labels[index] for index, name in enumerate(source.names) if index in labels},
            value_labels={source.names[index]: codes for index, codes in source.value_labels.items()},
            indicators=indicators,
            sources={name: part["source"] for name, part in predictors.calendar.items()},
            charted=self.charted(predictors, indicators, reasons),
            likely_time=None if roles.time else likely.likeliest_time([*dates, *other_times]),
            recipe=self.recipe(target, predictors, weight.rule if weight else None, ids) | dating,
            target_warning=target.warning,
            monotone=self.monotone(predictors, reasons),
        )

    def monotone(self, predictors: Predictors, reasons: dict[int, str]) -> frozendict[str, int]:
        for index in self.roles.monotone:
            name = self.source.names[index]
            subject = f"{self.config.locate('data.monotone')} names {quoted(name)}"
            if name not in predictors.values and name not in predictors.indicators:
                raise UserError(f"{subject}, which is no predictor ({reasons.get(index, 'the target')}).")
            if name in predictors.indicators or predictors.values[name].dtype.kind not in "fM":
                raise UserError(f"{subject}, which holds categories. Only numbers and dates can be constrained.")
        return frozendict({self.source.names[index]: sign for index, sign in self.roles.monotone.items()})

    def charted(
        self, predictors: Predictors, indicators: dict[str, tuple[str, ...]], reasons: dict[int, str]
    ) -> tuple[str, ...] | None:
        if self.roles.charted is None:
            return None
        names = [self.source.names[index] for index in self.roles.charted]
        charted = [one for name in names for one in indicators.get(name, [name]) if one in predictors.values]
        charted += [name for name, part in predictors.calendar.items() if part["source"] in names]
        if names and not charted:
            why = reasons.get(self.roles.charted[0], "the target")
            raise UserError(
                f"{self.config.locate('report.predictors')} names {quoted(names[0])}, which is no predictor ({why})."
            )
        return tuple(charted)

    def recipe(
        self, target: Target, predictors: Predictors, weight: Rule | None, ids: pd.Series | None
    ) -> dict[str, Any]:
        data = self.config.data
        rules = [*filter(None, [weight]), *predictors.rules, target.rule]
        usual = [
            replace(rule, dayfirst=data.dayfirst) if rule.dayfirst is None and rule.kind == "date" else rule
            for rule in rules
        ]
        return {
            "format": RECIPE_FORMAT,
            "file": {
                "names": list(data.names),
                "sheet": data.sheet,
                "separator": self.source.separator,
                "decimal": self.source.decimal,
                "encoding": self.source.encoding,
            },
            "columns": {rule.name: _saved(rule) for rule in usual},
            "predictors": [rule.name for rule in predictors.rules],
            "indicators": predictors.indicators,
            "calendar": predictors.calendar,
            "target": target.rule.name,
            "task": target.task.name,
            "transform": data.transform,
            "classes": list(target.task.classes),
            "event": target.task.event,
            "id": None if ids is None else ids.name,
            **{role: self.role_name(f"data.{role}") for role in ("weight", "group")},
        }


def _without_idle_group(roles: Roles, group: np.ndarray, time: np.ndarray) -> Roles:
    """A panel's group is no predictor where it would only be an id, unless the config names it as one."""
    index = roles.panel_group
    if index is None or index in roles.named:
        return roles
    if group.max() >= limits.MAX_LEVELS:
        reason = "the group, which has too many levels"
    elif not design.groups_recur(group, time):
        reason = "the group, whose levels hardly come again in later rows"
    else:
        return roles
    candidates = [other for other in roles.candidates if other != index]
    return replace(roles, panel_group=None, candidates=candidates, unused=roles.unused | {index: reason})


def _saved(rule: Rule) -> dict[str, Any]:
    """Only what differs from the defaults, which keeps a table of thousands of columns small."""
    changed = {key: value for key, value in vars(rule).items() if value != _DEFAULTS[key] and key != "name"}
    return {"kind": rule.kind} | changed


def _check_against_target(config: Config, target: Target) -> None:
    if config.decision.rule and target.task.event is None:
        found = f"has {target.task.n_classes:,} classes" if target.task.classes else "is a number"
        raise UserError(
            f"{config.locate(f'decision.{config.decision.rule}')} is for two classes, "
            f"but {quoted(target.rule.name)} {found}. Remove the key."
        )
    raise_all([f"{config.locate(keys[0])} {message}" for keys, message in task_conflicts(config, target.task.name)])
    if config.data.monotone and target.task.n_classes > 2:
        raise UserError(
            f"{config.locate('data.monotone')} is for a number or two classes, "
            f"but {quoted(target.rule.name)} has {target.task.n_classes:,} classes. Remove the key."
        )
    for key in poisson_keys(config):
        if (least := target.values.min()) < 0:
            transformed = "" if config.data.transform == "none" else " after data.transform"
            raise UserError(
                f"{config.locate(key)} needs a target of at least 0, "
                f"but {quoted(target.rule.name)} goes down to {least:g}{transformed}. Remove the key."
            )
    for weights in values_of(config.forest.class_weight):
        for name in weights if isinstance(weights, dict) else ():
            class_named(name, target.rule, config.locate("forest.class_weight"))
