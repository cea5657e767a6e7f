"""Marking the rows whose prediction rests on values that training never met."""

from collections import Counter, defaultdict
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from forest import Schema
from tuner.errors import quoted, suggestion
from tuner.predict.profile import TrainingProfile
from tuner.table import Chunk

UNSEEN, OUTSIDE, MISSING = "unseen level", "outside range", "missing"
FLAGS_PER_ROW = 10  # a wide table can raise thousands
EXAMPLES_PER_COLUMN = 3


class Flag(NamedTuple):
    kind: str
    column: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.column}"


class Flagger:
    """Flags one chunk after another, and keeps count."""

    def __init__(self, schema: Schema, profile: TrainingProfile) -> None:
        self._schema = schema
        self._profile = profile
        self._unseen_code = np.where(schema.level_counts < 0, np.nan, schema.level_counts)
        self._new_levels: dict[int, dict[str, None]] = defaultdict(dict)
        self.rows_flagged = 0
        self.counts: Counter[Flag] = Counter()

    def flag(self, chunk: Chunk, values: np.ndarray) -> pd.Categorical:
        """Each row's flags as one text, empty for most."""
        unseen = values == self._unseen_code
        self._note_new_levels(chunk, unseen)
        raised = {Flag(UNSEEN, name): rows for name, rows in chunk.unseen.items() if rows.any()}
        for kind, cells in (
            (UNSEEN, unseen),
            (MISSING, np.isnan(values) & ~self._profile.had_gaps),
            (OUTSIDE, (values < self._profile.low) | (values > self._profile.high)),
        ):
            for index in np.flatnonzero(cells.any(axis=0) & self._profile.is_flagged):
                raised[Flag(kind, self._schema.names[index])] = cells[:, index]
        codes, texts = np.zeros(len(chunk), np.int64), {"": 0}
        if raised:
            table = np.array(list(raised.values())).T
            rows = np.flatnonzero(table.any(axis=1))
            self.rows_flagged += len(rows)
            self.counts.update(dict(zip(raised, table.sum(axis=0).tolist(), strict=True)))
            # Rows with the same flags share one text, which is built once.
            packed = np.ascontiguousarray(np.packbits(table[rows], axis=1))
            _, firsts, pattern = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
            names = np.array([str(flag) for flag in raised], dtype=object)
            by_pattern = [texts.setdefault(_joined(names[table[row]]), len(texts)) for row in rows[firsts]]
            codes[rows] = np.array(by_pattern)[pattern]
        return pd.Categorical.from_codes(codes, list(texts))

    def hints(self) -> dict[str, list[str]]:
        """By column, its first few unseen levels, each with the training level that it nearly matches."""
        hints = {}
        for index, levels in self._new_levels.items():
            column = self._schema.columns[index]
            hints[column.name] = [
                f"{quoted(level)} is new.{suggestion(normalize('NFKC', level).strip(), column.levels)}"
                for level in levels
            ]
        return hints

    def _note_new_levels(self, chunk: Chunk, unseen: np.ndarray) -> None:
        for index in np.flatnonzero(unseen.any(axis=0) & self._profile.is_flagged).tolist():
            noted = self._new_levels[index]
            for level in chunk.predictors[self._schema.names[index]][unseen[:, index]].unique():
                if len(noted) == EXAMPLES_PER_COLUMN:
                    break
                noted[str(level)] = None


def _joined(flags: np.ndarray) -> str:
    more = [f"and {len(flags) - FLAGS_PER_ROW:,} more"] if len(flags) > FLAGS_PER_ROW else []
    return "; ".join([*flags[:FLAGS_PER_ROW], *more])
