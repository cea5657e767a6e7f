"""Getting work done: on threads or a cluster, within budgets of time and memory, with progress shown and saved."""

lazy from tuner.execution.checkpoints import Checkpoints
lazy from tuner.execution.clock import Clock
lazy from tuner.execution.memory import MemoryBudget
lazy from tuner.execution.progress import Progress
lazy from tuner.execution.resources import Resources
lazy from tuner.execution.time_budget import TimeBudget
lazy from tuner.execution.workers import Workers

__all__ = ["Checkpoints", "Clock", "MemoryBudget", "Progress", "Resources", "TimeBudget", "Workers"]
