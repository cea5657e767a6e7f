"""Ordering a categorical column's levels for one tree, so that the searches can treat it as ranks."""

from typing import NamedTuple

from forest.kernels.compile import inlined, kernel, routine
from forest.kernels.memory import Pointer, by_reference
from forest.kernels.randomness import LEVEL_ORDER, below, derive, tree_key
from forest.kernels.sampling import Bag, draw_bag

PRIOR_DRAWS = 10.0  # a level's mean is shrunk towards the bag's, as if by this many average draws
_COLUMNS_TOGETHER = 8  # in one column alone, rows of the same level would wait for each other's sums


class Ordering(NamedTuple):
    bag: Bag
    n_classes: int
    n_columns: int  # the categorical ones
    slots: Pointer  # int32[columns, rows]
    starts: Pointer  # int64[columns + 1]: each column's slots in a tree's ranks
    ranks: Pointer  # int32[trees, slots], filled
    # scratch
    rows: Pointer  # int32 per in-bag row
    terms: Pointer  # float64[in-bag rows, 2]: the weight, and the weight times the target's excess over its mean
    sums: Pointer  # float64[slots, 2]: those by level. The second then becomes the level's effect
    order: Pointer  # int32[slots of a column]
    class_scores: Pointer  # float64[classes]


@kernel
def rank_levels(ordering: Ordering, first_tree: int, n_trees: int) -> None:
    """Use each tree's in-bag rows alone: any other row's target would leak into its out-of-bag error."""
    for tree in range(n_trees):
        _rank_for_tree(by_reference(ordering), first_tree + tree, tree)


@routine
def _rank_for_tree(work: Ordering, number: int, tree: int) -> None:
    bag, size = work.bag, 0
    draw_bag(bag, number)
    for row in range(bag.n_rows):
        work.rows[size] = row
        size += bag.draws[row] > 0
    prior = _fill_terms(work, size, False)
    together = 1 if work.n_classes > 2 else _COLUMNS_TOGETHER
    for first in range(0, work.n_columns, together):
        if work.n_classes > 2:
            _score_classes(work, size, first, derive(tree_key(bag.seed, number, LEVEL_ORDER), first), prior)
        _find_effects(work, size, first, min(first + together, work.n_columns), prior)
    ranks = work.ranks + tree * work.starts[work.n_columns]
    for column in range(work.n_columns):
        start = work.starts[column]
        _assign_ranks(work.order, work.starts[column + 1] - start, work.sums + 2 * start, ranks + start)


@routine
def _fill_terms(work: Ordering, size: int, by_class_score: bool) -> float:
    """Return the weight of the prior."""
    terms, origin = work.terms, work.bag.samples[2 * work.rows[0]]
    weight_sum = target_sum = draws = 0.0
    for i in range(size):
        target, weight = work.bag.samples[2 * work.rows[i]], work.bag.samples[2 * work.rows[i] + 1]
        terms[2 * i] = weight
        terms[2 * i + 1] = weight * (work.class_scores[int(target)] if by_class_score else target - origin)
        weight_sum += weight
        target_sum += terms[2 * i + 1]
        draws += work.bag.draws[work.rows[i]]
    for i in range(size):
        terms[2 * i + 1] -= terms[2 * i] * (target_sum / weight_sum)
    return PRIOR_DRAWS * weight_sum / draws


@routine
def _score_classes(work: Ordering, size: int, column: int, key: int, prior: float) -> None:
    """Many classes have no one order, so give each a score to stand for the target.

    A step of power iteration from a random start leans towards the direction in which the levels differ most, and
    differs from tree to tree.
    """
    for label in range(work.n_classes):
        work.class_scores[label] = below(derive(key, label), 2**30) / 2**30
    _fill_terms(work, size, True)
    _find_effects(work, size, column, column + 1, prior)
    for label in range(work.n_classes):
        work.class_scores[label] = 0
    slots = work.slots + column * work.bag.n_rows
    for i in range(size):
        row = work.rows[i]
        work.class_scores[int(work.bag.samples[2 * row])] += work.terms[2 * i] * work.sums[2 * slots[row] + 1]
    _fill_terms(work, size, True)


@routine
def _find_effects(work: Ordering, size: int, first: int, last: int, prior: float) -> None:
    """By how much each level's shrunk mean exceeds the bag's, in the columns from `first` up to `last`."""
    rows, terms, sums, n_rows = work.rows, work.terms, work.sums, work.bag.n_rows
    for i in range(2 * work.starts[first], 2 * work.starts[last]):
        sums[i] = 0
    for i in range(size):
        slots, weight, excess = work.slots + rows[i], terms[2 * i], terms[2 * i + 1]
        for column in range(first, last):
            level = sums + 2 * slots[column * n_rows]
            level[0], level[1] = level[0] + weight, level[1] + excess
    for slot in range(work.starts[first], work.starts[last]):
        sums[2 * slot + 1] /= sums[2 * slot] + prior


@inlined
def _assign_ranks(order: Pointer, n_slots: int, sums: Pointer, ranks: Pointer) -> None:
    """Levels that are not in the bag have no effect. They share one rank, among the average levels."""
    _sort_by_effect(order, n_slots, sums + 1)
    rank = absent_rank = 0
    for place in range(n_slots):
        slot = order[place]
        is_present = sums[2 * slot] > 0
        if is_present or not absent_rank:
            rank += 1
            absent_rank = absent_rank if is_present else rank
        ranks[slot] = rank if is_present else absent_rank


@inlined
def _sort_by_effect(order: Pointer, n_slots: int, effects: Pointer) -> None:
    """Shell's sort, ties by slot. numba's argsort allocates, and takes seconds to compile."""
    for slot in range(n_slots):
        order[slot] = slot
    gap = n_slots
    while gap > 1:
        gap = 1 if gap < 16 else gap * 5 // 11 | 1
        for end in range(gap, n_slots):
            slot, place = order[end], end
            while place >= gap:
                other = order[place - gap]
                if effects[2 * other] < effects[2 * slot] or (effects[2 * other] == effects[2 * slot] and other < slot):
                    break
                order[place] = other
                place -= gap
            order[place] = slot
