"""What the boosting kernels read and write. `forest.boosting.workspace` allocates it.

A row's gradient and hessian are rounded to whole numbers and packed into one int64, a *pair*, with the gradient in the
high half. Each tree scales them so that no sum leaves its half. One addition then updates a histogram's bin, and sums
are exact: a sibling's histogram is a subtraction, and neither the rows' order nor the number of threads matters.

A tree's columns are taken LANES at a time, as a *group*. A histogram is pairs[groups, bins, LANES], so the search for a
cut goes through a group's bins once, with one column in each lane.

Rows are divided into one *shard* per thread. A shard has two lists of rows: those sampled for the tree, and the others,
which only follow the splits so that their scores can be updated.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.memory import Pointer

BLOCK = 128  # rows. Floats are summed block by block, and a shard holds whole blocks
BATCH = 512  # rows whose scattered cells are read together
MAX_BINS = 256  # bin 0 holds the missing values
LOW_HALF = 2**32 - 1
SQUARED_ERROR, LOGISTIC, SOFTMAX, POISSON = range(4)
SAMPLED, OTHERS = 0, 1  # a shard's lists
COLUMN_DRAW, RANDOM_CUTS, SCORE_NOISE = range(3)  # what is derived from a tree's key
SIGNAL_STRIDE = 16  # words between signals, so that each has its own cache line

# A node of a finished tree. Rows go right if their bin exceeds `cut // 2`, and missing ones do if `cut` is odd.
# `child` is the left child's index in the tree, with the right one next to it, or 0 for a leaf.
# Only a leaf has a `value` and a `weight`.
BINNED_NODE = np.dtype(
    [("value", np.float64), ("weight", np.int64), ("column", np.int32), ("cut", np.int32), ("child", np.int32)],
    align=True,
)

# A node of the growing tree. `place` is its best column's position among the tree's columns, and `slot` says which
# histogram is its own. `low` and `high` bound its value under monotone constraints.
BRANCH = np.dtype(
    [
        *((name, np.int64) for name in ("pair", "size", "depth", "slot", "place", "cut", "child")),
        *((name, np.float64) for name in ("gain", "low", "high")),
    ]
)

# The growing tree. `parent` is being split, `counted` gets its histogram from its rows, and `derived` (if not 0) by
# subtraction. `l2`, `least_hessian` and `noise` are in the units of the pairs.
TREE = np.dtype(
    [
        *((name, np.int64) for name in ("key", "sample_key", "output", "first_node", "n_nodes", "repack")),
        *((name, np.int64) for name in ("step", "parent", "counted", "derived")),
        *((name, np.float64) for name in ("gradient_scale", "hessian_scale", "l2", "least_hessian", "noise")),
    ]
)


class BoosterRows(NamedTuple):
    """The fitting rows, then the scored ones. Each kind is padded to whole blocks with rows of no weight."""

    n_rows: int  # padding included
    n_fit: int
    scored_start: int
    n_scored: int
    n_outputs: int
    loss: int
    target: Pointer  # float64
    weight: Pointer  # float32
    whole_weight: Pointer  # int64: the weight in fixed point, so that a node's is an exact sum. 0 unless fitting
    scores: Pointer  # float64[outputs, rows]


class Columns(NamedTuple):
    """The columns that can be split, by ascending number of bins so that a group's histograms are alike in length."""

    n_columns: int
    bins: Pointer  # uint8[any, rows]
    n_encodings: int  # for each output. Rounds take them in turn, and they differ only in the categorical columns
    sources: Pointer  # int64[outputs, encodings, columns]: the column's row of `bins`
    n_bins: Pointer  # int64, with bin 0
    n_cuts: Pointer  # int64: cuts after bins 1 to this can part the fitting rows
    monotone: Pointer  # float32: 1, -1 or 0


class TreeRules(NamedTuple):
    seed: int
    learning_rate: float
    leaves: int
    depth: int
    min_leaf: int
    l2: float
    max_step: float  # the bound on a leaf's value before the learning rate
    n_chosen: int  # columns for each tree
    sample_fraction: float
    random_cuts: bool
    symmetric: bool
    constrained: bool
    score_noise: float


class Scratch(NamedTuple):
    n_shards: int
    n_groups: int
    histogram_size: int
    tree: Pointer  # one TREE
    branches: Pointer  # BRANCH[nodes]
    gradients: Pointer  # this and the next: float32[outputs, scored_start]
    hessians: Pointer
    block_sums: Pointer  # float64[blocks, outputs, 2]: of |gradient| and hessian, or of loss and squared error
    log_totals: Pointer  # float32[shards, BLOCK]: for softmax
    pairs: Pointer  # int64[scored_start]
    gathered: Pointer  # the same, for one node's rows in their order
    batches: Pointer  # int64[shards, BATCH]
    words: Pointer  # int64[groups, scored_start]: a row's bins in the group's columns, one in each byte
    lists: Pointer  # uint32[2, 2, rows]: by the parity of a node's depth, then SAMPLED or OTHERS
    spans: Pointer  # int64[shards, nodes, 2, 2]: where a node's rows start and end in each list
    node_weights: Pointer  # int64[shards, nodes]
    chosen: Pointer  # int64[groups * LANES]: the tree's columns
    sources: Pointer  # the same, as rows of `Columns.bins`
    signs: Pointer  # float32[groups * LANES]: their monotone constraints
    group_starts: Pointer  # int64[groups + 1]: within a histogram
    histograms: Pointer  # int64[shards - 1 + leaves, histogram_size]: the later shards' own, then the slots
    gains: Pointer  # float32[2, groups * LANES]: each column's best, for the two nodes last searched
    cuts: Pointer  # int32, likewise
    level_gains: Pointer  # float32[shards, 2 * MAX_BINS, LANES]: each cut's gain over all leaves of a symmetric tree
    signals: Pointer  # int64[2 + shards, SIGNAL_STRIDE]: see `steps`


class Results(NamedTuple):
    nodes: Pointer  # BINNED_NODE records of one tree after another
    starts: Pointer  # int64[trees + 1]
    losses: Pointer  # float64[rounds + 1, 2]: the scored rows' summed loss and squared error, first before any round


class BoosterWork(NamedTuple):
    rows: BoosterRows
    columns: Columns
    rules: TreeRules
    scratch: Scratch
    results: Results
    stop: Pointer
