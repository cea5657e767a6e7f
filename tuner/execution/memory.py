"""The memory budget: how to split a sweep into passes, which forests fit, and refusing what cannot.

Everything here is estimated from the data and the settings, never read from the running process, so the same
request gets the same answer each time and on any number of threads.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import forest
from forest import BinnedTable, BoostingSettings, Dataset, Grid, Settings, Trees
from tuner.errors import UserError
from tuner.execution.jobs import SweepJob
from tuner.execution.machine import memory_limit

AUTO_SHARE = 0.6  # of the machine's or container's memory
LIBRARY_BYTES = 520_000_000  # Python, the libraries, a first run's compile and the report's charts
BYTES_PER_VALUE = 24  # at most: its value, its code by column and by row, and its place among the distinct values
BYTES_PER_ROW_AND_OUTPUT = 200  # the predictions of every model, and the per-row losses
USABLE_SHARE = 0.85  # of what the table leaves; the rest covers the allocator's waste and short-lived copies
THREAD_BYTES = 100_000_000  # what the allocator may hold back for each thread after the second
FOREST_COPIES = 2  # while it is checkpointed or written to model.npz
NODE_BYTES = 20  # with its weight
# Larger tallies miss the processor's cache so often that more passes are no slower, and they are dear to checkpoint.
MOST_TALLY_BYTES = 1_000_000_000


class MemoryBudget:
    """`limit` is in bytes, or None for a share of what is allowed here. `held` is the size of the table as read."""

    def __init__(self, limit: int | None, held: int = 0) -> None:
        self.is_automatic = limit is None
        self.limit = int(AUTO_SHARE * memory_limit()) if limit is None else limit
        self.pinned: dict[str, Any] = {}  # config values that repeat what was cut to fit
        self.notes: list[str] = []
        self._held = held
        self._measured_trees: dict[tuple[Settings, int, int], int] = {}

    def anew(self) -> MemoryBudget:
        """The same budget, with nothing cut yet."""
        return MemoryBudget(None if self.is_automatic else self.limit, self._held)

    def check_table(self, rows: int, columns: int, n_classes: int = 0) -> int:
        """Refuse a table whose encoded form leaves no room to work on it. Return how many threads there is room for."""
        work = math.ceil(forest.importance_bytes(rows, columns, n_classes, n_nodes=0) / USABLE_SHARE)
        if (needed := self._with_rows(rows * columns * BYTES_PER_VALUE, rows, n_classes) + work) > self.limit:
            what = f"A table of {rows:,} rows and {columns:,} predictors"
            raise self._refusal(what, needed, "Keep fewer rows with data.rows or fewer columns with data.predictors")
        return 2 + (self.limit - needed) // THREAD_BYTES

    def spare(self, dataset: Dataset) -> int:
        """Bytes left for tallies, trees and workspaces."""
        return int(USABLE_SHARE * (self.limit - self._resident(dataset)))

    def passes(self, dataset: Dataset, grid: Grid, n_scored: int, spread: bool, threads: int) -> list[Grid]:
        """Grids that together cover `grid`, each small enough for every thread to hold a tally of it.

        Stop rules share a tree, so numvars is cut first. If even one point is too large, fewer threads will run.
        """
        point = forest.tally_bytes(dataset, Grid(grid.numvars[:1], grid.rules[:1]), n_scored, spread)
        workspace = forest.workspace_bytes(dataset, grid)
        if 2 * point + workspace > self.spare(dataset):
            remedy = "Keep fewer rows with data.rows, or merge rare classes"
            raise self._refusal("Scoring a single setting", self._total(dataset, 2 * point + workspace), remedy)
        # One tally more than the threads' own: the caller may still hold the last one.
        each = min((self.spare(dataset) - threads * workspace) // (threads + 1), MOST_TALLY_BYTES)
        points = max(1, each // max(point, 1))
        rule_groups = _even_parts(grid.rules, points)
        numvars_groups = _even_parts(grid.numvars, max(1, points // len(grid.rules)))
        return [Grid(numvars, rules) for numvars in numvars_groups for rules in rule_groups]

    def most_tallies(self, dataset: Dataset, job: SweepJob) -> int:
        """How many threads can each hold a tally of this job."""
        tally = forest.tally_bytes(dataset, job.grid, job.scored_rows(dataset), job.spread)
        return max(1, (self.spare(dataset) - tally) // (tally + forest.workspace_bytes(dataset, job.grid)))

    def most_growers(self, dataset: Dataset) -> int:
        """How many threads can grow trees, in a quarter of the spare memory."""
        return max(1, self.spare(dataset) // (4 * forest.workspace_bytes(dataset)))

    def importance_threads(self, dataset: Dataset, trees: Trees, threads: int) -> int:
        """How many of these threads can measure importance beside the forest."""
        each = _importance_bytes(dataset, trees.nbytes // len(trees))
        return max(1, min(threads, (self.spare(dataset) - trees.nbytes) // each))

    def most_boosters(self, table: BinnedTable, settings: Sequence[BoostingSettings]) -> int:
        """How many boosters can advance at once, in a quarter of the spare memory."""
        return max(1, self.spare(table.dataset) // (4 * _booster_bytes(table, settings)))

    def boosting_fits(self, table: BinnedTable, settings: Sequence[BoostingSettings], folds: int, rounds: int) -> bool:
        """Whether half of the spare memory holds one booster at work, and every fold's scores and trees."""
        dataset, outputs = table.dataset, max(table.dataset.n_classes, 1)
        kept = folds * outputs * sum(4 * dataset.n_rows + 2 * each.leaves * rounds * NODE_BYTES for each in settings)
        return table.bins.nbytes + _booster_bytes(table, settings) + kept <= self.spare(dataset) // 2

    def leave_out(self, model: str, models: Sequence[str]) -> None:
        self.pinned["tuning.models"] = [each for each in models if each != model] or ["forest"]
        self.notes.append(f"To keep to the memory budget, {model} was not tried.")

    def forest_fits(self, dataset: Dataset, settings: Settings, n_trees: int) -> bool:
        if _forest_bytes(dataset, _largest_tree_bytes(dataset), n_trees) <= self.spare(dataset):
            return True  # the usual case, which grows nothing
        return n_trees <= self.most_trees(dataset, settings)

    def most_trees(self, dataset: Dataset, settings: Settings) -> int:
        """The size of the largest forest that fits. It grows one tree to find out."""
        needed = partial(_forest_bytes, dataset, self._tree_bytes(dataset, settings))
        return bisect_right(range(1, 2**31), self.spare(dataset), key=needed)

    def check_forest(self, dataset: Dataset, settings: Settings, n_trees: int) -> None:
        if self.forest_fits(dataset, settings, n_trees):
            return
        needed = _forest_bytes(dataset, self._tree_bytes(dataset, settings), n_trees)
        most = self.most_trees(dataset, settings)
        remedy = f"Use at most {most:,} trees, or a larger forest.lsize" if most else "Use a larger forest.lsize"
        what = f"A forest of {n_trees:,} trees with lsize {settings.lsize}"
        raise self._refusal(what, self._total(dataset, needed), remedy)

    def _tree_bytes(self, dataset: Dataset, settings: Settings) -> int:
        """How large trees grow depends on the noise in the target, which only a real tree can tell."""
        key = (settings, dataset.n_columns, int(np.count_nonzero(dataset.train)))
        if key not in self._measured_trees:
            self._measured_trees[key] = forest.grow(dataset, settings, range(1)).nbytes
        return self._measured_trees[key]

    def _with_rows(self, encoded_bytes: int, rows: int, n_classes: int) -> int:
        return LIBRARY_BYTES + self._held + encoded_bytes + rows * max(1, n_classes) * BYTES_PER_ROW_AND_OUTPUT

    def _resident(self, dataset: Dataset) -> int:
        encoded_bytes = sum(array.nbytes for array in (dataset.values, *vars(dataset.codes).values()))
        return self._with_rows(encoded_bytes, dataset.n_rows, dataset.n_classes)

    def _total(self, dataset: Dataset, work_bytes: int) -> int:
        return self._resident(dataset) + math.ceil(work_bytes / USABLE_SHARE)

    def _refusal(self, what: str, needed: int, remedy: str) -> UserError:
        origin = f" ({AUTO_SHARE:.0%} of this machine's)" if self.is_automatic else ""
        return UserError(
            f"{what} needs about {_size(needed)} of memory in all, but tuning.memory_budget is "
            f"{_size(self.limit, math.floor)}{origin}. {remedy}, or raise the budget."
        )


def _forest_bytes(dataset: Dataset, tree_bytes: int, n_trees: int) -> int:
    """The most that a forest takes on one thread: while it is grown and saved, or while importance is measured."""
    kept = n_trees * tree_bytes
    return max(FOREST_COPIES * kept + forest.workspace_bytes(dataset), kept + _importance_bytes(dataset, tree_bytes))


def _booster_bytes(table: BinnedTable, settings: Sequence[BoostingSettings]) -> int:
    rows = int(np.count_nonzero(table.dataset.train))
    return max(sum(forest.booster_bytes(table, rows, 0, each, rounds=100)) for each in settings)


def _importance_bytes(dataset: Dataset, tree_bytes: int) -> int:
    rows = int(np.count_nonzero(dataset.train))
    return forest.importance_bytes(rows, dataset.n_columns, dataset.n_classes, tree_bytes // NODE_BYTES)


def _largest_tree_bytes(dataset: Dataset) -> int:
    """No tree is larger than one with a leaf for each training row."""
    rows = int(np.count_nonzero(dataset.train))
    level_slots = int((dataset.level_counts[dataset.level_counts >= 0] + 2).sum())
    return 2 * rows * NODE_BYTES + 4 * level_slots + 28 * dataset.n_columns + 40


def _even_parts(values: tuple, most: int) -> list[tuple]:
    size = math.ceil(len(values) / math.ceil(len(values) / most))
    return [values[start : start + size] for start in range(0, len(values), size)]


def _size(n_bytes: int, rounded: Callable[[float], int] = math.ceil) -> str:
    """An estimate is rounded up, so that a budget of the figure shown is enough."""
    return f"{rounded(n_bytes / 1e8) / 10:,.1f} GB" if n_bytes >= 1e9 else f"{rounded(n_bytes / 1e6)} MB"
