"""Rounds of boosting. Each grows a tree for every output, and depends on the seed, its number and the scores."""

import numpy as np

from forest.kernels.boosting.grow import grow
from forest.kernels.boosting.layout import BLOCK, COLUMN_DRAW, BoosterWork
from forest.kernels.boosting.search import best_value
from forest.kernels.boosting.steps import ADD_LEAVES, EVALUATE, help_with_steps, run_step
from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.lanes import LANES
from forest.kernels.memory import by_reference
from forest.kernels.randomness import BAG, ROOT, below, derive, tree_key

_PAIR_TOTAL = 2.0**30  # of the magnitudes in either half. Rounding adds at most 1 for each row
_DEVIATION_OVER_MAGNITUDE = float(np.sqrt(np.pi / 2))  # of a normal number
_LEAST_HESSIAN = 1e-3  # in a leaf, where an average row weighs 1
_LEAST_GRADIENT, _MOST_L2 = 1e-20, 1e18  # these keep scales and scores within float32


@kernel
def boost(everything: BoosterWork, first_round: int, n_rounds: int, thread: int) -> int:
    """Thread 0 does the rounds, and returns how many it did before any stop. Others help while it keeps them busy."""
    work = by_reference(everything)
    if thread:
        help_with_steps(work, thread)
        return 0
    _evaluate(work, 0)
    for done in range(n_rounds):
        if work.stop[0]:
            return done
        for output in range(work.rows.n_outputs):
            number = done * work.rows.n_outputs + output
            _prepare_tree(work, first_round + done, output, number == 0)
            grow(work)
            _finish_tree(work, number)
        _evaluate(work, done + 1)
    return n_rounds


@routine
def _summed(work: BoosterWork, start: int, end: int, output: int) -> tuple[float, float]:
    first = second = 0.0
    for block in range(start // BLOCK, end // BLOCK):
        sums = work.scratch.block_sums + 2 * (block * work.rows.n_outputs + output)
        first, second = first + sums[0], second + sums[1]
    return first, second


@routine
def _evaluate(work: BoosterWork, done: int) -> None:
    run_step(work, EVALUATE)
    for output in range(work.rows.n_outputs):
        loss, squared_error = _summed(work, work.rows.scored_start, work.rows.n_rows, output)
        work.results.losses[2 * done] += loss
        work.results.losses[2 * done + 1] += squared_error


@inlined
def _prepare_tree(work: BoosterWork, round_number: int, output: int, is_first: bool) -> None:
    tree, columns, rules = work.scratch.tree[0], work.columns, work.rules
    tree.output, tree.sample_key = output, tree_key(rules.seed, round_number, BAG)
    tree.key = derive(tree_key(rules.seed, round_number, ROOT), output)
    gradient, hessian = _summed(work, 0, work.rows.scored_start, output)
    tree.gradient_scale = np.float32(_PAIR_TOTAL / max(gradient, _LEAST_GRADIENT))
    tree.hessian_scale = np.float32(_PAIR_TOTAL / max(hessian, _LEAST_HESSIAN))
    tree.l2, tree.least_hessian = min(rules.l2 * tree.hessian_scale, _MOST_L2), _LEAST_HESSIAN * tree.hessian_scale
    # The root of a useless cut's gain is a normal's magnitude, with the deviation of a row's gradient over the root of
    # its hessian. The scales give both a mean magnitude of _PAIR_TOTAL / n_fit.
    tree.noise = rules.score_noise * _DEVIATION_OVER_MAGNITUDE * np.sqrt(_PAIR_TOTAL / work.rows.n_fit)
    tree.repack = is_first or rules.n_chosen < columns.n_columns or columns.n_encodings > 1
    _choose_columns(work, output * columns.n_encodings + round_number % columns.n_encodings)


@inlined
def _choose_columns(work: BoosterWork, encoding: int) -> None:
    """Knuth's selection sampling, which keeps the columns in order."""
    scratch, columns, place = work.scratch, work.columns, 0
    key = derive(scratch.tree[0].key, COLUMN_DRAW)
    for column in range(columns.n_columns):
        if below(derive(key, column), columns.n_columns - column) < work.rules.n_chosen - place:
            scratch.chosen[place], scratch.signs[place] = column, columns.monotone[column]
            scratch.sources[place] = columns.sources[encoding * columns.n_columns + column]
            group = place // LANES
            scratch.group_starts[group + 1] = scratch.group_starts[group] + columns.n_bins[column] * LANES
            place += 1


@inlined
def _finish_tree(work: BoosterWork, number: int) -> None:
    """Write the tree out and add it to the scores."""
    scratch, rules, starts = work.scratch, work.rules, work.results.starts
    tree, nodes = scratch.tree[0], work.results.nodes + starts[number]
    tree.first_node, starts[number + 1] = starts[number], starts[number] + tree.n_nodes
    unit = tree.hessian_scale / tree.gradient_scale
    for index in range(tree.n_nodes):
        branch, node = scratch.branches[index], nodes[index]
        node.child = branch.child
        if branch.child:
            node.column, node.cut = scratch.chosen[branch.place], branch.cut
        elif index > 0:  # a tree that found no split adds nothing
            step = min(max(best_value(work, branch) * unit, -rules.max_step), rules.max_step)
            node.value = rules.learning_rate * step
    run_step(work, ADD_LEAVES)
    for index in range(tree.n_nodes):
        if nodes[index].child == 0:
            for shard in range(scratch.n_shards):
                nodes[index].weight += scratch.node_weights[2 * rules.leaves * shard + index]
