"""Dates as people write them. Each is read by its own spelling; only the order of day and month is shared."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.numbers import seconds_of, to_numbers
from tuner.table.cells.text import matches, parts

_TIME = (
    r"(?:(?:T|,? +|:)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? *(?P<half>[ap]m)?"
    r" *(?:Z|UTC|GMT)?(?:(?P<west>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)", r"(?P<name>[a-zäçéû]{3,10})\.?", r"(?P<year>\d{4}|\d\d)"
_EITHER_ORDER = rf"{_DAY}[-/](?P<month>\d\d?)[-/]{_YEAR}"
_DOTTED = rf"{_DAY}\. ?(?P<month>\d\d?)\. ?(?P<year>\d{{4}})"
_SHORT_DOTTED = r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)"  # stricter, since 1.2.10 is a version
_SPELLINGS = [
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.]{_DAY}",
    _EITHER_ORDER,
    _DOTTED,
    _SHORT_DOTTED,
    rf"{_WEEKDAY}{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_NAME},?[- /]?{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY}(?:st|nd|rd|th)?(?:, ?|[- ]){_YEAR}",
    r"(?P<year>(?:19|20)\d\d)[-/m](?P<month>\d\d?)",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
]
_ANY_SPELLING = "(?i)(" + re.sub(r"\?P<\w+>", "", "|".join(_SPELLINGS)) + ")($|[T, :])"

# English, German, French, Spanish, Italian, Portuguese and Dutch. A name may be cut short after three letters.
_MONTH_NAMES = [
    "january januar janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
]
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_LAST_YEAR_OF_THIS_CENTURY = 49


@dataclass(frozen=True)
class Dates:
    """A reading of distinct texts."""

    values: np.ndarray  # datetime64[us] in UTC; NaT where the text is no date
    is_bad: np.ndarray
    dayfirst: bool | None = None  # the order, if any value depended on it
    doubtful: str | None = None  # a date that reads both ways, when nothing settles the order


def looks_like_date(text: str) -> bool:
    return bool(re.match(_ANY_SPELLING, text))


def parse_dates(text: pa.Array, counts: np.ndarray, *, forced: bool | None, usual: bool | None) -> Dates:
    """Read distinct texts, which occur `counts` times. Unless one is forced, they choose their own order."""
    try:
        text.slice(0, 100).cast(pa.timestamp("us"))
        return Dates(np.asarray(text.cast(pa.timestamp("us"))), np.zeros(len(text), bool))
    except pa.ArrowInvalid:
        pass

    day_first = np.full(len(text), np.datetime64("NaT", "us"))
    month_first = day_first.copy()
    unread = np.arange(len(text))
    for spelling in _SPELLINGS:
        found, part = parts(text.take(unread), f"(?i)^{spelling}{_TIME}")
        if found.any():
            can_swap = spelling in (_EITHER_ORDER, _DOTTED, _SHORT_DOTTED)
            day_first[unread[found]] = _assemble(part, swap=False)[found]
            month_first[unread[found]] = _assemble(part, swap=can_swap)[found]
            unread = unread[~found]
        if not len(unread):
            break

    by_day, by_month = ~np.isnat(day_first), ~np.isnat(month_first)
    for_day, for_month = counts[by_day & ~by_month].sum(), counts[by_month & ~by_day].sum()
    shown = None if for_day == for_month else bool(for_day > for_month)
    order = next((choice for choice in (forced, shown, usual) if choice is not None), None)
    differs = by_day & by_month & (day_first != month_first)
    doubts = differs & ~matches(text, r"^\d+\.")  # with dots, the day comes first wherever they are the custom
    doubtful = text[int(doubts.argmax())].as_py() if order is None and doubts.any() else None
    values = month_first if order is False else day_first
    return Dates(values, np.isnat(values), order if differs.any() or shown is not None else None, doubtful)


def _assemble(part: dict[str, pa.Array], swap: bool) -> np.ndarray:
    year = to_numbers(part["year"]).astype(int)
    century = np.where(year <= _LAST_YEAR_OF_THIS_CENTURY, 2000, 1900)
    year = np.where(np.asarray(pc.utf8_length(part["year"])) == 2, year + century, year)
    if "name" in part:
        names = pc.utf8_lower(part["name"]).dictionary_encode()
        month = np.array([_MONTHS.get(name, 0) for name in names.dictionary.to_pylist()])[names.indices.to_numpy()]
    else:
        month = to_numbers(part["month"]).astype(int)
    day = to_numbers(part["day"]).astype(int) if "day" in part else np.ones_like(month)
    if swap:
        day, month = month, day
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)

    hour = to_numbers(part["hour"])
    half_days = (matches(part["half"], "(?i)pm") & (hour < 12)) * 1 - (matches(part["half"], "(?i)am") & (hour == 12))
    zone = 3600 * to_numbers(part["zone_hour"]) + 60 * to_numbers(part["zone_minute"])
    seconds = seconds_of(part) + 43200 * half_days + np.where(matches(part["west"], "-"), zone, -zone)
    return np.where(exists, days + np.round(seconds * 1e6).astype("timedelta64[us]"), np.datetime64("NaT", "us"))
