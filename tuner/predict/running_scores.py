"""A file's scores, gathered a chunk at a time in memory that does not grow with its length."""

import numpy as np

from tuner.metrics import metrics_for, scores
from tuner.stats import Sample, defined
from tuner.table import Chunk
from tuner.task import Task

# Up to so many predicted numbers are kept, and scored exactly. Past that, each metric keeps its own running totals.
MOST_KEPT = 2**19


class RunningScores:
    def __init__(self, task: Task) -> None:
        self.rows = 0
        self._task = task
        self._kept: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._totals: dict[str, np.ndarray] = {}

    def add(self, chunk: Chunk, predictions: np.ndarray) -> None:
        if chunk.target is None:
            return
        weight = np.ones(len(chunk)) if chunk.weight is None else chunk.weight
        known = self._task.is_known(chunk.target) & (weight > 0)
        if not known.any():
            return
        self._kept.append((chunk.target[known], weight[known], predictions[known]))
        self.rows += int(known.sum())
        if self.rows * predictions[0].size > MOST_KEPT:
            sample, predictions = self._joined()
            self._kept.clear()
            for metric in metrics_for(self._task):
                self._totals[metric.name] = metric.add_totals(self._totals.get(metric.name), sample, predictions)

    def scores(self) -> dict[str, float | None]:
        """Every metric of the task, with None for an undefined one; empty when no row had a target."""
        if not self._totals:
            return scores(*self._joined()) if self._kept else {}
        metrics = metrics_for(self._task)
        return {metric.name: defined(metric.from_totals(self._totals[metric.name], self._task)) for metric in metrics}

    def _joined(self) -> tuple[Sample, np.ndarray]:
        target, weight, predictions = map(np.concatenate, zip(*self._kept, strict=True))
        return Sample(target, self._task, weight), predictions
