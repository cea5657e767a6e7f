"""The four importances. A categorical column counts as one predictor.

impurity     the falls in impurity, weighted by the nodes' shares of their tree; per tree
mean_gain    rforest's: the mean gain of the splits on the predictor
permutation  the rise in a tree's out-of-bag MSE or Brier score when the predictor is shuffled; per tree
corrected    `impurity` measured against out-of-bag rows, which is zero on average for noise
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forest.dataset import Dataset
from forest.kernels.corrected import FEATURES, Correction, add_corrected
from forest.kernels.descent import SWAP, Matrix, Routes
from forest.kernels.out_of_bag import ROW, SPAN, Bags
from forest.kernels.permutation import DETOURS, WALKER, Shuffle, add_permutation
from forest.routing import lay_out, leaves_of, routes_of
from forest.sampling import draw
from forest.settings import Settings
from forest.threads import in_order
from forest.trees import Trees

MEASURES = ("impurity", "permutation", "corrected", "mean_gain")

_BUCKETS = 128  # rows, or groups, are dealt at random into this many, which bounds the memory for standard errors
_SPANS = 12  # rows in time order are cut into so few, as each must outlast what persists
# An importance is a sum over pairs of rows, one in the bag and one out, and each pair comes up in both roles. A bucket
# holds only its rows' terms out of bag, so the true variance is twice the buckets' for noise, and up to four times for
# signal. `corrected` has few other sources of variance to dilute that, and a skewed distribution: it takes the middle.
_DEPENDENCE = {"permutation": 2, "corrected": 3}
_VALUES_IN_A_PART, _MOST_PARTS = 2**22, 8  # a large table is laid out a part at a time

type RunningSums = Mapping[str, np.ndarray]


class Importance(NamedTuple):
    """One measure of the predictors' importance.

    Attributes
    ----------
    values : ndarray of shape (columns,)
        A categorical column counts as one predictor.
    standard_errors : ndarray of shape (columns,) or None
        Only "permutation" and "corrected" have them.
    """

    values: np.ndarray
    standard_errors: np.ndarray | None = None


class Terms(NamedTuple):
    """A measure of importance, and how it differs between buckets of rows.

    Attributes
    ----------
    values : ndarray of shape (sources,)
        The importances.
    deviations : ndarray of shape (sources, buckets) or None
        Each bucket's part of the value, less its share of it. Only the measures on out-of-sample rows have them.
    shares : ndarray of shape (buckets,) or None
        Each bucket's share of those rows' weight.
    """

    values: np.ndarray
    deviations: np.ndarray | None = None
    shares: np.ndarray | None = None


def importances(
    trees: Trees,
    dataset: Dataset,
    settings: Settings,
    measures: Iterable[str] = MEASURES,
    threads: int = 1,
    resume: RunningSums | None = None,
    on_block: Callable[[int, RunningSums], None] | None = None,
) -> dict[str, Importance]:
    """Measure how much each predictor matters to a forest.

    Parameters
    ----------
    trees : Trees
        A forest, as `fit` returns it.
    dataset : Dataset
        The rows that the trees were grown on.
    settings : Settings
        The settings that they were grown with.
    measures : iterable of str, default=MEASURES
        Any of "impurity", "permutation", "corrected" and "mean_gain". `help(forest.importance)` defines them.
    threads : int, default=1
        The result is the same on any number.
    resume : mapping of str to ndarray, optional
        A copy of the running sums that `on_block` got in a like call. This one goes on to the same bits.
    on_block : callable, optional
        It is told, now and then, how many trees are done and the running sums, which change once it returns.

    Returns
    -------
    dict of str to Importance
        By measure. "permutation" also gives "permutation_scaled": its mean over the trees divided by that mean's
        standard error, as in randomForest's %IncMSE. The out-of-bag measures are NaN if no row was ever out of
        bag.
    """
    sources, buckets = np.arange(dataset.n_columns), deal_buckets(dataset, settings.seed)
    found = importance_terms(trees, dataset, settings, measures, sources, buckets, threads, resume, on_block)
    return {measure: _with_errors(measure, terms) for measure, terms in found.items()}


def importance_terms(
    trees: Trees,
    dataset: Dataset,
    settings: Settings,
    measures: Iterable[str],
    sources: np.ndarray,
    buckets: np.ndarray,
    threads: int = 1,
    resume: RunningSums | None = None,
    on_block: Callable[[int, RunningSums], None] | None = None,
) -> dict[str, Terms]:
    """Measure `importances` by source, with the terms that their standard errors come from.

    Parameters
    ----------
    trees, dataset, settings, measures, threads, resume, on_block
        As `importances` takes them.
    sources : ndarray of int, shape (columns,)
        Each predictor's source, numbered from 0. The splits on a source's predictors count together.
    buckets : ndarray of int, shape (rows,)
        As `deal_buckets` gives them.

    Returns
    -------
    dict of str to Terms
        By measure.
    """
    measures = list(measures)
    if unknown := set(measures) - set(MEASURES):
        raise ValueError(f"there is no importance {min(unknown)!r}; choose from {', '.join(MEASURES)}")

    def total(field: str) -> np.ndarray:
        return np.bincount(sources, trees.column_totals(trees.uses[field]))

    found = {}
    if "impurity" in measures:
        found["impurity"] = Terms(total("gain") / len(trees))
    if out_of_bag := [measure for measure in ("permutation", "corrected") if measure in measures]:
        sums = _OutOfBag(trees, dataset, settings, out_of_bag, buckets).add_up(sources, threads, resume, on_block)
        for measure in out_of_bag:
            found |= _summarise(measure, sums, trees.target_scale)
    if "mean_gain" in measures:
        found["mean_gain"] = Terms(total("rforest_gain") / np.maximum(total("splits"), 1))
    return found


def deal_buckets(dataset: Dataset, seed: int, time: np.ndarray | None = None) -> np.ndarray:
    """Deal the training rows into buckets that are about independent of each other.

    Parameters
    ----------
    dataset : Dataset
        Its groups stay whole.
    seed : int
        For the dealing.
    time : ndarray of shape (rows,), optional
        Where there are no groups, each bucket is then a span of time, so that it holds what persists from row to row.

    Returns
    -------
    ndarray of int, shape (rows,)
        Each row's bucket, numbered from 0. It means nothing for a row that is held out or has no weight.
    """
    rows, random = _shuffled(dataset, seed)
    buckets = np.zeros(dataset.n_rows, np.int64)
    if dataset.group is not None:
        groups, units = np.unique(dataset.group[rows], return_inverse=True)
        buckets[rows] = random.permutation(len(groups))[units] % _BUCKETS
    elif time is not None:
        earlier = np.searchsorted(np.sort(time[rows]), time[rows])
        buckets[rows] = np.unique(earlier * _SPANS // len(rows), return_inverse=True)[1]
    else:
        buckets[rows] = np.arange(len(rows)) % _BUCKETS
    return buckets


def _shuffled(dataset: Dataset, seed: int) -> tuple[np.ndarray, np.random.Generator]:
    """The training rows with any weight in random order, and the generator to go on with."""
    random = np.random.default_rng(seed % 2**64)
    has_weight = True if dataset.weight is None else dataset.weight > 0
    return random.permutation(np.flatnonzero(dataset.train & has_weight)), random


def importance_bytes(n_rows: int, n_columns: int, n_classes: int, n_nodes: int) -> int:
    """About the most memory that one thread of `importances` takes.

    Parameters
    ----------
    n_rows, n_columns : int
        The size of the training table.
    n_classes : int
        0 for regression.
    n_nodes : int
        The nodes in one tree.

    Returns
    -------
    int
        Bytes.
    """
    part_values = n_rows * n_columns // _part_count(n_rows, n_columns)
    by_row = 100 + 24 * _block_size(n_rows)
    return n_rows * by_row + 32 * part_values + 8 * n_nodes * (1 + FEATURES + 2 * (n_classes or 3))


def _part_count(n_rows: int, n_columns: int) -> int:
    return min(1 + n_rows * n_columns // _VALUES_IN_A_PART, _MOST_PARTS, 1 + n_rows // 1000)


def _block_size(n_rows: int) -> int:
    return min(max(100_000 // n_rows, 4), 32)


@dataclass
class _Block:
    """What a block of trees found. Its lines are the `predictors` that it splits on."""

    predictors: np.ndarray
    totals: dict[str, np.ndarray]  # [lines, buckets] for each measure
    by_tree: np.ndarray  # [trees with OOB rows, lines]: the permutation importance
    bucket_shares: np.ndarray  # of each tree's OOB weight, summed over the trees


class _OutOfBag:
    def __init__(
        self, trees: Trees, dataset: Dataset, settings: Settings, measures: Sequence[str], buckets: np.ndarray
    ) -> None:
        self.trees, self.dataset, self.settings, self.measures = trees, dataset, settings, measures
        self.shuffled, random = _shuffled(dataset, settings.seed)
        weight = np.ones(dataset.n_rows) if dataset.weight is None else dataset.weight
        n_rows, self.n_buckets = len(self.shuffled), int(buckets.max()) + 1
        self.rows = np.empty(n_rows, ROW)
        self.rows["target"] = dataset.target[self.shuffled] / trees.target_scale
        self.rows["weight"] = weight[self.shuffled] / weight[self.shuffled].max()
        self.rows["bucket"] = buckets[self.shuffled]
        self.turns = random.random(len(trees))
        size = -(-n_rows // _part_count(n_rows, dataset.n_columns))
        self.parts = [slice(first, first + size) for first in range(0, n_rows, size)]
        self.whole = self._lay_out(self.parts[0]) if len(self.parts) == 1 else None

    def add_up(
        self,
        sources: np.ndarray,
        threads: int,
        resume: RunningSums | None,
        on_block: Callable[[int, RunningSums], None] | None,
    ) -> RunningSums:
        n_trees, n_sources = len(self.trees), int(sources.max()) + 1
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(self.measures, (n_sources, self.n_buckets))
        shapes |= {"trees_done": (), "trees_used": (), "shares": (self.n_buckets,), "squares": (n_sources,)}
        sums = {name: np.zeros(shape) if resume is None else np.array(resume[name]) for name, shape in shapes.items()}
        # Blocks do not depend on the threads and are added in order, so neither do the sums.
        size = _block_size(len(self.rows))
        blocks = [range(first, min(first + size, n_trees)) for first in range(int(sums["trees_done"]), n_trees, size)]
        for block, found in zip(blocks, in_order(self._measure_block, blocks, threads), strict=True):
            order = np.argsort(sources[found.predictors], kind="stable")
            used, firsts = np.unique(sources[found.predictors[order]], return_index=True)
            for measure in self.measures:
                sums[measure][used] += np.add.reduceat(found.totals[measure][order], firsts)
            sums["squares"][used] += np.square(np.add.reduceat(found.by_tree.T[order], firsts)).sum(axis=1)
            sums["shares"] += found.bucket_shares
            sums["trees_used"] += len(found.by_tree)
            sums["trees_done"] += len(block)
            if on_block:
                on_block(block.stop, sums)
        return sums

    def _lay_out(self, part: slice) -> Matrix:
        return lay_out(self.dataset.values[self.shuffled[part]], self.trees)

    def _matrix(self, part: slice) -> Matrix:
        if self.whole is None:
            return self._lay_out(part)
        return self.whole._replace(values=self.whole.values.copy()) if len(self.whole.categorical) else self.whole

    def _measure_block(self, block: range) -> _Block:
        routes = routes_of(self.trees, block)
        first, last = self.trees.use_starts[[block.start, block.stop]]
        predictors = np.unique(self.trees.uses["column"][first:last])
        bags, weights = self._bags(block, routes, predictors)
        out_weights = (bags.draws == 0) * self.rows["weight"]
        has_rows = out_weights.any(axis=1)
        per_weight = has_rows / np.where(has_rows, out_weights.sum(axis=1), 1)
        shares = np.bincount(self.rows["bucket"], np.einsum("t,tr->r", per_weight, out_weights), self.n_buckets)

        totals = {measure: np.zeros((len(predictors), self.n_buckets)) for measure in self.measures}
        by_tree = np.zeros((len(block), len(predictors)))
        for part in self.parts:
            matrix = self._matrix(part)
            bags.leaves[:, part] = leaves = leaves_of(routes, matrix)
            if "permutation" in totals:
                draws = np.ascontiguousarray(bags.draws[:, part])
                own = bags._replace(n_rows=matrix.n_rows, rows=self.rows[part], draws=draws, leaves=leaves)
                self._permute(block, matrix, own, per_weight, by_tree, totals["permutation"])
        if "corrected" in totals:
            features = bags.n_classes or 3
            sums, slopes = np.empty((len(bags.spans), FEATURES + 2 * features)), np.empty(features)
            centre = 0.0 if bags.n_classes else float(self.rows["target"].mean())
            add_corrected(Correction(routes, bags, weights, centre, features, sums, slopes, totals["corrected"]))
        return _Block(predictors, totals, by_tree[has_rows], shares)

    def _bags(self, block: range, routes: Routes, predictors: np.ndarray) -> tuple[Bags, np.ndarray]:
        """The block's bags, whose leaves are yet to be found, and the rows' weights in them."""
        shape = (len(block), len(self.rows))
        draws, leaves, weights = np.empty(shape, np.int32), np.empty(shape, np.int32), np.empty(shape)
        for index, tree in enumerate(block):
            draws[index], weights[index] = (by_row[self.shuffled] for by_row in draw(self.dataset, self.settings, tree))
        line_of = np.zeros(self.dataset.n_columns, np.int64)
        line_of[predictors] = np.arange(len(predictors))
        out, order = np.empty((2, len(self.rows)), np.int64)
        spans = np.empty(np.diff(routes.starts).max(), SPAN)
        sizes = (len(self.rows), self.trees.n_classes, self.n_buckets)
        return Bags(*sizes, self.rows, draws, leaves, line_of, out, order, spans), weights

    def _permute(
        self, block: range, matrix: Matrix, bags: Bags, per_weight: np.ndarray, by_tree: np.ndarray, totals: np.ndarray
    ) -> None:
        positions, offsets, at = np.zeros((3, DETOURS), np.int64)
        shuffle = Shuffle(
            routes=routes_of(self.trees, block),
            matrix=matrix,
            bags=bags,
            scale=self.trees.target_scale,
            turns=self.turns[block.start : block.stop],
            per_weight=per_weight,
            n_lines=len(totals),
            by_tree=by_tree,
            totals=totals,
            walkers=np.empty(bags.n_rows, WALKER),
            gone=np.empty((len(totals), bags.n_rows // 64 + 1), np.uint64),
            positions=positions,
            offsets=offsets,
            swaps=np.zeros(DETOURS, SWAP),
            at=at,
        )
        add_permutation(shuffle)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _summarise(measure: str, sums: RunningSums, scale: float) -> dict[str, Terms]:
    trees = sums["trees_used"]
    mean, shares = sums[measure].sum(axis=1) / trees, sums["shares"] / trees
    deviations = sums[measure] / trees - np.outer(mean, shares)
    found = {measure: Terms(mean * scale * scale, deviations * scale * scale, shares)}
    if measure == "permutation":
        over_trees = np.sqrt(np.maximum(sums["squares"] / trees - mean**2, 0) / (trees - 1))
        found["permutation_scaled"] = Terms(np.where(over_trees == 0, 0, mean / over_trees))
    return found


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _with_errors(measure: str, terms: Terms) -> Importance:
    if terms.deviations is None:
        return Importance(terms.values)
    buckets = np.float64(terms.deviations.shape[1])
    length = np.hypot.reduce(terms.deviations, axis=1)  # the squares themselves may overflow
    return Importance(terms.values, length * np.sqrt(_DEPENDENCE[measure] * buckets / (buckets - 1)))
