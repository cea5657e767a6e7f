"""Zhou and Hooker's corrected importance: each split's fall in impurity, measured against out-of-bag rows.

A node scores a target y by its in-bag share of class y, or by minus the squared distance of y from its in-bag mean.
Both are linear in y's features: one-hot, or (1, y, y squared). A split's corrected gain is then the sum over its two
children of

    in-bag share of the tree x (the child's mean score of its own OOB rows - its mean score of the parent's OOB rows).

With unequal weights, a child's OOB weight is inferred from its number of OOB rows instead of summed. Dividing by the
sum would bias a noise column whenever the weights depend on the target. With equal weights the two are the same.
"""

import numpy as np

from forest.kernels.compile import inlined, kernel
from forest.kernels.descent import Forest, U
from forest.kernels.out_of_bag import Arrangement, Bags, arrange

# A node's row of `sums`: these three, then its in-bag sums of features (later, its scores), then its OOB sums.
DRAWS, IN_WEIGHT, OUT_WEIGHT, FEATURES = range(4)


@kernel
def add_corrected(
    forest: Forest,
    bags: Bags,
    weights: np.ndarray,
    centre: float,
    arrangement: Arrangement,
    sums: np.ndarray,
    slopes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`weights` are the in-bag ones, [trees, rows]. sums[nodes, FEATURES + 2 x features] and `slopes` are scratch."""
    out, order, spans = arrangement
    rows, features, regression = bags.rows, len(slopes), bags.n_classes == 0
    for tree in range(len(weights)):
        nodes, draws, leaves = (
            forest.nodes[forest.starts[tree] : forest.starts[tree + 1]],
            bags.draws[tree],
            bags.leaves[tree],
        )
        arrange(nodes, draws, leaves, arrangement)
        _sum_nodes(nodes, rows, draws, weights[tree], leaves, regression, centre, sums)
        for index in range(len(nodes)):
            left, parent = np.int64(nodes[index]["child"]), U(index)
            if left <= 0 or not (_is_usable(spans, sums, U(left)) and _is_usable(spans, sums, U(left + 1))):
                continue
            line = U(bags.line_of[U(nodes[index]["column"] >> 1)])
            parent_factor = sums[parent, IN_WEIGHT] / (sums[0, IN_WEIGHT] * sums[parent, OUT_WEIGHT])
            per_draw = parent_factor * spans[index]["count"] / sums[parent, DRAWS]
            for child in range(U(left), U(left + 2)):
                span = spans[child]
                factor, level = per_draw * sums[child, DRAWS] / span["count"], 0.0
                # The parent's term sums to zero over its rows. It takes out of each row's part what the children share.
                for feature in range(features):
                    at = U(FEATURES + feature)
                    slopes[feature] = factor * sums[child, at] - parent_factor * sums[parent, at]
                    level += slopes[feature] * sums[parent, at + U(features)]
                level /= sums[parent, OUT_WEIGHT]
                for position in range(U(span["first"]), U(span["first"] + span["count"])):
                    row = rows[U(out[U(order[position])])]
                    y = row["target"] - centre
                    score = slopes[0] + y * (slopes[1] + y * slopes[2]) if regression else slopes[U(np.int64(y))]
                    totals[line, U(row["bucket"])] += row["weight"] * (score - level)


@inlined
def _is_usable(spans: np.ndarray, sums: np.ndarray, node: np.uint64) -> bool:
    return spans[node]["count"] > 0 and sums[node, IN_WEIGHT] > 0


@inlined
def _sum_nodes(
    nodes: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    weights: np.ndarray,
    leaves: np.ndarray,
    regression: bool,
    centre: float,
    sums: np.ndarray,
) -> None:
    width = sums.shape[1]
    features = (width - FEATURES) // 2
    for index in range(len(nodes)):
        for field in range(width):
            sums[index, field] = 0.0
    for row in range(len(rows)):
        leaf, y, is_out = U(leaves[row]), rows[row]["target"] - centre, np.int64(draws[row] == 0)
        weight, first = weights[row] + is_out * rows[row]["weight"], U(FEATURES + is_out * features)
        sums[leaf, DRAWS] += draws[row]
        sums[leaf, U(IN_WEIGHT + is_out)] += weight
        if regression:
            sums[leaf, first] += weight
            sums[leaf, first + U(1)] += weight * y
            sums[leaf, first + U(2)] += weight * y * y
        else:
            sums[leaf, first + U(np.int64(y))] += weight
    for index in range(len(nodes) - 1, -1, -1):
        child = nodes[U(index)]["child"]
        if child > 0:
            for field in range(width):
                sums[U(index), field] = sums[U(child), field] + sums[U(child + 1), field]
    for index in range(len(nodes)):
        per_weight = 1.0 / sums[index, IN_WEIGHT]
        if regression:
            mean = sums[index, FEATURES + 1] * per_weight
            sums[index, FEATURES], sums[index, FEATURES + 1], sums[index, FEATURES + 2] = -mean * mean, 2 * mean, -1.0
        else:
            for feature in range(features):
                sums[index, U(FEATURES + feature)] *= per_weight
