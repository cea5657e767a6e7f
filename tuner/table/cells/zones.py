"""Time zones as they are written after a time. What each one means comes from the time zone database."""

import datetime
import re
import zoneinfo
from functools import cache

import numpy as np
import pandas as pd

_OFFSET = r"(?:Z|UTC|GMT)? ?(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?"
_NAME = r"[a-z]+/[-+\w/]+|(?-i:[A-Z]{3,5})|Z|UTC|GMT"
# A name after an offset only repeats it, as in +09:00[Asia/Tokyo] and GMT-0800 (Pacific Standard Time).
ZONE = rf"(?: *[\[(]?(?P<zone>{re.sub(r'P<\w+>', ':', _OFFSET)}|{_NAME})[\])]?(?: ?[\[(].*[\])]| (?-i:[A-Z]{{3,5}}))?)?"


def meanings(written: str, timezone: str | None) -> set[str]:
    """The zones that a text can mean, as names or offsets. CST has several, unless `timezone` is one that uses it."""
    if offset := re.fullmatch(_OFFSET, written, re.IGNORECASE):
        return {f"{offset['sign']}{int(offset['hours']):02}:{offset['minutes'] or '00'}"}
    if written.upper() in ("Z", "UTC", "GMT"):
        return {"+00:00"}
    if "/" in written:
        return {written} & _names()
    own = _abbreviations(timezone).get(written) if timezone else None
    return {own} if own else {meant for name in _names() if (meant := _abbreviations(name).get(written))}


@cache
def _names() -> set[str]:
    return zoneinfo.available_timezones() - {"localtime"}


@cache
def _abbreviations(name: str) -> dict[str | None, str]:
    """A zone's offsets in winter and summer, by abbreviation. The year is fixed so that results never change."""
    seasons = [datetime.datetime(2020, month, 15, tzinfo=zoneinfo.ZoneInfo(name)) for month in (1, 7)]
    return {season.tzname(): season.strftime("%:z") for season in seasons}


def to_utc(local: np.ndarray, zone: str) -> np.ndarray:
    """An hour that occurs twice, as the clocks go back, is taken for the first."""
    zoned = pd.DatetimeIndex(local).tz_localize(zone, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward")
    return zoned.tz_convert(None).to_numpy()


def to_local(utc: np.ndarray, zone: str) -> np.ndarray:
    return pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
