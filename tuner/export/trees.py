"""Stored trees as TreeEnsemble operators. `forest.kernels.nodes` describes the records.

A split on categories compares a level's rank with a cut, so the ranks are looked up and join the matrix as further
columns. Listing each split's levels instead would take nodes x levels of room.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from forest import Trees
from tuner.export.inputs import Matrix

# In one operator. The first bounds the memory that scoring takes for each row, and the second that of exporting.
MOST_RANK_COLUMNS, MOST_NODES = 1024, 2**20


def leaf_sums(trees: Trees, matrix: Matrix) -> str:
    """double[rows, outputs]: each row's leaves, added up."""
    step, n_categorical = MOST_NODES * len(trees) // len(trees.nodes), len(matrix.categorical)
    if n_categorical * len(trees.level_ranks) > MOST_RANK_COLUMNS:
        step = min(step, MOST_RANK_COLUMNS // n_categorical)
    blocks = np.array_split(np.arange(len(trees)), -(-len(trees) // max(step, 1)))
    return matrix.graph.total(sums for block in blocks for sums in _block_sums(trees, block, matrix))


def _block_sums(trees: Trees, block: np.ndarray, matrix: Matrix) -> Iterator[str]:
    graph, values, n_columns = matrix.graph, matrix.values, len(matrix.level_counts)
    starts = trees.starts[block[0] : block[-1] + 2]
    nodes, tree = trees.nodes[starts[0] : starts[-1]], np.repeat(np.arange(len(block)), np.diff(starts))
    features = np.where(nodes["child"] > 0, nodes["column"] // 2, 0).astype(np.int64)
    if len(matrix.categorical):
        ranks = trees.ranks_of(block[: len(trees.level_ranks)])  # the block's later trees take the same ones in turn
        looked_up = graph.op("Gather", ranks.T.astype(np.min_scalar_type(-ranks.max() - 1)), matrix.slots)
        values = graph.op("Concat", values, graph.cast(graph.op("Flatten", looked_up), np.float64), axis=1)
        rank_column = n_columns + np.searchsorted(matrix.categorical, features) * len(ranks) + tree % len(ranks)
        features = np.where(matrix.level_counts[features] >= 0, rank_column, features)
    for attributes in _ensembles(nodes, starts[:-1] - starts[0], tree, features):
        yield graph.op("ai.onnx.ml.TreeEnsemble", values, n_targets=trees.n_outputs, **attributes)


def _ensembles(
    nodes: np.ndarray, roots: np.ndarray, tree: np.ndarray, features: np.ndarray
) -> Iterator[dict[str, Any]]:
    """An ONNX leaf serves one output, and ours may hold several classes.

    So the first ensemble has every leaf's first record, the next has the second records, and so on. Each has only the
    splits above its own leaves; any other branch ends in its leaf 0, which adds nothing.
    """
    own, is_split = np.arange(len(nodes)), nodes["child"] > 0
    linked = roots[tree] + np.abs(nodes["child"])  # a split's left child, or a leaf's next record
    left, right = np.where(is_split, linked, own), np.where(is_split, linked + 1, own)
    parent = np.full(len(nodes), -1)
    parent[left[is_split]] = parent[right[is_split]] = own[is_split]
    is_root = own == roots[tree]
    leaves = records = np.flatnonzero(~is_split & (is_root | (parent >= 0)))
    while len(leaves):
        is_kept = _ancestors(leaves, parent)
        # A tree that is one leaf needs a node too, and both its branches lead to that leaf.
        kept = np.concatenate([np.flatnonzero(is_kept), leaves[is_root[leaves]]])
        number = np.zeros(len(nodes), np.int64)
        number[leaves], number[is_kept] = 1 + np.arange(len(leaves)), np.arange(np.count_nonzero(is_kept))
        yield {
            "tree_roots": np.flatnonzero(is_root[kept]),
            "nodes_featureids": features[kept],
            "nodes_modes": np.zeros(len(kept), np.uint8),  # true where value <= cut, which is our left
            "nodes_splits": nodes["cut"][kept],
            "nodes_missing_value_tracks_true": 1 - nodes["column"][kept].astype(np.int64) % 2,
            "nodes_truenodeids": number[left[kept]],
            "nodes_trueleafs": (~is_kept[left[kept]]).astype(np.int64),
            "nodes_falsenodeids": number[right[kept]],
            "nodes_falseleafs": (~is_kept[right[kept]]).astype(np.int64),
            "leaf_targetids": np.append(0, nodes["column"][records].astype(np.int64)),
            "leaf_weights": np.append(0.0, nodes["cut"][records]),
        }
        goes_on = nodes["child"][records] < 0
        leaves, records = leaves[goes_on], linked[records[goes_on]]


def _ancestors(leaves: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """A mask of the nodes, found one level at a time."""
    found, above = np.zeros(len(parent), bool), parent[leaves]
    while len(above := above[(above >= 0) & ~found[above]]):
        found[above] = True
        above = parent[above]
    return found
