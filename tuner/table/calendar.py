"""Which parts of a date become predictors, and the clock that they are read from."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tuner.table.cells.zones import to_local
from tuner.table.column import Reading
from tuner.table.kinds import Rule

type Calendar = str | Sequence[str] | Mapping[str, Sequence[str]]

# What `auto` asks of a column, in days: a span in which the part's values come again, and steps finer than its cycle.
# Within one year the yearday is the date over again, and a tree that takes it for the trend is wrong in the next.
_LEAST_SPAN_AND_COARSEST_STEP = frozendict(
    year=(730, 200), month=(365, 200), day=(90, 6), weekday=(14, 6), yearday=(1095, 27), hour=(2, 0.5)
)
_MOVES_WITH_TIME = 0.9  # a rank correlation
_ROWS_CORRELATED = 10_000


def part_name(column: str, part: str) -> str:
    return f"{column} ({part})"


def wanted_parts(column: str, dates: np.ndarray, calendar: Calendar) -> list[str]:
    """The parts that `data.calendar` asks of these dates."""
    if isinstance(calendar, Mapping):
        calendar = calendar.get(column, "none")
    if calendar != "auto":
        return [part for part in _LEAST_SPAN_AND_COARSEST_STEP if calendar != "none" and part in calendar]
    steps = np.diff(np.unique(dates[~np.isnat(dates)])) / np.timedelta64(1, "D")
    if not len(steps):
        return []
    span, step = steps.sum(), np.quantile(steps, 0.1)  # not the least step, which one stray date would decide
    return [
        part for part, (least, coarsest) in _LEAST_SPAN_AND_COARSEST_STEP.items() if span >= least and step <= coarsest
    ]


def named_zone(rule: Rule) -> str | None:
    """The place whose clock a column's parts are on, if one is known. An offset is no place: it changes in summer."""
    return rule.timezone or (rule.zones[0] if len(rule.zones) == 1 and "/" in rule.zones[0] else None)


def local_times(reading: Reading, rule: Rule) -> np.ndarray:
    """Times on the clock of the column's zone, or else as they are written."""
    assert reading.dates is not None
    is_zoned = ~np.isnat(reading.dates.offsets)
    if rule.timezone or not is_zoned.any():
        return reading.values
    zone = named_zone(rule)
    local = to_local(reading.values, zone) if zone else reading.values + reading.dates.offsets
    return np.where(is_zoned, local, reading.values)


def dates_that_follow(time: np.ndarray, predictors: pd.DataFrame) -> list[str]:
    """Dates such as an order's delivery, which move on as `data.time` does."""
    rows = slice(None, None, 1 + len(time) // _ROWS_CORRELATED)
    dates = predictors.select_dtypes("datetime").iloc[rows].reset_index(drop=True)
    ranks = dates.rank().assign(**{"": pd.Series(time[rows]).rank()})  # no column's name is empty
    return [name for name in dates if ranks[[name, ""]].corr().iloc[0, 1] >= _MOVES_WITH_TIME]
