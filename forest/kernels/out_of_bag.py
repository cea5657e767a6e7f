"""A tree's out-of-bag rows, ordered so that the importance kernels can work node by node.

Those kernels add each row's part of an importance to totals[lines, buckets]. A line belongs to a predictor that some
tree splits on, and a bucket to a fixed set of rows. The sum over buckets is the importance, and their spread gives its
standard error.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import routine
from forest.kernels.descent import Routes
from forest.kernels.memory import Pointer

ROW = np.dtype([("target", np.float64), ("weight", np.float64), ("bucket", np.int64)])
SPAN = np.dtype([("first", np.int32), ("count", np.int32)])


class Bags(NamedTuple):
    """How a block of trees met some training rows."""

    n_rows: int
    n_classes: int
    n_buckets: int
    rows: Pointer  # ROW records; a regression target is in units of the trees' scale
    draws: Pointer  # int32[trees, rows]
    leaves: Pointer  # int32[trees, rows]
    line_of: Pointer  # int64[predictors]
    # Scratch that `arrange` fills for one tree:
    out: Pointer  # int64: the out-of-bag rows, ascending
    order: Pointer  # int64: indices into `out`, such that the rows of every node are adjacent
    spans: Pointer  # a SPAN of `order` for each node


@routine
def arrange(routes: Routes, tree: int, bags: Bags) -> int:
    """Returns the number of out-of-bag rows."""
    nodes, size = routes.nodes + routes.starts[tree], routes.starts[tree + 1] - routes.starts[tree]
    draws, leaves = bags.draws + tree * bags.n_rows, bags.leaves + tree * bags.n_rows
    out, order, spans, count = bags.out, bags.order, bags.spans, 0
    for row in range(bags.n_rows):
        out[count] = row
        count += draws[row] == 0
    for index in range(size):
        spans[index].first = spans[index].count = 0
    for position in range(count):
        spans[leaves[out[position]]].count += 1
    for index in range(size - 1, -1, -1):
        child = nodes[index].child
        if child > 0:
            spans[index].count = spans[child].count + spans[child + 1].count
    for index in range(size):
        child, span = nodes[index].child, spans[index]
        if child > 0:
            spans[child].first, spans[child + 1].first = span.first, span.first + spans[child].count
        else:
            span.first += span.count  # a leaf is filled from its end
    for position in range(count):
        leaf = spans[leaves[out[position]]]
        leaf.first -= 1
        order[leaf.first] = position
    return count
