"""Zhou and Hooker's corrected importance: each split's fall in impurity, measured against out-of-bag rows.

A node scores a target y by its in-bag share of class y, or by minus the squared distance of y from its in-bag mean.
Both are linear in y's features: one-hot, or (1, y, y squared). A split's corrected gain is then the sum over its two
children of

    in-bag share of the tree x (the child's mean score of its own OOB rows - its mean score of the parent's OOB rows).

With unequal weights, a child's OOB weight is inferred from its number of OOB rows instead of summed. Dividing by the
sum would bias a noise column whenever the weights depend on the target. With equal weights the two are the same.
"""

from typing import NamedTuple

from forest.kernels.compile import inlined, kernel
from forest.kernels.descent import Routes
from forest.kernels.memory import Pointer, by_reference
from forest.kernels.out_of_bag import Bags, arrange

# A node's sums: these three, then its in-bag sums of features (later, its scores), then its OOB sums of features.
DRAWS, IN_WEIGHT, OUT_WEIGHT, FEATURES = range(4)


class Correction(NamedTuple):
    routes: Routes
    bags: Bags
    weights: Pointer  # float64[trees, rows]: in the bag
    centre: float  # taken off a regression target, to keep its squares precise
    n_features: int
    sums: Pointer  # scratch: float64[nodes, FEATURES + 2 x features]
    slopes: Pointer  # scratch: float64[features]
    totals: Pointer


@kernel
def add_corrected(correction: Correction) -> None:
    work = by_reference(correction)
    routes, spans, width = work.routes, work.bags.spans, FEATURES + 2 * work.n_features
    for tree in range(routes.n_trees):
        nodes, size = routes.nodes + routes.starts[tree], routes.starts[tree + 1] - routes.starts[tree]
        arrange(routes, tree, work.bags)
        _sum_leaves(work, tree, size)
        _score_nodes(work, nodes, size)
        for index in range(size):
            left = nodes[index].child
            if left <= 0 or spans[left].count == 0 or spans[left + 1].count == 0:
                continue
            parent = work.sums + index * width
            totals = work.totals + work.bags.line_of[nodes[index].column >> 1] * work.bags.n_buckets
            parent_factor = parent[IN_WEIGHT] / (work.sums[IN_WEIGHT] * parent[OUT_WEIGHT])
            per_draw = parent_factor * spans[index].count / parent[DRAWS]
            for child in range(left, left + 2):
                own, level = work.sums + child * width, 0.0
                factor = per_draw * own[DRAWS] / spans[child].count
                # The parent's term sums to zero over its rows. It takes from each row's part what the children share.
                for feature in range(work.n_features):
                    slope = factor * own[FEATURES + feature] - parent_factor * parent[FEATURES + feature]
                    work.slopes[feature] = slope
                    level += slope * parent[FEATURES + work.n_features + feature]
                _add_rows(work, spans[child].first, spans[child].count, level / parent[OUT_WEIGHT], totals)


@inlined
def _add_rows(work: Correction, first: int, count: int, level: float, totals: Pointer) -> None:
    rows, out, order, slopes = work.bags.rows, work.bags.out, work.bags.order, work.slopes
    for position in range(first, first + count):
        row = rows[out[order[position]]]
        y = row.target - work.centre
        score = slopes[int(y)] if work.bags.n_classes else slopes[0] + y * (slopes[1] + y * slopes[2])
        totals[row.bucket] += row.weight * (score - level)


@inlined
def _sum_leaves(work: Correction, tree: int, size: int) -> None:
    bags, sums, width = work.bags, work.sums, FEATURES + 2 * work.n_features
    draws, leaves = bags.draws + tree * bags.n_rows, bags.leaves + tree * bags.n_rows
    weights = work.weights + tree * bags.n_rows
    for field in range(size * width):
        sums[field] = 0.0
    for row in range(bags.n_rows):
        leaf, y, is_out = sums + leaves[row] * width, bags.rows[row].target - work.centre, int(draws[row] == 0)
        weight, features = weights[row] + is_out * bags.rows[row].weight, leaf + FEATURES + is_out * work.n_features
        leaf[DRAWS] += draws[row]
        leaf[IN_WEIGHT + is_out] += weight
        if bags.n_classes:
            features[int(y)] += weight
        else:
            features[0] += weight
            features[1] += weight * y
            features[2] += weight * y * y


@inlined
def _score_nodes(work: Correction, nodes: Pointer, size: int) -> None:
    """Carry the leaves' sums up the tree, then turn the in-bag ones into scores."""
    width = FEATURES + 2 * work.n_features
    for index in range(size - 1, -1, -1):
        if nodes[index].child > 0:
            own, left = work.sums + index * width, work.sums + nodes[index].child * width
            for field in range(width):
                own[field] = left[field] + left[width + field]
    for index in range(size):
        scores, per_weight = work.sums + (index * width + FEATURES), 1.0 / work.sums[index * width + IN_WEIGHT]
        if work.bags.n_classes:
            for feature in range(work.n_features):
                scores[feature] *= per_weight
        else:
            mean = scores[1] * per_weight
            scores[0], scores[1], scores[2] = -mean * mean, 2 * mean, -1.0
