"""Timing a run's stages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tuner.execution.machine import release_free_memory


class Clock:
    def __init__(self, started: float, compile_seconds: Callable[[], float]) -> None:
        self.seconds: dict[str, float] = {}
        self._started = started
        self._compile_seconds = compile_seconds

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def search_seconds(self) -> float:
        """Of the stages that have ended, those that an outer fold repeats."""
        return sum(seconds for stage, seconds in self.seconds.items() if stage not in ("read", "checks"))

    def now(self) -> float:
        """A time that stands still while kernels compile, for measuring speeds."""
        return self.elapsed - self._compile_seconds()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = self.now()
        release_free_memory()  # or the stages' peaks would add up
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + self.now() - started

    def timings(self) -> dict[str, float]:
        seconds = self.seconds | {"compile": self._compile_seconds(), "total": self.elapsed}
        return {stage: round(max(value, 0.0), 4) for stage, value in seconds.items()}
