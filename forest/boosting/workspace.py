"""Allocating what the boosting kernels read and write. `forest.kernels.boosting.layout` describes it."""

from math import prod

import numpy as np

from forest.boosting.settings import BoostingSettings
from forest.kernels.boosting.layout import BATCH, BLOCK, BRANCH, MAX_BINS, SIGNAL_STRIDE, TREE, Scratch, TreeRules
from forest.kernels.lanes import LANES

_CACHE_LINE = 64
_FILLED_BY_KERNELS = frozenset({"histograms", "words", "lists", "gradients", "hessians", "pairs", "gathered"})

type Shapes = dict[str, tuple[tuple[int, ...], np.dtype | type]]


def padded(n_rows: int) -> int:
    return -(-n_rows // BLOCK) * BLOCK


def rules_of(settings: BoostingSettings, n_fit: int, n_columns: int, max_step: float = np.inf) -> TreeRules:
    leaves = max(min(int(settings.leaves), n_fit // settings.min_leaf, 2 ** min(settings.depth or 31, 31)), 1)
    depth = settings.depth or ((leaves - 1).bit_length() if settings.symmetric else leaves)
    return TreeRules(
        seed=int(settings.seed) % 2**63,
        learning_rate=float(settings.learning_rate),
        leaves=leaves,
        depth=int(min(depth, leaves - 1)),
        min_leaf=int(min(settings.min_leaf, n_fit)),
        l2=float(settings.l2),
        max_step=float(max_step),
        n_chosen=max(round(settings.column_fraction * n_columns), 1),
        sample_fraction=float(settings.sample_fraction),
        random_cuts=bool(settings.random_cuts),
        symmetric=bool(settings.symmetric),
        constrained=any(settings.monotone),
        score_noise=float(settings.score_noise),
    )


def _shapes(rules: TreeRules, n_bins: np.ndarray, n_fit: int, n_scored: int, n_outputs: int, n_shards: int) -> Shapes:
    """`n_bins` ascends, so a histogram is longest when a tree draws the last columns."""
    n_groups, n_nodes = -(-rules.n_chosen // LANES), 2 * rules.leaves
    longest = n_bins[-rules.n_chosen :][np.minimum(np.arange(1, n_groups + 1) * LANES, rules.n_chosen) - 1]
    fitting, n_rows = padded(n_fit), padded(n_fit) + padded(n_scored)
    return {
        "tree": ((1,), TREE),
        "branches": ((n_nodes,), BRANCH),
        "gradients": ((n_outputs, fitting), np.float32),
        "hessians": ((n_outputs, fitting), np.float32),
        "block_sums": ((n_rows // BLOCK, n_outputs, 2), np.float64),
        "log_totals": ((n_shards, BLOCK), np.float32),
        "pairs": ((fitting,), np.int64),
        "gathered": ((fitting,), np.int64),
        "batches": ((n_shards, BATCH), np.int64),
        "words": ((n_groups, fitting), np.int64),
        "lists": ((2, 2, n_rows), np.uint32),
        "spans": ((n_shards, n_nodes, 2, 2), np.int64),
        "node_weights": ((n_shards, n_nodes), np.int64),
        "chosen": ((n_groups * LANES,), np.int64),
        "sources": ((n_groups * LANES,), np.int64),
        "signs": ((n_groups * LANES,), np.float32),
        "group_starts": ((n_groups + 1,), np.int64),
        "histograms": ((n_shards - 1 + rules.leaves, int(longest.sum()) * LANES), np.int64),
        "gains": ((2, n_groups * LANES), np.float32),
        "cuts": ((2, n_groups * LANES), np.int32),
        "level_gains": ((n_shards, 2 * MAX_BINS, LANES), np.float32),
        "signals": ((2 + n_shards, SIGNAL_STRIDE), np.int64),
    }


def new_scratch(
    rules: TreeRules, n_bins: np.ndarray, n_fit: int, n_scored: int, n_outputs: int, n_shards: int
) -> Scratch:
    shapes = _shapes(rules, n_bins, n_fit, n_scored, n_outputs, n_shards)
    arrays = {
        name: _aligned(shape, np.dtype(dtype)) if name in _FILLED_BY_KERNELS else np.zeros(shape, dtype)
        for name, (shape, dtype) in shapes.items()
    }
    return Scratch(n_shards, len(arrays["words"]), arrays["histograms"].shape[1], **arrays)


def scratch_bytes(
    rules: TreeRules, n_bins: np.ndarray, n_fit: int, n_scored: int, n_outputs: int, n_shards: int
) -> int:
    shapes = _shapes(rules, n_bins, n_fit, n_scored, n_outputs, n_shards)
    return sum(prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes.values())


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Uninitialised, and starting on a cache line, so that no load of lanes spans two."""
    size = prod(shape) * dtype.itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)
