"""What many trees together say of a row when one source's values come from a donor row.

A source is a predictor, or several that move together. The row's path is unchanged until a split on the source sends
the donor's value the other way, so only from there, and only then, is the row routed again. All walks take one step at
a time and without a branch, so their loads overlap and the work does not grow with the size of a tree.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.descent import LANES, Matrix, Routes, descend, goes_right, write_ranks
from forest.kernels.memory import Pointer, by_reference

BATCH = 256  # rows that go down a tree together


class Shifts(NamedTuple):
    routes: Routes
    # In layers of `n_rows`: the rows, their donors, then for each source of several predictors the rows with its
    # values from the donors.
    matrix: Matrix
    n_rows: int
    n_layers: int
    n_lines: int  # line 0 is the row as it is, and each source has a later one
    n_outputs: int
    line_of: Pointer  # int64[predictors]: 0 for one that stays as it is
    layer_of: Pointer  # int64[predictors]: the layer that a detour reads, but for this predictor
    skipped: Pointer  # bool[trees, rows]
    per_scale: float
    sums: Pointer  # float64[rows, lines, outputs]: line 0 gets the leaves, and the others how those change
    # int32[rows, lines]: one more than the last tree in which the source took the row off its path. In line 0 it is
    # the number of trees, so that no detour is made.
    strayed: Pointer
    # Scratch, zeros at first:
    leaves: Pointer  # int64[rows]
    rows: Pointer  # this and the next: int64[BATCH], for the walks that are still on their way
    places: Pointer
    owners: Pointer  # this and the rest: [2 x BATCH + LANES], for the detours that wait to be finished
    offsets: Pointer
    swaps: Pointer
    at: Pointer


@kernel
def add_shifts(shifts: Shifts) -> None:
    work = by_reference(shifts)
    for tree in range(work.routes.n_trees):
        skipped, count = work.skipped + tree * work.n_rows, 0
        for row in range(work.n_rows):
            work.rows[count] = row
            count += not skipped[row]
            if count == BATCH or row == work.n_rows - 1:
                _add_own_leaves(work, tree, count)
                _add_detours(work, tree, count)
                count = 0


@routine
def _add_own_leaves(work: Shifts, tree: int, count: int) -> None:
    nodes = work.routes.nodes + work.routes.starts[tree]
    if work.matrix.n_categorical:
        for layer in range(work.n_layers):
            for walk in range(count):
                work.places[walk] = layer * work.n_rows + work.rows[walk]
            write_ranks(work.routes, tree, work.matrix, work.places, count)
    for walk in range(count):
        work.offsets[walk], work.at[walk] = work.rows[walk] * work.matrix.width, 0
    descend(work.routes, tree, work.matrix, work.offsets, None, work.at, count)
    for walk in range(count):
        row = work.rows[walk]
        work.leaves[row], work.places[walk] = work.at[walk], 0
        _add_leaf(nodes, work.at[walk], work.per_scale, work.sums + row * work.n_lines * work.n_outputs)


@routine
def _add_detours(work: Shifts, tree: int, count: int) -> None:
    nodes, values = work.routes.nodes + work.routes.starts[tree], work.matrix.values
    rows, places, strayed, line_of = work.rows, work.places, work.strayed, work.line_of
    owners, swaps, at = work.owners, work.swaps, work.at
    width, shift, n_lines, waiting = work.matrix.width, work.matrix.shift, work.n_lines, 0
    donors = values + work.n_rows * width
    while count and nodes[0].child > 0:
        going_on = 0
        for walk in range(count):
            row, node = rows[walk], nodes[places[walk]]
            column, child = np.int64(node.column), np.int64(node.child)
            entry, mark = row * width + (column >> shift), row * n_lines + line_of[column >> 1]
            right = np.int64(goes_right(values[entry], node.cut))
            differs = right ^ np.int64(goes_right(donors[entry], node.cut))
            # Both lists are written at every step, and grow only where the entry belongs in them.
            owners[waiting], at[waiting] = row, child + 1 - right
            swaps[waiting].predictor = column >> 1
            waiting += int(differs & np.int64(strayed[mark] <= tree))
            strayed[mark] = max(strayed[mark], differs * (tree + 1))
            rows[going_on], places[going_on] = row, child + right
            going_on += nodes[child + right].child > 0
        count = going_on
        if waiting >= BATCH or count == 0:
            _finish_detours(work, tree, waiting)
            waiting = 0


@routine
def _finish_detours(work: Shifts, tree: int, count: int) -> None:
    nodes, layer_size = work.routes.nodes + work.routes.starts[tree], work.n_rows * work.matrix.width
    for walk in range(count):
        layer = work.layer_of[work.swaps[walk].predictor]
        work.offsets[walk] = layer * layer_size + work.owners[walk] * work.matrix.width
        work.swaps[walk].distance = (1 - layer) * layer_size
    for walk in range(count, count + LANES):  # the idle lanes must read within the matrix
        work.offsets[walk] = work.swaps[walk].distance = 0
    descend(work.routes, tree, work.matrix, work.offsets, work.swaps, work.at, count)
    for walk in range(count):
        row = work.owners[walk]
        sums = work.sums + (row * work.n_lines + work.line_of[work.swaps[walk].predictor]) * work.n_outputs
        if work.n_outputs == 1:
            sums[0] += nodes[work.at[walk]].cut * work.per_scale - nodes[work.leaves[row]].cut * work.per_scale
        else:
            _add_leaf(nodes, work.at[walk], work.per_scale, sums)
            _add_leaf(nodes, work.leaves[row], -work.per_scale, sums)


@inlined
def _add_leaf(nodes: Pointer, index: int, factor: float, sums: Pointer) -> None:
    while True:
        leaf = nodes[index]
        sums[leaf.column] += factor * leaf.cut
        index = -leaf.child
        if index == 0:
            return
