"""Stata, SPSS and SAS store dates and times as numbers. A variable's display format tells what they count.

pyreadstat's own conversion knows only the commonest formats, and wraps durations at 24 hours.
"""

import re
from importlib import resources

import numpy as np
import pandas as pd

_DAY = 86_400
_YEAR = 366 * _DAY
_FIRST_DAY, _END = np.datetime64("0001-01-01", "s"), np.datetime64("10000-01-01", "s")
_1960, _GREGORIAN = np.datetime64("1960-01-01", "s"), np.datetime64("1582-10-14", "s")

_STATA = re.compile(r"%-?(?:t(?P<unit>[cCdwmqhy])|d)(?P<shown>.*)")
_STATA_CLOCK = re.compile(r"(?:[Hh][Hh]|MM|mm|SS|ss|\.s+|[AaPp]\.?[Mm]\.?|!.|[-:._,+ ])+")
_MONTHS_IN = {"m": 1, "q": 3, "h": 6, "y": 12}
_SPSS_DATE = re.compile(r"[AEJS]?DATE|QYR|MOYR|WKYR")
_SPSS_MOMENT = re.compile(r"DATETIME|YMDHMS")
_SPSS_DURATION = re.compile(r"[DM]?TIME")
_SAS_DATE = re.compile(
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|NENGO|MINGUO|H(EB)?DATE"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]"
    r"|([BE]|IS|ND)8601DA|NLDATE\w*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_MOMENT = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS|ND)8601(D[NTXZ]|LX)|NLDATM\w*|[A-Z]{3}DFDT"
)
_SAS_CLOCK = re.compile(r"TOD|TIMEAMPM")
_SAS_DURATION = re.compile(r"TIME|HHMM|MMSS|HOUR|([BE]|IS|ND)8601(T[MXZ]|LZ)|NLTIM(E|AP)")


def from_stata(numbers: np.ndarray, display: str) -> np.ndarray:
    """Dates or durations; or the same numbers, if the format is for neither."""
    if not (found := _STATA.fullmatch(display)):
        return numbers
    unit, whole = found["unit"] or "d", np.floor(numbers.astype(float))
    if unit in "cC":
        seconds = whole / 1000 if unit == "c" else _without_leap_seconds(whole / 1000)
        is_clock = _STATA_CLOCK.fullmatch(found["shown"]) and not _are_dated(seconds)
        return _durations(seconds) if is_clock else _moments(seconds, _1960, numbers)
    if unit == "d":
        return _moments(whole * _DAY, _1960, numbers)
    if unit == "w":  # every year has 52 weeks, of which the first starts on 1 January
        return _moments(_month_starts(whole // 52 * 12) + whole % 52 * 7 * _DAY, _1960, numbers)
    return _moments(_month_starts((whole - 1960 * (unit == "y")) * _MONTHS_IN[unit]), _1960, numbers)


def from_spss(numbers: np.ndarray, display: str) -> np.ndarray:
    name = _without_width(display)
    if _SPSS_DATE.fullmatch(name):
        return _moments(np.floor(numbers / _DAY) * _DAY, _GREGORIAN, numbers)
    if _SPSS_MOMENT.fullmatch(name):
        return _moments(numbers, _GREGORIAN, numbers)
    return _durations(numbers) if _SPSS_DURATION.fullmatch(name) else numbers


def from_sas(numbers: np.ndarray, display: str) -> np.ndarray:
    name = _without_width(display)
    if _SAS_DATE.fullmatch(name):
        return _moments(np.floor(numbers) * _DAY, _1960, numbers)
    if _SAS_MOMENT.fullmatch(name) or (_SAS_CLOCK.fullmatch(name) and _are_dated(numbers)):
        return _moments(numbers, _1960, numbers)
    return _durations(numbers) if _SAS_CLOCK.fullmatch(name) or _SAS_DURATION.fullmatch(name) else numbers


def _without_width(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _are_dated(seconds: np.ndarray) -> bool:
    """A format that shows only the clock is also used on moments, which lie years from the origin."""
    return bool((np.abs(seconds) > _YEAR).any())


def _moments(seconds: np.ndarray, origin: np.datetime64, stored: np.ndarray) -> np.ndarray:
    """Numbers that no calendar holds stay as `stored`, which is how their own program shows them."""
    earliest, end = (np.array([_FIRST_DAY, _END]) - origin).astype(float)
    if ((seconds < earliest) | (seconds >= end)).any():
        return stored
    return origin + _durations(seconds)


def _durations(seconds: np.ndarray) -> np.ndarray:
    if (np.abs(seconds) > 1e12).any():  # more than 64 bits can count in microseconds
        return seconds
    whole, fraction = np.divmod(seconds, 1)  # apart, so that a float holds every microsecond
    return whole.astype("timedelta64[s]") + np.round(fraction * 1e6).astype("timedelta64[us]")


def _month_starts(months: np.ndarray) -> np.ndarray:
    """Months since January 1960, as seconds."""
    bounded = np.clip(months, -1e6, 1e6).astype("timedelta64[M]")  # the bounds lie past any calendar
    return (_1960.astype("datetime64[M]") + bounded - _1960) / np.timedelta64(1, "s")


def _without_leap_seconds(seconds: np.ndarray) -> np.ndarray:
    table = resources.read_text("tzdata.zoneinfo", "leapseconds")
    days = pd.to_datetime(re.findall(r"(?m)^Leap\s+(\d+\s+\w+\s+\d+)", table), format="%Y %b %d").to_numpy()
    midnights = (days - _1960) / np.timedelta64(1, "s") + _DAY
    return seconds - np.searchsorted(midnights + np.arange(len(days)), seconds, side="right")
