"""A tree's out-of-bag rows, ordered so that the importance kernels can work node by node.

Those kernels add each row's part of an importance to totals[lines, buckets]. A line belongs to a predictor that some
tree splits on, and a bucket to a fixed set of rows. The sum over buckets is the importance, and their spread gives its
standard error.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import routine
from forest.kernels.descent import U

ROW = np.dtype([("target", np.float64), ("weight", np.float64), ("bucket", np.int64)])
SPAN = np.dtype([("first", np.int64), ("count", np.int64)])


class Bags(NamedTuple):
    """How a block of trees met some training rows."""

    rows: np.ndarray  # ROW records; a regression target is in units of the trees' scale
    draws: np.ndarray  # int32[trees, rows]
    leaves: np.ndarray  # int64[trees, rows]
    line_of: np.ndarray  # int64[predictors]
    n_classes: int


class Arrangement(NamedTuple):
    """Scratch that `arrange` fills for one tree."""

    out: np.ndarray  # int64: the out-of-bag rows, ascending
    order: np.ndarray  # int64: indices into `out`, in which the rows of every node are adjacent
    spans: np.ndarray  # a SPAN of `order` for each node


@routine
def arrange(nodes: np.ndarray, draws: np.ndarray, leaves: np.ndarray, arrangement: Arrangement) -> int:
    """Returns the number of out-of-bag rows."""
    out, order, spans = arrangement
    count = 0
    for row in range(len(draws)):
        out[U(count)] = row
        count += draws[row] == 0
    for index in range(len(nodes)):
        spans[index]["first"] = spans[index]["count"] = 0
    for position in range(count):
        spans[U(leaves[U(out[position])])]["count"] += 1
    for index in range(len(nodes) - 1, -1, -1):
        child = nodes[U(index)]["child"]
        if child > 0:
            spans[U(index)]["count"] = spans[U(child)]["count"] + spans[U(child + 1)]["count"]
    for index in range(len(nodes)):
        child, span = nodes[index]["child"], spans[index]
        if child > 0:
            spans[U(child)]["first"] = span["first"]
            spans[U(child + 1)]["first"] = span["first"] + spans[U(child)]["count"]
        else:
            span["first"] += span["count"]  # a leaf is filled from its end
    for position in range(count):
        leaf = spans[U(leaves[U(out[position])])]
        leaf["first"] -= 1
        order[U(leaf["first"])] = position
    return count
