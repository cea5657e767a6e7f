"""Permutation importance of a whole model: the rise in its out-of-sample Brier score or MSE when a column is shuffled.

Each measured row takes the column's values from a donor among all the training rows, once in each of several shuffles.

Shuffling a column apart from its close correlates makes rows unlike any real one. Trees predict those badly even where
the whole group is noise. So such a group is also shuffled together, and no member counts for more than the group does.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from forest import Dataset, Shuffler, Terms, in_order
from tuner.stats.correlation import correlated_groups
from tuner.stats.importance import Estimates, importance_estimates
from tuner.stats.sample import Sample
from tuner.stats.subsamples import at_most, thinned

MOST_ROWS, FEWEST_ROWS = 8192, 512
MOST_VALUES = 2**25  # rows x columns x classes, which takes a wide table down to fewer rows
MOST_WALKS = 2**23  # rows x the boosted trees that predict each
ENOUGH_PAIRS, MOST_SHUFFLES = 2048, 16  # of a row and a donor: a small table is shuffled more often
PAIRS_IN_A_STEP, VALUES_IN_A_STEP = 2048, 2**19
CLOSE_CORRELATION, LEADING, CORRELATED_ROWS = 0.7, 50, 2000  # groups are sought among so many leading columns

type Parts = Sequence[tuple[float, Shuffler]]  # the model is their weighted sum
type RunningSums = Mapping[str, np.ndarray]
type Saved = tuple[RunningSums | None, Callable[[int, RunningSums], None]]  # as `forest.importances` takes them


def _nothing_saved(sources: np.ndarray, steps: int) -> Saved:
    return None, lambda done, sums: None


class Shuffles:
    """Which rows are measured, and with which donors. `buckets` is as `forest.deal_buckets` gives it."""

    def __init__(self, dataset: Dataset, whole: Sample, buckets: np.ndarray, seed: int, boosted_trees: int = 0) -> None:
        self.dataset, self.whole, self.seed = dataset, whole, seed
        self.n_outputs = dataset.n_classes if dataset.n_classes > 2 else 1
        width = dataset.n_columns * self.n_outputs
        limit = min(max(min(MOST_VALUES // width, MOST_WALKS // max(boosted_trees, 1)), FEWEST_ROWS), MOST_ROWS)
        self.rows, self.sample = thinned(whole, dataset.train, limit, seed)
        self.buckets, self.n_buckets = buckets[self.rows], int(buckets.max()) + 1
        self.training = np.flatnonzero(dataset.train & (whole.row_shares > 0))
        pairs = min(ENOUGH_PAIRS, MOST_VALUES // 8 // width)
        self.count = 2 * min(max(pairs // (2 * len(self.rows)), 1), MOST_SHUFFLES // 2)
        random = np.random.default_rng([seed, self.count])
        self.donors = np.concatenate([self._donors(random) for _ in range(self.count)])

    def _donors(self, random: np.random.Generator) -> np.ndarray:
        """Each row takes from the next in a random ring of the training rows, so never from itself."""
        ring, donor_of = random.permutation(self.training), np.zeros(self.dataset.n_rows, np.int64)
        donor_of[ring] = np.roll(ring, 1)
        return donor_of[self.rows]

    def importance(
        self,
        parts: Parts,
        sources: np.ndarray,
        threads: int = 1,
        saved: Callable[[np.ndarray, int], Saved] = _nothing_saved,
    ) -> Estimates:
        """For each column. `sources` numbers each predictor's column, and `saved` lets a pass over the rows resume."""
        alone = self.rises(parts, sources, threads, saved)
        group_of = self._groups(sources, alone.values)
        if group_of.max() < 0:
            return alone
        together = np.array(self.rises(parts, group_of[sources], threads, saved))
        return Estimates(*np.minimum(np.array(alone), np.where(group_of < 0, np.inf, together[:, group_of])))

    def _groups(self, sources: np.ndarray, rises: np.ndarray) -> np.ndarray:
        """Each column's group of close correlates, or -1. A column's first predictor stands for it."""
        leading = np.argsort(-rises, kind="stable")[:LEADING]
        predictors = np.unique(sources, return_index=True)[1][leading]
        values = self.dataset.values[np.ix_(at_most(self.training, CORRELATED_ROWS, self.seed), predictors)]
        groups = correlated_groups(values, self.dataset.level_counts[predictors], CLOSE_CORRELATION)
        group_of = np.full(len(rises), -1)
        for number, members in enumerate(groups):
            group_of[leading[members]] = number
        return group_of

    def rises(
        self,
        parts: Parts,
        sources: np.ndarray,
        threads: int = 1,
        saved: Callable[[np.ndarray, int], Saved] = _nothing_saved,
    ) -> Estimates:
        """The rise in loss for each source. The steps do not depend on the threads, so neither do the sums."""
        sizes, pairs = np.bincount(sources[sources >= 0]), len(self.donors)
        width = len(sources) * (self.n_outputs + int((sizes > 1).sum()))  # a joint source takes a copy of the rows
        size = min(max(VALUES_IN_A_STEP // width, 1), PAIRS_IN_A_STEP)
        steps = [range(first, min(first + size, pairs)) for first in range(0, pairs, size)]
        resume, on_step = saved(sources, len(steps))
        shapes = {"steps": (), "weights": (2 * self.n_buckets,), "rises": (2 * self.n_buckets, len(sizes))}
        sums = {name: np.zeros(shape) if resume is None else np.array(resume[name]) for name, shape in shapes.items()}
        for cells, weights, rises in in_order(
            partial(self._step, parts, sources), steps[int(sums["steps"]) :], threads
        ):
            sums["weights"][cells] += weights
            sums["rises"][cells] += rises
            sums["steps"] += 1
            on_step(int(sums["steps"]), sums)
        return self._estimates(sums["weights"].reshape(2, -1), sums["rises"].reshape(2, self.n_buckets, -1))

    def _step(self, parts: Parts, sources: np.ndarray, step: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells that the step adds to, with their weights and rises. A cell is a bucket in half of the shuffles."""
        shuffle, positions = np.divmod(np.array(step), len(self.rows))
        cells = shuffle % 2 * self.n_buckets + self.buckets[positions]
        order = np.argsort(cells, kind="stable")
        positions, donors = positions[order], self.donors[step.start : step.stop][order]
        scale, target = self.dataset.target_range.scale, self.sample.target[positions, np.newaxis]
        actual = target == np.arange(self.n_outputs) if self.n_outputs > 1 else target / scale
        predictions = np.zeros((len(positions), 2 + sources.max(), self.n_outputs))
        for weight, shuffler in parts:
            predictions += weight / scale * shuffler(positions, donors, sources)
        is_known = ~np.isnan(predictions[:, 0, 0])
        predictions -= actual[:, np.newaxis]
        predictions[~is_known] = 0
        losses, weights = (
            np.einsum("rso,rso->rs", predictions, predictions),
            self.sample.row_shares[positions] * is_known,
        )
        rises = (losses[:, 1:] - losses[:, :1]) * weights[:, np.newaxis]
        cells, firsts = np.unique(cells[order], return_index=True)
        return cells, np.add.reduceat(weights, firsts), np.add.reduceat(rises, firsts)

    @np.errstate(invalid="ignore", over="ignore")
    def _estimates(self, weights: np.ndarray, rises: np.ndarray) -> Estimates:
        """The two halves of the shuffles differ only by luck, which tells how much of the spread is theirs."""
        scale, filled, total = self.dataset.target_range.scale, weights.any(axis=0), weights.sum()
        rises, shares = rises[:, filled] / total * scale * scale, weights[:, filled] / total
        values = rises.sum(axis=(0, 1)) if total else np.full(rises.shape[2], np.nan)
        first, second = (rises[half].T - np.outer(values, shares[half]) for half in range(2))
        terms = Terms(values, first + second, shares.sum(axis=0))
        return importance_estimates(terms, first - second, self._measured_share())

    def _measured_share(self) -> float:
        """Of the independent units. It errs high, by going by the class that was thinned least."""
        if self.whole.group is not None or self.whole.time is not None:
            return 1.0
        if not self.dataset.n_classes:
            return len(self.rows) / len(self.training)
        measured, training = (np.bincount(self.whole.target[rows]) for rows in (self.rows, self.training))
        return float((measured / np.maximum(training, 1)).max())
