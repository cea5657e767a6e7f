"""Timing the stages, and sharing the time budget among them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tuner.execution.machine import release_free_memory

# The share of the time still left that a stage may take, in the order in which they run.
SHARES = {"iterations": 0.08, "numvars": 0.45, "selection": 0.2, "baselines": 0.15, "final": 0.45, "importance": 0.6}
REPORT_SECONDS = 4.0
SECONDS_PER_WRITTEN_NUMBER = 1e-6
FEWEST_TREES = 4  # however short the budget: with fewer, out-of-bag figures rest on too few rows


class Clock:
    def __init__(self, started: float, budget: float | None, compile_seconds: Callable[[], float]) -> None:
        self.is_limited = budget is not None
        self.seconds: dict[str, float] = {}
        self._started = started
        self._deadline = math.inf if budget is None else started + budget - REPORT_SECONDS
        self._compile_seconds = compile_seconds

    def now(self) -> float:
        """A time that stands still while kernels compile, for measuring speeds."""
        return time.monotonic() - self._compile_seconds()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = self.now()
        release_free_memory()  # or the stages' peaks would add up
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + self.now() - started

    def timings(self) -> dict[str, float]:
        seconds = self.seconds | {"compile": self._compile_seconds(), "total": time.monotonic() - self._started}
        return {stage: round(max(value, 0.0), 4) for stage, value in seconds.items()}

    def reserve_for_writing(self, numbers: int) -> None:
        self._deadline -= numbers * SECONDS_PER_WRITTEN_NUMBER

    def allowance(self, stage: str, part: float = 1.0) -> Allowance:
        """The time for a stage that starts now."""
        return Allowance(self, self.now() + part * SHARES[stage] * (self._deadline - time.monotonic()))


class Allowance:
    """One stage's time. Without a budget it is endless, and cuts nothing."""

    def __init__(self, clock: Clock, end: float) -> None:
        self._clock = clock
        self._end = end

    def affords(self, trees: int, seconds_each: float) -> int:
        """How many of these further trees there is time for."""
        return int(min(trees, max(self._end - self._clock.now(), 0.0) / max(seconds_each, 1e-9)))

    def blocks(self, trees: range, threads: int) -> Iterator[range]:
        """Consecutive blocks of `trees` for the caller to grow, ending when the next would not fit the time."""
        size = max(FEWEST_TREES, threads) if self._clock.is_limited else len(trees)
        while block := trees[:size]:
            started = self._clock.now()
            yield block
            trees = trees[size:]
            size = self.affords(2 * size, (self._clock.now() - started) / len(block)) // threads * threads
