"""The columns that describe the study's design: weight, group, time and the split. None may have gaps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tuner.errors import UserError, quoted
from tuner.table.column import Column
from tuner.table.filters import ordered
from tuner.table.kinds import Variable, as_categories, as_kind

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "validate", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LARGEST_WEIGHT = 1e100  # beyond this, sums of weighted squares could overflow
_DROP_ROWS = "Fill it in, or drop such rows with data.where."


def read_weights(column: Column) -> Variable:
    variable = as_kind(column, "numeric")
    faulty = np.flatnonzero(~(np.isfinite(variable.values) & (variable.values >= 0)))
    if len(faulty):
        raise column.error(faulty, "cannot be a weight, which is a finite number from 0 up", _DROP_ROWS)
    if not variable.values.any():
        raise UserError(f"Every weight in {quoted(column.name)} is 0, so no row would count.")
    if (largest := variable.values.max()) > LARGEST_WEIGHT:  # only their ratios matter, which a power of two keeps
        return replace(variable, values=np.ldexp(variable.values, -np.frexp(largest)[1]))
    return variable


def read_groups(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered by first appearance, and the groups' names as written."""
    names = column.verbatim()
    codes, groups = pd.factorize(names.mask(names.isin(column.missing_codes())))
    if (codes < 0).any():
        raise column.error(np.flatnonzero(codes < 0), "names no group", _DROP_ROWS)
    if len(groups) == 1:
        raise UserError(f"{quoted(column.name)} has only one group, so no row can be held out. Remove data.group.")
    return codes.astype(np.int64), groups.to_numpy(dtype=object)


def read_times(column: Column) -> np.ndarray:
    values = ordered(column, ", since data.time needs dates or numbers").values
    if pd.isna(values).any():
        raise column.error(np.flatnonzero(pd.isna(values)), "gives the row no time", _DROP_ROWS)
    return values


def read_parts(column: Column) -> np.ndarray:
    values = as_categories(column).values
    parts = np.array([*(_PARTS.get(level.lower(), "") for level in values.categories), ""], object)[values.codes]
    if (parts == "").any():
        raise column.error(np.flatnonzero(parts == ""), "is not train, validation or test", "Correct it.")
    if "train" not in parts:
        raise UserError(f"No row of the split column {quoted(column.name)} says train.")
    return parts
