"""Running blocks of trees somewhere: what threads and clusters share, and the threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

from forest import Dataset, StopFlag, Tally, in_order
from tuner.execution.jobs import Job, SweepJob


class Runner(ABC):
    """In both methods, `most` is how many running blocks this process has the memory for."""

    block_seconds: float  # a block this long makes its overhead small, and leaves little idle time at the end

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many blocks run at once."""

    @abstractmethod
    def results(self, dataset: Dataset, work: Iterable[tuple[Job, range]], most: int) -> Iterator[tuple[range, Any]]:
        """Each job's block with its result, in order. Closing the iterator abandons the blocks under way."""

    @abstractmethod
    def add_up(
        self, dataset: Dataset, job: SweepJob, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        """Yield each block once it is counted. At the end the sum of `tallies` has grown by all of them."""


class Threads(Runner):
    """Even one thread is a pool: the main thread only waits, so it hears Ctrl-C during a kernel or a compile."""

    block_seconds = 0.05

    def __init__(self, threads: int) -> None:
        self._threads = threads

    @property
    def slots(self) -> int:
        return self._threads

    def results(self, dataset: Dataset, work: Iterable[tuple[Job, range]], most: int) -> Iterator[tuple[range, Any]]:
        return self._map(lambda job, block, stop: (block, job.run(dataset, block, stop)), work, most)

    def add_up(
        self, dataset: Dataset, job: SweepJob, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        def add(job: SweepJob, block: range, stop: StopFlag) -> range:
            try:
                idle = tallies.pop()
            except IndexError:
                idle = None
            tallies.append(job.run(dataset, block, stop, into=idle))
            return block

        return self._map(add, zip(repeat(job), blocks), most)

    def _map[T](
        self, run: Callable[[Any, range, StopFlag], T], work: Iterable[tuple[Job, range]], most: int
    ) -> Iterator[T]:
        stop = StopFlag()
        return in_order(lambda piece: run(*piece, stop), work, min(self._threads, most), stop)
