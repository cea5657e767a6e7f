"""A predictor's numbers as the values that the user knows."""

import math

import numpy as np

from forest import Column

DAY = 86_400
MISSING = "(missing)"


def value_text(column: Column, value: float) -> str:
    if math.isnan(value):
        return MISSING
    if column.kind == "categorical" or column.levels:
        return column.levels[int(value)] if value < len(column.levels) else "(not in training)"
    if column.kind == "date":
        return str(np.datetime_as_string(np.datetime64(round(value), "s"), "s" if value % DAY else "D"))
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.6g}"


def value_texts(column: Column, values: np.ndarray) -> list[str]:
    """Texts for distinct values, with every digit where six would not tell them apart."""
    texts = [value_text(column, value) for value in values.tolist()]
    return texts if len(set(texts)) == len(texts) or column.kind != "numeric" else list(map(repr, values.tolist()))


def commonest(codes: np.ndarray, limit: int) -> np.ndarray:
    """The level indices with most rows, commonest first."""
    sizes = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    return np.argsort(-sizes, kind="stable")[: min(limit, np.count_nonzero(sizes))].astype(np.float64)
