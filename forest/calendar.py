"""The parts of a date that serve as predictors."""

import numpy as np
import pandas as pd

_FIELDS = frozendict(year="year", month="month", day="day", weekday="day_of_week", yearday="day_of_year", hour="hour")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# By each field's value. As levels, these give a linear model a term each. Their numbers keep them in order when sorted.
_LEVELS = frozendict(
    month={number: f"{number:02} {name}" for number, name in enumerate(_MONTHS, 1)},
    weekday={number: f"{number + 1} {name}" for number, name in enumerate(_WEEKDAYS)},
    hour={number: f"{number:02}h" for number in range(24)},
)


def calendar_part(dates: np.ndarray, part: str) -> np.ndarray | pd.Categorical:
    """One part of each date, as a model that `tuner` saved takes it.

    Parameters
    ----------
    dates : ndarray of datetime64
        Local times. NaT gives a gap.
    part : {"year", "month", "day", "weekday", "yearday", "hour"}
        `day` is that of the month.

    Returns
    -------
    ndarray or Categorical
        The month, weekday and hour are categories, and the others are numbers.
    """
    numbers = getattr(pd.DatetimeIndex(dates), _FIELDS[part]).to_numpy(np.float64)
    if part not in _LEVELS:
        return numbers
    codes = np.nan_to_num(numbers - min(_LEVELS[part]), nan=-1).astype(np.int8)
    return pd.Categorical.from_codes(codes, list(_LEVELS[part].values())).remove_unused_categories()
