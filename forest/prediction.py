"""What stored trees say of rows: as a whole forest, tree by tree, and out of bag."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from forest.kernels.predict import Sums, add_leaves
from forest.routing import lay_out, leaves_of, new_walks, routes_of
from forest.sampling import in_bag
from forest.settings import Grid, Settings
from forest.tally import Tally, TargetRange, channel_count, mean_predictions
from forest.threads import in_order
from forest.trees import Trees, require_columns
lazy from forest.dataset import Dataset

_NONE_DRAWN = np.zeros((0, 0), bool)
_MOST_WALKS, _MOST_VALUES = 2**24, 2**21  # in one call of a kernel, which cannot be interrupted
_TREES_TO_SORT, _ROWS_TO_SORT = 40, 2000  # with fewer, sorting the rows costs more than it saves
_WALKS_FOR_A_THREAD = 20_000  # fewer take less time than starting a thread


def predict(trees: Trees, values: np.ndarray, threads: int = 1) -> np.ndarray:
    """Average a forest's trees. A row's result is the same alone and in any batch.

    Parameters
    ----------
    trees : Trees
        A forest, as `fit` returns it.
    values : ndarray of shape (rows, columns)
        NaN is missing, and a level is its index, as `Schema.matrix` gives them.
    threads : int, default=1
        The result is the same on any number.

    Returns
    -------
    ndarray of shape (rows,) or (rows, classes)
        Means, or probabilities.
    """
    sums = np.zeros((len(values), channel_count(trees.n_classes)))
    _add_trees(trees, range(len(trees)), values, _forest_sums(trees, sums, TargetRange(trees.target_scale)), threads)
    return mean_predictions(sums, len(trees), trees.n_classes, trees.target_scale)


def sum_leaves(trees: Trees, values: np.ndarray, base: np.ndarray, threads: int = 1) -> np.ndarray:
    """Boosted scores[rows, outputs]: each row's leaves added to `base`, one tree after another."""
    sums = np.full((len(values), trees.n_outputs), base, np.float64)
    totals = Sums(sums, trees.n_outputs, False, False, *TargetRange(), False, _NONE_DRAWN)
    _add_trees(trees, range(len(trees)), values, totals, threads)
    return sums


def staged_scores(trees: Trees, values: np.ndarray, base: np.ndarray, threads: int = 1) -> Iterator[np.ndarray]:
    """The same after each round, which has one tree for each output."""
    sums = np.full((len(values), trees.n_outputs), base, np.float64)
    totals = Sums(sums, trees.n_outputs, False, False, *TargetRange(), False, _NONE_DRAWN)
    for first in range(0, len(trees), trees.n_outputs):
        _add_trees(trees, range(first, first + trees.n_outputs), values, totals, threads)
        yield sums.copy()


def choose_class(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest class of each row. An exact tie goes to the first of the tied classes.

    Parameters
    ----------
    probabilities : ndarray of shape (rows, classes)
        As `predict` gives them.

    Returns
    -------
    ndarray of shape (rows,)
        Indices of classes.
    """
    return np.argmax(probabilities, axis=-1)


def apply(trees: Trees, values: np.ndarray, threads: int = 1) -> np.ndarray:
    """Find each row's leaf in each tree.

    Parameters
    ----------
    trees : Trees
        A forest's or a booster's.
    values : ndarray of shape (rows, columns)
        NaN is missing, and a level is its index, as `Schema.matrix` gives them.
    threads : int, default=1
        The result is the same on any number.

    Returns
    -------
    ndarray of int64, shape (rows, trees)
        Each leaf's index among its own tree's nodes.
    """
    leaves = np.empty((len(values), len(trees)), np.int64)

    def fill(part: slice) -> None:
        leaves[part] = leaves_of(routes_of(trees, range(len(trees))), lay_out(values[part], trees)).T

    _for_parts(fill, trees, len(trees), values, threads)
    return leaves


def staged_predictions(
    trees: Trees,
    dataset: Dataset,
    settings: Settings,
    points: Iterable[int],
    spread: bool = False,
    threads: int = 1,
    start: int = 0,
) -> Iterator[Tally]:
    """Predict a dataset with more and more of a forest's trees. Training rows get their out-of-bag trees.

    Parameters
    ----------
    trees : Trees
        A forest, as `fit` returns it.
    dataset : Dataset
        The rows that the trees were grown on.
    settings : Settings
        The settings that they were grown with.
    points : iterable of int
        Ascending numbers of trees.
    spread : bool, default=False
        Whether to add what `Tally.tree_variance` needs.
    threads : int, default=1
        The result is the same on any number.
    start : int, default=0
        The trees before this one are left out.

    Yields
    ------
    Tally
        Of all rows by the first t trees, for each t in `points`.
    """

    def drawn_by(tree: int) -> np.ndarray:
        return in_bag(dataset, settings, tree) > 0

    return staged_tallies(trees, dataset.values, points, threads, drawn_by, dataset.target_range, spread, start)


def staged_tallies(
    trees: Trees,
    values: np.ndarray,
    points: Iterable[int],
    threads: int = 1,
    drawn_by: Callable[[int], np.ndarray] | None = None,
    target_range: TargetRange | None = None,
    spread: bool = False,
    start: int = 0,
) -> Iterator[Tally]:
    """`staged_predictions` for any rows. Each tree passes over those that `drawn_by(tree)` marks."""
    target_range = target_range or TargetRange(trees.target_scale)
    tally = Tally.empty(np.arange(len(values)), Grid((1,)), trees.n_classes, target_range, spread)
    block_size, done = max(8, 2**24 // max(len(values), 1)), start  # this bounds the marks held at a time
    for point in points:
        if not max(done, 1) <= point <= len(trees):
            raise ValueError(f"numbers of trees must ascend from 1 to at most {len(trees)}, which {point} does not")
        for first in range(done, point, block_size):
            block = range(first, min(first + block_size, point))
            drawn = np.array([drawn_by(tree) for tree in block]) if drawn_by else _NONE_DRAWN
            _add_trees(trees, block, values, _forest_sums(trees, tally.sums[:, 0, 0], target_range, drawn), threads)
            tally.counts += len(block) - (drawn.sum(axis=0, dtype=np.int32) if drawn_by else 0)
        done = point
        yield replace(tally, counts=tally.counts.copy(), sums=tally.sums.copy())


def _forest_sums(trees: Trees, sums: np.ndarray, target_range: TargetRange, drawn: np.ndarray = _NONE_DRAWN) -> Sums:
    spread = sums.shape[1] > channel_count(trees.n_classes)
    return Sums(sums, sums.shape[1], trees.n_classes == 0, spread, *target_range, len(drawn) > 0, drawn)


def _add_trees(trees: Trees, block: range, values: np.ndarray, sums: Sums, threads: int) -> None:
    routes = routes_of(trees, block)

    def add(part: slice) -> None:
        matrix, own, marks = lay_out(values[part], trees), sums.values[part], sums.drawn[:, part]
        order: np.ndarray | slice = slice(None)
        if len(block) >= _TREES_TO_SORT and matrix.n_rows >= _ROWS_TO_SORT:
            # Rows that are close in one tree take like paths in the others, so they share cache and finish together.
            order = np.argsort(leaves_of(routes_of(trees, block[:1]), matrix)[0])
            matrix, marks = lay_out(values[part][order], trees), marks.take(order, axis=1) if len(marks) else marks
        totals = sums._replace(values=own[order], drawn=np.ascontiguousarray(marks))
        add_leaves(routes, matrix, new_walks(routes, matrix), totals)
        own[order] = totals.values

    _for_parts(add, trees, len(block), values, threads)


def _for_parts(work: Callable[[slice], None], trees: Trees, n_trees: int, values: np.ndarray, threads: int) -> None:
    """Share the rows evenly among the threads, in parts of bounded size."""
    require_columns(values, trees.level_counts)
    rows = len(values)
    threads = max(1, min(threads, rows * n_trees // _WALKS_FOR_A_THREAD))
    waves = 1 + max(rows * n_trees // _MOST_WALKS, values.size // _MOST_VALUES) // threads
    size = max(1, -(-rows // (waves * threads)))
    for _ in in_order(work, (slice(first, first + size) for first in range(0, rows, size)), threads):
        pass
