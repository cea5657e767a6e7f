"""Linear models of some of a table's rows, and the choice of their penalty."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from forest import Dataset, LinearMember, in_order
from tuner.execution.checkpoints import Checkpoints
from tuner.execution.resuming import remember
from tuner.learners.linear.design import MAX_ROTATED_ROWS, Design
from tuner.learners.linear.ridge import Solver, solving
from tuner.resampling import Fold
from tuner.stats import Sample
from tuner.stats.subsamples import thinned
from tuner.task import Task

PENALTIES = tuple(10.0**power for power in range(6, -4, -1))
MAX_CELLS = 24_000_000  # bounds time and memory: a larger table's model is fitted on a sample of its rows
MAX_LEVEL_COEFFICIENTS = 200_000
MAX_DIRECT_WORK = 1e9  # a small part of a second


class LinearFitter:
    """Each model learns all that it knows, its scales and levels too, from its own rows."""

    def __init__(
        self, dataset: Dataset, task: Task, reach: np.ndarray, seed: int, threads: int, checkpoints: Checkpoints
    ) -> None:
        self._dataset, self._reach, self._seed, self._checkpoints = dataset, reach, seed, checkpoints
        self._whole = Sample(dataset.target, task, dataset.weight)
        cells_per_row = dataset.n_columns + 4 * max(task.n_classes, 2)
        self._max_rows = max(MAX_CELLS // cells_per_row, 500)
        self.n_rows = len(self._thinned(dataset.train)[0])

        outputs = max(task.n_classes - 1, 1)
        n_categorical = max(int(np.count_nonzero(dataset.level_counts >= 0)), 1)
        self._max_levels = max(MAX_LEVEL_COEFFICIENTS // (n_categorical * outputs), 2)
        self._solver = Solver(_direct_work(self.n_rows, dataset.level_counts, outputs) <= MAX_DIRECT_WORK)
        # Only L-BFGS can be stopped on another thread. Each thread holds its own copy of the rows.
        has_threads = task.classes and not self._solver.is_direct
        self._threads = min(threads, 3 * self._max_rows // self.n_rows) if has_threads else 1

    def members(self, masks: Sequence[np.ndarray], penalty: float) -> list[LinearMember]:
        """A model of each mask's rows."""
        return self._map(lambda mask: next(self._path(mask, [penalty])), masks)

    def choose_penalty(self, folds: Sequence[Fold]) -> float:
        """The one with the least squared error on the folds' scored rows, of those that every fold got to."""
        totals = [sum(losses) for losses in zip(*self._map(self._losses, folds), strict=False)]
        return PENALTIES[np.argmin(totals)] if totals else 1.0

    def _losses(self, fold: Fold) -> list[float]:
        rows, scored = self._thinned(fold.scored)
        values, share = self._dataset.values[rows], self._whole.weights[fold.scored].sum()
        losses: list[float] = []
        for penalty, member in zip(PENALTIES, self._path(fold.fitted, PENALTIES), strict=True):
            best = min(losses, default=math.inf)
            losses.append(share * scored.mean(scored.squared_errors(member.predict(values))))
            # Rare levels come into play only near 1, so the loss may dip twice above it. Below it fits are slow.
            if penalty <= 1 and losses[-1] >= 0.998 * best:
                break
        return losses

    def _path(self, mask: np.ndarray, penalties: Sequence[float]) -> Iterator[LinearMember]:
        """A model of these rows for each penalty in turn, each fit starting from the last."""
        dataset, (rows, sample) = self._dataset, self._thinned(mask)
        design = Design(dataset.values[rows], dataset.level_counts, sample.row_shares, self._reach, self._max_levels)
        coefficients = None
        for step, penalty in enumerate(penalties):
            fit = partial(self._solver.fit, design.matrix, sample, penalty, coefficients)
            coefficients = self._remember(("linear", self._seed, mask, step, penalty), fit)
            yield design.member(coefficients, sample.task.n_classes)

    def _remember(self, job: object, fit: Callable[[], np.ndarray]) -> np.ndarray:
        return remember(self._checkpoints, self._dataset, job, lambda: {"coefficients": fit()})["coefficients"]

    def _thinned(self, mask: np.ndarray) -> tuple[np.ndarray, Sample]:
        return thinned(self._whole, mask, self._max_rows, self._seed)

    def _map[Item, Result](self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with solving():
            return list(in_order(work, items, self._threads, self._solver.stop if self._threads > 1 else None))


def _direct_work(rows: int, level_counts: np.ndarray, outputs: int) -> int:
    """About how many multiplications a direct solver takes to form the terms' products and factorise them."""
    terms = int(np.maximum(level_counts, 1).sum())
    if rows <= MAX_ROTATED_ROWS:
        terms = min(terms, rows)
    coefficients = outputs * terms
    return rows * coefficients**2 + coefficients**3
