"""The four importances. A categorical column counts as one predictor.

impurity     the falls in impurity, weighted by the nodes' shares of their tree; per tree
mean_gain    rforest's: the mean gain of the splits on the predictor
permutation  the rise in a tree's out-of-bag MSE or Brier score when the predictor is shuffled; per tree
corrected    `impurity` measured against out-of-bag rows, which is zero on average for noise
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forest.cells import lay_out, leaves_of, routes
from forest.dataset import Dataset
from forest.kernels.corrected import FEATURES, add_corrected
from forest.kernels.descent import SWAP, Cells, Forest
from forest.kernels.out_of_bag import ROW, SPAN, Arrangement, Bags
from forest.kernels.permutation import WALKER, Detours, add_permutation
from forest.sampling import draw
from forest.settings import Settings
from forest.threads import in_order
from forest.trees import Trees

MEASURES = ("impurity", "permutation", "corrected", "mean_gain")

_BUCKETS = 128  # rows, or groups, are dealt at random into this many, which bounds the memory for standard errors
_CELLS_IN_A_PART, _MOST_PARTS = 2**22, 8  # a large table is laid out a part at a time
_DETOURS = 1024


class Importance(NamedTuple):
    values: np.ndarray
    standard_errors: np.ndarray | None = None


def importances(
    trees: Trees, dataset: Dataset, settings: Settings, measures: Iterable[str] = MEASURES, threads: int = 1
) -> dict[str, Importance]:
    """The measures asked for, of trees grown on this dataset with these settings.

    "permutation" also gives "permutation_scaled": its mean over the trees divided by that mean's standard error, as in
    randomForest's %IncMSE. The out-of-bag measures are NaN if no row was ever out of bag.
    """
    measures = list(measures)
    if unknown := set(measures) - set(MEASURES):
        raise ValueError(f"there is no importance {min(unknown)!r}; choose from {', '.join(MEASURES)}")
    found = {}
    if "impurity" in measures:
        found["impurity"] = Importance(trees.gains.sum(axis=0) / len(trees))
    if out_of_bag := [measure for measure in ("permutation", "corrected") if measure in measures]:
        found |= _OutOfBag(trees, dataset, settings, out_of_bag).importances(threads)
    if "mean_gain" in measures:
        found["mean_gain"] = Importance(trees.mean_gains.sum(axis=0) / np.maximum(trees.splits.sum(axis=0), 1))
    return found


@dataclass
class _Block:
    """What a block of trees found. Its lines are the `predictors` that it splits on."""

    predictors: np.ndarray
    totals: dict[str, np.ndarray]  # [lines, buckets] for each measure
    by_tree: np.ndarray  # [trees with OOB rows, lines]: the permutation importance
    bucket_shares: np.ndarray  # of each tree's OOB weight, summed over the trees


class _OutOfBag:
    def __init__(self, trees: Trees, dataset: Dataset, settings: Settings, measures: list[str]) -> None:
        self.trees, self.dataset, self.settings, self.measures = trees, dataset, settings, measures
        random = np.random.default_rng(settings.seed % 2**64)
        weight = np.ones(dataset.n_rows) if dataset.weight is None else dataset.weight
        self.shuffled = random.permutation(np.flatnonzero(dataset.train & (weight > 0)))
        units = np.arange(len(self.shuffled))
        if dataset.group is not None:
            groups, units = np.unique(dataset.group[self.shuffled], return_inverse=True)
            units = random.permutation(len(groups))[units]
        self.n_buckets = min(_BUCKETS, int(units.max()) + 1)
        self.rows = np.empty(len(units), ROW)
        self.rows["target"] = dataset.target[self.shuffled] / trees.target_scale
        self.rows["weight"] = weight[self.shuffled] / weight[self.shuffled].max()
        self.rows["bucket"] = units % self.n_buckets
        self.turns = random.random(len(trees))
        n_parts = min(1 + len(units) * dataset.n_columns // _CELLS_IN_A_PART, _MOST_PARTS, 1 + len(units) // 1000)
        size = -(-len(units) // n_parts)
        self.parts = [slice(first, first + size) for first in range(0, len(units), size)]
        self.whole = self._lay_out(self.parts[0]) if len(self.parts) == 1 else None

    def importances(self, threads: int) -> dict[str, Importance]:
        n_trees, n_columns = len(self.trees), self.dataset.n_columns
        # Blocks do not depend on the threads and are added in order, so neither do the sums.
        size = min(max(100_000 // len(self.rows), 4), 32)
        blocks = (range(first, min(first + size, n_trees)) for first in range(0, n_trees, size))
        totals = {measure: np.zeros((n_columns, self.n_buckets)) for measure in self.measures}
        shares, squares, used_trees = np.zeros(self.n_buckets), np.zeros(n_columns), 0
        for block in in_order(self._measure_block, blocks, threads):
            for measure, total in totals.items():
                total[block.predictors] += block.totals[measure]
            squares[block.predictors] += np.square(block.by_tree).sum(axis=0)
            shares += block.bucket_shares
            used_trees += len(block.by_tree)

        found, unit = {}, self.trees.target_scale
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for measure, total in totals.items():
                mean = total.sum(axis=1) / np.float64(used_trees)
                error = _standard_errors(total, shares / used_trees) / used_trees
                found[measure] = Importance(mean * unit * unit, error * unit * unit)
                if measure == "permutation":
                    over_trees = np.sqrt(np.maximum(squares / used_trees - mean**2, 0) / (used_trees - 1))
                    found["permutation_scaled"] = Importance(np.where(over_trees == 0, 0, mean / over_trees))
        return found

    def _lay_out(self, part: slice) -> Cells:
        return lay_out(self.dataset.values[self.shuffled[part]], self.trees)

    def _cells(self, part: slice) -> Cells:
        if self.whole is None:
            return self._lay_out(part)
        return self.whole._replace(values=self.whole.values.copy()) if len(self.whole.categorical) else self.whole

    def _measure_block(self, block: range) -> _Block:
        forest = routes(self.trees, block)
        draws, weights = np.empty((len(block), len(self.rows)), np.int32), np.empty((len(block), len(self.rows)))
        for index, tree in enumerate(block):
            draws[index], weights[index] = (by_row[self.shuffled] for by_row in draw(self.dataset, self.settings, tree))
        predictors = np.flatnonzero(self.trees.splits[block.start : block.stop].any(axis=0))
        line_of = np.zeros(self.dataset.n_columns, np.int64)
        line_of[predictors] = np.arange(len(predictors))
        out_weights = (draws == 0) * self.rows["weight"]
        has_rows = out_weights.any(axis=1)
        per_weight = has_rows / np.where(has_rows, out_weights.sum(axis=1), 1)
        shares = np.bincount(self.rows["bucket"], np.einsum("t,tr->r", per_weight, out_weights), self.n_buckets)

        totals = {measure: np.zeros((len(predictors), self.n_buckets)) for measure in self.measures}
        by_tree = np.zeros((len(block), len(predictors)))
        most_nodes = int(np.diff(forest.starts).max())
        arrangement = Arrangement(*np.empty((2, len(self.rows)), np.int64), np.empty(most_nodes, SPAN))
        bags = Bags(self.rows, draws, np.empty(draws.shape, np.int64), line_of, self.trees.n_classes)
        for part in self.parts:
            cells, rows = self._cells(part), self.rows[part]
            bags.leaves[:, part] = leaves_of(forest, cells, len(rows))
            if "permutation" in totals:
                own_draws, own_leaves = (np.ascontiguousarray(array[:, part]) for array in (draws, bags.leaves))
                own = bags._replace(rows=rows, draws=own_draws, leaves=own_leaves)
                self._permute(block, cells, own, per_weight, arrangement, by_tree, totals["permutation"])
        if "corrected" in totals:
            self._correct(forest, bags, weights, arrangement, totals["corrected"])
        return _Block(predictors, totals, by_tree[has_rows], shares)

    def _permute(
        self,
        block: range,
        cells: Cells,
        bags: Bags,
        per_weight: np.ndarray,
        arrangement: Arrangement,
        by_tree: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        forest, scale, turns = routes(self.trees, block), self.trees.target_scale, self.turns[block.start : block.stop]
        walkers, gone = np.empty(len(bags.rows), WALKER), np.empty((len(totals), len(bags.rows) // 64 + 1), np.uint64)
        positions, offsets, at = np.zeros((3, _DETOURS), np.int64)
        detours = Detours(positions, offsets, np.zeros(_DETOURS, SWAP), at)
        add_permutation(
            forest, cells, bags, scale, turns, per_weight, arrangement, walkers, gone, detours, by_tree, totals
        )

    def _correct(
        self, forest: Forest, bags: Bags, weights: np.ndarray, arrangement: Arrangement, totals: np.ndarray
    ) -> None:
        features = bags.n_classes or 3
        centre = 0.0 if bags.n_classes else float(self.rows["target"].mean())
        sums = np.empty((len(arrangement.spans), FEATURES + 2 * features))
        add_corrected(forest, bags, weights, centre, arrangement, sums, np.empty(features), totals)


def _standard_errors(totals: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of the sums over buckets of totals[predictors, buckets], where a bucket's expected part is its share.

    A noise column's importance is a sum over pairs of rows, one in the bag and one out. Each pair comes up in both
    roles with the same sign, but a bucket holds only the terms of its rows out of bag: so the variance is twice theirs.
    """
    deviations = totals - np.outer(totals.sum(axis=1), shares)
    buckets = np.float64(len(shares))
    return np.sqrt(2 * np.einsum("pb,pb->p", deviations, deviations) * buckets / (buckets - 1))
