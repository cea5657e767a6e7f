"""The data that the growing kernels share. `forest.workspace` allocates it.

A search does not add up floats. Each node turns its rows' weights and targets into whole numbers first, so a cut gets
the same score however its rows were counted. The sums to the left of each candidate cut lie in `Search.left`, one
plane per quantity:

    plane 0             weight
    planes 1, 2, ...    classes: the weight of each class that is present in the node
                        regression: the sum of residuals (1), and of the positive ones alone (2)
                        Poisson: the same, with targets for residuals
    the plane after     draws, only where min_leaf needs them and weights differ from them

In regression and in a node of two classes, plane 2 serves only the bounds of `counting`.
"""

from typing import Any, NamedTuple

import numpy as np

from forest.kernels.lanes import LANES
from forest.kernels.memory import Pointer
from forest.kernels.sampling import Bag

MAX_SORTED_ROWS = 256  # a row's place in its node is the low byte of a sort key
MAX_SORTED_CODE = 2**23 - 2  # and its code the rest
NO_CODE = 2**31 - 1
MAX_BUCKETS = MAX_SORTED_ROWS * LANES
PLANE = MAX_BUCKETS + 2 * LANES  # not a power of two, so that planes fall in different cache sets
WORD_ROWS = 64  # rows that are tested at a time, a bit for each
MAX_SPANS = 12 * MAX_BUCKETS
MAX_RULES = 63  # a branch holds its live stop rules as bits
NO_CUT = np.float32(-1)  # the score of a cut that is not allowed; all others are at least 0


def _record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# A node in waiting, for a range of the numvars values. With a column, it waits to be split; without, to be searched.
BRANCH = _record(
    key=np.int64,  # random, from the seed, the tree and the path to the node
    rules=np.int64,  # bits of the stop rules that have not fired on that path
    start=np.int64,  # of its in-bag rows in Search.rows
    scored_start=np.int64,  # of its scored rows, likewise
    free=np.int64,  # where the part of Search.rows that no waiting branch uses begins
    gain=np.float64,  # the fall in impurity times weight; infinite until the node is searched
    weight=np.float64,
    size=np.int32,
    scored_size=np.int32,
    first=np.int32,  # it stands for Rules.numvars[first:last]
    last=np.int32,
    depth=np.int32,
    place=np.int32,  # among the stored tree's nodes
    column=np.int32,
    lower=np.int32,  # the codes on either side of the cut; upper is NO_CODE if only missing values go right
    upper=np.int32,
    missing_right=np.bool_,
    shares_rows=np.bool_,  # with a branch that waits below it, so that it must not reorder them
)

# Only the optional settings need more: the bounds on the values of its leaves, and a random cut.
FULL_BRANCH = _record(
    **{name: BRANCH[name].type for name in BRANCH.names or ()}, low=np.float64, high=np.float64, cut=np.float64
)

# A stored split's place, and where in CodedTable.values its two neighbours are.
CUT = _record(place=np.int32, lower=np.uint32, upper=np.uint32)

# The node that is being searched.
SUMMARY = _record(
    size=np.int64,
    draws=np.float64,
    weight=np.float64,
    mean=np.float64,
    mean_offset=np.float64,  # the mean less the first row's target
    impurity=np.float64,  # times weight; exactly 0 if the node is pure
    n_present=np.int64,  # classes; 0 for regression
    n_scored=np.int64,  # planes after the first that a score by squares needs: two classes mirror each other
    n_planes=np.int64,
    gain_unit=np.float64,  # the gain that a score of 1 stands for
    least=np.int32,  # the weight that each child needs
    inverse_total=np.float32,
    entropy=np.float32,
    steepest=np.float32,  # the largest residual per unit of weight, times the total weight; negative until needed
    # Under monotone constraints. A side's value is `base_value`, plus `value_step` times its plane 1 over its weight.
    base_value=np.float64,
    value_step=np.float32,
    low=np.float32,  # the branch's bounds, less `base_value`
    high=np.float32,
)

# Codes that may hide a better cut than the best so far, and the best so far.
SPAN = _record(low=np.int64, high=np.int64, bound=np.float32, missing_right=np.bool_, nested=np.bool_)
BEST = _record(
    code=np.int64,
    left_weight=np.int64,
    missing_right=np.int64,
    score=np.float32,
    sign=np.int32,  # the column's monotone constraint
    present_weight=np.int32,  # of the rows that are not missing in it
)


class CodedTable(NamedTuple):
    """The encoded predictors. Code 0 is missing; others are a value's rank from 1, or a level's slot."""

    n_rows: int
    n_columns: int
    n_classes: int
    code_bytes: int  # 1, 2 or 4. Kernels read four bytes and mask them, so that one version serves every width
    code_mask: int
    by_column: Pointer  # uint8: codes[columns, rows]
    by_row: Pointer  # uint8: codes[rows, columns], for nodes whose rows lie too far apart to share cache lines
    by_row_below: int  # rows in such a node
    values: Pointer  # float64: each column's value for each code
    value_starts: Pointer  # int64[columns]
    has_levels: bool
    level_starts: Pointer  # int64[columns]: into level_ranks; -1 unless the column is categorical
    n_slots: int
    level_ranks: Pointer  # int32[trees, n_slots]
    n_drawable: int
    drawable: Pointer  # int32: the rows that can be drawn, by class. Every node keeps its rows in this order


class Rules(NamedTuple):
    """The grid's points, and what follows from the settings and the table together."""

    n_numvars: int
    numvars: Pointer  # int64, ascending
    n_rules: int
    stops: Pointer  # a record for each stop rule, with the fields of `StopRule` as float64
    counts_draws: bool  # whether there is a plane for draws
    n_orders: int
    column_orders: Pointer  # int32[n_orders, 2 * columns + LANES]
    tabulated_codes: int  # codes per column if they are few enough for tabulating, else 0
    sorted_rows_per_column: int  # nodes up to this size, times the columns searched at once, are sorted
    signs: Pointer  # int32[columns]: the monotone constraints, if there are any
    class_factors: Pointer  # float64[classes]: what leaves divide each class's weight by


class Search(NamedTuple):
    """Scratch. Arrays that hold a number per row have room for WORD_ROWS more."""

    branches: Pointer  # BRANCH: a stack, or with max_leaves a heap
    rows: Pointer  # int32: the rows of all waiting branches. It never holds anything but a row's number
    packings: Pointer  # uint8[256, LANES]: for each mask, its lanes first. Bytes, so that they stay in the cache
    summary: Pointer  # SUMMARY[1]
    weights: Pointer  # float64 per row of the node
    offsets: Pointer  # float64 per row: the target less the first row's, times the weight
    slots: Pointer  # int32 per row: its class's place among those present
    present: Pointer  # int32[classes]: the classes that are present
    class_weights: Pointer  # float64[classes], by slot
    # int64 per row. The low half is its whole weight. The high half is its residual; in a node of two classes, that
    # weight again if it is of the first; in a node of more, its slot.
    pairs: Pointer
    draws: Pointer  # int32 per row, if Rules.counts_draws
    totals: Pointer  # int32[planes]
    emphasis: Pointer  # float32[planes]: what each plane's square counts for in a bound; 1 but for entropy
    left: Pointer  # int32[LANES + planes * PLANE]
    # for sorting
    keys: Pointer  # int32[MAX_SORTED_ROWS + LANES, LANES]
    sorters: Pointer  # uint16[sorters, LANES]
    sorter_starts: Pointer  # int64
    # for counting. codes, pairs and draws have two more stretches, for the rows of a span and of a nested one
    stretch: int
    codes: Pointer  # int32 per row
    bins: Pointer  # int32 per row: where it is counted
    counts: Pointer  # int64[parts, buckets]; all zero between searches
    bounds: Pointer  # float32[buckets]
    spans: Pointer  # SPAN
    span_bases: Pointer  # int32[spans, planes]: the sums to the left of each span
    best: Pointer  # BEST[1]
    # the best cut in each of LANES columns
    scores: Pointer  # float32
    lowers: Pointer  # int32
    uppers: Pointer  # int32
    missing_right: Pointer  # int32
    signs: Pointer  # int32: those columns' monotone constraints
    cuts: Pointer  # CUT per split of the stored tree
    # a leaf's values
    leaf_outputs: Pointer  # int32
    leaf_values: Pointer  # float64


# The tree that is being grown.
TREE = _record(
    number=np.int64,  # within the block
    start=np.int64,  # in Store.nodes
    n_nodes=np.int64,
    n_leaves=np.int64,
    n_cuts=np.int64,
    weight=np.float64,
    draws=np.float64,
    variance=np.float64,
    min_gain=np.float64,  # the setting, in the units of a branch's gain
)


class Store(NamedTuple):
    """Where trees go when they are kept. See `forest.trees.Trees`."""

    wanted: bool
    nodes: Pointer
    leaf_weights: Pointer
    room: int  # no further tree starts beyond this node
    sizes: Pointer  # int64[trees]
    uses: Pointer
    use_starts: Pointer
    last_use: Pointer  # int64[columns]: where in `uses` each column was last entered, or -1


class Scores(NamedTuple):
    """Where predictions go when trees are not kept. See `forest.tally.Tally`."""

    n_rows: int
    rows: Pointer
    places: Pointer  # int32[table's rows]: the inverse of `rows`
    counts: Pointer
    sums: Pointer
    n_channels: int
    spread: bool
    scale: float
    centre: float
    radius: float


class Work(NamedTuple):
    table: CodedTable
    bag: Bag
    settings: Any  # `forest.settings.KernelSettings`
    rules: Rules
    search: Search
    tree: Pointer  # TREE[1]
    store: Store
    scores: Scores
    stop: Pointer  # int32[1]
