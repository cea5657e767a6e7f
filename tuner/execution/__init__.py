"""Getting trees grown: on threads or a cluster, within a memory budget, with progress shown and saved."""

from tuner.execution.checkpoints import CHECKPOINTS_NAME
from tuner.execution.memory import MemoryBudget
from tuner.execution.progress import Progress
from tuner.execution.workers import Workers

__all__ = ["CHECKPOINTS_NAME", "MemoryBudget", "Progress", "Workers"]
