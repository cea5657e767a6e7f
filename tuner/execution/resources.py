"""The means that a run works with. None of them changes a number, but for a budget that cuts work short."""

import time
from dataclasses import dataclass, replace
from typing import Any

from tuner.execution.checkpoints import Checkpoints
from tuner.execution.clock import Clock
from tuner.execution.memory import MemoryBudget
from tuner.execution.progress import Progress
from tuner.execution.time_budget import TimeBudget
from tuner.execution.workers import Workers


@dataclass(frozen=True)
class Resources:
    threads: int
    workers: Workers
    checkpoints: Checkpoints
    memory: MemoryBudget
    time: TimeBudget
    clock: Clock
    progress: Progress

    def for_inner_search(self) -> Resources:
        """For a search within this one. It shows no progress, has no time budget, and keeps its own records."""
        clock, progress = Clock(time.monotonic(), lambda: 0.0), Progress(quiet=True)
        budgets: dict[str, Any] = {"memory": self.memory.anew(), "time": TimeBudget(clock, None, self.threads)}
        # Its result is saved as a whole, which is enough unless it takes long.
        checkpoints = self.checkpoints if self.clock.search_seconds > self.checkpoints.interval else Checkpoints(None)
        workers = self.workers.reporting_to(progress, checkpoints)
        return replace(self, workers=workers, checkpoints=checkpoints, clock=clock, progress=progress, **budgets)

    @property
    def pinned(self) -> dict[str, Any]:
        """Config values, such as {"final.iterations": 80}, that repeat whatever the budgets decided."""
        return self.memory.pinned | self.time.pinned

    @property
    def notes(self) -> list[str]:
        """Sentences that say what the budgets cut."""
        return self.memory.notes + self.time.notes
