"""A file's scores, gathered a chunk at a time in memory that does not grow with its length."""

import math

import numpy as np

from tuner.stats import Sample, defined, metrics_for, row_losses, score
from tuner.table import Chunk

# The AUC is exact for up to this many probabilities. Past that they go into as many bins, and tie within a bin.
AUC_CELLS = 2**19


class RunningScores:
    def __init__(self, n_classes: int) -> None:
        self.rows = 0
        self._n_classes = n_classes
        self._weight = 0.0
        self._losses = {metric: 0.0 for metric in metrics_for(n_classes) if metric not in ("auc", "r_squared")}
        self._target_mean = self._target_squares = 0.0
        self._auc = _RunningAuc(n_classes) if n_classes else None

    def add(self, chunk: Chunk, predictions: np.ndarray) -> None:
        if chunk.target is None:
            return
        weight = np.ones(len(chunk)) if chunk.weight is None else chunk.weight
        known = (chunk.target >= 0 if self._n_classes else np.isfinite(chunk.target)) & (weight > 0)
        if not known.any():
            return
        target, weight, predictions = chunk.target[known], weight[known], predictions[known]
        sample = Sample(target, self._n_classes, weight)
        for metric in self._losses:
            self._losses[metric] += float((weight * row_losses(metric, sample, predictions)).sum())
        if self._auc:
            self._auc.add(target, weight, predictions)
        else:
            self._add_spread(sample, float(weight.sum()))
        self.rows += len(target)
        self._weight += float(weight.sum())

    def scores(self) -> dict[str, float | None]:
        """Every metric of the task, with None for an undefined one; empty when no row had a target."""
        if not self.rows:
            return {}
        values = {metric: total / self._weight for metric, total in self._losses.items()}
        if self._auc:
            values["auc"] = self._auc.value()
        else:
            values["r_squared"] = 1 - self._losses["rmse"] / (self._target_squares or math.nan)
            values["rmse"] = math.sqrt(values["rmse"])
        return {metric: defined(values[metric]) for metric in metrics_for(self._n_classes)}

    def _add_spread(self, sample: Sample, weight: float) -> None:
        """Chan's update of a sum of squared deviations, which a large mean does not disturb."""
        mean = sample.target[0] + sample.mean(sample.target - sample.target[0])
        step, share = mean - self._target_mean, weight / (self._weight + weight)
        self._target_squares += weight * sample.mean((sample.target - mean) ** 2) + step**2 * self._weight * share
        self._target_mean += step * share


class _RunningAuc:
    def __init__(self, n_classes: int) -> None:
        self._n_classes = n_classes
        self._cells = 0
        self._kept: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._ranked = [1] if n_classes == 2 else list(range(n_classes))
        self._bins = max(1024, AUC_CELLS // n_classes)
        self._mass = np.zeros((len(self._ranked), 2 * self._bins))  # by class, then bin and whether it is the class

    def add(self, target: np.ndarray, weight: np.ndarray, probabilities: np.ndarray) -> None:
        self._kept.append((target, weight, probabilities))
        self._cells += probabilities.size
        while self._kept and self._cells > AUC_CELLS:
            target, weight, probabilities = self._kept.pop()
            for mass, index in zip(self._mass, self._ranked, strict=True):
                # The root spreads out the small probabilities, where the rows of a rare class crowd together.
                bins = (np.sqrt(probabilities[:, index]) * (self._bins - 1)).astype(np.int64)
                np.add.at(mass, 2 * bins + (target == index), weight)

    def value(self) -> float:
        if not self._kept:
            return float(np.mean([self._from_bins(mass) for mass in self._mass]))
        target, weight, probabilities = map(np.concatenate, zip(*self._kept, strict=True))
        return score("auc", Sample(target, self._n_classes, weight), probabilities)

    @staticmethod
    def _from_bins(mass: np.ndarray) -> float:
        cells = np.flatnonzero(mass)
        ranks = (cells // 2).astype(np.float64)
        return score("auc", Sample(cells % 2, 2, mass[cells]), np.column_stack([-ranks, ranks]))
