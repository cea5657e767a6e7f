"""Each predictor's range and number of values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from forest import Column
from tuner.stats.diagnostics.texts import commonest, value_text
from tuner.stats.numerics import blocks

LEVELS_SHOWN = 5


def profiles(values: np.ndarray, columns: Sequence[Column]) -> list[dict[str, Any]]:
    """One record a predictor. Ranges are those of the finite values."""
    records: list[dict[str, Any]] = []
    for block in blocks(len(columns), len(values)):
        ordered = np.sort(values[:, block].T, axis=1)
        distinct = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + ~np.isnan(ordered[:, 0])
        finite = np.isfinite(ordered)
        lows = ordered.min(axis=1, where=finite, initial=np.inf).tolist()
        highs = ordered.max(axis=1, where=finite, initial=-np.inf).tolist()
        for column, codes, count, low, high in zip(columns[block], ordered, distinct, lows, highs, strict=True):
            record: dict[str, Any] = {"name": column.name, "distinct": int(count), "levels": []}
            if column.kind == "categorical" or column.levels:
                known = codes[codes < len(column.levels)]
                record["levels"] = [value_text(column, code) for code in commonest(known, LEVELS_SHOWN)]
            elif math.isfinite(low):
                ends = (value_text(column, low), value_text(column, high)) if column.kind == "date" else (low, high)
                record["low"], record["high"] = ends
            records.append(record)
    return records
