"""Counting a large node's rows into buckets of neighbouring codes.

Bucket 0 holds missing values, and bucket 1 the lowest code alone, since that is often a heavily tied zero. Each later
bucket holds 2**shift codes.
"""

from forest.kernels.compile import inlined
from forest.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    lane_numbers,
    last_lane,
    load,
    low_half,
    running_sum,
    store,
    where,
)
from forest.kernels.layout import PLANE, Work
from forest.kernels.memory import Pointer, Record

# With few buckets, neighbouring rows often share one and would wait for each other, so they take turns among copies.
_COPIES = 4
_ROWS_PER_COPIED_BIN = 12


@inlined
def bucket_sums(work: Work) -> Pointer:
    """Plane 0 of the running sums. It starts a little way in, since bounds read one bucket back."""
    return work.search.left + LANES


@inlined
def bucket_count(low: int, high: int, shift: int) -> int:
    return ((high - low + (1 << shift) - 1) >> shift) + 2


@inlined
def last_code(bucket: int, low: int, high: int, shift: int) -> int:
    return min(low + ((bucket - 1) << shift), high)


@inlined
def count_buckets(
    work: Work, node: Record, start: int, size: int, low: int, shift: int, width: int, base: Pointer
) -> None:
    """Fill the planes with `base` plus the running sums over `width` buckets, for `size` rows from `start` on."""
    search, by_class, by_sign = work.search, node.n_present > 2, node.n_present == 0 and shift > 0
    codes, pairs, bins, counts = search.codes + start, search.pairs + start, search.bins, search.counts
    n_parts = node.n_present if by_class else 1 + by_sign  # a bound needs the positive residuals apart
    copies = _COPIES if width <= 32 and size > _ROWS_PER_COPIED_BIN * width * n_parts else 1
    part_stride, origin = width * copies, low - (2 << shift) + 1
    copy = (lane_numbers() & (copies - 1)) * width
    store(pairs + size, 0)  # rows past the end count for nothing
    for i in range(0, size, LANES):
        place = _buckets(load(codes + i), origin, shift) + copy
        if n_parts > 1:
            value = low_half(load(pairs + i) >> 32)
            place += value * part_stride if by_class else value >> 31 & part_stride
        store(bins + i, place)
    for i in range(0, size, LANES):
        for lane in range(LANES):
            counts[bins[i + lane]] += pairs[i + lane]

    left = bucket_sums(work)
    if by_class:
        for slot in range(n_parts):
            weight_sum = filled(base[1 + slot])
            for at in range(0, width, LANES):
                weight = low_half(_collect(counts + slot * part_stride + at, width, copies))
                weight_sum = last_lane(weight_sum) + running_sum(weight)
                store(left + (1 + slot) * PLANE + at, weight_sum)
                store(left + at, load(left + at) + weight_sum if slot else weight_sum)
    else:
        weight_sum, value_sum, positive_sum = filled(base[0]), filled(base[1]), filled(base[2])
        for at in range(0, width, LANES):
            pair = _collect(counts + at, width, copies)
            if by_sign:
                positive_sum = last_lane(positive_sum) + running_sum(low_half(pair >> 32))
                pair += _collect(counts + part_stride + at, width, copies)
            weight_sum = last_lane(weight_sum) + running_sum(low_half(pair))
            value_sum = last_lane(value_sum) + running_sum(low_half(pair >> 32))
            store(left + at, weight_sum)
            store(left + PLANE + at, value_sum)
            store(left + 2 * PLANE + at, positive_sum if by_sign else weight_sum - value_sum)
    if work.rules.counts_draws:
        _count_draws(work, node, start, size, origin, shift, width, base)


@inlined
def _buckets(codes: Lanes, origin: int, shift: int) -> Lanes:
    return where(codes == 0, 0, (codes - origin) >> shift)


@inlined
def _collect(counts: Pointer, width: int, copies: int) -> Lanes:
    """Eight buckets' counts, summed over the copies and left zero for the next search."""
    found = load(counts)
    store(counts, 0)
    if copies > 1:
        for copy in range(1, _COPIES):
            found += load(counts + copy * width)
            store(counts + copy * width, 0)
    return found


@inlined
def _count_draws(
    work: Work, node: Record, start: int, size: int, origin: int, shift: int, width: int, base: Pointer
) -> None:
    search, plane = work.search, node.n_planes - 1
    for i in range(0, size, LANES):
        store(search.bins + i, _buckets(load(search.codes + start + i), origin, shift))
    for i in range(size):
        search.counts[search.bins[i]] += search.draws[start + i]
    draws = filled(base[plane])
    for at in range(0, width, LANES):
        draws = last_lane(draws) + running_sum(low_half(_collect(search.counts + at, width, 1)))
        store(bucket_sums(work) + plane * PLANE + at, draws)


@inlined
def move_missing_right(work: Work, node: Record, width: int) -> None:
    for plane in range(node.n_planes):
        left = bucket_sums(work) + plane * PLANE
        missing = left[0]
        for at in range(0, width, LANES):
            store(left + at, load(left + at) - missing)
