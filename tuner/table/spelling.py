"""New data may spell dates or numbers otherwise than the training table, but a stray cell must not decide that it does.

One 02/25/2021 among dates with the day first would swap the day and month of all those that read both ways.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tuner.errors import quoted
from tuner.table.column import RawColumn, Style

_WORDS = {
    "date": ("order of day and month", "write the dates like 2024-01-31"),
    "numeric": ("decimal mark", "give the file the training table's decimal mark"),
}


@dataclass(frozen=True)
class Departure:
    """A column that was read in another style than in training."""

    column: RawColumn
    showing: np.ndarray  # the positions of cells that the training style cannot read
    changed: np.ndarray  # and of those that it reads as other values

    @classmethod
    def of(cls, column: RawColumn, kind: str, values: np.ndarray, trained: Style) -> Self:
        as_trained = replace(column, style=trained)
        reading = as_trained.numbers() if kind == "numeric" else as_trained.dates()
        return cls(column, reading.bad, np.flatnonzero(~pd.isna(reading.values) & (reading.values != values)))


def confirm_departures(kind: str, departures: list[Departure]) -> str | None:
    """A note if most rows show the new style. If they do not, refuse any cell whose value depends on it."""
    what, remedy = _WORDS[kind]
    showing = np.unique(np.concatenate([departure.showing for departure in departures]))
    if 2 * len(showing) > len(departures[0].column.rows):
        return f"Most rows show another {what} than the training table had, so theirs was used."
    doubtful = next((departure for departure in departures if len(departure.changed)), None)
    if doubtful is None:
        return None
    cause = "other cells"
    if stray := next((departure for departure in departures if len(departure.showing)), None):
        column, first = stray.column, int(stray.showing[0])
        cause = f"{quoted(column.text()[first].as_py())} in data row {column.rows[first]} of {quoted(column.name)}"
    raise doubtful.column.error(
        doubtful.changed,
        "reads both ways",
        f"The training table's {what} is at odds with {cause}. Correct any slip, or {remedy}.",
    )
