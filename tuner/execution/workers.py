"""`Workers`: the search asks for trees or tallies, and gets the same bits however and wherever they were grown.

A call runs in waves of blocks. Between waves nothing is under way, and what has been done can be saved.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np

from forest import Dataset, Grid, Settings, Tally, Trees, staged_predictions
from tuner.execution.checkpoints import Arrays, Checkpoints, Journal
from tuner.execution.jobs import Grow, Sweep
from tuner.execution.machine import thread_count
from tuner.execution.memory import MemoryBudget
from tuner.execution.pace import Pace
from tuner.execution.progress import Advance, Progress
from tuner.execution.runners import Runner, Threads
lazy from tuner.execution.cluster import Cluster

# A stage shorter than this is not worth cutting up: it runs as one block, beside its neighbours.
SHORT_STAGE_SECONDS = 0.3
ROW_TREES_IN_A_STEP = 2**24  # of scoring a grown forest: a second or two


class Workers:
    """A context manager. Leaving it without an exception ends the run, and deletes the checkpoints."""

    def __init__(
        self,
        jobs: int | None = None,
        cluster: str | None = None,
        checkpoints: Path | None = None,
        memory: MemoryBudget | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.threads = thread_count(jobs)
        self._cluster = cluster
        self._checkpoints = Checkpoints(checkpoints)
        self._memory = memory or MemoryBudget(None)
        self._progress = progress or Progress(quiet=True)
        self._recalling = threading.Lock()
        self.resumed = bool(self._checkpoints.found)

    def __enter__(self) -> Self:
        if self._cluster is None:
            self._runner: Runner = Threads(self.threads)
        else:
            self._runner = Cluster(self._cluster, local_workers=self.threads)
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        self._runner.close()
        if exception_type is None:
            self._checkpoints.clear()

    def grow(self, dataset: Dataset, settings: Settings, trees: range, label: str = "") -> Trees:
        with self._progress.stage(label, len(trees)) as advance:
            return Trees.join(self._grown_blocks(dataset, Grow(settings), trees, advance))

    def sweep(
        self,
        dataset: Dataset,
        settings: Settings,
        grid: Grid,
        trees: range,
        scored: np.ndarray | None = None,
        spread: bool = False,
        label: str = "",
    ) -> Tally:
        with self._progress.stage(label, len(trees)) as advance:
            pace = Pace(self._runner.block_seconds)
            return self._tally(dataset, Sweep(settings, grid, scored, spread), trees, pace, advance)

    def stages(
        self,
        dataset: Dataset,
        settings: Settings,
        grid: Grid,
        ranges: Sequence[range],
        scored: np.ndarray | None = None,
        spread: bool = False,
        label: str = "",
    ) -> Generator[Tally]:
        """The tally of each range in turn. Short ranges run side by side, so that they too fill every thread."""
        job, pace = Sweep(settings, grid, scored, spread), Pace(self._runner.block_seconds)
        room_to_run_ahead = self._memory.most_tallies(dataset, job) > 2 * self._runner.slots

        def is_short(trees: range) -> bool:
            short = len(trees) * pace.tree_seconds < max(SHORT_STAGE_SECONDS, self._runner.block_seconds)
            return short and not self._journal(dataset, job).saved_from(trees)

        with self._progress.stage(label, sum(map(len, ranges))) as advance:
            while ranges:
                batch = list(takewhile(is_short, ranges)) if room_to_run_ahead else []
                if len(batch) > self._runner.slots:
                    yield from self._side_by_side(dataset, job, batch, advance)
                else:
                    batch = [ranges[0]]
                    yield self._tally(dataset, job, ranges[0], pace, advance)
                ranges = ranges[len(batch) :]

    def score(self, dataset: Dataset, settings: Settings, trees: Trees, label: str = "") -> Tally:
        """What `sweep` would give for all rows with `spread`, from the grown trees. It never runs on a cluster."""
        step = max(8, ROW_TREES_IN_A_STEP // dataset.n_rows)
        with self.running_sums(f"score {settings} {len(trees)}", dataset, len(trees), label) as (saved, on_block):
            tallies, start = ([Tally.from_arrays(saved)], int(saved["trees"])) if saved else ([], 0)
            for first in range(start, len(trees), step):
                end = min(first + step, len(trees))
                tallies += staged_predictions(trees, dataset, settings, [end], True, self.threads, start=first)
                on_block(end, _sum_in_place(tallies).arrays() | {"trees": np.array(end)})
        return tallies[0]

    def remember(self, name: str, dataset: Dataset, compute: Callable[[], Arrays]) -> Arrays:
        """`compute()`, or its result from before a kill. `name` must hold all that it depends on but the dataset.

        Threads may call this. They take turns to read, because a damaged file changes what has been found, and because
        `np.load` parses headers with `ast`, which early releases of Python 3.11 cannot run on two threads.
        """
        journal, whole = self._journal(dataset, name), range(1)
        with self._recalling:
            for _, arrays in journal.restore(whole):
                return arrays
        started = time.monotonic()
        arrays = compute()
        if journal.should_save(time.monotonic() - started, finished=True):
            journal.save(whole, arrays)
        return arrays

    @contextmanager
    def running_sums(
        self, name: str, dataset: Dataset, n_trees: int, label: str = ""
    ) -> Iterator[tuple[Arrays | None, Callable[[int, Arrays], None]]]:
        """For a stage that goes through a forest's trees on its own, adding up as it goes.

        Yields its sums from before a kill, if any, and a function to call with the trees done and the sums so far.
        """
        journal = self._journal(dataset, name)
        saved, sums = next(journal.restore(range(n_trees)), (range(0), None))
        shown, saved_at = len(saved), time.monotonic()

        def on_block(done: int, sums: Arrays) -> None:
            nonlocal saved, shown, saved_at
            advance(done - shown)
            shown = done
            if journal.should_save(time.monotonic() - saved_at, finished=done == n_trees):
                journal.save(range(done), sums, replaces=saved)
                saved, saved_at = range(done), time.monotonic()

        with self._progress.stage(label, n_trees) as advance:
            advance(shown, restored=True)
            yield sums, on_block

    def _journal(self, dataset: Dataset, job: object) -> Journal:
        return Journal(self._checkpoints, dataset, job)

    def _grown_blocks(self, dataset: Dataset, job: Grow, trees: range, advance: Advance) -> Iterator[Trees]:
        journal, pace = self._journal(dataset, job), Pace(self._runner.block_seconds)
        for part, arrays in journal.restore(trees):
            trees = trees[len(part) :]
            advance(len(part), restored=True)
            yield Trees.from_arrays(arrays)
        unsaved: list[Trees] = []

        def run(blocks: Iterator[range]) -> Iterator[range]:
            for block, grown in self._runner.results(dataset, job, blocks, self._memory.most_growers(dataset)):
                unsaved.append(grown)
                yield block

        def handed_over() -> Iterator[Trees]:  # frees each block as soon as it has been copied
            while unsaved:
                yield unsaved.pop(0)

        for done in self._waves(run, trees, journal, pace, advance):
            latest = Trees.join(handed_over())
            journal.save(done[-len(latest) :], latest.arrays())
            yield latest
        yield from handed_over()

    def _tally(self, dataset: Dataset, job: Sweep, trees: range, pace: Pace, advance: Advance) -> Tally:
        journal, most_tallies = self._journal(dataset, job), self._memory.most_tallies(dataset, job)
        tallies: list[Tally] = []
        saved = trees[:0]
        for part, arrays in journal.restore(trees):
            saved = range(trees.start, part.stop)
            advance(len(part), restored=True)
            tallies.append(Tally.from_arrays(arrays))
            _sum_in_place(tallies)

        def run(blocks: Iterator[range]) -> Iterator[range]:
            return self._runner.add_up(dataset, job, blocks, tallies, most_tallies)

        for done in self._waves(run, trees[len(saved) :], journal, pace, advance):
            previous, saved = saved, range(trees.start, done.stop)
            journal.save(saved, _sum_in_place(tallies).arrays(), replaces=previous)
        return _sum_in_place(tallies)

    def _waves(
        self,
        run: Callable[[Iterator[range]], Iterator[range]],
        trees: range,
        journal: Journal,
        pace: Pace,
        advance: Advance,
    ) -> Iterator[range]:
        """Run all of `trees`. Whenever it is time to save, pause and yield the trees done so far."""
        done, unsaved_seconds = 0, 0.0
        while done < len(trees):
            slots, started, done_before = self._runner.slots, time.monotonic(), done
            seconds = self._checkpoints.interval - unsaved_seconds % self._checkpoints.interval
            for block in run(pace.wave(trees[done:], slots, seconds)):
                done += len(block)
                advance(len(block))
            pace.record(done - done_before, slots, time.monotonic() - started)
            unsaved_seconds += time.monotonic() - started
            if journal.should_save(unsaved_seconds, finished=done == len(trees)):
                yield trees[:done]
                unsaved_seconds = 0.0

    def _side_by_side(self, dataset: Dataset, job: Sweep, ranges: list[range], advance: Advance) -> Iterator[Tally]:
        journal, last = self._journal(dataset, job), time.monotonic()
        for trees, tally in self._runner.results(dataset, job, ranges, self._runner.slots):
            if journal.should_save(time.monotonic() - last, finished=True):
                journal.save(trees, tally.arrays())
            last = time.monotonic()
            advance(len(trees))
            yield tally


def _sum_in_place(tallies: list[Tally]) -> Tally:
    while len(tallies) > 1:
        tallies[0] += tallies.pop()
    return tallies[0]
