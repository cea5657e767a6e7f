"""The variance of a sum over time, when what happens at one time may persist to the next.

Slow cosine waves through a series vary about as much as its sum does, so their squares estimate its variance. The more
the series persists, the more they fall short. That shortfall is known for a first-order autoregression, but a short
series says little of its correlation, so the estimate is averaged over correlations by their likelihood.
"""

from functools import cache

import numpy as np

MOST_BLOCKS = 128  # of consecutive times, into which a longer series is added up
MOST_WAVES = 32
CORRELATIONS = np.linspace(0, 0.9, 10)  # between one block and the next
PRIOR = 1 - CORRELATIONS  # losses persist less than errors do


def variance_of_sum(series: np.ndarray) -> tuple[float, float]:
    """The variance of the sum of two or more terms in time order, and the degrees of freedom to use with it."""
    n_blocks = min(len(series), MOST_BLOCKS)
    blocks = np.add.reduceat(series, np.arange(n_blocks) * len(series) // n_blocks)
    waves, shortfalls = _waves(n_blocks)
    n_waves = len(waves)
    # The average over correlations already holds most of the doubt that Student's quantile is there for.
    freedom = max(n_waves**2 / 2, 1.0)
    variances = (np.square(np.einsum("wb,b->w", waves, blocks)) / shortfalls).mean(axis=1)
    if not variances.all():
        return 0.0, freedom
    log_likelihoods = -(np.log(shortfalls).sum(axis=1) + n_waves * np.log(variances)) / 2
    posterior = PRIOR * np.exp(log_likelihoods - log_likelihoods.max())
    return float(np.average(variances, weights=posterior)), freedom


@cache
def _waves(n_blocks: int) -> tuple[np.ndarray, np.ndarray]:
    """The slowest waves[wave, block], and shortfalls[correlation, wave]: a wave's variance over that of the sum."""
    positions = np.arange(n_blocks)
    half_turns = np.arange(1, min(n_blocks - 1, MOST_WAVES) + 1)
    waves = np.sqrt(2) * np.cos(np.pi * np.outer(half_turns, positions + 0.5) / n_blocks)
    covariances = CORRELATIONS[:, None, None] ** np.abs(positions[:, None] - positions)
    of_waves = np.einsum("cwb,wb->cw", np.einsum("wa,cab->cwb", waves, covariances), waves)
    return waves, of_waves / covariances.sum(axis=(1, 2))[:, None]
