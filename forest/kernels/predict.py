"""Finding rows' leaves in stored trees, and adding up what those leaves say."""

import numpy as np

from forest.kernels.compile import inlined, kernel
from forest.kernels.descent import LANES, Cells, Forest, U, descend, write_ranks
from forest.kernels.nodes import coarse, spread_term, two_parts


@kernel
def find_leaves(forest: Forest, cells: Cells, offsets: np.ndarray, leaves: np.ndarray) -> None:
    """Fill leaves[trees, rows + LANES], which starts as zeros. `offsets` are the rows', then LANES zeros."""
    rows = len(offsets) - LANES
    for tree in range(len(leaves)):
        nodes, ranks = forest.nodes[forest.starts[tree] : forest.starts[tree + 1]], forest.level_ranks[tree]
        if len(ranks):
            for row in range(rows):
                write_ranks(cells, ranks, row)
        descend(nodes, cells, offsets, None, leaves[tree], rows)


@kernel
def add_leaves(
    forest: Forest,
    cells: Cells,
    drawn: np.ndarray,
    target_range: tuple[float, float, float],
    regression: bool,
    spread: bool,
    walks: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the trees' leaves to sums[rows, channels], as a tally holds them.

    A tree passes over the rows that it drew, unless drawn[trees, rows] is empty. `walks` is int64[3, block + LANES] of
    zeros: a block of rows goes through every tree before the next block starts.
    """
    rows, offsets, at = walks[0], walks[1], walks[2]
    block = len(at) - LANES
    for first in range(0, len(sums), block):
        for tree in range(len(forest.starts) - 1):
            nodes, ranks = forest.nodes[forest.starts[tree] : forest.starts[tree + 1]], forest.level_ranks[tree]
            count = 0
            for row in range(first, min(first + block, len(sums))):
                rows[U(count)], offsets[U(count)], at[U(count)] = row, row * cells.width, 0
                count += len(drawn) == 0 or not drawn[tree, U(row)]
            if len(ranks):
                for walk in range(count):
                    write_ranks(cells, ranks, rows[walk])
            descend(nodes, cells, offsets, None, at, count)
            for walk in range(count):
                if regression:
                    _add_mean(nodes[U(at[walk])]["cut"], target_range, spread, sums, U(rows[walk]))
                else:
                    _add_shares(nodes, at[walk], spread, sums, U(rows[walk]))


@inlined
def _add_mean(mean: float, target_range: tuple, spread: bool, sums: np.ndarray, row: np.uint64) -> None:
    scale, centre, radius = target_range
    first, second = two_parts(mean / scale)
    sums[row, 0] += first
    sums[row, 1] += second
    if spread:
        sums[row, 2] += spread_term(mean / scale, centre, radius)


@inlined
def _add_shares(nodes: np.ndarray, leaf: int, spread: bool, sums: np.ndarray, row: np.uint64) -> None:
    squares = 0.0
    while True:
        record = nodes[U(leaf)]
        sums[row, U(record["column"])] += record["cut"]
        squares += record["cut"] * record["cut"]
        leaf = -np.int64(record["child"])
        if leaf == 0:
            break
    if spread:
        sums[row, -1] += coarse(squares)
