"""`Workers`: the search asks for trees or tallies, and gets the same bits however and wherever they were grown.

A call runs in waves of blocks. Between waves nothing is under way, and what has been done can be saved.
"""

import copy
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import repeat, takewhile
from typing import Self

import numpy as np

from forest import MAX_TREES, Dataset, Grid, Settings, Tally, Trees
from tuner.execution.checkpoints import Checkpoints, Journal
from tuner.execution.jobs import BoostJob, GrowJob, SweepJob
from tuner.execution.memory import MemoryBudget
from tuner.execution.progress import Advance, Progress
from tuner.execution.runners import Runner, Threads
from tuner.execution.throughput import Throughput
lazy from tuner.execution.cluster import Cluster

# A stage shorter than this is not worth cutting up: it runs as one block, beside its neighbours.
SHORT_STAGE_SECONDS = 0.3
VALUES_IN_A_BLOCK = 2**32  # rows x columns x trees of boosting: a few seconds, which is all that a kill may cost


class Workers:
    """A context manager, for as long as which a cluster stays connected."""

    def __init__(
        self,
        threads: int,
        cluster: str | None = None,
        checkpoints: Checkpoints | None = None,
        memory: MemoryBudget | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._cluster = cluster
        self._runner: Runner = Threads(threads)
        self._checkpoints = checkpoints or Checkpoints(None)
        self._memory = memory or MemoryBudget(None)
        self._progress = progress or Progress(quiet=True)
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        if self._cluster is not None:
            self._runner = self._exit.enter_context(closing(Cluster(self._cluster, self._runner.slots)))
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit.close()

    def reporting_to(self, progress: Progress, checkpoints: Checkpoints) -> Self:
        """The same workers, showing and saving their progress elsewhere."""
        other = copy.copy(self)
        other._progress, other._checkpoints = progress, checkpoints
        return other

    def grow(self, dataset: Dataset, settings: Settings, trees: range, label: str = "") -> Trees:
        with self._progress.stage(label, len(trees)) as advance:
            return Trees.join(self._grown_blocks(dataset, GrowJob(settings), trees, advance))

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
            throughput = Throughput(self._runner.block_seconds)
            return self._tally(dataset, SweepJob(settings, grid, scored, spread), trees, throughput, advance)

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
        job, throughput = SweepJob(settings, grid, scored, spread), Throughput(self._runner.block_seconds)
        room_to_run_ahead = self._memory.most_tallies(dataset, job) > 2 * self._runner.slots

        def is_short(trees: range) -> bool:
            short = len(trees) * throughput.tree_seconds < max(SHORT_STAGE_SECONDS, self._runner.block_seconds)
            return short and not self._journal(dataset, job).saved_from(trees)

        with self._progress.stage(label, sum(map(len, ranges))) as advance:
            while ranges:
                batch = list(takewhile(is_short, ranges)) if room_to_run_ahead else []
                if len(batch) > self._runner.slots:
                    yield from self._side_by_side(dataset, job, batch, advance)
                else:
                    batch = [ranges[0]]
                    yield self._tally(dataset, job, ranges[0], throughput, advance)
                ranges = ranges[len(batch) :]

    def boost(self, work: Sequence[tuple[BoostJob, int]], label: str = "") -> None:
        """Take each booster of one table to at least its number of rounds."""
        table = work[0][0].table
        journals = {job: self._journal(table.dataset, (job.settings, job.fitted, job.scored)) for job, _ in work}
        for job, journal in journals.items():
            if not job.progress:
                job.progress = next(journal.restore(range(MAX_TREES)), (None, job.progress))[1]
        most = self._memory.most_boosters(table, [job.settings for job in journals])
        step = max(VALUES_IN_A_BLOCK // (table.dataset.values.size * max(table.dataset.n_classes - 1, 1)), 1)
        with self._progress.stage(label, sum(max(goal - job.rounds, 0) for job, goal in work), "rounds") as advance:
            while wave := [(job, range(job.rounds, goal)[:step]) for job, goal in work if job.rounds < goal]:
                last = time.monotonic()
                for (job, _), (block, progress) in zip(
                    wave, self._runner.results(table.dataset, wave, most), strict=True
                ):
                    job.progress = progress
                    if journals[job].should_save(time.monotonic() - last, finished=True):
                        journals[job].save(range(block.stop), progress, replaces=range(block.start))
                    last = time.monotonic()
                    advance(len(block))

    def _journal(self, dataset: Dataset, job: object) -> Journal:
        return Journal(self._checkpoints, dataset, job)

    def _grown_blocks(self, dataset: Dataset, job: GrowJob, trees: range, advance: Advance) -> Iterator[Trees]:
        journal, throughput = self._journal(dataset, job), Throughput(self._runner.block_seconds)
        for part, arrays in journal.restore(trees):
            trees = trees[len(part) :]
            advance(len(part), restored=True)
            yield Trees.from_arrays(arrays)
        unsaved: list[Trees] = []

        def run(blocks: Iterator[range]) -> Iterator[range]:
            for block, grown in self._runner.results(
                dataset, zip(repeat(job), blocks), self._memory.most_growers(dataset)
            ):
                unsaved.append(grown)
                yield block

        def handed_over() -> Iterator[Trees]:  # frees each block as soon as it has been copied
            while unsaved:
                yield unsaved.pop(0)

        for done in self._waves(run, trees, journal, throughput, advance):
            latest = Trees.join(handed_over())
            journal.save(done[-len(latest) :], latest.arrays())
            yield latest
        yield from handed_over()

    def _tally(self, dataset: Dataset, job: SweepJob, trees: range, throughput: Throughput, advance: Advance) -> Tally:
        journal, most_tallies = self._journal(dataset, job), self._memory.most_tallies(dataset, job)
        tallies: list[Tally] = []
        saved = trees[:0]
        for part, arrays in journal.restore(trees):
            saved = range(trees.start, part.stop)
            advance(len(part), restored=True)
            tallies.append(Tally.from_arrays(arrays))
            Tally.total(tallies)

        def run(blocks: Iterator[range]) -> Iterator[range]:
            return self._runner.add_up(dataset, job, blocks, tallies, most_tallies)

        for done in self._waves(run, trees[len(saved) :], journal, throughput, advance):
            previous, saved = saved, range(trees.start, done.stop)
            journal.save(saved, Tally.total(tallies).arrays(), replaces=previous)
        return Tally.total(tallies)

    def _waves(
        self,
        run: Callable[[Iterator[range]], Iterator[range]],
        trees: range,
        journal: Journal,
        throughput: Throughput,
        advance: Advance,
    ) -> Iterator[range]:
        """Run all of `trees`. Whenever it is time to save, pause and yield the trees done so far."""
        done, unsaved_seconds = 0, 0.0
        while done < len(trees):
            slots, started, done_before = self._runner.slots, time.monotonic(), done
            seconds = self._checkpoints.interval - unsaved_seconds % self._checkpoints.interval
            for block in run(throughput.wave(trees[done:], slots, seconds)):
                done += len(block)
                advance(len(block))
            throughput.record(done - done_before, slots, time.monotonic() - started)
            unsaved_seconds += time.monotonic() - started
            if journal.should_save(unsaved_seconds, finished=done == len(trees)):
                yield trees[:done]
                unsaved_seconds = 0.0

    def _side_by_side(self, dataset: Dataset, job: SweepJob, ranges: list[range], advance: Advance) -> Iterator[Tally]:
        journal, last = self._journal(dataset, job), time.monotonic()
        for trees, tally in self._runner.results(dataset, zip(repeat(job), ranges), self._runner.slots):
            if journal.should_save(time.monotonic() - last, finished=True):
                journal.save(trees, tally.arrays())
            last = time.monotonic()
            advance(len(trees))
            yield tally
