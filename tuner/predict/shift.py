"""Which predictors are distributed differently than in training, by the population stability index."""

import math
from itertools import compress

import numpy as np

from forest import Schema
from tuner.predict.profile import TrainingProfile, bin_counts

NOTABLE_INDEX = 0.1  # by convention; 0.25 is a large shift
FEWEST_ROWS = 50
FALSE_ALARM_CHANCE = 0.01  # for the whole file


class ShiftCounter:
    def __init__(self, schema: Schema, profile: TrainingProfile) -> None:
        self._schema = schema
        self._profile = profile
        self._counts = [np.zeros_like(counts) for counts in profile.counts]
        self._rows = 0

    def add(self, values: np.ndarray) -> None:
        self._rows += len(values)
        for index, (column, edges) in enumerate(zip(self._schema.columns, self._profile.edges, strict=True)):
            self._counts[index] += bin_counts(values[:, index], edges, column.kind == "categorical")

    def shifted(self) -> dict[str, float] | None:
        """The shifted columns and their indices, largest first. None when the rows are too few to tell."""
        if self._rows < FEWEST_ROWS:
            return None
        found = {}
        columns = zip(self._schema.names, self._profile.counts, self._counts, strict=True)
        for name, before, now in compress(columns, self._profile.is_steady):
            used = (before + now) > 0
            index = stability_index(before[used], now[used])
            if index > max(NOTABLE_INDEX, self._by_chance(int(used.sum()), int(before.sum()))):
                found[name] = index
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def _by_chance(self, bins: int, training_rows: int) -> float:
        """With no shift the index is (1/n + 1/m) times a chi-squared. This is Laurent and Massart's bound on that."""
        freedom, rarity = bins - 1, math.log(len(self._counts) / FALSE_ALARM_CHANCE)
        return (1 / self._rows + 1 / training_rows) * (freedom + 2 * math.sqrt(freedom * rarity) + 2 * rarity)


def stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """An empty bin counts as half a row, but never as a larger share than the other side has in it."""
    old, new = before / before.sum(), now / now.sum()
    old = np.where(before > 0, old, np.minimum(0.5 / before.sum(), new))
    new = np.where(now > 0, new, np.minimum(0.5 / now.sum(), old))
    return float(((new - old) * np.log(new / old)).sum())
