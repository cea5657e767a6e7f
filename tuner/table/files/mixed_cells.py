"""Columns in which some cells are text and others have a type, as in a sheet or a DataFrame made from one."""

import datetime
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from tuner.errors import quoted

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.]\d\d")


def typed_numbers(cells: Sequence[Any]) -> np.ndarray:
    """The cells that are stored as numbers or durations, and NaN for the others."""
    has_clock = datetime.time in set(map(type, cells))
    return np.array([_number(_as_duration(cell) if has_clock else cell) for cell in cells], float)


def _as_duration(cell: Any) -> Any:
    """In a clock's format such as h:mm, Excel's durations come as times, and from 24 hours on as dates in 1900."""
    if type(cell) in (datetime.date, datetime.datetime) and cell.year == 1900:
        return datetime.datetime.fromisoformat(cell.isoformat()) - datetime.datetime(1899, 12, 31)
    return cell


def _number(cell: Any) -> float:
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    is_number = isinstance(cell, float | int | Decimal | np.floating | np.integer) and not isinstance(cell, bool)
    return float(str(cell)) if is_number else np.nan  # by its spelling, a 4-byte 5.1 stays 5.1


def swapped_dates(cells: Sequence[Any]) -> str | None:
    """What is wrong, if Excel expected the other order of day and month and converted only the dates that fit it."""
    dates = [cell for cell in cells if isinstance(cell, datetime.date)]
    swappable = next((date for date in dates if date.day != date.month), None)
    if swappable is None or any(date.day > 12 for date in dates):
        return None
    texts = [found for cell in cells if isinstance(cell, str) and (found := _DAY_AND_MONTH.match(cell))]
    if not texts or any(max(map(int, found.groups())) <= 12 for found in texts):
        return None
    return (
        f"has text such as {quoted(texts[0].string)} among date cells such as {swappable:%Y-%m-%d}, none with a day "
        "above 12. Excel does this when it takes days for months, so those cells probably have the two swapped. "
        "Use the file that the dates came from, or import it into Excel again with the right order of day and month."
    )
