"""Read new data as a run's training table was read. Nothing is inferred again, and no row is dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tuner.errors import UserError, listed, raise_all
from tuner.table.calendar import local_times
from tuner.table.cells.text import matches
from tuner.table.column import RawColumn, Reading, Style, renamed, to_number
from tuner.table.design import weight_scale
from tuner.table.files import Hints, Source, open_table
from tuner.table.kinds import Rule, check_zones
from tuner.table.names import Names
from tuner.table.spelling import Departure, confirm_departures
from tuner.table.table import Chunk
from tuner.table.target import transformed
lazy from forest import calendar_part

RECIPE_FORMAT = 2  # format 1 has fewer keys in its rules, whose defaults read as it did


def read_by_recipe(
    recipe: dict[str, Any], data: str | Path | pd.DataFrame, as_written: bool = False
) -> Iterator[Chunk]:
    """Yield a table's rows in order. CSV and Parquet files are streamed, in memory that does not grow with them.

    With `as_written`, chunks also hold the predictors' cells as text.
    """
    if recipe.get("format") not in range(1, RECIPE_FORMAT + 1):
        raise UserError("This model was saved by a later release of forest-tuner. Upgrade to use it.")
    file = recipe["file"]
    roles = [recipe[role] for role in ("id", "weight", "group") if recipe[role] is not None]
    wanted = (recipe["target"], *recipe["predictors"], *roles)
    levels = frozenset(level for rule in recipe["columns"].values() for level in rule.get("levels", ()))
    hints = Hints(wanted, **{**file, "names": tuple(file["names"])}, levels=levels, inherited=True)
    with open_table(data, hints) as source:
        reader = _ChunkReader(recipe, source, as_written)
        rows = 0
        for cells in source.batches(reader.verbatim):
            if len(cells[0]):
                yield reader.chunk(cells, np.arange(rows + 1, rows + len(cells[0]) + 1))
                rows += len(cells[0])
        if not rows:
            raise UserError(f"{source.name} has column names but no data rows.")


class _ChunkReader:
    def __init__(self, recipe: dict[str, Any], source: Source, as_written: bool) -> None:
        self.recipe, self.source = recipe, source
        self.as_written = frozenset(recipe["predictors"] if as_written else ())
        self.rules = {name: Rule(name, **saved) for name, saved in recipe["columns"].items()}
        is_alike = source.separator == recipe["file"]["separator"]
        self.trained = {
            name: Style((rule.decimal or recipe["file"]["decimal"]) if is_alike else None, rule.dayfirst)
            for name, rule in self.rules.items()
        }
        self.weight_scale: float | None = None  # one for the whole file, since the chunks' scores are added up
        self.respelled: set[str] = set()  # the kinds that this file has shown to spell in its own way
        # The training file's decimal marks say nothing about a file that is written in another way.
        if (source.separator, source.decimal) != (recipe["file"]["separator"], recipe["file"]["decimal"]):
            self.rules = {name: replace(rule, decimal=None) for name, rule in self.rules.items()}
        self.styles = {name: Style() for name in self.rules}
        names = Names(source)
        optional = [recipe[role] for role in ("target", "id", "weight", "group") if recipe[role] is not None]
        # A column that has one predictor's exact name cannot also stand in for another in a different letter case.
        taken = set(source.names).intersection([*recipe["predictors"], *optional])
        self.positions: dict[str, int] = {}
        for name in dict.fromkeys([*recipe["predictors"], *optional]):
            found = names.candidates(name)
            is_present = bool(found) and (name in taken or source.names[found[0]] not in taken)
            if found and not is_present and name in recipe["predictors"]:
                names.problems.append(f"The model needs {name!r}, but {source.name} has no such column.")
            elif is_present or name in recipe["predictors"]:
                index = names.one(name, "The model needs")
                self.positions |= {} if index is None else {name: index}
        if len(recipe["predictors"]) > 1 and not any(map(names.candidates, recipe["predictors"])):
            raise UserError(
                f"{source.name} has none of the columns that the model needs: {listed(recipe['predictors'], 5)}. "
                f"Its columns are {listed(source.names, 5)}. Check that the run and the table belong together, "
                "and that the table has a header row."
            )
        raise_all([*names.problems, *self._why_needed()])
        self.verbatim = {
            index
            for name, index in self.positions.items()
            if name in (recipe["id"], recipe["group"])
            or name in self.as_written
            or self.rules[name].kind != "numeric"
            or not {self.rules[name].decimal, self.trained[name].decimal} <= {None, source.decimal}
        }

    def _why_needed(self) -> Iterator[str]:
        """The time and the group may be predictors although the config never said so."""
        roles = dict.fromkeys(self.recipe.get("time", ()), "data.time") | {self.recipe["group"]: "data.group"}
        for name in self.recipe["predictors"]:
            if name in roles and name not in self.positions:
                yield f"{name!r} is the run's {roles[name]}, and a predictor. Add it, or tune with it in data.exclude."

    def chunk(self, cells: list[Any], rows: np.ndarray) -> Chunk:
        recipe = self.recipe
        columns = {name: self._column(name, cells, rows) for name in self.positions}
        predictors: dict[str, Any] = {}
        unseen = {}
        for name in recipe["predictors"]:
            if self.rules[name].kind == "date":
                predictors |= self._with_parts(name, self._reading(name, columns[name]))
                continue
            values = self.read(name, columns[name])
            if name in recipe["indicators"]:
                levels = recipe["indicators"][name]
                predictors |= expand(name, values, levels)
                unseen[name] = (values.codes >= 0) & ~values.isin(levels)
            else:
                predictors[name] = values
                if self.rules[name].ordered:
                    unseen[name] = (values.codes >= 0) & ~values.isin(self.rules[name].levels)
        self._check_spelling(columns, predictors)

        target = weight = group = ids = None
        if recipe["target"] in columns:
            values = self.read(recipe["target"], columns[recipe["target"]], strict=False)
            if recipe["task"] == "regression":
                target = transformed(values, recipe["transform"])
            else:
                target = np.append(pd.Index(recipe["classes"]).get_indexer(values.categories), -1)[values.codes]
        if recipe["weight"] in columns:
            values = self.read(recipe["weight"], columns[recipe["weight"]], strict=False)
            weight = np.where(np.isfinite(values) & (values >= 0), values, np.nan)
            if self.weight_scale is None and (weight > 0).any():
                self.weight_scale = weight_scale(weight)
            weight *= self.weight_scale or 1.0
        if recipe["group"] in columns:
            group = columns[recipe["group"]].verbatim().to_numpy(dtype=object, na_value=None)
        if recipe["id"] in columns:
            ids = columns[recipe["id"]].verbatim().rename(recipe["id"])
        frame, notes = pd.DataFrame(predictors, copy=False), tuple(self.source.notes)
        written = {name: columns[name].shown() for name in self.as_written}
        return Chunk(frame, rows, ids, target, weight, group, unseen, notes, written)

    def _column(self, name: str, cells: list[Any], rows: np.ndarray) -> RawColumn:
        index = self.positions[name]
        column = RawColumn.of(self.source, index, cells[index], rows)
        if rule := self.rules.get(name):
            usual = Style(rule.decimal, rule.dayfirst)
            column = replace(column, first_year=rule.first_year, timezone=rule.timezone)
            return replace(column, missing=rule.missing, style=self.styles[name], usual=usual)
        return column

    def read(self, name: str, column: RawColumn, strict: bool = True) -> Any:
        """A predictor's unreadable cell is refused; a target or weight that is not known yet is only a gap."""
        rule = self.rules[name]
        return _known_levels(column, rule) if rule.kind == "categorical" else self._reading(name, column, strict).values

    def _with_parts(self, name: str, dates: Reading) -> dict[str, Any]:
        local, calendar = local_times(dates, self.rules[name]), self.recipe.get("calendar", {})
        parts = {key: calendar_part(local, each["part"]) for key, each in calendar.items() if each["source"] == name}
        return {name: dates.values} | parts

    def _reading(self, name: str, column: RawColumn, strict: bool = True) -> Reading:
        rule, style = self.rules[name], self.styles[name]
        reading = column.numbers() if rule.kind == "numeric" else column.dates()
        if reading.is_clock and column.is_text and not rule.is_clock:  # where training had 8, 8h is not 28,800
            has_unit = matches(column.cells, r"[^\d:.]") & ~np.isnan(reading.values)
            bad = np.union1d(reading.bad, np.flatnonzero(has_unit))
            reading = replace(reading, values=np.where(has_unit, np.nan, reading.values), bad=bad)
        if strict and len(reading.bad):
            wanted = "number" if rule.kind == "numeric" else "date (such as 2024-01-31)"
            raise column.error(reading.bad, f"is not a {wanted}, as the model needs", "Correct it or leave it blank.")
        if reading.doubt:
            plain = "a decimal point and no thousands marks" if rule.kind == "numeric" else "dates such as 2024-01-31"
            raise UserError(f"{reading.doubt} Save the file with {plain}, or set {reading.key} and tune again.")
        check_zones(column, reading, rule, "the training table's times", "Write them alike, or tune again and set")
        style.decimal = style.decimal or reading.style.decimal
        style.dayfirst = reading.style.dayfirst if style.dayfirst is None else style.dayfirst
        return reading

    def _check_spelling(self, columns: dict[str, RawColumn], predictors: dict[str, Any]) -> None:
        for kind in sorted({"date", "numeric"} - self.respelled):
            departures = [
                Departure.of(columns[name], kind, predictors[name], self.trained[name])
                for name in self.recipe["predictors"]
                if self.rules[name].kind == kind and columns[name].is_text and self._departs(name)
            ]
            if departures and (note := confirm_departures(kind, departures)):
                self.source.notes.append(note)
                self.respelled.add(kind)

    def _departs(self, name: str) -> bool:
        rule, style, trained = self.rules[name], self.styles[name], self.trained[name]
        if rule.kind == "date":
            return {trained.dayfirst, style.dayfirst} == {True, False}
        return {trained.decimal, style.decimal or rule.decimal or self.source.decimal} == {".", ","}


def _known_levels(column: RawColumn, rule: Rule) -> pd.Categorical:
    """Match cells to the training levels, whether the file gives labels or codes, and 020 or 20."""
    known, own_labels = set(rule.levels), column.level_names()
    values = column.codes(rule.markers_are_gaps, exact=known)
    if not own_labels and known.issuperset(values.categories):
        return values
    by_number: dict[float | None, list[str]] = {}
    for level in rule.levels if rule.markers_are_gaps else ():
        by_number.setdefault({"True": 1.0, "False": 0.0}.get(level, to_number(level)), []).append(level)

    def level_of(code: str) -> str:
        number = {"True": 1.0, "False": 0.0}.get(code, to_number(code))
        alike = by_number.get(number, []) if number is not None and abs(number) < 2**53 else []
        # Stata renumbers the codes of each file that it encodes, so a file's own label outranks the training codes.
        training_label = None if code in own_labels else rule.labels.get(code)
        spellings = [own_labels.get(code), code, training_label, alike[0] if len(alike) == 1 else None]
        return next((spelling for spelling in spellings if spelling in known), None) or own_labels.get(code, code)

    return renamed(values, level_of)


def indicator_names(name: str, levels: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{name}={level}" for level in levels)


def expand(name: str, values: pd.Categorical, levels: Sequence[str]) -> dict[str, np.ndarray]:
    """One 0/1 column per level. A gap is a gap in each, and any other level is 0 in each."""
    codes = values.categories.get_indexer(pd.Index(levels, dtype="str"))
    return {
        indicator: np.where(values.codes < 0, np.nan, values.codes == code)
        for indicator, code in zip(indicator_names(name, levels), codes, strict=True)
    }
