"""Preparing trees and rows for the kernels that route rows. Arrays leave here in one type, so each compiles once."""

import numpy as np

from forest.kernels.descent import LANES, Matrix, Routes
from forest.kernels.predict import Walks, find_leaves
from forest.trees import Trees, level_slots

_NO_COLUMNS, _NO_SLOTS = np.zeros(0, np.int64), np.zeros((0, 0), np.int32)
_CACHED_VALUES = 2**15  # what a core's own cache holds beside a small tree


def routes_of(trees: Trees, block: range) -> Routes:
    """A block of the trees, without a copy."""
    first, end = block.start, block.stop
    nodes, starts, ranks = trees.nodes[:], trees.starts[first : end + 1], trees.level_ranks[:]
    for array in (nodes, starts, ranks):
        array.flags.writeable = False  # as they are in a forest that was mapped from disk
    return Routes(len(block), nodes, starts, first, len(ranks), ranks.shape[1], ranks)


def lay_out(values: np.ndarray, trees: Trees) -> Matrix:
    """Where there are categories the kernels write to the matrix, so each thread needs its own."""
    rows, columns = values.shape
    values = np.ascontiguousarray(values, np.float64)
    if not values.flags.behaved:  # read-only or unaligned. np.require takes as long as scoring a row
        values = values.copy()
    if trees.level_ranks.size == 0 and trees.n_outputs <= 2 * columns and not np.isnan(values.min(initial=0)):
        return Matrix(values.reshape(-1), rows, columns, 1, 0, _NO_COLUMNS, _NO_SLOTS)
    matrix = np.zeros(2 * values.size + trees.n_outputs)
    pairs = matrix[: 2 * values.size].reshape(rows, columns, 2)
    np.fmax(values, -np.inf, out=pairs[:, :, 0])
    pairs[:, :, 1] = values
    categorical = np.flatnonzero(trees.level_counts >= 0)
    slots = level_slots(values.take(categorical, axis=1), trees.level_counts, categorical)
    return Matrix(matrix, rows, 2 * columns, 0, len(categorical), categorical, slots)


def new_walks(routes: Routes, matrix: Matrix) -> Walks:
    """Small trees stream past rows that stay in cache. A large tree serves rows that far outweigh it."""
    tree_size = int(routes.starts[-1] - routes.starts[0]) // routes.n_trees
    block = min(max(max(_CACHED_VALUES, 64 * tree_size) // matrix.width, 64), matrix.n_rows)
    scratch = np.zeros((3, block + LANES), np.int64)
    return Walks(block, scratch[0], scratch[1], scratch[2])  # unpacking an array is slow


def leaves_of(routes: Routes, matrix: Matrix) -> np.ndarray:
    """int32[trees, rows]: where in its tree each row's leaf is."""
    leaves = np.empty((routes.n_trees, matrix.n_rows), np.int32)
    find_leaves(routes, matrix, new_walks(routes, matrix), leaves)
    return leaves
