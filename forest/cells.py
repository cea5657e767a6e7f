"""Preparing trees and rows for the kernels that route rows. Arrays leave here in one type, so each compiles once."""

import numpy as np

from forest.kernels.descent import LANES, Cells, Forest
from forest.kernels.predict import find_leaves
from forest.trees import Trees, level_starts

_NO_COLUMNS, _NO_SLOTS = np.zeros(0, np.int64), np.zeros((0, 0), np.int32)


def routes(trees: Trees, block: range | None = None) -> Forest:
    """All of the trees, or a block of them, without a copy."""
    first, end = (0, len(trees)) if block is None else (block.start, block.stop)
    arrays = [trees.nodes[:], trees.starts[first : end + 1], trees.level_ranks[first:end]]
    for array in arrays:
        array.flags.writeable = False  # as they are in a forest that was mapped from disk
    return Forest(*arrays)


def lay_out(values: np.ndarray, trees: Trees) -> Cells:
    """Where there are categories the kernels write to the cells, so each thread needs its own."""
    rows, columns = values.shape
    values = np.require(values, np.float64, ("C", "A", "W", "E"))
    if trees.level_ranks.size == 0 and trees.n_classes <= 2 * columns and not np.isnan(values.min(initial=0)):
        return Cells(values.reshape(-1), columns, 1, _NO_COLUMNS, _NO_SLOTS)
    cells = np.zeros(2 * values.size + trees.n_classes)
    pairs = cells[: 2 * values.size].reshape(rows, columns, 2)
    np.fmax(values, -np.inf, out=pairs[:, :, 0])
    pairs[:, :, 1] = values
    categorical = np.flatnonzero(trees.level_counts >= 0)
    slots = level_slots(values.take(categorical, axis=1), trees, categorical)
    return Cells(cells, 2 * columns, 0, categorical, slots)


def level_slots(levels: np.ndarray, trees: Trees, predictors: np.ndarray) -> np.ndarray:
    """Where a row of `Trees.level_ranks` holds each of levels[rows, predictors]. No code can point outside it."""
    bounded = np.minimum(np.fmax(levels, -1), trees.level_counts[predictors])  # missing becomes -1
    return bounded.astype(np.int32) + (level_starts(trees.level_counts)[predictors] + 1).astype(np.int32)


def leaves_of(forest: Forest, cells: Cells, rows: int) -> np.ndarray:
    """int64[trees, rows]: where in its tree each row's leaf is."""
    offsets = np.zeros(rows + LANES, np.int64)
    offsets[:rows] = np.arange(rows) * cells.width
    leaves = np.zeros((len(forest.level_ranks), rows + LANES), np.int64)
    find_leaves(forest, cells, offsets, leaves)
    return leaves[:, :rows]
