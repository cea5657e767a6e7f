"""Ordering a categorical column's levels for one tree, so that the searches can treat it as ranks."""

import numpy as np

from forest.kernels.compile import kernel, routine
from forest.kernels.memory import Pointer, by_reference
from forest.kernels.randomness import LEVEL_ORDER, below, derive, tree_key
from forest.kernels.sampling import Bag, draw_bag

PRIOR_DRAWS = 10.0  # a level's mean is shrunk towards the bag's, as if by this many average draws


@kernel
def rank_levels(
    bag: Bag, n_classes: int, codes: np.ndarray, starts: np.ndarray, first_tree: int, ranks: np.ndarray
) -> None:
    """Fill ranks[tree, slot] from that tree's in-bag rows alone: any other row's target would leak into its error."""
    shared = by_reference(bag)
    rows, effects = np.empty(bag.n_rows, np.int64), np.empty(bag.n_rows)
    for tree in range(len(ranks)):
        draw_bag(shared, first_tree + tree)
        size = 0
        for row in range(bag.n_rows):
            rows[size] = row
            size += bag.draws[row] > 0
        key = tree_key(bag.seed, first_tree + tree, LEVEL_ORDER)
        for column in range(len(codes)):
            column_ranks = ranks[tree, starts[column] : starts[column + 1]]
            _rank_column(shared, n_classes, rows[:size], codes[column], derive(key, column), effects, column_ranks)


@routine
def _rank_column(
    bag: Bag, n_classes: int, rows: np.ndarray, codes: np.ndarray, key: int, targets: np.ndarray, ranks: np.ndarray
) -> None:
    samples, effects, weights = bag.samples, np.empty(len(ranks)), np.empty(len(ranks))
    if n_classes <= 2:
        for i, row in enumerate(rows):
            targets[i] = samples[2 * row] - samples[2 * rows[0]]
        _level_effects(bag, rows, codes, targets, effects, weights)
    else:
        # Many classes have no one order. Power iteration from a random start gives each class a score, near the
        # direction in which the levels differ most, and differently in each tree.
        scores = np.empty(n_classes)
        for label in range(n_classes):
            scores[label] = below(derive(key, label), 2**30) / 2**30
        for step in range(2):
            if step:
                scores[:] = 0
                for row in rows:
                    scores[int(samples[2 * row])] += samples[2 * row + 1] * effects[codes[row]]
            for i, row in enumerate(rows):
                targets[i] = scores[int(samples[2 * row])]
            _level_effects(bag, rows, codes, targets, effects, weights)

    # Levels that are not in the bag have no effect. They share one rank, among the average levels.
    rank = absent_rank = 0
    for slot in np.argsort(effects, kind="mergesort"):
        if weights[slot] > 0 or not absent_rank:
            rank += 1
            absent_rank = absent_rank if weights[slot] > 0 else rank
        ranks[slot] = rank if weights[slot] > 0 else absent_rank


@routine
def _level_effects(
    bag: Bag, rows: np.ndarray, codes: Pointer, targets: np.ndarray, effects: np.ndarray, weights: np.ndarray
) -> None:
    """Each level's weight, and by how much its shrunk mean target exceeds the bag's."""
    effects[:] = 0
    weights[:] = 0
    weight_sum = target_sum = draws = 0.0
    for i, row in enumerate(rows):
        weight = bag.samples[2 * row + 1]
        weights[codes[row]] += weight
        effects[codes[row]] += weight * targets[i]
        weight_sum += weight
        target_sum += weight * targets[i]
        draws += bag.draws[row]
    for slot in range(len(effects)):
        excess = effects[slot] - weights[slot] * (target_sum / weight_sum)
        effects[slot] = excess / (weights[slot] + PRIOR_DRAWS * weight_sum / draws)
