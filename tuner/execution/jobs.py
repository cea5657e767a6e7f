"""The kinds of work on a block of trees or rounds. Threads, cluster workers and checkpoints all deal in these."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import forest
from forest import BinnedTable, Booster, BoostingSettings, Dataset, Grid, Settings, StopFlag, Tally, Trees


@dataclass(frozen=True, eq=False)
class GrowJob:
    settings: Settings

    def run(self, dataset: Dataset, block: range, stop: StopFlag | None = None) -> Trees:
        return forest.grow(dataset, self.settings, block, stop=stop)


@dataclass(frozen=True, eq=False)
class SweepJob:
    settings: Settings
    grid: Grid
    scored: np.ndarray | None
    spread: bool

    def run(self, dataset: Dataset, block: range, stop: StopFlag | None = None, into: Tally | None = None) -> Tally:
        return forest.sweep(dataset, self.settings, self.grid, block, self.scored, self.spread, stop, into)

    def scored_rows(self, dataset: Dataset) -> int:
        return dataset.n_rows if self.scored is None else int(np.count_nonzero(self.scored))


@dataclass(eq=False)
class BoostJob:
    """One booster. Between blocks only its `progress` is kept, so any thread or machine can do the next."""

    settings: BoostingSettings
    fitted: np.ndarray
    scored: np.ndarray
    table: BinnedTable
    progress: Mapping[str, np.ndarray] = frozendict()  # what `run` last gave

    @property
    def rounds(self) -> int:
        return len(self.progress["losses"]) - 1 if self.progress else 0

    def booster(self) -> Booster:
        booster = Booster(self.table, self.fitted, self.scored, self.settings)
        if self.progress:
            booster.restore(self.progress)
        return booster

    def run(self, dataset: Dataset, block: range, stop: StopFlag | None = None) -> dict[str, np.ndarray]:
        self.table = self.table or BinnedTable.of(dataset)
        started, booster = time.thread_time(), self.booster()
        booster.advance(len(block), stop)
        seconds = self.progress.get("seconds", 0.0) + np.array(time.thread_time() - started)
        return booster.arrays() | {
            "losses": booster.losses,
            "squared_errors": booster.squared_errors,
            "seconds": seconds,
        }

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker has the dataset, and bins it for itself."""
        return vars(self) | {"table": None}


type Job = GrowJob | SweepJob | BoostJob
