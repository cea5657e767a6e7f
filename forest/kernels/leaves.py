"""What a node predicts, and where that goes: into the stored tree, or into the scored rows' tally."""

from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import trailing_zeros
from forest.kernels.layout import Work
from forest.kernels.memory import Record
from forest.kernels.monotone import clipped
from forest.kernels.nodes import coarse, spread_term, two_parts

_LIGHTEST = 2.0**-126  # a leaf's weight stays above 0 in float32


@inlined
def end_branch(work: Work, node: Record, branch: Record, last: int, rules: int) -> None:
    """Make the summarised node a leaf, for the branch's numvars up to `last` and the stop rules with these bits."""
    outputs, values = work.search.leaf_outputs, work.search.leaf_values
    if work.settings.unweighted_leaves:
        _remove_class_weights(work, node)
    if work.settings.monotone:
        count, outputs[0], values[0] = 1, 0, _monotone_value(work, clipped(node.mean, branch))
    elif work.table.n_classes:
        count = _class_shares(work, node)
    else:
        count, outputs[0], values[0] = 1, 0, node.mean
    if work.store.wanted:
        _store_leaf(work, node, branch, count)
    else:
        _tally_leaf(work, branch, last, rules, count)


@routine
def _remove_class_weights(work: Work, node: Record) -> None:
    search, node.weight = work.search, 0.0
    for slot in range(node.n_present):
        search.class_weights[slot] /= work.rules.class_factors[search.present[slot]]
        node.weight += search.class_weights[slot]


@routine
def _monotone_value(work: Work, value: float) -> float:
    """A leaf's output, given the node's clipped value. No step can reverse two values, even by rounding."""
    if not work.table.n_classes:
        return value
    if work.settings.unweighted_leaves:
        value = 1 / (1 + (1 / value - 1) * (work.rules.class_factors[1] / work.rules.class_factors[0]))
    if work.settings.combine_vote:
        return 0.5 if value == 0.5 else 1.0 * (value > 0.5)
    return coarse(value)


@inlined
def _class_shares(work: Work, node: Record) -> int:
    search, outputs, values = work.search, work.search.leaf_outputs, work.search.leaf_values
    count, heaviest = 0, 0.0
    if work.settings.combine_vote:
        for slot in range(node.n_present):
            heaviest = max(heaviest, search.class_weights[slot])
    for slot in range(node.n_present):
        if search.class_weights[slot] >= heaviest:
            outputs[count], values[count] = search.present[slot], coarse(search.class_weights[slot] / node.weight)
            count += 1
    if work.settings.combine_vote:  # classes that tie share the vote
        for i in range(count):
            values[i] = coarse(1 / count)
    if work.table.n_classes == 2:
        values[0], outputs[0] = values[count - 1] * outputs[count - 1], 0
        return 1
    return count


@inlined
def _store_leaf(work: Work, node: Record, branch: Record, count: int) -> None:
    tree, search = work.tree[0], work.search
    nodes, weights = work.store.nodes + tree.start, work.store.leaf_weights + tree.start
    leaf, weights[branch.place] = nodes[branch.place], max(node.weight, _LIGHTEST)
    leaf.cut, leaf.column = search.leaf_values[0] * work.scores.scale, search.leaf_outputs[0]
    for i in range(1, count):
        leaf.child = -tree.n_nodes
        leaf, weights[tree.n_nodes] = nodes[tree.n_nodes], 0
        leaf.cut, leaf.column = search.leaf_values[i], search.leaf_outputs[i]
        tree.n_nodes += 1
    leaf.child = 0


@routine
def _tally_leaf(work: Work, branch: Record, last: int, rules: int, count: int) -> None:
    scores, outputs, values = work.scores, work.search.leaf_outputs, work.search.leaf_values
    if work.table.n_classes:
        square = 0.0
        for i in range(count):
            square += values[i] * values[i]
        square = coarse(square)
    else:
        square = spread_term(values[0], scores.centre, scores.radius)
        values[0], values[1] = two_parts(values[0])
        count, outputs[1] = 2, 1
    if scores.spread:
        outputs[count], values[count] = scores.n_channels - 1, square
        count += 1

    rows, numvars_stride = work.search.rows + branch.scored_start, work.rules.n_rules * scores.n_channels
    places, row_stride = scores.places, work.rules.n_numvars * numvars_stride
    while rules:
        sums = scores.sums + trailing_zeros(rules) * scores.n_channels
        rules &= rules - 1
        for term in range(count):
            value = values[term]
            if value == 0:
                continue
            for numvars in range(branch.first, last):
                channel = sums + (numvars * numvars_stride + outputs[term])
                for i in range(branch.scored_size):
                    channel[places[rows[i]] * row_stride] += value
