"""The means that a run works with. None of them changes a number, but for a budget that cuts work short."""

from dataclasses import dataclass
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

    @property
    def pinned(self) -> dict[str, Any]:
        """Config values, such as {"final.iterations": 80}, that repeat whatever the budgets decided."""
        return self.memory.pinned | self.time.pinned

    @property
    def notes(self) -> list[str]:
        """Sentences that say what the budgets cut."""
        return self.memory.notes + self.time.notes
