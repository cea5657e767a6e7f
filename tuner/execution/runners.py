"""Running blocks of trees somewhere: what threads and clusters share, and the threads."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from forest import Dataset, StopFlag, Tally
from tuner.execution.jobs import Job, Sweep


class Runner(ABC):
    """In both methods, `most` is how many running blocks this process has the memory for."""

    block_seconds: float  # a block this long makes its overhead small, and leaves little idle time at the end

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many blocks run at once."""

    @abstractmethod
    def results(self, dataset: Dataset, job: Job, blocks: Iterable[range], most: int) -> Iterator[tuple[range, Any]]:
        """Each block with its result, in order. Closing the iterator abandons the blocks under way."""

    @abstractmethod
    def add_up(
        self, dataset: Dataset, job: Sweep, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        """Yield each block once it is counted. At the end the sum of `tallies` has grown by all of them."""

    @abstractmethod
    def close(self) -> None: ...


def submitted_ahead(
    submit: Callable[[range], Any], blocks: Iterable[range], window: int
) -> Generator[tuple[range, Any]]:
    """Each block with its future, in order, keeping `window` of them submitted."""
    pending: deque[tuple[range, Any]] = deque()
    try:
        for block in blocks:
            pending.append((block, submit(block)))
            if len(pending) >= window:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
    finally:
        for _, future in pending:
            future.cancel()


class Threads(Runner):
    """Even one thread is a pool: the main thread only waits, so it hears Ctrl-C during a kernel or a compile."""

    block_seconds = 0.05

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="forest")

    @property
    def slots(self) -> int:
        return self._threads

    def results(self, dataset: Dataset, job: Job, blocks: Iterable[range], most: int) -> Iterator[tuple[range, Any]]:
        return self._map(lambda block, stop: job.run(dataset, block, stop), blocks, most)

    def add_up(
        self, dataset: Dataset, job: Sweep, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        def add(block: range, stop: StopFlag) -> None:
            try:
                idle = tallies.pop()
            except IndexError:
                idle = None
            tallies.append(job.run(dataset, block, stop, into=idle))

        return (block for block, _ in self._map(add, blocks, most))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _map(
        self, work: Callable[[range, StopFlag], Any], blocks: Iterable[range], most: int
    ) -> Iterator[tuple[range, Any]]:
        stop = StopFlag()
        window = 2 * self.slots if most >= self.slots else most
        try:
            for block, future in submitted_ahead(lambda block: self._pool.submit(work, block, stop), blocks, window):
                yield block, future.result()
        finally:
            stop.set()
