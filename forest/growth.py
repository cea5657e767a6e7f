"""The two units of work, `grow` and `sweep`. Each takes a block of trees, on the calling thread, without the GIL.

A tree depends only on the dataset, the settings and its number, so any division into blocks gives the same bits.
"""

from collections.abc import Iterator

import numpy as np

from forest.dataset import Dataset, check_monotone
from forest.kernels.grow import grow_trees
from forest.kernels.layout import MAX_RULES, Work
from forest.kernels.nodes import MAX_TREES
from forest.settings import Grid, Settings, check_task
from forest.tally import Tally, channel_count
from forest.threads import StopFlag, Stopped, in_order
from forest.trees import Trees, output_count
from forest.workspace import new_work, packed_work

_ROWS_PER_BLOCK = 2**21  # trees times rows: bounds the memory in flight, and is far above a block's fixed cost


def grow(dataset: Dataset, settings: Settings, trees: range, stop: StopFlag | None = None) -> Trees:
    """Grow and keep a block of trees, on the calling thread and without the GIL.

    Parameters
    ----------
    dataset : Dataset
        The rows, of which the training rows are drawn.
    settings : Settings
        What shapes each tree.
    trees : range
        The trees' numbers. Any division of a forest into blocks gives the same trees.
    stop : StopFlag, optional
        Once it is set, the call raises `Stopped`.

    Returns
    -------
    Trees
    """
    _check(dataset, settings, settings.grid, trees)
    work = new_work(dataset, settings, settings.grid, trees, None, stop or StopFlag())
    store, scale = work.store, dataset.target_range.scale
    nodes, weights = [], []
    for _ in _run(work, trees):
        nodes.append(store.nodes[: work.tree[0]["start"]].view(np.uint8).copy())
        weights.append(store.leaf_weights[: work.tree[0]["start"]].copy())
    uses = store.uses[: store.use_starts[-1]].copy()
    with np.errstate(over="ignore"):
        for gain in ("gain", "rforest_gain"):
            uses[gain] = uses[gain] * scale * scale
    return Trees(
        nodes=(np.concatenate(nodes) if len(nodes) > 1 else nodes[0]).view(store.nodes.dtype),
        leaf_weights=np.concatenate(weights),
        starts=np.concatenate([[0], np.cumsum(store.sizes)]),
        level_counts=dataset.level_counts,
        level_ranks=work.table.level_ranks,
        uses=uses,
        use_starts=store.use_starts,
        n_outputs=output_count(dataset.n_classes),
        n_classes=dataset.n_classes,
        target_scale=scale,
    )


def sweep(
    dataset: Dataset,
    settings: Settings,
    grid: Grid,
    trees: range,
    scored: np.ndarray | None = None,
    spread: bool = False,
    stop: StopFlag | None = None,
    into: Tally | None = None,
) -> Tally:
    """Tally what a block of trees would predict at every point of a grid, without keeping them.

    A training row is scored only by the trees that leave it out of bag.

    Parameters
    ----------
    dataset : Dataset
        The rows, of which the training rows are drawn.
    settings : Settings
        What shapes each tree, but for what the grid varies.
    grid : Grid
        The numvars values and stop rules.
    trees : range
        The trees' numbers.
    scored : ndarray of bool, shape (rows,), optional
        The rows to predict. By default, all.
    spread : bool, default=False
        Whether to add what `Tally.tree_variance` needs.
    stop : StopFlag, optional
        Once it is set, the call raises `Stopped`.
    into : Tally, optional
        A tally of the same rows and grid to add to. If work is stopped, it is spoilt.

    Returns
    -------
    Tally
    """
    _check(dataset, settings, grid, trees)
    rows = np.arange(dataset.n_rows) if scored is None else np.flatnonzero(scored)
    if scored is not None and np.shape(scored) != (dataset.n_rows,):
        raise ValueError("scored must be a mask of the dataset's rows")
    shape = (len(rows), len(grid.numvars), len(grid.rules), channel_count(dataset.n_classes, spread))
    if into is not None and (into.sums.shape != shape or not np.array_equal(into.rows, rows)):
        raise ValueError("only tallies of the same rows and grid add up")
    tally = into or Tally.empty(rows, grid, dataset.n_classes, dataset.target_range, spread)

    passes = list(_passes(settings, grid))
    if len(passes) == 1:
        list(_run(new_work(dataset, settings, grid, trees, tally, stop or StopFlag()), trees))
        return tally
    for numvars, rules in passes:
        part = sweep(dataset, settings, Grid(grid.numvars[numvars], grid.rules[rules]), trees, scored, spread, stop)
        tally.sums[:, numvars, rules] += part.sums
    tally.counts += part.counts
    return tally


def fit(dataset: Dataset, settings: Settings, trees: int | range, threads: int = 1) -> Trees:
    """Grow a forest.

    Parameters
    ----------
    dataset : Dataset
        The rows, of which the training rows are drawn.
    settings : Settings
        What shapes each tree.
    trees : int or range
        How many trees, or their numbers.
    threads : int, default=1
        The result is the same on any number.

    Returns
    -------
    Trees
    """
    numbers = trees if isinstance(trees, range) else range(trees)
    _check(dataset, settings, settings.grid, numbers)
    stop = StopFlag()
    blocks = _blocks(numbers, max(_ROWS_PER_BLOCK // dataset.n_rows, 1), threads)
    return Trees.join(in_order(lambda block: grow(dataset, settings, block, stop), blocks, threads, stop))


def tally_bytes(dataset: Dataset, grid: Grid, n_scored: int, spread: bool = False) -> int:
    """The memory that a sweep's tally takes.

    Parameters
    ----------
    dataset : Dataset
        The rows.
    grid : Grid
        The points that are swept.
    n_scored : int
        How many rows are predicted.
    spread : bool, default=False
        As in `sweep`.

    Returns
    -------
    int
        Bytes.
    """
    return 8 * n_scored * (len(grid.numvars) * len(grid.rules) * channel_count(dataset.n_classes, spread) + 2)


def _blocks(trees: range, largest: int, threads: int) -> Iterator[range]:
    """Blocks that shrink towards the end, so that the threads finish together."""
    smallest = max(largest // 64, 1)
    while trees:
        size = min(max(len(trees) // (2 * threads), min(smallest, -(-len(trees) // threads))), largest)
        size = size if threads > 1 else largest
        yield trees[:size]
        trees = trees[size:]


def _passes(settings: Settings, grid: Grid) -> Iterator[tuple[slice, slice]]:
    """Parts of the grid that one growth can serve. Under max_leaves nodes compete, so no two points can share."""
    n_numvars, n_rules = (1, 1) if settings.max_leaves else (len(grid.numvars), MAX_RULES)
    for numvars in range(0, len(grid.numvars), n_numvars):
        for rules in range(0, len(grid.rules), n_rules):
            yield slice(numvars, numvars + n_numvars), slice(rules, rules + n_rules)


def _run(work: Work, trees: range) -> Iterator[None]:
    """Grow the trees, pausing whenever the store has to be emptied."""
    done, packed = 0, packed_work(work)
    while done < len(trees):
        done = grow_trees(work, packed, trees.start, done, len(trees))
        if work.stop[0]:
            raise Stopped
        yield


def _check(dataset: Dataset, settings: Settings, grid: Grid, trees: range) -> None:
    if not trees or trees.step != 1 or trees.start < 0:
        raise ValueError(f"a block needs at least one tree, with consecutive numbers, not {trees}")
    if trees.stop > MAX_TREES:
        raise ValueError(f"a forest may have {MAX_TREES:,} trees, not {trees.stop:,}")
    if grid.numvars[-1] > dataset.n_columns:
        raise ValueError(f"numvars is {grid.numvars[-1]}, but there are only {dataset.n_columns} columns")
    if dataset.n_classes and any(rule.variance for rule in grid.rules):
        raise ValueError("the variance rule is for regression")
    check_task(settings, "classification" if dataset.n_classes else "regression")
    check_monotone(dataset, settings.monotone)
    if settings.criterion == "poisson" and (least := dataset.target[dataset.train].min()) < 0:
        raise ValueError(f"the poisson criterion needs a target of at least 0, but it goes down to {least:g}")
