"""The search for large nodes: exact, at close to the cost of a binned one.

Rows are counted into buckets, and the cuts between buckets are scored. A bound then shows which few buckets could
hide a better cut, and only their rows are counted again, more finely, down to single codes.
"""

# The bounds, which `gains` computes. The node has the weight W, and a plane (a class's weight, or the residuals) has
# the total T. A cut has the weight w and the plane's sum s on its left. Its imbalance and its score by squares are
#
#     I = s (W - w) - (T - s) w = s W - T w          score = sum over planes of e I^2 / (w (W - w))
#
# where the emphasis e is 1. A bucket takes w from w0 to w0 + dw, and s from s0 to s0 + ds, in an order that is unknown.
#
# 1. Moving a row with the weight v and the value x to the left adds x W - T v to I. So I is highest if the rows that
#    add to it come first, and lowest if they come last:
#        a class     its own rows have x = v, and the others x = 0      rise = ds (W - T)    fall = (dw - ds) T
#        residuals   the positive ones sum to p, and T is nearly 0      rise = p W + dw |T|  fall = (p - ds) W + dw |T|
#    Inside the bucket, then, |I| <= R = max(|I0 + rise|, |I0 - fall|).
# 2. The allowed cuts have least <= w <= most. w (W - w) is concave, so it is smallest at one of those two ends, and
#        score <= sum of e R^2 / min(least (W - least), most (W - most))
# 3. That is loose where a side is light. But I is 0 at w = 0 and at w = W, and changes by at most `steepest` per unit
#    of weight, so |I| <= steepest min(w, W - w). Using that for one factor of I^2, and R for the other,
#        score <= sum of e R steepest / max(w, W - w) <= sum of e R steepest / max(least, W - most)
#    `bound_by_squares` is the smaller of 2 and 3.
# 4. Entropy's gain is the mutual information of side and class. As ln x <= x - 1, it is at most their chi-squared
#    divergence over ln 2, which is the score above with e = 1 / (W T ln 2). So the same bound covers it.
# 5. `bound_by_entropy` is tighter. With g(x) = (x / W) log2(x / W) and the convex f_T(s) = g(s) + g(T - s),
#        gain = the node's entropy - f_W(w) + sum over classes of f_T(s)
#    -f_W lies at most `bulge` above its chord: dw^2 / 8 times its greatest curvature, which is at most
#    (1 / w0 + 1 / (W - w0 - dw)) / (W ln 2), and never over 2 dw / (exp(1) W ln 2). The chord is linear in w, the sum
#    of the classes' s, so it divides among the classes. Each one's part is then convex in its own s, and so greatest
#    at s0 or at s0 + ds.
# 6. Poisson's plane holds the targets themselves, so T is not 0, which the terms dw |T| of 1 allow for. Its score sums
#    w f(u) / ln 2 over both sides, where a side's mean is 1 + u times the node's and f(u) = (1 + u) ln(1 + u) - u. As
#    f(u) <= u^2, the bound B with e = W / (T^2 ln 2) covers it. Then also u^2 <= B / w, and `bound_by_poisson` uses
#    f(u) <= u^2 / (2 - |u|) for |u| <= 1.

import math

import numpy as np

from forest.kernels.buckets import bucket_count, bucket_sums, count_buckets, last_code, move_missing_right
from forest.kernels.columns import code_extent, read_codes
from forest.kernels.compile import inlined, routine
from forest.kernels.gains import bound_by_entropy, bound_by_poisson, bound_by_squares, cut_scores
from forest.kernels.lanes import (
    LANES,
    absolute,
    filled,
    float_bits,
    lane_numbers,
    largest,
    load,
    low_half,
    maximum,
    minimum,
    smallest,
    store,
    to_float,
    trailing_zeros,
    true_lanes,
    where,
)
from forest.kernels.layout import MAX_BUCKETS, NO_CODE, NO_CUT, PLANE, WORD_ROWS, Work
from forest.kernels.memory import Pointer, Record
from forest.kernels.monotone import where_monotone


@routine
def search_by_counting(work: Work, node: Record, rows: Pointer, column: int, floor: float, lane: int) -> None:
    """Leave the column's best cut in `lane` of the results if its score is above `floor`, and else NO_CUT."""
    search, best = work.search, work.search.best[0]
    search.scores[lane] = NO_CUT
    read_codes(work, node, rows, column)
    low, high, has_missing = code_extent(search.codes, node.size)
    if high == 0 or (low == high and not has_missing):
        return
    best.score, best.missing_right = floor, -1  # so that a tie with the floor loses
    if work.settings.monotone:
        best.sign = search.signs[lane]
    for plane in range(node.n_planes):
        search.span_bases[plane] = 0

    # The first round takes all rows, with missing values on either side. Each later one takes the rows of a span.
    n_spans = start = outer_size = side = 0
    size, last_side = node.size, int(has_missing)
    while True:
        shift = _shift(node, size, low, high)
        width = (bucket_count(low, high, shift) + LANES - 1) & -LANES
        count_buckets(work, node, start, size, low, shift, width, search.span_bases + n_spans * node.n_planes)
        while True:
            _score_buckets(work, node, low, high, shift, width, side)
            if shift:
                n_spans = _add_spans(work, node, low, high, shift, side, start > 0, n_spans)
            if side == last_side:
                break
            move_missing_right(work, node, width)
            side = 1
            if work.settings.monotone:
                best.present_weight = bucket_sums(work)[width - 1]

        low = high
        while n_spans and low == high:
            n_spans -= 1
            span = search.spans[n_spans]
            if span.bound > best.score:
                start = search.stretch * (1 + span.nested)
                size = _pick_rows(work, span, start - search.stretch, outer_size if span.nested else node.size, start)
                outer_size = outer_size if span.nested else size
                low, high, _ = code_extent(search.codes + start, size)
                side = last_side = int(span.missing_right)
        if low == high:
            break

    if best.missing_right >= 0:
        search.scores[lane] = best.score
        search.lowers[lane], search.uppers[lane] = _neighbours(search.codes, node.size, best.code)
        heavier_right = 2 * best.left_weight < search.totals[0]
        search.missing_right[lane] = best.missing_right if has_missing else heavier_right


@inlined
def _neighbours(codes: Pointer, size: int, cut: int) -> tuple[int, int]:
    lower, upper = filled(np.int32(0)), filled(np.int32(NO_CODE))
    for i in range(0, size, LANES):
        code = load(codes + i)
        lower, upper = maximum(lower, where(code > cut, 0, code)), minimum(upper, where(code > cut, code, NO_CODE))
    return largest(lower), smallest(upper)


@inlined
def _shift(node: Record, size: int, low: int, high: int) -> int:
    """How coarse the buckets are. Single codes need no bound, so they are worth more buckets."""
    wanted = max(min(int(12 * math.sqrt(size)), size), 30)
    if high - low <= min(2 * wanted, MAX_BUCKETS - 2):
        return 0
    shift = 1
    while (high - low) >> shift > min(wanted, MAX_BUCKETS // 2):
        shift += 1
    return shift


@inlined
def _score_buckets(work: Work, node: Record, low: int, high: int, shift: int, width: int, side: int) -> None:
    """Score the cut after each bucket into `best`, and bound the cuts inside each."""
    search, best = work.search, work.search.best[0]
    if shift and node.steepest < 0:
        _find_steepest(work, node)
    floor, lane_best, lane_bucket = best.score, filled(NO_CUT), filled(np.int32(0))
    for at in range(0, width, LANES):
        bucket, left = lane_numbers() + at, bucket_sums(work) + at
        if shift:
            bound = where(bucket > 1, bound_by_squares(work, node, left), NO_CUT)
            if work.settings.criterion_entropy and true_lanes(bound > floor):
                bound = minimum(bound, bound_by_entropy(work, node, left))
            if work.settings.criterion_poisson:
                bound = bound_by_poisson(work, left, bound)
            store(search.bounds + at, bound)
        score = cut_scores(work, node, left, floor)
        if work.settings.monotone:
            signs = where(load(left) == (best.present_weight if side else -1), 0, filled(best.sign))
            score = where_monotone(work, node, left, signs, score)
        better = (score > lane_best) & (bucket > 0)
        lane_best, lane_bucket = where(better, score, lane_best), where(better, bucket, lane_bucket)

    if true_lanes((lane_best >= floor) & (lane_best >= 0)):
        top_bits = largest(float_bits(lane_best))  # scores order as their bits do
        top = np.int32(top_bits).view(np.float32)
        winner = smallest(where(float_bits(lane_best) == top_bits, lane_bucket, NO_CODE))
        weight = bucket_sums(work)[winner]
        # As in sorting, a tie goes to missing values on the left, and then to the lower cut.
        if top > floor or side < best.missing_right or (side == best.missing_right and weight < best.left_weight):
            best.score, best.missing_right, best.left_weight = top, side, weight
            best.code = last_code(winner, low, high, shift)


@inlined
def _find_steepest(work: Work, node: Record) -> None:
    search, totals = work.search, work.search.totals
    if node.n_present:
        node.steepest = totals[0] if node.n_present > 2 else max(totals[1], totals[2])
    else:
        steepest = filled(np.float32(0))
        for i in range(0, node.size, LANES):
            pair = load(search.pairs + i)
            steepest = maximum(
                steepest, absolute(to_float(low_half(pair >> 32))) / to_float(maximum(low_half(pair), 1))
            )
        node.steepest = np.int32(largest(float_bits(steepest))).view(np.float32) * totals[0] + abs(totals[1])


@inlined
def _add_spans(work: Work, node: Record, low: int, high: int, shift: int, side: int, nested: bool, n_spans: int) -> int:
    """Stack up each run of buckets whose bound is above the best score."""
    search, floor, n_buckets = work.search, work.search.best[0].score, bucket_count(low, high, shift)
    first = previous = -1
    for at in range(0, n_buckets, LANES):
        promising = true_lanes(load(search.bounds + at) > floor)
        while promising:
            bucket = at + trailing_zeros(promising)
            promising &= promising - 1
            if bucket > previous + 1 or 4 * (bucket - first) > n_buckets:  # a span is narrow, so rounds get finer
                first, span = bucket, search.spans[n_spans]
                span.low, span.bound = last_code(bucket - 1, low, high, shift) + 1, NO_CUT
                span.missing_right, span.nested = side, nested
                for plane in range(node.n_planes):
                    search.span_bases[n_spans * node.n_planes + plane] = bucket_sums(work)[plane * PLANE + bucket - 1]
                n_spans += 1
            previous, span = bucket, search.spans[n_spans - 1]
            span.high, span.bound = last_code(bucket, low, high, shift), max(span.bound, search.bounds[bucket])
    return n_spans


@inlined
def _pick_rows(work: Work, span: Record, source: int, size: int, target: int) -> int:
    """Copy the rows whose codes are in the span, and return their number."""
    codes, pairs, draws = work.search.codes, work.search.pairs, work.search.draws
    end, low, width = target, span.low, span.high - span.low + 1
    for at in range(source, source + size, WORD_ROWS):
        inside = 0
        for first in range(0, WORD_ROWS, LANES):  # a code under `low` wraps round to the top
            inside |= true_lanes((load(codes + at + first) - low) & NO_CODE < width) << first
        inside &= (2 << (min(source + size - at, WORD_ROWS) - 1)) - 1
        while inside:
            i = at + trailing_zeros(inside)
            inside &= inside - 1
            codes[end], pairs[end] = codes[i], pairs[i]
            if work.rules.counts_draws:
                draws[end] = draws[i]
            end += 1
    return end - target
