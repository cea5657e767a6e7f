"""The columns that describe the study's design: weight, group, time and the split. None may have gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tuner.errors import UserError, quoted
from tuner.table.cells.dates import MONTHS
from tuner.table.column import RawColumn
from tuner.table.filters import ordered
from tuner.table.kinds import Variable, as_categories, as_kind

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "validate", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LARGEST_WEIGHT = 1e100  # beyond this, sums of weighted squares could overflow
DATE_FIELDS = frozendict(year=(1000, 9999), month=(1, 12), day=(1, 31))
_LATER_SHARE, _RECURRING_SHARE = 0.25, 0.1
_DROP_ROWS = "Fill it in, or drop such rows with data.where."


def read_weights(column: RawColumn) -> Variable:
    variable = as_kind(column, "numeric")
    faulty = np.flatnonzero(~(np.isfinite(variable.values) & (variable.values >= 0)))
    if len(faulty):
        raise column.error(faulty, "cannot be a weight, which is a finite number from 0 up", _DROP_ROWS)
    if not variable.values.any():
        raise UserError(f"Every weight in {quoted(column.name)} is 0, so no row would count.")
    return replace(variable, values=variable.values * weight_scale(variable.values))


def weight_scale(weights: np.ndarray) -> float:
    """What brings extreme weights near 1. Only their ratios matter, which a power of two keeps."""
    largest = np.nanmax(weights, initial=0.0)
    is_extreme = largest > LARGEST_WEIGHT or 0 < largest < 1 / LARGEST_WEIGHT
    return float(np.ldexp(1.0, min(-np.frexp(largest)[1], 1023))) if is_extreme else 1.0


def read_groups(column: RawColumn) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered by first appearance, and the groups' names as written."""
    names = column.verbatim()
    codes, groups = pd.factorize(names.mask(names.isin(column.missing_codes())))
    if (codes < 0).any():
        raise column.error(np.flatnonzero(codes < 0), "names no group", _DROP_ROWS)
    if len(groups) == 1:
        raise UserError(f"{quoted(column.name)} has only one group, so no row can be held out. Remove data.group.")
    return codes.astype(np.int64), groups.to_numpy(dtype=object)


def groups_recur(group: np.ndarray, time: np.ndarray) -> bool:
    """Whether a fair share of the later rows belong to groups that the earlier rows have."""
    is_later = time >= np.sort(time)[int(len(time) * (1 - _LATER_SHARE))]
    return bool(np.isin(group[is_later], group[~is_later]).mean() >= _RECURRING_SHARE)


def read_time(column: RawColumn) -> Variable:
    return ordered(column, ", since data.time needs dates or numbers")


def read_times(columns: Sequence[RawColumn]) -> np.ndarray:
    """From one column, or from those of the year, month and perhaps day."""
    if len(columns) == 1:
        values = read_time(columns[0]).values
        if pd.isna(values).any():
            raise columns[0].error(np.flatnonzero(pd.isna(values)), "gives the row no time", _DROP_ROWS)
        return values
    fields = [date_field(column, field) for column, field in zip(columns, DATE_FIELDS, strict=False)]
    dates = assembled(fields)
    for column, field, is_bad in [
        *zip(columns, DATE_FIELDS, map(np.isnan, fields), strict=False),
        (columns[-1], "day of its month", np.isnat(dates)),
    ]:
        if is_bad.any():
            remedy = "List the columns of data.time as [year, month, day], or drop such rows with data.where."
            raise column.error(np.flatnonzero(is_bad), f"is not a {field}", remedy)
    return dates


def date_field(column: RawColumn, field: str) -> np.ndarray:
    """Years, months or days as numbers, with NaN for any other cell. A month may be given by its name."""
    values = column.numbers().values
    if field == "month" and column.is_text:
        names = column.codes()
        named = [MONTHS.get(name.lower().rstrip("."), np.nan) for name in names.categories]
        values = np.where(np.isnan(values), np.array([*named, np.nan])[names.codes], values)
    least, most = DATE_FIELDS[field]
    return np.where((values >= least) & (values <= most) & (values == np.floor(values)), values, np.nan)


def assembled(fields: Sequence[np.ndarray]) -> np.ndarray:
    """The dates of years, months and perhaps days; NaT where there is none."""
    frame = pd.DataFrame({"day": 1} | dict(zip(DATE_FIELDS, fields, strict=False)))
    return pd.to_datetime(frame, errors="coerce").to_numpy("datetime64[us]")


def read_parts(column: RawColumn) -> np.ndarray:
    values = as_categories(column).values
    parts = np.array([*(_PARTS.get(level.lower(), "") for level in values.categories), ""], object)[values.codes]
    if (parts == "").any():
        raise column.error(np.flatnonzero(parts == ""), "is not train, validation or test", "Correct it.")
    if "train" not in parts:
        raise UserError(f"No row of the split column {quoted(column.name)} says train.")
    return parts
