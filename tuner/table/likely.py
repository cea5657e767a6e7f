"""The columns that `data.time` and `data.group` would probably name, in a table whose config names none."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tuner.errors import UserError
from tuner.table.cells.dates import looks_like_date
from tuner.table.cells.text import spread
from tuner.table.column import RawColumn
from tuner.table.design import DATE_FIELDS, assembled, date_field, read_time
from tuner.table.names import words_of

_MOST_GAPS, _FEWEST_TIMES = 0.1, 4
_FEWEST_GROUPS = 10
_FIELD_WORDS = frozendict(year="year", yr="year", month="month", mo="month", mon="month", mnth="month", day="day")
_DATE_WORDS = {"date", "datetime", "timestamp"}
_PERIOD_WORDS = {*_DATE_WORDS, *_FIELD_WORDS, "time", "week", "quarter", "period", "dt", "ds"}
# What a date's name says: that it is someone's age, the row's own moment, or that of something before or after it.
_BIRTH = re.compile(r"birth|\b(dob|born|bday)\b")
_EVENT = re.compile(r"\b(order|sale|sold|purchase|transaction|invoice|visit|event|observ|record|report|created)")
_OTHER_EVENT = re.compile(r"\b(expir|due|end\b|last|first|next|prev|updat|modif|sign|join|hire|regist|open|built)")
_SUBJECTS = {
    *("customer", "client", "user", "account", "member", "household", "patient", "subject", "participant", "person"),
    *("student", "employee", "school", "hospital", "firm", "company", "shop", "store", "site", "station", "device"),
    *("machine", "product", "item", "sku"),
}


@dataclass(frozen=True, eq=False)
class LikelyTime:
    columns: tuple[str, ...]  # one, or those of the year, month and perhaps day
    values: np.ndarray  # dates or numbers, perhaps with a few gaps

    @property
    def gaps(self) -> int:
        return int(pd.isna(self.values).sum())


def times_by_name(names: Mapping[int, str], column: Callable[[int], RawColumn]) -> Iterator[LikelyTime]:
    """Numbers that are named as a date, and sets of columns such as `Yr Sold` and `Mo Sold`."""
    sets: dict[tuple[str, ...], dict[str, int]] = {}
    for index, name in names.items():
        words = re.sub(r"day ?of ?(the )?month", "day", " ".join(words_of(name))).split()
        if len(fields := [_FIELD_WORDS[word] for word in words if word in _FIELD_WORDS]) == 1:
            sets.setdefault(tuple(word for word in words if word not in _FIELD_WORDS), {})[fields[0]] = index
        elif words and words[-1] in _DATE_WORDS:
            with suppress(UserError):
                if not (cells := column(index)).is_text and not cells.is_dates:
                    yield LikelyTime((name,), read_time(cells).values)
    for found in sets.values():
        if {"year", "month"} <= found.keys():
            with suppress(UserError):
                yield _from_fields([column(found[field]) for field in DATE_FIELDS if field in found])


def _from_fields(columns: Sequence[RawColumn]) -> LikelyTime:
    fields = [date_field(column, field) for column, field in zip(columns, DATE_FIELDS, strict=False)]
    count = 3 if len(fields) == 3 and (fields[2] > 7).any() else 2  # or else the days are those of the week
    return LikelyTime(tuple(column.name for column in columns[:count]), assembled(fields[:count]))


def unused_dates(column: RawColumn) -> Iterator[LikelyTime]:
    """A column that is no predictor need not be readable."""
    with suppress(UserError):
        if column.is_dates or (column.is_text and any(map(looks_like_date, spread(column.cells, [])))):
            yield LikelyTime((column.name,), read_time(column).values)


def likeliest_time(candidates: Sequence[LikelyTime]) -> LikelyTime | None:
    """By what its name says; then a date before its fields or a number, and the one whose dates are latest."""

    def words(time: LikelyTime) -> list[str]:
        return words_of(time.columns[0])

    def merit(time: LikelyTime) -> tuple[Any, ...]:
        name, is_date = " ".join(words(time)), time.values.dtype.kind == "M"
        is_own = _PERIOD_WORDS.issuperset(words(time)) or bool(_EVENT.search(name))
        middle = np.median(time.values[~np.isnat(time.values)].view(np.int64)) if is_date else 0
        return not _OTHER_EVENT.search(name), is_own, is_date, len(time.columns) == 1, middle

    usable = [
        time
        for time in candidates
        if time.gaps <= _MOST_GAPS * len(time.values)
        and pd.Series(time.values).nunique() >= _FEWEST_TIMES
        and not _BIRTH.search(" ".join(words(time)))
    ]
    return max(usable, key=merit, default=None)


def likeliest_group(columns: Mapping[str, Any]) -> str | None:
    """Of those named for a subject or an id, whose values repeat and have no gaps, the one with the most values."""
    counts = {}
    for name, values in columns.items():
        *before, last = words_of(name) or [""]
        is_subject = last in _SUBJECTS or (last in ("no", "nr", "number", "code", "name") and _SUBJECTS & set(before))
        if (is_subject or last == "id") and not (cells := pd.Series(values)).hasnans:
            is_code = cells.dtype == "category" or (cells.dtype.kind == "f" and (cells == np.floor(cells)).all())
            if is_code and _FEWEST_GROUPS <= (count := cells.nunique()) <= 0.9 * len(cells):
                counts[name] = count
    return max(counts, key=counts.__getitem__, default=None)
