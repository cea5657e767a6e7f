"""Permutation importance: the rise in a tree's out-of-bag loss when one predictor's values change rows.

Each out-of-bag row takes the predictor's value from a donor among them. Its path is unchanged until a split on that
predictor sends the donor's value the other way, so only from there, and only then, is the row routed again.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.descent import LANES, Cells, Forest, U, descend, goes_right, write_ranks
from forest.kernels.out_of_bag import Arrangement, Bags, arrange

WALKER = np.dtype([("row", np.int64), ("donor_offset", np.int64), ("loss", np.float64)])


class Detours(NamedTuple):
    """Scratch: rows that wait to be routed again, as walks for `descend`."""

    positions: np.ndarray  # int64: of the row in the arrangement
    offsets: np.ndarray
    swaps: np.ndarray
    at: np.ndarray


@kernel
def add_permutation(
    forest: Forest,
    cells: Cells,
    bags: Bags,
    scale: float,
    turns: np.ndarray,
    per_weight: np.ndarray,
    arrangement: Arrangement,
    walkers: np.ndarray,
    gone: np.ndarray,
    detours: Detours,
    by_tree: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Also adds each tree's own figures to by_tree[trees, lines].

    The rows are in random order, so rotating them by a tree's share of a turn shuffles them. `per_weight` is one over
    each tree's OOB weight. The bits of gone[lines, words] mark the positions that have left their path.
    """
    out, order, spans = arrangement
    positions, offsets, swaps, at = detours
    values, line_of = cells.values, bags.line_of
    for tree in range(len(turns)):
        nodes, leaves = forest.nodes[forest.starts[tree] : forest.starts[tree + 1]], bags.leaves[tree]
        ranks, count = forest.level_ranks[tree], arrange(nodes, bags.draws[tree], leaves, arrangement)
        rotation = 1 + np.int64(turns[tree] * (count - 1))
        for position in range(count):
            row, donor, walker = out[U(order[position])], order[position] + rotation, walkers[position]
            walker["row"], walker["donor_offset"] = row, out[U(donor - count * (donor >= count))] * cells.width
            walker["loss"] = _loss(nodes, leaves[U(row)], bags.rows[U(row)]["target"], bags.n_classes, scale)
        if len(ranks):
            for position in range(count):
                write_ranks(cells, ranks, out[position])
        for line in range(len(gone)):
            for word in range((count + 63) >> 6):
                gone[line, word] = 0

        waiting = 0
        for index in range(len(nodes)):  # parents come before their children
            node = nodes[index]
            if node["child"] <= 0:
                continue
            predictor, cell = node["column"] >> 1, node["column"] >> cells.shift
            line = line_of[U(predictor)]
            for side in range(2):
                span = spans[U(node["child"] + side)]
                first, end = span["first"], span["first"] + span["count"]
                while first < end:
                    word, stop, strays = first >> 6, min(end, (first | 63) + 1), U(0)
                    for position in range(U(first), U(stop)):
                        right = goes_right(values[U(walkers[position]["donor_offset"] + cell)], node["cut"])
                        strays |= U(np.int64(right) ^ side) << (position & U(63))
                    strays &= ~gone[U(line), U(word)]
                    gone[U(line), U(word)] |= strays
                    while strays:
                        stray, walk = 64 * word + np.int64(trailing_zeros(strays)), U(waiting)
                        positions[walk], at[walk] = stray, node["child"] + 1 - side
                        offsets[walk] = walkers[U(stray)]["row"] * cells.width
                        swaps[walk]["predictor"] = predictor
                        swaps[walk]["distance"] = walkers[U(stray)]["donor_offset"] - offsets[walk]
                        strays &= strays - U(1)
                        waiting += 1
                    if waiting + 64 + LANES > len(at):
                        _finish(
                            nodes,
                            cells,
                            bags,
                            scale,
                            per_weight[tree],
                            walkers,
                            detours,
                            waiting,
                            by_tree[tree],
                            totals,
                        )
                        waiting = 0
                    first = stop
        _finish(nodes, cells, bags, scale, per_weight[tree], walkers, detours, waiting, by_tree[tree], totals)


@routine
def _finish(
    nodes: np.ndarray,
    cells: Cells,
    bags: Bags,
    scale: float,
    per_weight: float,
    walkers: np.ndarray,
    detours: Detours,
    count: int,
    by_line: np.ndarray,
    totals: np.ndarray,
) -> None:
    positions, offsets, swaps, at = detours
    descend(nodes, cells, offsets, swaps, at, count)
    for walk in range(count):
        walker, line = walkers[U(positions[walk])], U(bags.line_of[swaps[walk]["predictor"]])
        row = bags.rows[U(walker["row"])]
        loss = _loss(nodes, at[walk], row["target"], bags.n_classes, scale)
        rise = (loss - walker["loss"]) * row["weight"] * per_weight
        totals[line, U(row["bucket"])] += rise
        by_line[line] += rise


@inlined
def _loss(nodes: np.ndarray, leaf: int, target: float, n_classes: int, scale: float) -> float:
    """Squared error or Brier score, less a constant."""
    if n_classes <= 2:
        error = nodes[U(leaf)]["cut"] / scale - target
        return error * error
    loss = 0.0
    while True:
        record = nodes[U(leaf)]
        loss += record["cut"] * (record["cut"] - 2.0 * (record["column"] == target))
        leaf = -np.int64(record["child"])
        if leaf == 0:
            return loss
