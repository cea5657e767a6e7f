"""Recognise columns that cannot help or would mislead a forest. The target is never consulted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tuner.table.kinds import Variable
from tuner.table.names import words_of

RUNNING_NUMBER, UNIQUE_ID = "a running number", "a unique id"

_LEAST_ROWS = 10  # with fewer, distinct values are no sign of anything
_LONG_NUMBER = 1e13  # account and card numbers; above any amount of money, and any time in milliseconds
_LONGEST_NUMBER = 1e100  # no id is so long, and the steps between such numbers could overflow
_ID_WORDS = {"id", "pid", "uid", "uuid", "guid", "unnamed"}
_CODE_WORDS = {"no", "nr", "number", "code", "#", "key", "ref", "serial"}  # which also end cell_number and price_ref
_LONG_CODE = 1e7


def why_useless(variable: Variable) -> str | None:
    """One value with gaps is not constant: whether it is filled in may matter."""
    values = variable.values
    if variable.rule.kind == "categorical":
        is_gap, is_single = values.codes < 0, bool((values.codes == values.codes[0]).all())
    elif len(values) > 1 and (values[0] < values[-1] or values[0] > values[-1]):
        return None
    else:
        is_gap, is_single = pd.isna(values), bool((values == values[0]).all())
    return "empty" if is_gap.all() else "constant" if is_single and not is_gap.any() else None


def why_identifying(variable: Variable) -> str | None:
    """Ids and free text let trees tell rows apart, and a running number leaks the order of a sorted file."""
    if variable.rule.kind == "categorical":
        return _identifying_text(variable.values)
    if variable.rule.kind == "numeric":
        return _identifying_numbers(variable.rule.name, variable.values)
    return None


def _identifying_text(values: pd.Categorical) -> str | None:
    filled = int((values.codes >= 0).sum())
    if values.ordered or filled < _LEAST_ROWS or 2 * len(values.categories) <= filled:
        return None
    words = np.mean([len(level.split()) for level in values.categories[:1000]])
    if len(values.categories) >= 0.9 * filled:
        return "free text" if words >= 3 else UNIQUE_ID
    return "free text" if words >= 5 and len(values.categories) > 50 else None


def _identifying_numbers(name: str, values: np.ndarray) -> str | None:
    if not may_identify(values):
        return None
    filled = values[np.isfinite(values)]
    if len(filled) < max(_LEAST_ROWS, 0.9 * len(values)) or (filled != np.floor(filled)).any():
        return None
    if np.abs(filled).max() > _LONGEST_NUMBER:
        return None
    low, high, steps = filled.min(), filled.max(), np.diff(filled)
    if (steps > 0).all() or (steps < 0).all():
        # Rows may have been deleted since the numbering, so most steps, not all, are the smallest one.
        step = np.abs(steps).min()
        if (np.abs(steps) == step).mean() >= (0.3 if step == 1 else 0.9):
            return RUNNING_NUMBER
    if len(filled) - 1 <= high - low < 1.2 * len(filled) and len(pd.unique(filled)) == len(filled):
        return RUNNING_NUMBER
    if _are_id_numbers(name, low, high) and len(pd.unique(filled)) >= 0.95 * len(filled):
        return UNIQUE_ID
    return None


def may_identify(values: np.ndarray) -> bool:
    """A glance at the first numbers, which clears nearly every column: are they whole and mostly distinct?"""
    start = values[:2000]
    return not (start > np.floor(start)).any() and len(set(start.tolist())) > 0.85 * len(start)


def likeliest_id(names: Sequence[str]) -> str:
    """Of columns that identify rows, the first whose name says so, or else the first."""
    return next((name for name in names if _noun(name) in _ID_WORDS - {"unnamed"}), names[0])


def _noun(name: str) -> str:
    """A name's last word says what a column holds."""
    words = words_of(name)
    return words[-1] if words and {"per", "by", "of"}.isdisjoint(words) else ""


def _are_id_numbers(name: str, low: float, high: float) -> bool:
    """The less a name says "id", the longer the numbers must all be."""
    noun = _noun(name)
    if noun in _ID_WORDS:
        return low >= 0
    return low >= max(_LONG_CODE if noun in _CODE_WORDS else _LONG_NUMBER, high / 10)
