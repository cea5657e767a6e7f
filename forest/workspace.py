"""Allocating what the grower works in, with exactly the types that it is compiled for."""

from functools import lru_cache

import numpy as np

from forest.dataset import Dataset
from forest.kernels import layout
from forest.kernels.lanes import LANES
from forest.kernels.layout import CodedTable, Rules, Scores, Search, Store, Work
from forest.kernels.levels import Ordering, rank_levels
from forest.kernels.nodes import NODE, USE
from forest.kernels.randomness import shuffle_columns
from forest.kernels.sampling import Bag
from forest.kernels.sorting import sorting_networks
from forest.kernels.splitting import lane_packings
from forest.sampling import kernel_seed, new_bag, population
from forest.settings import Grid, Settings, StopRule, for_kernels
from forest.tally import Tally
from forest.threads import StopFlag
from forest.trees import level_starts

_PACKINGS = lane_packings()
_STOP_RULE = np.dtype([(name, np.float64) for name in StopRule._fields], align=True)
_FEW_CODES = 64
_ROWS_PER_CACHE_LINE = 16  # roughly, in one column
_BYTES_WORTH_PACKING = 2**24  # a smaller table stays in the cache
_PACKED_BYTES = 2**23
_NODES_PER_CALL = 2**16
_COLUMN_ORDERS = 2**13  # at least this many different orders, counting the places from which each can be read


def new_work(
    dataset: Dataset, settings: Settings, grid: Grid, trees: range, tally: Tally | None, stop: StopFlag
) -> Work:
    """One thread's memory for a block of trees. They are added to `tally` or, without one, kept."""
    bag = new_bag(dataset, settings)
    table = _table(dataset, settings, bag, trees)
    flags = for_kernels(settings)
    branch = layout.BRANCH if flags.monotone is None else layout.FULL_BRANCH  # type: ignore[attr-defined]
    return Work(
        table=table,
        bag=bag,
        settings=flags,
        rules=_rules(dataset, settings, grid, bag.weighted),
        search=_search(dataset, table.n_drawable, len(grid.numvars), branch),
        tree=np.zeros(1, layout.TREE),
        store=_store(dataset, table.n_drawable, len(trees) if tally is None else 0),
        scores=_scores(dataset, tally),
        stop=stop.word,
    )


def packed_work(work: Work) -> Work:
    """Room to pack a subtree's rows in. All that is not read by row number is shared with `work`."""
    table, row_bytes = work.table, work.table.n_columns * work.table.code_bytes
    # Growing best first leaves no subtree alone.
    pays = table.by_row.size > _BYTES_WORTH_PACKING and not work.settings.max_leaves
    rows = min(table.by_row_below, _PACKED_BYTES // (row_bytes + 32)) if pays else 0
    by_row = np.empty(rows * row_bytes + LANES, np.uint8)
    return work._replace(
        table=table._replace(n_rows=rows, by_row=by_row, by_row_below=rows + 1),
        # Lanes past a node's end read other rows' targets, which must be finite.
        bag=work.bag._replace(samples=np.zeros((rows, 2)), draws=np.empty(rows, np.int32)),
        search=work.search._replace(rows=_row_numbers(rows, work.rules.n_numvars)),
        scores=work.scores._replace(places=np.empty(rows, np.int32)),
    )


def workspace_bytes(dataset: Dataset, grid: Grid | None = None) -> int:
    """About the most memory that one thread touches, beside the dataset and its results.

    Parameters
    ----------
    dataset : Dataset
        The rows.
    grid : Grid, optional
        The grid of a `sweep`. Without one, the estimate is for `grow`.

    Returns
    -------
    int
        Bytes.
    """
    copies = 1 if grid is None else len(grid.numvars).bit_length()
    per_training_row = 56 + (40 if grid is None else 0)
    planes = (dataset.n_classes + 4) * layout.PLANE * 12
    fixed = planes + 2**21 + _PACKED_BYTES * (dataset.codes.by_row.nbytes > _BYTES_WORTH_PACKING)
    return dataset.n_rows * (32 + 4 * copies) + int(dataset.train.sum()) * per_training_row + fixed


def _writable(array: np.ndarray) -> np.ndarray:
    """An array that came read-only, as from a network buffer, would compile every kernel again."""
    return np.require(array, requirements=["C", "W"])


def _table(dataset: Dataset, settings: Settings, bag: Bag, trees: range) -> CodedTable:
    codes, starts, drawable = dataset.codes, level_starts(dataset.level_counts), population(dataset, settings).rows
    return CodedTable(
        n_rows=dataset.n_rows,
        n_columns=dataset.n_columns,
        n_classes=dataset.n_classes,
        code_bytes=codes.by_column.itemsize,
        code_mask=int(np.iinfo(codes.by_column.dtype).max),
        by_column=_writable(codes.by_column).view(np.uint8),
        by_row=_writable(codes.by_row).view(np.uint8),
        by_row_below=dataset.n_rows // _ROWS_PER_CACHE_LINE if codes.by_row.size else 0,
        values=_writable(codes.values),
        value_starts=_writable(codes.value_starts),
        has_levels=bool(starts[-1]),
        level_starts=np.where(dataset.level_counts < 0, -1, starts[:-1]),
        n_slots=int(starts[-1]),
        level_ranks=_level_ranks(dataset, bag, starts, trees),
        n_drawable=len(drawable),
        drawable=drawable,
    )


def _level_ranks(dataset: Dataset, bag: Bag, starts: np.ndarray, trees: range) -> np.ndarray:
    ranks, columns = np.empty((len(trees), starts[-1]), np.int32), np.flatnonzero(dataset.level_counts >= 0)
    if len(columns):
        ordering = Ordering(
            bag=bag,
            n_classes=dataset.n_classes,
            n_columns=len(columns),
            slots=np.add(dataset.codes.matrix[columns], starts[columns, None], dtype=np.int32),
            starts=np.append(starts[columns], starts[-1]),
            ranks=ranks,
            rows=np.empty(dataset.n_rows + 1, np.int32),
            terms=np.empty((dataset.n_rows, 2)),
            sums=np.empty((starts[-1], 2)),
            order=np.empty(np.diff(starts).max(), np.int32),
            class_scores=np.empty(dataset.n_classes),
        )
        rank_levels(ordering, trees.start, len(trees))
    return ranks


def _rules(dataset: Dataset, settings: Settings, grid: Grid, weighted: bool) -> Rules:
    orders = _column_orders(kernel_seed(settings.seed), dataset.n_columns)
    counts_draws = bool(weighted and settings.min_leaf > 1)
    tabulated_codes, sorted_rows = search_limits(dataset)
    return Rules(
        n_numvars=len(grid.numvars),
        numvars=np.array(grid.numvars, np.int64),
        n_rules=len(grid.rules),
        stops=np.array(list(grid.rules), _STOP_RULE),
        counts_draws=counts_draws,
        n_orders=len(orders),
        column_orders=orders,
        tabulated_codes=0 if counts_draws else tabulated_codes,
        sorted_rows_per_column=sorted_rows,
        signs=np.array(settings.monotone, np.int32),
        class_factors=population(dataset, settings).class_weights,
    )


def search_limits(dataset: Dataset) -> tuple[int, int]:
    """`Rules.tabulated_codes` and `Rules.sorted_rows_per_column`. They affect the time alone."""
    sizes = dataset.codes.sizes + (dataset.level_counts >= 0)  # levels' ranks start at 1
    counting_is_cheap = dataset.n_classes > 2 or 2 * np.count_nonzero(sizes <= _FEW_CODES) > len(sizes)
    sorted_rows = 0 if sizes.max() > layout.MAX_SORTED_CODE else 16 if counting_is_cheap else 32
    return int(sizes.max()) if sizes.max() <= _FEW_CODES else 0, sorted_rows


@lru_cache(maxsize=4)
def _column_orders(seed: int, n_columns: int) -> np.ndarray:
    orders = np.zeros((max(_COLUMN_ORDERS // n_columns, 16), 2 * n_columns + LANES), np.int32)
    shuffle_columns(seed, n_columns, orders)
    return orders


def _search(dataset: Dataset, n_drawable: int, n_numvars: int, branch: np.dtype) -> Search:
    """Sizes allow for the worst case. The system supplies only the pages that are touched."""
    stretch, n_parts = n_drawable + layout.WORD_ROWS, max(dataset.n_classes, 2)
    n_planes = n_parts + 2
    sorters, sorter_starts = sorting_networks()
    return Search(
        branches=np.empty(n_drawable + n_numvars + 2, branch),
        rows=_row_numbers(dataset.n_rows, n_numvars),
        packings=_PACKINGS,
        summary=np.zeros(1, layout.SUMMARY),
        weights=np.empty(stretch),
        offsets=np.empty(stretch),
        slots=np.empty(stretch, np.int32),
        present=np.empty(n_parts, np.int32),
        class_weights=np.empty(n_parts),
        pairs=np.empty(3 * stretch, np.int64),
        draws=np.empty(3 * stretch, np.int32),
        totals=np.zeros(n_planes, np.int32),
        emphasis=np.ones(n_planes, np.float32),
        left=_aligned(2 * LANES + n_planes * layout.PLANE, np.int32),
        keys=_aligned((layout.MAX_SORTED_ROWS + LANES) * LANES, np.int32),
        sorters=sorters,
        sorter_starts=sorter_starts,
        stretch=stretch,
        codes=_aligned(3 * stretch, np.int32),
        bins=_aligned(max(dataset.n_rows + LANES, layout.PLANE), np.int32),
        counts=_aligned(n_parts * layout.PLANE, np.int64),
        bounds=_aligned(layout.PLANE, np.float32),
        spans=np.empty(layout.MAX_SPANS, layout.SPAN),
        span_bases=np.empty(layout.MAX_SPANS * n_planes, np.int32),
        best=np.zeros(1, layout.BEST),
        scores=np.zeros(LANES, np.float32),
        lowers=np.zeros(LANES, np.int32),
        uppers=np.zeros(LANES, np.int32),
        missing_right=np.zeros(LANES, np.int32),
        signs=np.zeros(LANES, np.int32),
        cuts=np.empty(n_drawable, layout.CUT),
        leaf_outputs=np.empty(n_parts + 1, np.int32),
        leaf_values=np.empty(n_parts + 1),
    )


def _row_numbers(n_rows: int, n_numvars: int) -> np.ndarray:
    """`Search.rows`, with room for as many copies of a node's rows as can exist at a time."""
    return np.zeros(n_rows * n_numvars.bit_length() + LANES, np.int32)


def _aligned(size: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no set of lanes straddles two."""
    zeros: np.ndarray = np.zeros(size + 16, dtype)
    return zeros[-zeros.ctypes.data % 64 // zeros.itemsize :][:size]


def _store(dataset: Dataset, n_drawable: int, n_trees: int) -> Store:
    n_nodes = _NODES_PER_CALL + 2 * n_drawable if n_trees else 0
    return Store(
        wanted=n_trees > 0,
        nodes=np.empty(n_nodes, NODE),
        leaf_weights=np.empty(n_nodes, np.float32),
        room=_NODES_PER_CALL,
        sizes=np.zeros(n_trees, np.int64),
        uses=np.zeros(n_trees * min(dataset.n_columns, n_drawable), USE),
        use_starts=np.zeros(n_trees + 1, np.int64),
        last_use=np.full(dataset.n_columns, -1),
    )


def _scores(dataset: Dataset, tally: Tally | None) -> Scores:
    if tally is None:
        nothing = np.empty(0, np.int64)
        tally = Tally.empty(nothing, Grid((1,)), dataset.n_classes, dataset.target_range, spread=False)
    tally.rows, tally.counts, tally.sums = map(_writable, (tally.rows, tally.counts, tally.sums))
    places = np.empty(dataset.n_rows, np.int32)
    places[tally.rows] = np.arange(len(tally.rows))
    n_channels, spread = tally.sums.shape[-1], tally.has_spread
    return Scores(
        len(tally.rows), tally.rows, places, tally.counts, tally.sums, n_channels, spread, *tally.target_range
    )
