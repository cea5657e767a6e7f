"""From scores to the fitting rows' gradients and hessians, and to the scored rows' losses.

Each loss has its canonical link, so the gradient is the prediction less the target, and the hessian is the variance
that the prediction implies. All is float32 arithmetic on lanes, which gives the same bits on every CPU.
"""

import numpy as np

from forest.kernels.boosting.layout import BLOCK, LOGISTIC, POISSON, SOFTMAX, BoosterRows, BoosterWork
from forest.kernels.compile import inlined, routine
from forest.kernels.lanes import (
    LANES,
    Lanes,
    absolute,
    bits_as_float,
    filled,
    float_bits,
    load,
    maximum,
    minimum,
    multiply_add,
    rounded,
    store,
    to_float,
    to_int,
    to_single,
    total,
    where,
)

_LOG_2 = float(np.log(2))
_MAX_EXPONENT = 40.0  # products of such powers stay clear of overflow, and of denormals, which are slow
_BITS_OF_ROOT_HALF = 0x3F3504F3
_TINY = 1e-30


@routine
def exp(x: Lanes) -> Lanes:
    """2**n * exp(r), with r within log(2) / 2 of 0, where Taylor's series to the sixth power is exact in float32."""
    x = minimum(maximum(x, -_MAX_EXPONENT), _MAX_EXPONENT)
    n = rounded(x * (1 / _LOG_2))
    r = multiply_add(n, -_LOG_2, x)
    series = multiply_add(multiply_add(multiply_add(r, 1 / 720, 1 / 120), r, 1 / 24), r, 1 / 6)
    series = multiply_add(multiply_add(multiply_add(series, r, 1 / 2), r, 1.0), r, 1.0)
    return series * bits_as_float((to_int(n) + 127) << 23)


@routine
def log(x: Lanes) -> Lanes:
    """For x = 2**n * m, with m within a factor of root 2 of 1: log(m) = 2 * artanh((m - 1) / (m + 1))."""
    bits = float_bits(maximum(x, _TINY))
    n = (bits - _BITS_OF_ROOT_HALF) >> 23
    m = bits_as_float(bits - (n << 23))
    s = (m - 1.0) / (m + 1.0)
    square = s * s
    series = multiply_add(multiply_add(multiply_add(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2.0)
    return multiply_add(to_float(n), _LOG_2, s * series)


@routine
def evaluate(work: BoosterWork, shard: int, start: int, end: int) -> None:
    """Fill the gradients, hessians and block sums of these rows."""
    rows, scratch = work.rows, work.scratch
    log_totals = scratch.log_totals + shard * BLOCK
    for first in range(start, end, BLOCK):
        if rows.loss == SOFTMAX:
            for at in range(0, BLOCK, LANES):
                store(log_totals + at, _log_total(rows, first + at))
        for output in range(rows.n_outputs):
            first_sum = second_sum = filled(np.float32(0))
            for row in range(first, first + BLOCK, LANES):
                error, variance = _error_and_variance(rows, output, row, load(log_totals + (row - first)))
                weight = load(rows.weight + row)
                if first < rows.scored_start:
                    store(scratch.gradients + (output * rows.scored_start + row), weight * error)
                    store(scratch.hessians + (output * rows.scored_start + row), weight * variance)
                    first_sum += weight * absolute(error)
                    second_sum += weight * variance
                else:
                    first_sum += weight * _loss(rows, output, row, error, load(log_totals + (row - first)))
                    second_sum += weight * error * error
            sums = scratch.block_sums + 2 * (first // BLOCK * rows.n_outputs + output)
            sums[0], sums[1] = total(first_sum), total(second_sum)


@inlined
def _score(rows: BoosterRows, output: int, row: int) -> Lanes:
    return to_single(load(rows.scores + (output * rows.n_rows + row)))


@inlined
def _log_total(rows: BoosterRows, row: int) -> Lanes:
    """The log of softmax's divisor."""
    highest, divisor = _score(rows, 0, row), filled(np.float32(0))
    for output in range(1, rows.n_outputs):
        highest = maximum(highest, _score(rows, output, row))
    for output in range(rows.n_outputs):
        divisor += exp(_score(rows, output, row) - highest)
    return highest + log(divisor)


@inlined
def _error_and_variance(rows: BoosterRows, output: int, row: int, log_total: Lanes) -> tuple[Lanes, Lanes]:
    score, target = _score(rows, output, row), to_single(load(rows.target + row))
    if rows.loss == LOGISTIC:
        odds = exp(score)
        against = 1.0 / (1.0 + odds)
        return where(target > 0.0, 0.0 - against, odds * against), odds * against * against
    if rows.loss == SOFTMAX:
        share = minimum(exp(score - log_total), 1.0)
        return where(target == output, share - 1.0, share), share * (1.0 - share)
    if rows.loss == POISSON:
        mean = exp(score)
        return mean - target, mean
    return to_single(load(rows.scores + row) - load(rows.target + row)), filled(np.float32(1))


@inlined
def _loss(rows: BoosterRows, output: int, row: int, error: Lanes, log_total: Lanes) -> Lanes:
    """This output's part of the log loss, the Poisson deviance or the squared error."""
    score, target = _score(rows, output, row), to_single(load(rows.target + row))
    if rows.loss == LOGISTIC:
        against = where(target > 0.0, 0.0 - score, score)
        return maximum(against, 0.0) + log(1.0 + exp(0.0 - absolute(score)))
    if rows.loss == SOFTMAX:
        return where(target == output, log_total - score, 0.0)
    if rows.loss == POISSON:
        return 2.0 * (target * (log(target) - score) + error)
    return error * error
