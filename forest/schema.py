"""What each predictor is, and how a table becomes the matrix of numbers that the trees read."""

import datetime
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from numbers import Number
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from forest.calendar import calendar_part

Kind = Literal["numeric", "categorical", "date"]

_KINDS = get_args(Kind)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_DURATIONS = {"timedelta", "timedelta64", "time"}  # a time of day is the time since midnight
_DATES = {"datetime64", "datetime", "date", "period"}
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # the units that pandas has
_FEW_ROWS = 50  # looking each of these up takes less time than setting up a hash table


@dataclass(frozen=True)
class Column:
    """One predictor. A date is held as seconds since 1970, and a category as the index of its level.

    Parameters
    ----------
    name : str
        What the column is found by.
    kind : {"numeric", "categorical", "date"}
        An ordered categorical is a numeric column that has levels: its numbers are their places in the order.
    levels : tuple of str, default=()
        Distinct texts.
    zoned : bool, optional
        Whether its dates must have a time zone, or must not. None accepts both.
    timezone : str, optional
        What dates with a zone are converted to. None is UTC.
    missing : tuple of str, default=()
        Codes that mark a gap.
    source : str, optional
        The column of dates that it is drawn from, which a table has in its place. The three fields above describe that.
    part : str, optional
        Which part of those dates it is; see `calendar_part`.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    zoned: bool | None = None
    timezone: str | None = None
    missing: tuple[str, ...] = ()
    source: str | None = None
    part: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.kind not in _KINDS:
            raise ValueError(f"Column {self.name!r} needs a text name and one of the kinds {_KINDS}.")
        if not all(isinstance(level, str) for level in self.levels) or len(set(self.levels)) < len(self.levels):
            raise ValueError(f"The levels of column {self.name!r} must be distinct texts.")

    def as_json(self) -> dict[str, Any]:
        """The fields after `levels` only where they are set, which keeps a wide table's header small."""
        options = {"zoned": self.zoned, "timezone": self.timezone, "missing": self.missing or None}
        options |= {"source": self.source, "part": self.part}
        saved = {"name": self.name, "kind": self.kind, "levels": self.levels}
        return saved | {key: value for key, value in options.items() if value is not None}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Column:
        """The inverse of `as_json`."""
        levels, missing = tuple(saved["levels"]), tuple(saved.get("missing", ()))
        options = {key: saved.get(key) for key in ("zoned", "timezone", "source", "part")}
        return cls(saved["name"], saved["kind"], levels, missing=missing, **options)

    @classmethod
    def infer(cls, name: str, cells: pd.Series) -> Column:
        """Read the kind from the dtype, and the levels from the cells."""
        if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
            return cls(name, "numeric", tuple(dict.fromkeys(map(_level_text, cells.dtype.categories.tolist()))))
        if (kind := _kind(name, cells)) == "categorical":
            return cls(name, kind, _levels(_factorize(cells)[1]))
        return cls(name, kind, zoned=_is_zoned(name, cells) if kind == "date" else None)

    @classmethod
    def read(cls, name: str, cells: pd.Series) -> tuple[Column, np.ndarray]:
        """`infer` and `numbers` together, going through the cells once."""
        if getattr(cells.dtype, "ordered", False) or (kind := _kind(name, cells)) != "categorical":
            return (column := cls.infer(name, cells)), column.numbers(cells)
        codes, texts = _factorize(cells)
        return (column := cls(name, kind, _levels(texts))), column._level_numbers(codes, texts)

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """The cells as float64: NaN where missing. A level never seen is `len(levels)`, or NaN if they are ordered."""
        if self.source and self.part:
            parts = pd.Series(calendar_part(self._local_times(self.source, cells), self.part))
            return Column(self.name, self.kind, self.levels).numbers(parts)
        if self.kind == "categorical" or self.levels:
            return self._level_numbers(*_factorize(cells))
        if not self.missing:
            return self._measures(cells)
        if not _is_plain(cells.dtype) and _content(cells) not in _NUMBERS | _DURATIONS | _DATES:
            codes, texts = _factorize(cells)
            cells = cells.astype(object).mask(np.array([*map(self._is_code, texts), True])[codes])
            if self.kind == "numeric":
                with suppress(ValueError, TypeError):  # a code such as ? makes text of its column's numbers
                    cells = cells.astype(np.float64)
        values = self._measures(cells)
        return np.where(np.isin(values, self._missing_numbers), np.nan, values)

    def _local_times(self, source: str, cells: pd.Series) -> np.ndarray:
        """On the clock of `timezone`, or else each on its own."""
        seconds = Column(source, "date", (), self.zoned, self.timezone, self.missing).numbers(cells)
        known = ~np.isnan(seconds)
        if self.timezone is None and _is_zoned(source, cells := cells[known]):
            is_typed = cells.dtype.kind == "M"
            written = cells.dt.tz_localize(None) if is_typed else [time.replace(tzinfo=None) for time in cells]
            seconds[known] = _seconds(pd.DatetimeIndex(written).to_numpy())
        return np.floor(seconds).astype("datetime64[s]")

    def _measures(self, cells: pd.Series) -> np.ndarray:
        if self.kind == "numeric" and _is_plain(cells.dtype):
            return np.asarray(cells.to_numpy(), np.float64)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.astype(object)
        content = _content(cells)
        if self.kind == "numeric" and content in _NUMBERS:
            return cells.to_numpy(dtype=np.float64, na_value=np.nan)
        if self.kind == "numeric" and content in _DURATIONS:
            durations = cells.astype(object).map(_since_midnight, na_action="ignore") if content == "time" else cells
            return _seconds(pd.to_timedelta(durations).to_numpy())
        if self.kind == "date" and content in _DATES:
            return self._date_seconds(pd.Series(pd.PeriodIndex(cells).to_timestamp()) if content == "period" else cells)
        if cells.isna().all():
            return np.full(len(cells), np.nan)
        wanted = "dates" if self.kind == "date" else "numbers"
        present = cells.dropna()
        example = next((value for value in present if isinstance(value, str)), present.iloc[0])
        raise ValueError(f"Column {self.name!r} held {wanted} when the forest was fitted, but here holds {example!r}.")

    def _date_seconds(self, cells: pd.Series) -> np.ndarray:
        is_zoned = _is_zoned(self.name, cells)
        if {is_zoned, self.zoned} == {True, False}:
            had, has = ("a", "none") if self.zoned else ("no", "one")
            raise ValueError(
                f"Column {self.name!r} had {had} time zone when the forest was fitted, but here has {has}. "
                "Make them alike with Series.dt.tz_localize."
            )
        times = pd.DatetimeIndex(pd.to_datetime(cells, utc=True, cache=False))
        return _seconds(times.tz_convert(self.timezone if is_zoned else None).tz_localize(None).to_numpy())

    def _level_numbers(self, codes: np.ndarray, texts: list[str]) -> np.ndarray:
        unseen = len(self.levels) if self.kind == "categorical" else np.nan
        indices = [self._level_index.get(text, unseen) for text in texts]
        if self.missing:
            indices = [np.nan if self._is_code(text) else index for text, index in zip(texts, indices, strict=True)]
        return np.array([*indices, np.nan]).take(codes)  # a missing cell has code -1

    def _is_code(self, text: str) -> bool:
        return any(_without_zeros(text.strip()) == _without_zeros(code) for code in self.missing)

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        codes = np.array(self.missing, dtype=object)
        if self.kind == "numeric":
            return pd.to_numeric(codes, errors="coerce")
        dates = [code for code in codes if not code.isdigit() and re.search(r"\d{4}", code)]
        return _seconds(pd.to_datetime(dates, errors="coerce", format="mixed", utc=True).tz_localize(None).to_numpy())

    @cached_property
    def _level_index(self) -> dict[str, int]:
        return {level: index for index, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    """The predictors of a model, and how a table becomes its matrix. `Schema.infer` makes one from a table.

    Parameters
    ----------
    columns : tuple of Column
        In the order of the matrix, each with its own name.
    """

    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        _refuse_repeats(self.names, self.names)

    @classmethod
    def infer(cls, frame: pd.DataFrame) -> Schema:
        """Read kinds from the dtypes. Levels are those present, so pass the training rows alone."""
        names, plain = map(str, frame.columns.tolist()), [_is_plain(dtype) for dtype in frame.dtypes.tolist()]
        others = (cells for _, cells in frame.loc[:, np.logical_not(plain)].items())  # a Series is slow to make
        return cls(
            tuple(
                Column(name, "numeric") if is_plain else Column.infer(name, next(others))
                for name, is_plain in zip(names, plain, strict=True)
            )
        )

    @classmethod
    def read(cls, frame: pd.DataFrame) -> tuple[Schema, np.ndarray]:
        """`infer` and `matrix` together."""
        if all(map(_is_plain, frame.dtypes.tolist())):  # no set: a categorical dtype is slow to hash
            return cls.infer(frame), frame.to_numpy(dtype=np.float64)
        columns, values = [], np.empty(frame.shape, order="F")
        for position, (name, cells) in enumerate(frame.items()):
            column, values[:, position] = Column.read(str(name), cells)
            columns.append(column)
        return cls(tuple(columns)), values

    @cached_property
    def names(self) -> list[str]:
        """The columns' names, in order."""
        return [column.name for column in self.columns]

    @cached_property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each column, or -1 where it is not categorical."""
        counts = [len(column.levels) if column.kind == "categorical" else -1 for column in self.columns]
        return np.array(counts, dtype=np.int64)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether an array of numbers is the matrix as it stands."""
        return all(
            column.kind == "numeric" and not (column.levels or column.missing or column.part) for column in self.columns
        )

    def with_recipe(self, recipe: Any) -> Schema:
        """With the missing codes, time zones and calendar parts of the `table` in a run's model metadata."""
        rules = recipe.get("columns") if isinstance(recipe, dict) and "format" in recipe else None
        if not isinstance(rules, dict):
            return self
        parts = recipe.get("calendar", {})
        return Schema(tuple(_with_rule(column, rules, parts.get(column.name, {})) for column in self.columns))

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """float64[rows, columns], the columns found by name. A row's numbers never depend on the other rows."""
        found = [str(name) for name in frame.columns.tolist()]
        if found != self._needed:
            _refuse_repeats(found, self._needed)
            position = {name: index for index, name in enumerate(found)}
            if absent := [name for name in dict.fromkeys(self._needed) if name not in position]:
                raise ValueError(f"The table lacks columns that the forest needs: {', '.join(map(repr, absent))}.")
            frame = frame.iloc[:, [position[name] for name in self._needed]]
        return self.matrix_by_position(frame)

    @cached_property
    def _needed(self) -> list[str]:
        return [column.source or column.name for column in self.columns]

    def matrix_by_position(self, frame: pd.DataFrame) -> np.ndarray:
        """The same for a frame whose columns are known to be ours, in order."""
        if self.is_numeric and all(map(_is_plain, set(frame.dtypes.tolist()))):
            return frame.to_numpy(dtype=np.float64)
        values = np.empty(frame.shape, order="F")
        for position, (column, (_, cells)) in enumerate(zip(self.columns, frame.items(), strict=True)):
            values[:, position] = column.numbers(cells)
        return values


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _with_rule(column: Column, rules: dict[str, Any], calendar: dict[str, Any]) -> Column:
    source, part = calendar.get("source"), calendar.get("part")
    rule = rules.get(source or column.name, {})
    zones, timezone = rule.get("zones"), rule.get("timezone")
    zoned = any(zones) if zones and not timezone else None
    timezone, missing = calendar.get("timezone", timezone), tuple(rule.get("missing", ()))
    return replace(column, zoned=zoned, timezone=timezone, missing=missing, source=source, part=part)


def _content(cells: pd.Series) -> str:
    """What pandas infers, but for Arrow's types and for decimals among other numbers, which it does not look into."""
    content = infer_dtype(cells, skipna=True)
    if content == "unknown-array":
        content = infer_dtype(cells.dropna().astype(object), skipna=True)
    if content.startswith("mixed") and all(_is_real(value) for value in cells.dropna()):
        return "decimal"
    return content


def _is_real(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool | complex)


def _is_zoned(name: str, cells: pd.Series) -> bool | None:
    """None if there is no date to tell by."""
    present = cells.dropna()
    zoned = {
        getattr(value, "tzinfo", None) is not None for value in (present if cells.dtype == object else present.iloc[:1])
    }
    if len(zoned) > 1:
        raise ValueError(f"Column {name!r} mixes times that have a time zone with times that have none.")
    return zoned.pop() if zoned else None


def _since_midnight(time: datetime.time) -> datetime.timedelta:
    return datetime.timedelta(hours=time.hour, minutes=time.minute, seconds=time.second, microseconds=time.microsecond)


def _without_zeros(code: str) -> str:
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", code)


def _kind(name: str, cells: pd.Series) -> Kind:
    content = _content(cells)
    if content == "complex":
        raise ValueError(f"Complex data not supported: column {name!r} has no order.")
    return "numeric" if content in _NUMBERS | _DURATIONS else "date" if content in _DATES else "categorical"


def _levels(texts: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _factorize(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index in a list of the levels present, or -1 if it is missing. The list may repeat a level."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) <= len(cells):
        codes, levels = cells.array.codes.astype(np.intp), cells.dtype.categories.tolist()
        used = np.bincount(codes + 1, minlength=len(levels) + 1)[1:] > 0
        return np.append(used.cumsum() - 1, -1)[codes], list(map(_level_text, compress(levels, used)))
    is_mixed = cells.dtype == object and infer_dtype(cells, skipna=True) != "string"  # hashing would merge True and 1
    if is_mixed or (len(cells) <= _FEW_ROWS and not isinstance(cells.dtype, pd.CategoricalDtype)):
        values = cells.array.to_numpy(dtype=object)
        present = pd.notna(values)
        return np.where(present, present.cumsum() - 1, -1), list(map(_level_text, values[present]))
    codes, distinct = cells.array.factorize()
    return codes, list(map(_level_text, distinct.to_numpy(dtype=object)))


def _level_text(value: object) -> str:
    """Code 7 stays level "7" when a gap elsewhere in its column has turned it into 7.0."""
    if isinstance(value, (float, np.floating)) and value.is_integer():
        return str(int(value))
    return str(value)


def _seconds(times: np.ndarray) -> np.ndarray:
    """Whole seconds and their fraction are converted apart, so that an instant is one number in every unit."""
    ticks_per_second = _TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]
    whole, ticks = np.divmod(times.view(np.int64), ticks_per_second)
    return np.where(np.isnat(times), np.nan, whole + ticks / ticks_per_second)


def _refuse_repeats(found: list[str], needed: list[str]) -> None:
    counts = Counter(found)
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"Column {name!r} appears {counts[name]} times; give each column its own name.")
