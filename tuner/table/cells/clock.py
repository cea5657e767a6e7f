"""Times of day and durations as people write them: 18:11, 6:11 PM, 6pm, 18h11 and 18.11 Uhr."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.text import distinct, matches, parts

DAY = 86400
# A capital H alone is no unit: 2H is a pencil and 1H24 half a year.
_UNIT = "[ \xa0\u202f]?" + r"(?:[ap]\.? ?m|(?-i:h)|hrs?|uhr|uur)\b\.?"
_SIXTY = r"[0-5]\d"
CLOCK = (
    rf"(?:(?:\d+ days?,? )?\d{{1,3}}:{_SIXTY}(?::{_SIXTY}(?:[.,]\d+)?)?(?:{_UNIT}| *[ap]m?\b)?"
    rf"|(?:\d{{1,3}} ?(?-i:h) ?|\d\dh){_SIXTY}(?: ?m|min)?"
    rf"|\d{{1,3}}(?:\.{_SIXTY}){{0,2}}{_UNIT}|noon|midnight)"
)
_FIELDS = (
    r"^(?:(?P<days>\d+) [dD]\D+)?(?P<hour>\d*)"
    r"(?:[:.hH ]+(?P<minute>\d\d)(?:\D(?P<second>\d\d(?:[.,]\d+)?))?)?(?P<unit>\D*)$"
)


def clock_seconds(text: pa.Array) -> np.ndarray:
    """The seconds since midnight; NaN where the text is no time."""
    if not (is_clock := matches(text, f"(?i)^{CLOCK}$")).any():
        return np.full(len(text), np.nan)
    if matches(text.filter(~is_clock), rf"^\d+\.\d+{_UNIT}$").any():
        is_clock = is_clock & ~matches(text, r"^\d+\.\d+ ?h")  # beside 1.75h, 1.50h is an hour and a half
    _, part = parts(text, _FIELDS)
    hour, seconds = to_numbers(part["hour"]), to_numbers(pc.replace_substring(part["second"], ",", "."))
    unit_of, units = distinct(part["unit"])
    is_am, is_pm, is_noon = (matches(units, f"(?i){word}")[unit_of] for word in ("a", "p", "noon"))
    is_clock = is_clock & ((hour < 24) | ~(is_am | is_pm))
    hour = hour + 12 * ((is_pm | is_noon) & (hour < 12)) - 12 * (is_am & (hour == 12))
    hour = hour + 24 * to_numbers(part["days"])
    return np.where(is_clock, 3600 * hour + 60 * to_numbers(part["minute"]) + seconds, np.nan)


def to_numbers(digits: pa.Array) -> np.ndarray:
    """A matched group of digits as numbers; 0 where the group is empty."""
    return np.asarray(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))
