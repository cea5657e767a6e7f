"""The two kinds of work on a block of trees. Threads, cluster workers and checkpoints all deal in these."""

from dataclasses import dataclass

import numpy as np

import forest
from forest import Dataset, Grid, Settings, StopFlag, Tally, Trees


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


type Job = GrowJob | SweepJob
