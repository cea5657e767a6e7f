"""Dates as people write them. Each has its own spelling, but a column has one order of day and month and one century.

The parsers of dateutil and pandas would settle both cell by cell, and take the century from today's date.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.clock import CLOCK, DAY, clock_seconds, to_numbers
from tuner.table.cells.text import distinct, matches, parts
from tuner.table.cells.zones import ZONE, meanings, to_local, to_utc

NO_DATE = np.datetime64("NaT", "us")
USUAL_FIRST_YEAR = 1950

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
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_MONTHS_IN = {"m": 1, "q": 3, "t": 3, "h": 6, "s": 6}  # by a period's first letter; T and S are trimester and semester

_TIMED = rf"(?i)^(?P<before>.*?)(?:^|T|[:_]|,? +(?:at |- )?)(?P<clock>{CLOCK}){ZONE},?(?P<after> .*)?$"
# Times that only the date before them shows to be times: 20240131T0900, 2024-01-31T09Z and 31.1.2024 9.00.
_RESPELLINGS = {
    r"^(\d{4})(\d\d)(\d\d)[T ](\d\d)(\d\d)(\d\d)": r"\1-\2-\3T\4:\5:\6",
    r"^(\d{4})(\d\d)(\d\d)[T ](\d\d)(\d\d)": r"\1-\2-\3T\4:\5",
    r"^(\d{4}-\d\d-\d\d[T ]\d\d)(Z?)$": r"\1:00\2",
    r"([./]\d{4},? \d\d?)\.(\d\d)$": r"\1:\2",
}
_RESPELLED = "|".join(_RESPELLINGS)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_NAME = rf"(?P<name>(?:{'|'.join(name for name in MONTHS if len(name) == 3)})[a-zäçéû]*)\.?"
_DAY, _MONTH, _NUMBER = (rf"(?P<{field}>\d\d?)" for field in ("day", "month", "number"))
_YEAR, _FULL_YEAR = r"['’]?(?P<year>\d{4}|\d\d)", r"(?P<year>(?:1[89]|20)\d\d)"
_NTH, _GAP = r"(?:st|nd|rd|th|er|\.)?", r"(?:[-/_.:]|,? +(?:de |of )?)?"
_QUARTER = r"(?P<period>q|qtr|quarter)"
_PERIOD = r"(?P<period>[mqthsw]|qtr|quarter|wk|week|[kc]w)"
_EITHER_ORDER = [
    rf"{_WEEKDAY}{_DAY}[-/]{_MONTH}[-/]{_YEAR}",
    rf"{_WEEKDAY}{_DAY}\. ?{_MONTH}\. ?(?P<year>\d{{4}})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # stricter, since 1.2.10 is a version
]
_SPELLINGS = [
    rf"(?P<year>\d{{4}})[-/.年]{_MONTH}[-/.月]{_DAY}日?(?:/\d{{4}}-\d\d-\d\d)?",  # pandas writes a week as first/last
    *_EITHER_ORDER,
    rf"{_WEEKDAY}{_DAY}{_NTH}{_GAP}{_NAME}{_GAP}{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/ ]+{_DAY}{_NTH}(?:, ?|[-/ ]){_YEAR}",
    rf"{_FULL_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    rf"{_FULL_YEAR}[-/_年]{_MONTH}月?",
    rf"{_MONTH}[-/]{_FULL_YEAR}",
    rf"{_NAME}{_GAP}{_YEAR}",
    rf"(?P<year>\d\d)-{_NAME}",
    rf"{_FULL_YEAR}{_GAP}{_PERIOD} ?{_NUMBER}(?:-(?P<day>[1-7]))?",
    rf"{_PERIOD} ?{_NUMBER}{_GAP}{_FULL_YEAR}",
    # With a year of two digits, most letters would be codes such as S1-05.
    rf"{_QUARTER} ?(?P<number>\d){_GAP}{_YEAR}",
    rf"(?P<number>\d){_NTH} ?(?P<period>[qh]|qtr|quarter){_GAP}{_YEAR}",
    rf"(?P<year>\d\d){_GAP}{_QUARTER}(?P<number>\d)",
]
_ANY_SPELLING = "(?i)" + re.sub(r"P<\w+>", ":", "|".join(_SPELLINGS))
_LONGEST = 100
_FIELDS = np.dtype([*((name, int) for name in ("year", "month", "day", "week")), ("short", bool), ("swaps", bool)])


@dataclass(frozen=True)
class Dates:
    """A reading of distinct texts."""

    values: np.ndarray  # datetime64[us], in UTC where a zone is written; NaT where the text is no date
    offsets: np.ndarray  # timedelta64[us] from `values` to the time as written; NaT where no zone is written
    zones: tuple[str, ...] = ()  # the names or offsets of those that are written
    dayfirst: bool | None = None  # the order, if any value depended on it
    first_year: int | None = None  # of the hundred that years of two digits lie in, if there are any
    doubt: tuple[str, str, str] | None = None  # a text that nothing settles, why not, and the key that would


def looks_like_date(text: str) -> bool:
    if len(text) > _LONGEST or not re.search(r"\d\d", text):
        return False
    timed = re.match(_TIMED, text)
    day = (timed["before"] + (timed["after"] or "")).strip() if timed else text
    return bool(re.fullmatch(_ANY_SPELLING, day) or re.search(_RESPELLED, text))


def lack_years(texts: set[str]) -> bool:
    """Whether texts such as Oct-24 are days of no year. Years have two digits, and do not stop at 30 or 31."""
    found = [re.fullmatch(r"(\d\d?)\W*[^\W\d]{3,}|[^\W\d]{3,}\W*(\d\d?)", text) for text in texts]
    numbers = {match[1] or match[2] for match in found if match}
    if not numbers or not all(1 <= int(number) <= 31 for number in numbers):
        return False
    return min(map(len, numbers)) == 1 or (len(numbers) > 12 and max(numbers) >= "30")


def parse_dates(
    text: pa.Array,
    counts: np.ndarray,
    *,
    forced: bool | None = None,
    usual: bool | None = None,
    first_year: int | None = None,
    timezone: str | None = None,
) -> Dates:
    """Read distinct texts, which occur `counts` times. Unless these are given, they choose their order and century."""
    with suppress(pa.ArrowInvalid):
        return _iso_dates(text)

    doubt = None
    is_timed, part = parts(_spelled_out(text), _TIMED)
    untimed = pc.utf8_trim_whitespace(pc.binary_join_element_wise(part["before"], part["after"], ""))
    day_of, days = distinct(pc.if_else(is_timed, untimed, text))
    fields = _fields(days)
    if (short := fields["short"]).any():
        if first_year is None and (first_year := _first_year(fields["year"][short])) is None:
            example = days[int((short & (fields["year"] >= 30) & (fields["year"] < 50)).argmax())].as_py()
            doubt = example, "whose century is not clear", "data.first_year to the earliest year that can be meant"
        start = first_year or USUAL_FIRST_YEAR
        fields["year"][short] = start + (fields["year"][short] - start) % 100

    day_first, month_first = (_days(fields, swap)[day_of] for swap in (False, True))
    by_day, by_month = ~np.isnat(day_first), ~np.isnat(month_first)
    for_day, for_month = counts[by_day & ~by_month].sum(), counts[by_month & ~by_day].sum()
    shown = None if for_day == for_month else bool(for_day > for_month)
    order = next((choice for choice in (forced, shown, usual) if choice is not None), None)
    differs = by_day & by_month & (day_first != month_first)
    doubts = differs & ~matches(days, r"\d\.")[day_of]  # with dots, the day comes first wherever they are the custom
    if order is None and doubts.any():
        doubt = text[int(doubts.argmax())].as_py(), "which read both ways", "data.dayfirst to true (day/month) or false"

    clock_of, clocks = distinct(part["clock"])
    seconds = np.where(is_timed, clock_seconds(clocks)[clock_of], 0)
    local = (month_first if order is False else day_first) + np.round(seconds * 1e6).astype("timedelta64[us]")
    local[seconds > DAY] = NO_DATE

    values, zones = local.copy(), set()
    zone_of, written = distinct(part["zone"])
    for index, name in enumerate(written.to_pylist()):
        if name:
            here, meant = zone_of == index, meanings(name, timezone)
            values[here] = to_utc(local[here], min(meant)) if meant else NO_DATE
            zones |= meant
            if len(meant) > 1:
                why = f"whose {name} is the name of several time zones"
                doubt = text[int(here.argmax())].as_py(), why, "data.timezone to the one meant, such as America/Chicago"
    offsets = np.where(matches(written, ".")[zone_of], local, NO_DATE) - values
    dayfirst = order if differs.any() or shown is not None else None
    return Dates(values, offsets, tuple(sorted(zones)), dayfirst, first_year if short.any() else None, doubt)


def _iso_dates(text: pa.Array) -> Dates:
    """The fast path, for ISO 8601 with one zone or none. Arrow raises on anything else."""
    zone = re.search(r":\d\d(?:\.\d+)?(Z|[-+][01]\d:[0-5]\d)$", text[0].as_py()) if len(text) else None
    is_zoned = zone is not None and pc.all(pc.ends_with(text, zone[1])).as_py()
    kind = pa.timestamp("us", "UTC" if is_zoned else None)
    text.slice(0, 100).cast(kind)  # a cast that fails is slow, so fail early
    values = np.asarray(text.cast(kind))
    if not (zone and is_zoned):
        return Dates(values, values - NO_DATE)
    (name,) = meanings(zone[1], None)
    return Dates(values, to_local(values, name) - values, (name,))


def _spelled_out(text: pa.Array) -> pa.Array:
    if matches(text, _RESPELLED).any():
        for pattern, replacement in _RESPELLINGS.items():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _fields(days: pa.Array) -> np.ndarray:
    """The numbers that each text spells. Month 0 marks a text that is no date, and week -1 one that names no week."""
    fields, unread = np.zeros(len(days), _FIELDS), np.arange(len(days))
    for spelling in _SPELLINGS:
        found, part = parts(days.take(unread), f"(?i)^{spelling}$")
        if not found.any():
            continue
        read = np.zeros(len(unread), _FIELDS)
        read["year"], read["week"], read["swaps"] = to_numbers(part["year"]), -1, spelling in _EITHER_ORDER
        read["day"] = to_numbers(pc.if_else(pc.equal(part["day"], ""), "1", part["day"])) if "day" in part else 1
        if "name" in part:
            read["month"] = _looked_up(part["name"], MONTHS)
        elif "period" in part:
            number, is_week = to_numbers(part["number"]), matches(part["period"], "(?i)w")
            length = _looked_up(pc.utf8_slice_codeunits(part["period"], 0, 1), _MONTHS_IN)
            read["month"] = np.where(is_week, number <= 53, (number - 1) * length + 1)
            read["week"][is_week] = number[is_week]
        else:
            read["month"] = to_numbers(part["month"])
        read["short"] = (np.asarray(pc.utf8_length(part["year"])) == 2) & (read["month"] > 0)
        fields[unread[found]], unread = read[found], unread[~found]
    return fields


def _looked_up(words: pa.Array, numbers: dict[str, int]) -> np.ndarray:
    indices, lowered = distinct(pc.utf8_lower(words))
    return np.array([numbers.get(word, 0) for word in lowered.to_pylist()])[indices]


def _days(fields: np.ndarray, swap: bool) -> np.ndarray:
    swapped = fields["swaps"] & swap
    day, month = np.where(swapped, fields["month"], fields["day"]), np.where(swapped, fields["day"], fields["month"])
    months = ((fields["year"] - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    if (weekly := fields["week"] >= 0).any():
        fourth = months[weekly] + np.timedelta64(3, "D")  # ISO's week 1 is that of 4 January
        monday = np.busday_offset(fourth, fields["week"][weekly] - 1, roll="backward", weekmask="Mon")
        days[weekly] = monday + (day[weekly] - 1).astype("timedelta64[D]")
    return np.where(exists, days, NO_DATE)


def _first_year(short_years: np.ndarray) -> int | None:
    """Where the hundred years begin that these lie in, or None if they do not show it.

    Programs agree that 00 to 29 follow 2000 and that 50 to 99 precede it. The years between are of the 1900s if the
    column runs on from them into the 70s or later, and then breaks off clearly.
    """
    years = np.unique(short_years)
    if not ((years >= 30) & (years < 50)).any():
        return centred(USUAL_FIRST_YEAR + (years - USUAL_FIRST_YEAR) % 100)
    steps = np.diff(years, prepend=years[-1] - 100)
    start = years[steps.argmax()]
    run = 1900 + start + (years - start) % 100
    breaks_off = steps.max() > 2 * np.sort(steps)[:-1].max(initial=0)
    return centred(run) if breaks_off and start < 50 and 1970 <= run.max() < 2030 else None


def centred(years: np.ndarray) -> int:
    """The first of the hundred years that have these in their middle, which leaves room for new data on both sides."""
    low, high = int(years.min()), int(years.max())
    return ((low + high + 1) // 2 if high - low < 100 else int(np.median(years))) - 50
