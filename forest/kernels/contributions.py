"""Path-dependent TreeSHAP, as the integral of a gradient.

Let each predictor be known with chance t. At a split, a row goes its own way if the predictor is known, and otherwise
goes right with that side's share of the training weight. A predictor's Shapley value is the derivative of the tree's
expected value by that predictor's chance, integrated over t from 0 to 1 (Owen 1972). On a path with d distinct
predictors it is a polynomial of degree d - 1, so Gauss-Legendre quadrature on d / 2 points, rounded up, is exact.

Earlier splits on the same predictor change the chance that it is known. If the row's own way left the path at one of
them, it is 0. Otherwise it is t / (t + (1 - t) * cover), where `cover` multiplies the path's shares at those splits.
So, with `pull` as the row's own way (0 or 1) minus the right side's share, or 0 for a row that has left:

    chance of going right = share + known * pull
    contribution          = pull * integral of known' * chance of reaching the split * (right's value - left's value)

One depth-first walk carries the chance of reaching down, and the expected values up, for a block of rows. Each row has
a lane to itself, and the order of the walk depends on the tree alone, so a row's result never depends on the others.
"""

from typing import NamedTuple

import numpy as np

from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.descent import Routes, tree_ranks
from forest.kernels.lanes import LANES, filled, load, multiply_add, store, where
from forest.kernels.memory import Pointer, by_reference

BLOCK = 64  # rows that share a walk
_LEFT, _RIGHT, _NEITHER = 0, 1, -1

# A split on the walk's path. `side` is the child being visited, and `earlier` the level of the last split on the same
# predictor. Level 0 stands for no split: with a cover of 1 and zeros elsewhere, every row and all weight go its way.
STEP = np.dtype(
    [("node", np.int64), ("side", np.int64), ("earlier", np.int64), ("cover", np.float64), ("share", np.float64)]
)
# A node's training weight, and a bit for each output, modulo 64, that a leaf below it gives something to.
SUBTREE = np.dtype([("weight", np.float64), ("outputs", np.int64)])
# How a node is reached: the splits above it, the distinct predictors among those, and its share of the weight.
ORIGIN = np.dtype([("parent", np.int64), ("depth", np.int64), ("predictors", np.int64), ("chance", np.float64)])


class Ensemble(NamedTuple):
    routes: Routes
    leaf_weights: Pointer
    n_outputs: int
    unit: float  # leaves are divided by this, so that no sum overflows
    subtrees: Pointer  # scratch: SUBTREE for each node of one tree


class Survey(NamedTuple):
    depths: Pointer  # int64[trees]: the most splits on a path
    predictors: Pointer  # int64[trees]: the most distinct predictors on a path
    expected: Pointer  # float64[outputs]: the sum of the trees' means
    origins: Pointer  # scratch: ORIGIN for each node of one tree


class Quadrature(NamedTuple):
    counts: Pointer  # int64[trees]: how many points each needs
    width: int  # a multiple of LANES
    points: Pointer  # this and the next: float64[count, width], the rule of each count
    weights: Pointer


class Blocks(NamedTuple):
    n_rows: int
    n_columns: int
    level_counts: Pointer
    values: Pointer  # float64[blocks, columns, BLOCK]. A categorical column holds slots of `Trees.level_ranks`
    contributions: Pointer  # float64[blocks, outputs, columns, BLOCK]


class Path(NamedTuple):
    """Scratch, by the level of a split. The root's is 1."""

    steps: Pointer
    last_level: Pointer  # int64[columns]: of the path's last split on each, and zeros between walks
    ways: Pointer  # this and the next: float64[levels, BLOCK]
    pulls: Pointer
    known: Pointer  # this and the next: float64[levels, width]
    slopes: Pointer  # the derivative of `known`, times the point's weight
    reach: Pointer  # float64[levels, BLOCK / LANES, points, LANES]
    expected: Pointer  # the same for each level and side: the expected value of that child
    leaves: Pointer  # float64[2, LANES]


class _Walk(NamedTuple):
    """One tree, one output and one block of rows."""

    nodes: Pointer
    ranks: Pointer
    output: int
    n_points: int
    n_rows: int
    values: Pointer
    contributions: Pointer


@kernel
def survey_trees(whole_ensemble: Ensemble, whole_survey: Survey) -> None:
    """Fill in a survey of zeros."""
    ensemble, survey = by_reference(whole_ensemble), by_reference(whole_survey)
    routes, origins = ensemble.routes, survey.origins
    for tree in range(routes.n_trees):
        nodes, size = routes.nodes + routes.starts[tree], routes.starts[tree + 1] - routes.starts[tree]
        _sum_subtrees(ensemble, tree)
        for index in range(size):
            origin = origins[index]
            origin.parent, origin.depth, origin.predictors, origin.chance = -1, 0, 0, index == 0
        for index in range(size):
            node, origin = nodes[index], origins[index]
            if node.child > 0:
                _pass_to_children(nodes, origins, index, _right_share(ensemble.subtrees, node.child))
                continue
            survey.depths[tree] = max(survey.depths[tree], origin.depth)
            survey.predictors[tree] = max(survey.predictors[tree], origin.predictors)
            survey.expected[node.column] += origin.chance * (node.cut / ensemble.unit)
            if node.child < 0:
                origins[-node.child].chance = origin.chance


@inlined
def _pass_to_children(nodes: Pointer, origins: Pointer, index: int, right_share: float) -> None:
    origin, earlier = origins[index], origins[index].parent
    while earlier >= 0 and nodes[earlier].column >> 1 != nodes[index].column >> 1:
        earlier = origins[earlier].parent
    for side in range(2):
        child = origins[nodes[index].child + side]
        child.parent, child.predictors = index, origin.predictors + (earlier < 0)
        child.depth = max(
            child.depth, origin.depth + 1
        )  # it sizes the scratch, even if a file gives a node two parents
        child.chance = origin.chance * _share_of(side, right_share)


@routine
def _sum_subtrees(ensemble: Ensemble, tree: int) -> None:
    first, subtrees = ensemble.routes.starts[tree], ensemble.subtrees
    nodes = ensemble.routes.nodes + first
    for index in range(ensemble.routes.starts[tree + 1] - first - 1, -1, -1):  # children come after their parent
        node, subtree = nodes[index], subtrees[index]
        if node.child > 0:
            left, right = subtrees[node.child], subtrees[node.child + 1]
            subtree.weight, subtree.outputs = left.weight + right.weight, left.outputs | right.outputs
        else:
            subtree.weight = ensemble.leaf_weights[first + index]
            subtree.outputs = np.int64(node.cut != 0) << (node.column & 63)
            if node.child < 0:
                subtree.outputs |= subtrees[-node.child].outputs


@inlined
def _right_share(subtrees: Pointer, left: int) -> float:
    both = subtrees[left].weight + subtrees[left + 1].weight
    return subtrees[left + 1].weight / both if both > 0 else 0.5


@inlined
def _share_of(side: int, right_share: float) -> float:
    return right_share if side == _RIGHT else 1 - right_share


@kernel
def add_contributions(whole_ensemble: Ensemble, whole_rules: Quadrature, all_blocks: Blocks, scratch: Path) -> None:
    ensemble, rules = by_reference(whole_ensemble), by_reference(whole_rules)
    blocks, path = by_reference(all_blocks), by_reference(scratch)
    routes, n_columns = ensemble.routes, blocks.n_columns
    for tree in range(routes.n_trees):
        _sum_subtrees(ensemble, tree)
        nodes, ranks = routes.nodes + routes.starts[tree], tree_ranks(routes, tree)
        for output in range(ensemble.n_outputs):
            if not _needs_visit(ensemble, nodes, 0, output):
                continue
            for first in range(0, blocks.n_rows, BLOCK):
                values = blocks.values + first * n_columns
                contributions = blocks.contributions + (first * ensemble.n_outputs + output * BLOCK) * n_columns
                n_rows = min(BLOCK, blocks.n_rows - first)
                walk = _Walk(nodes, ranks, output, rules.counts[tree], n_rows, values, contributions)
                _walk_tree(ensemble, rules, blocks, path, walk)


@inlined
def _needs_visit(ensemble: Ensemble, nodes: Pointer, index: int, output: int) -> bool:
    """A subtree that gives the output nothing counts as a leaf. With many classes, most do."""
    return nodes[index].child > 0 and (ensemble.subtrees[index].outputs >> (output & 63)) & 1 == 1


@inlined
def _walk_tree(ensemble: Ensemble, rules: Quadrature, blocks: Blocks, path: Path, walk: _Walk) -> None:
    root_reach = path.reach + walk.n_points * BLOCK
    for at in range(0, walk.n_points * BLOCK, LANES):
        store(root_reach + at, 1.0)
    level = 1
    _enter(ensemble, rules, blocks, path, walk, level, 0)
    while level > 0:
        step = path.steps[level]
        if step.side == _RIGHT:
            _leave(ensemble, rules, path, walk, level)
            level -= 1
            continue
        step.side += 1
        child = walk.nodes[step.node].child + step.side
        if _needs_visit(ensemble, walk.nodes, child, walk.output):
            _reach_child(rules, path, walk, level)
            level += 1
            _enter(ensemble, rules, blocks, path, walk, level, child)


@inlined
def _enter(
    ensemble: Ensemble, rules: Quadrature, blocks: Blocks, path: Path, walk: _Walk, level: int, index: int
) -> None:
    """Put a split on the path, with each row's way and pull, and the chance that its predictor is known."""
    node, step = walk.nodes[index], path.steps[level]
    predictor = node.column >> 1
    step.node, step.side, step.earlier = index, _NEITHER, path.last_level[predictor]
    path.last_level[predictor] = level
    earlier = path.steps[step.earlier]
    cover, share = earlier.cover * _share_of(earlier.side, earlier.share), _right_share(ensemble.subtrees, node.child)
    step.cover, step.share = cover, share

    for point in range(0, walk.n_points, LANES):
        rule, own = walk.n_points * rules.width + point, level * rules.width + point
        chance = load(rules.points + rule)
        inverse = 1.0 / multiply_add(chance, 1 - cover, cover)
        store(path.known + own, chance * inverse)
        store(path.slopes + own, load(rules.weights + rule) * cover * inverse * inverse)

    values, ways, pulls = walk.values + predictor * BLOCK, path.ways + level * BLOCK, path.pulls + level * BLOCK
    if blocks.level_counts[predictor] >= 0:
        for row in range(walk.n_rows):
            ways[row] = walk.ranks[np.int64(values[row])]
        values = ways
    earlier_ways, earlier_side = path.ways + step.earlier * BLOCK, earlier.side
    cut, missing_way = node.cut, filled(np.float64(node.column & 1))
    for row in range(0, walk.n_rows, LANES):
        value, on_path = load(values + row), load(earlier_ways + row) == earlier_side
        way = where(value > cut, _RIGHT, where(value <= cut, _LEFT, missing_way))
        store(ways + row, where(on_path, way, _NEITHER))
        store(pulls + row, where(on_path, way - share, 0))


@inlined
def _reach_child(rules: Quadrature, path: Path, walk: _Walk, level: int) -> None:
    step, size = path.steps[level], walk.n_points * BLOCK
    share, sign = _share_of(step.side, step.share), 2.0 * step.side - 1
    known, pulls, reach = path.known + level * rules.width, path.pulls + level * BLOCK, path.reach + level * size
    for row in range(0, walk.n_rows, LANES):
        pull = load(pulls + row) * sign
        for point in range(walk.n_points):
            store(reach + size, load(reach) * multiply_add(pull, known[point], share))
            reach = reach + LANES


@inlined
def _leave(ensemble: Ensemble, rules: Quadrature, path: Path, walk: _Walk, level: int) -> None:
    """Add the split's contribution, and hand its expected value to its parent."""
    step, size = path.steps[level], walk.n_points * BLOCK
    predictor, share = walk.nodes[step.node].column >> 1, step.share
    path.last_level[predictor] = step.earlier
    left, left_stride = _child_values(ensemble, path, walk, level, _LEFT)
    right, right_stride = _child_values(ensemble, path, walk, level, _RIGHT)
    expected = path.expected + (2 * (level - 1) + path.steps[level - 1].side) * size
    known, slopes = path.known + level * rules.width, path.slopes + level * rules.width
    pulls, reach = path.pulls + level * BLOCK, path.reach + level * size
    contributions = walk.contributions + predictor * BLOCK
    for row in range(0, walk.n_rows, LANES):
        pull, integral = load(pulls + row), filled(0.0)
        for point in range(walk.n_points):
            left_value = load(left)
            rise = load(right) - left_value
            integral = multiply_add(load(reach) * slopes[point], rise, integral)
            store(expected, multiply_add(multiply_add(pull, known[point], share), rise, left_value))
            left, right, reach, expected = left + left_stride, right + right_stride, reach + LANES, expected + LANES
        store(contributions + row, multiply_add(pull, integral, load(contributions + row)))


@inlined
def _child_values(ensemble: Ensemble, path: Path, walk: _Walk, level: int, side: int) -> tuple[Pointer, int]:
    """Where a child's expected values are, and the stride between them. A leaf has one for all rows and points."""
    nodes = walk.nodes
    index = np.int64(nodes[path.steps[level].node].child + side)
    if _needs_visit(ensemble, nodes, index, walk.output):
        return path.expected + (2 * level + side) * walk.n_points * BLOCK, LANES
    while nodes[index].child < 0 and nodes[index].column != walk.output:
        index = -nodes[index].child
    gives = nodes[index].child <= 0 and nodes[index].column == walk.output
    store(path.leaves + side * LANES, nodes[index].cut / ensemble.unit if gives else 0.0)
    return path.leaves + side * LANES, 0
