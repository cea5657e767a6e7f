"""Finding rows' leaves in stored trees, and adding up what those leaves say."""

from typing import NamedTuple

from forest.kernels.compile import inlined, kernel
from forest.kernels.descent import Matrix, Routes, descend, write_ranks
from forest.kernels.memory import Pointer, by_reference
from forest.kernels.nodes import coarse, spread_term, two_parts


class Walks(NamedTuple):
    """Scratch for a block of rows, which goes through every tree before the next block starts."""

    block: int
    rows: Pointer  # this and the next two: int64[block + LANES], zeros at first
    offsets: Pointer
    at: Pointer


class Sums(NamedTuple):
    """Where leaves are added up, in the form of a tally."""

    values: Pointer  # float64[rows, channels]
    n_channels: int
    means: bool  # a forest's means are added in two exact parts; class shares and boosted scores as they are
    spread: bool
    scale: float  # this and the next two: the target's range
    centre: float
    radius: float
    out_of_bag: bool  # if so, a tree passes over the rows that it drew
    drawn: Pointer  # bool[trees, rows]


@kernel
def find_leaves(all_routes: Routes, whole_matrix: Matrix, scratch: Walks, leaves_by_tree: Pointer) -> None:
    """Fill leaves_by_tree[trees, rows]."""
    routes, matrix, walks = by_reference(all_routes), by_reference(whole_matrix), by_reference(scratch)
    for first in range(0, matrix.n_rows, walks.block):
        count = min(walks.block, matrix.n_rows - first)
        for tree in range(routes.n_trees):
            for walk in range(count):
                walks.rows[walk] = first + walk
            _walk_from_root(routes, tree, matrix, walks, count)
            for walk in range(count):
                leaves_by_tree[tree, first + walk] = walks.at[walk]


@kernel
def add_leaves(all_routes: Routes, whole_matrix: Matrix, scratch: Walks, totals: Sums) -> None:
    routes, matrix, walks = by_reference(all_routes), by_reference(whole_matrix), by_reference(scratch)
    sums, rows = by_reference(totals), walks.rows
    for first in range(0, matrix.n_rows, walks.block):
        for tree in range(routes.n_trees):
            count, drawn = 0, sums.drawn + tree * matrix.n_rows
            for row in range(first, min(first + walks.block, matrix.n_rows)):
                rows[count] = row
                count += not (sums.out_of_bag and drawn[row])
            _walk_from_root(routes, tree, matrix, walks, count)
            nodes = routes.nodes + routes.starts[tree]
            if sums.means:
                _add_means(nodes, rows, walks.at, count, sums)
            elif sums.n_channels == 1:  # no store's address waits for a leaf, so loads overlap
                for walk in range(count):
                    sums.values[rows[walk]] += nodes[walks.at[walk]].cut
            else:
                _add_by_output(nodes, rows, walks.at, count, sums)


@inlined
def _walk_from_root(routes: Routes, tree: int, matrix: Matrix, walks: Walks, count: int) -> None:
    rows, offsets, at, width = walks.rows, walks.offsets, walks.at, matrix.width
    for walk in range(count):
        offsets[walk], at[walk] = rows[walk] * width, 0
    write_ranks(routes, tree, matrix, rows, count)
    descend(routes, tree, matrix, offsets, None, at, count)


@inlined
def _add_means(nodes: Pointer, rows: Pointer, leaves: Pointer, count: int, sums: Sums) -> None:
    for walk in range(count):
        mean, channels = nodes[leaves[walk]].cut / sums.scale, sums.values + rows[walk] * sums.n_channels
        first, second = two_parts(mean)
        channels[0] += first
        channels[1] += second
        if sums.spread:
            channels[2] += spread_term(mean, sums.centre, sums.radius)


@inlined
def _add_by_output(nodes: Pointer, rows: Pointer, leaves: Pointer, count: int, sums: Sums) -> None:
    for walk in range(count):
        index, squares, channels = leaves[walk], 0.0, sums.values + rows[walk] * sums.n_channels
        while True:
            leaf = nodes[index]
            channels[leaf.column] += leaf.cut
            squares += leaf.cut * leaf.cut
            index = -leaf.child
            if index == 0:
                break
        if sums.spread:
            channels[sums.n_channels - 1] += coarse(squares)
