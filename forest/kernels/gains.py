"""The split criteria: scores of eight candidate cuts at once, and bounds on the cuts between two candidates.

`left` points into plane 0 of `Search.left`. A score is the cut's gain in the node's `gain_unit`. `counting` derives
the bounds.
"""

from collections.abc import Callable

import numpy as np

from forest.kernels.compile import inlined
from forest.kernels.lanes import (
    Lanes,
    absolute,
    bits_as_float,
    filled,
    float_bits,
    load,
    maximum,
    minimum,
    multiply_add,
    square_root,
    to_float,
    true_lanes,
    where,
)
from forest.kernels.layout import NO_CUT, PLANE, Work
from forest.kernels.memory import Pointer, Record


def _series(function: Callable[[np.ndarray], np.ndarray], low: float, high: float) -> tuple[np.float32, ...]:
    """A polynomial close to `function` / ln 2, highest power first."""
    fit = np.polynomial.Chebyshev.interpolate(function, 7, domain=(low, high)) / np.log(2)
    return tuple(fit.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32))


_NEAR_ONE = _series(lambda x: np.log1p(x) / x, 0.5**0.5 - 1, 2**0.5 - 1)
_MAJORITY = _series(lambda x: (1 - x) * np.log1p(-x) / x, 0, 0.5)
_POISSON = _series(lambda u: ((1 + u) * np.log1p(u) - u) / u**2, -0.25, 0.3)
_LOG2_E = 1 / np.log(2)
_ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))


@inlined
def _polynomial(coefficients: tuple[np.float32, ...], x: Lanes) -> Lanes:
    """By Estrin's scheme, whose steps overlap."""
    c, square = coefficients, x * x
    high = multiply_add(multiply_add(c[0], x, c[1]), square, multiply_add(c[2], x, c[3]))
    low = multiply_add(multiply_add(c[4], x, c[5]), square, multiply_add(c[6], x, c[7]))
    return multiply_add(high, square * square, low)


@inlined
def _log2(value: Lanes) -> Lanes:
    """To about float32's precision, with the same bits on every CPU. It is finite for 0."""
    exponent = (float_bits(value) - _ROOT_HALF_BITS) >> 23
    x = bits_as_float(float_bits(value) - (exponent << 23)) - 1
    return multiply_add(_polynomial(_NEAR_ONE, x), x, to_float(exponent))


@inlined
def share_log_share(weight: Lanes, node: Record) -> Lanes:
    """s log2 s, for the share s that `weight` is of the node."""
    share = to_float(weight) * node.inverse_total
    return share * _log2(share)


@inlined
def _two_class_term(first: Lanes, weight: Lanes) -> Lanes:
    """Minus one side's entropy, times its weight. Only the minority's share needs a logarithm."""
    minority = to_float(minimum(first, weight - first))
    share = minority / to_float(weight)
    return minority * (_log2(share) + _polynomial(_MAJORITY, share))


@inlined
def _both_sides(left: Lanes, whole: int, node: Record) -> Lanes:
    return share_log_share(left, node) + share_log_share(whole - left, node)


@inlined
def _imbalance(left: Lanes, whole: int, left_weight: Lanes, right_weight: Lanes) -> Lanes:
    """The difference between the two sides' means, times both their weights. A mirrored cut gets just its negative."""
    return to_float(left) * right_weight - to_float(whole - left) * left_weight


@inlined
def _squares(work: Work, node: Record, left: Pointer, emphasis: Pointer | None) -> Lanes:
    """The score by Gini or squared error. With an emphasis it is chi-squared, which entropy's gain never exceeds."""
    totals, weight = work.search.totals, load(left)
    left_weight, right_weight = to_float(weight), to_float(totals[0] - weight)
    imbalance = _imbalance(load(left + PLANE), totals[1], left_weight, right_weight)
    squares = imbalance * (imbalance if emphasis is None else imbalance * emphasis[1])
    for plane in range(2, 1 + node.n_scored):
        imbalance = _imbalance(load(left + plane * PLANE), totals[plane], left_weight, right_weight)
        squares += imbalance * (imbalance if emphasis is None else imbalance * emphasis[plane])
    return squares / (left_weight * right_weight)


@inlined
def _poisson_term(amount: Lanes, expected: Lanes, imbalance: Lanes) -> Lanes:
    """r log2 r - (r - 1) / ln 2, for the ratio r of a side's mean to the node's. Near 1, the two would cancel."""
    ratio, excess = amount / expected, imbalance / expected
    near_one = excess * excess * _polynomial(_POISSON, excess)
    return where(absolute(excess) < 0.25, near_one, ratio * _log2(ratio) - excess * _LOG2_E)


@inlined
def _poisson(work: Work, left: Pointer) -> Lanes:
    """The score by Poisson deviance. A side whose targets are all 0 would predict 0, and is not allowed."""
    totals, weight, amount = work.search.totals, load(left), load(left + PLANE)
    left_weight, right_weight = to_float(weight), to_float(totals[0] - weight)
    imbalance = _imbalance(amount, totals[1], left_weight, right_weight)
    on_left = _poisson_term(to_float(amount) * totals[0], left_weight * totals[1], imbalance)
    on_right = _poisson_term(to_float(totals[1] - amount) * totals[0], right_weight * totals[1], 0 - imbalance)
    return where(minimum(amount, totals[1] - amount) > 0, left_weight * on_left + right_weight * on_right, NO_CUT)


@inlined
def cut_scores(work: Work, node: Record, left: Pointer, floor: float) -> Lanes:
    """If none of the eight can reach `floor`, they may all come back as NO_CUT."""
    totals, weight = work.search.totals, load(left)
    if work.settings.criterion_poisson:
        score = _poisson(work, left)
    elif not work.settings.criterion_entropy:
        score = _squares(work, node, left, None)
    elif floor > 0 and not true_lanes(_with_margin(_squares(work, node, left, work.search.emphasis)) > floor):
        return filled(NO_CUT)
    elif node.n_present == 2:
        first = load(left + PLANE)
        sides = _two_class_term(first, weight) + _two_class_term(totals[1] - first, totals[0] - weight)
        score = maximum(node.entropy + sides * node.inverse_total, 0)
    else:
        score = node.entropy - _both_sides(weight, totals[0], node)
        for plane in range(1, 1 + node.n_present):
            score += _both_sides(load(left + plane * PLANE), totals[plane], node)
        score = maximum(score, 0)
    if work.rules.counts_draws:
        draws = load(left + (node.n_planes - 1) * PLANE)
        score = where(minimum(draws, totals[node.n_planes - 1] - draws) >= work.settings.min_leaf, score, NO_CUT)
    return where(minimum(weight, totals[0] - weight) >= node.least, score, NO_CUT)


@inlined
def bound_by_squares(work: Work, node: Record, left: Pointer) -> Lanes:
    """At least the score of any cut between a candidate and the one before, however the rows there are ordered."""
    totals, before = work.search.totals, left + -1
    whole, weight_before, weight_after = totals[0], load(before), load(left)
    left_weight, right_weight = to_float(weight_before), to_float(whole - weight_before)
    squares, reaches = filled(np.float32(0)), filled(np.float32(0))
    for plane in range(1, 1 + node.n_scored):
        sum_before = load(before + plane * PLANE)
        imbalance = _imbalance(sum_before, totals[plane], left_weight, right_weight)
        step = load(left + plane * PLANE) - sum_before
        if node.n_present:  # the most that it can rise and fall: with this class's rows first, or last
            rise = to_float(step) * (whole - totals[plane])
            fall = to_float(weight_after - weight_before - step) * totals[plane]
        else:  # with the positive residuals first, or last. Rounding leaves their total a little off zero
            positive = load(left + 2 * PLANE) - load(before + 2 * PLANE)
            slack = to_float(weight_after - weight_before) * abs(totals[1])
            rise, fall = to_float(positive) * whole + slack, to_float(positive - step) * whole + slack
        reach = maximum(absolute(imbalance + rise), absolute(imbalance - fall))
        emphasised = reach * work.search.emphasis[plane]
        squares += emphasised * reach
        reaches += emphasised

    least, most = maximum(weight_before + 1, node.least), minimum(weight_after - 1, whole - node.least)
    product = minimum(to_float(least) * to_float(whole - least), to_float(most) * to_float(whole - most))
    # Near either end that product is small, but so light a side cannot reach far.
    bound = minimum(squares / product, reaches * node.steepest / to_float(maximum(least, whole - most)))
    return where(least <= most, _with_margin(bound), NO_CUT)


@inlined
def bound_by_entropy(work: Work, node: Record, left: Pointer) -> Lanes:
    """A dearer bound for entropy, which unlike the other closes in on the score as candidates get nearer.

    The classes' terms are convex, so they lie under their chords. The weights' term is concave, and `bulge` is the
    most by which it can exceed its own.
    """
    totals, before = work.search.totals, left + -1
    weight_before, weight_after = load(before), load(left)
    width = to_float(maximum(weight_after - weight_before, 1))
    sides_before = _both_sides(weight_before, totals[0], node)
    slope = (sides_before - _both_sides(weight_after, totals[0], node)) / width
    curvature = 1 / to_float(weight_before) + 1 / to_float(totals[0] - weight_after)
    bulge = minimum(width * curvature * 0.181, 1.07) * width * node.inverse_total  # 1 / (8 ln 2), 2 / (e ln 2)
    bound = node.entropy - sides_before + bulge
    for plane in range(1, 1 + node.n_present):
        sum_before, sum_after = load(before + plane * PLANE), load(left + plane * PLANE)
        term_before, term_after = (
            _both_sides(sum_before, totals[plane], node),
            _both_sides(sum_after, totals[plane], node),
        )
        bound += maximum(term_before, term_after + to_float(sum_after - sum_before) * slope)
    return _with_margin(bound)


@inlined
def bound_by_poisson(work: Work, left: Pointer, by_squares: Lanes) -> Lanes:
    """Tighten the bound by squares, which is twice the score where the sides' means are close."""
    lighter = to_float(minimum(load(left + -1), work.search.totals[0] - load(left)))
    excess = minimum(square_root(absolute(by_squares) / maximum(lighter, 1)), 1)
    return where(by_squares < 0, NO_CUT, by_squares / (2 - excess))


@inlined
def _with_margin(bound: Lanes) -> Lanes:
    """Rounding must not let a bound fall under, or tie with, a score that it covers."""
    return bound * 1.001 + 1e-6
