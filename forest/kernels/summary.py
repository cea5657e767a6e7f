"""A node's totals, and its rows as whole numbers for the searches."""

import math

import numpy as np

from forest.kernels.compile import inlined, routine
from forest.kernels.gains import share_log_share
from forest.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    float_bits,
    gather,
    lane_numbers,
    largest,
    load,
    minimum,
    rounded,
    rounded_up,
    smallest,
    store,
    to_int,
    total,
    true_lanes,
    where,
    widened,
)
from forest.kernels.layout import NO_CODE, Work
from forest.kernels.memory import Pointer, Record

_WHOLE = 2.0**30  # what a node's weights, and its absolute residuals, add up to at most


@inlined
def summarise(work: Work, rows: Pointer, size: int) -> Record:
    """Fill and return the summary. Rows are always in one order, so its float sums are reproducible."""
    node = work.search.summary[0]
    node.size = size
    if work.table.n_classes:
        _summarise_classes(work, node, rows)
    else:
        _summarise_values(work, node, rows)
    node.draws = node.weight
    if work.bag.weighted:
        draws = 0
        for i in range(size):
            work.search.draws[i] = work.bag.draws[rows[i]]
            draws += work.search.draws[i]
        node.draws = draws
    return node


@inlined
def _read_samples(work: Work, node: Record, rows: Pointer, i: int) -> tuple[Lanes, Lanes]:
    """The targets and weights of eight rows. Those past the node's end get no weight."""
    weight = where(lane_numbers() < node.size - i, gather(work.bag.samples + 1, rows + i, 2), 0)
    target = gather(work.bag.samples, rows + i, 2)
    store(work.search.weights + i, weight)
    return target, weight


@inlined
def _summarise_values(work: Work, node: Record, rows: Pointer) -> None:
    origin = work.bag.samples[2 * rows[0]]  # near the others, so that a large mean costs no precision
    weights = offsets = squares = filled(0.0)
    for i in range(0, node.size, LANES):
        target, weight = _read_samples(work, node, rows, i)
        offset = (target - origin) * weight
        store(work.search.offsets + i, offset)
        weights += weight
        offsets += offset
        squares += offset * (target - origin)
    node.weight, offset_sum, square_sum = total(weights), total(offsets), total(squares)
    node.mean_offset = offset_sum / node.weight
    node.mean = origin + node.mean_offset
    # Never an underestimate, whatever the rounding, since it keeps the whole residuals from overflowing.
    impurity = square_sum * (1 + node.size * 2.0**-50) - offset_sum * node.mean_offset
    node.impurity = impurity if square_sum > 1e-290 else 0.0


@inlined
def _summarise_classes(work: Work, node: Record, rows: Pointer) -> None:
    present, class_weights = work.search.present, work.search.class_weights
    slot, weights = 0, filled(0.0)
    current = present[0] = np.int32(work.bag.samples[2 * rows[0]])
    for i in range(0, node.size, LANES):  # rows come class by class
        target, weight = _read_samples(work, node, rows, i)
        label, slots = where(lane_numbers() < node.size - i, to_int(target), -1), filled(np.int32(slot))
        while true_lanes(label > current):
            later = label > current
            class_weights[slot] = total(weights + where(label == current, weight, 0))
            slot, weights, weight = slot + 1, filled(0.0), where(later, weight, 0)
            current = present[slot] = smallest(where(later, label, NO_CODE))
            slots = where(later, slot, slots)
        weights += weight
        store(work.search.slots + i, slots)
    class_weights[slot], node.n_present = total(weights), slot + 1
    weight_sum = square_sum = 0.0
    for slot in range(node.n_present):
        weight_sum += class_weights[slot]
        square_sum += class_weights[slot] * class_weights[slot]
    node.weight = weight_sum
    node.impurity = max(weight_sum - square_sum / weight_sum, 1e-300) if node.n_present > 1 else 0.0
    if work.settings.monotone:
        node.mean = current * class_weights[node.n_present - 1] / weight_sum


@inlined
def make_whole(work: Work, node: Record) -> None:
    """Fill `pairs` and `totals`, scaled to this node, so that small differences deep in a tree stay visible."""
    search, settings, classes = work.search, work.settings, work.table.n_classes > 0
    weights, offsets, slots, pairs, totals = search.weights, search.offsets, search.slots, search.pairs, search.totals
    # A power of two keeps whole-number weights exact.
    weight_unit = _power_of_two_below(_WHOLE / node.weight) if work.bag.weighted else 1.0
    value_unit = 1.0 if classes else _WHOLE / (math.sqrt(node.weight) * math.sqrt(node.impurity))

    weight_sum, value_sum, lightest = filled(np.int32(0)), filled(np.int32(0)), filled(np.int32(NO_CODE))
    for i in range(0, node.size, LANES):
        weight = load(weights + i)
        whole = to_int(rounded_up(weight * weight_unit))
        if classes:
            value = load(slots + i) if node.n_present > 2 else where(load(slots + i) == 0, whole, 0)
        else:
            value = to_int(rounded((load(offsets + i) - node.mean_offset * weight) * value_unit))
        store(pairs + i, widened(value) << 32 | widened(whole))
        weight_sum += whole
        value_sum += value
        lightest = minimum(lightest, where(whole > 0, whole, NO_CODE))
    totals[0], totals[1] = total(weight_sum), total(value_sum)
    if classes:
        _total_classes(work, node)

    least = max(settings.min_weight_fraction_leaf * work.tree[0].weight * weight_unit, smallest(lightest))
    node.least = math.ceil(min(least if work.bag.weighted else max(least, settings.min_leaf), NO_CODE))
    node.n_scored = node.n_present if node.n_present > 2 else 1
    node.n_planes = 1 + max(node.n_present, 2) + work.rules.counts_draws
    if work.rules.counts_draws:
        totals[node.n_planes - 1] = node.draws
    node.inverse_total, node.steepest = 1 / totals[0], -1
    if settings.criterion_entropy:
        entropy = filled(np.float32(0))
        for slot in range(node.n_present):
            entropy -= share_log_share(filled(totals[1 + slot]), node)
            search.emphasis[1 + slot] = 1 / (math.log(2) * totals[0] * totals[1 + slot])
        if node.n_present == 2:
            search.emphasis[1] += search.emphasis[2]
        node.entropy = np.int32(largest(float_bits(entropy))).view(np.float32)
        node.impurity, node.gain_unit = node.entropy * node.weight, node.weight
    elif classes:
        node.gain_unit = (2 if node.n_present == 2 else 1) / (totals[0] * weight_unit)
    else:
        node.gain_unit = weight_unit / (value_unit * value_unit * totals[0])
    if work.settings.monotone:
        node.base_value, node.value_step = (1.0, -1.0) if classes else (node.mean, weight_unit / value_unit)


@routine
def make_targets_whole(work: Work, node: Record, rows: Pointer) -> None:
    """For Poisson, put the weighted targets in place of the residuals. Rounding up keeps all but zeros positive."""
    pairs, totals, weights, samples = work.search.pairs, work.search.totals, work.search.weights, work.bag.samples
    target_sum, whole_sum = 0.0, 0
    for i in range(node.size):
        target_sum += weights[i] * samples[2 * rows[i]]
    for i in range(node.size):
        whole = math.ceil(weights[i] * samples[2 * rows[i]] / target_sum * _WHOLE)
        pairs[i] = whole << 32 | pairs[i] & 0xFFFFFFFF
        whole_sum += whole
    totals[1] = whole_sum
    work.search.emphasis[1] = totals[0] / (math.log(2) * whole_sum * whole_sum)
    # Gains are kept in units of the target's scale squared, and a deviance grows only with the scale.
    node.gain_unit = target_sum * math.log(2) / totals[0] / work.scores.scale
    node.impurity = np.inf  # it would only end the search at a perfect cut, which is not worth a logarithm per row
    node.base_value, node.value_step = 0.0, node.mean * totals[0] / whole_sum


@inlined
def _total_classes(work: Work, node: Record) -> None:
    search, totals = work.search, work.search.totals + 1
    if work.bag.weighted:
        running = 0
        for i in range(node.size):
            running += search.pairs[i] & 0xFFFFFFFF
            totals[search.slots[i]] = running
        for slot in range(node.n_present - 1, 0, -1):
            totals[slot] -= totals[slot - 1]
    else:
        for slot in range(node.n_present):
            totals[slot] = search.class_weights[slot]


@inlined
def _power_of_two_below(value: float) -> float:
    return np.int64(np.float64(value).view(np.int64) >> 52 << 52).view(np.float64)  # type: ignore[return-value]
