"""Predictors that move together."""

import numpy as np

from tuner.stats.numerics import one_blas_thread, unit_ranks


def correlated_groups(values: np.ndarray, level_counts: np.ndarray, strength: float) -> list[np.ndarray]:
    """The groups of two or more columns that are linked by rank correlations above `strength`, of either sign."""
    ordered = np.flatnonzero(level_counts <= 2)  # only these have an order
    ranks = unit_ranks(values[:, ordered])
    with one_blas_thread():
        products = ranks.T @ ranks
    lengths = np.sqrt(np.diag(products))
    is_strong = np.abs(products) > strength * np.outer(lengths, lengths)
    labels = np.arange(len(ordered))
    for _ in ordered:  # each column takes the first place in its chain
        labels = np.where(is_strong, labels, labels[:, None]).min(axis=1, initial=len(ordered))
    groups = [ordered[labels == label] for label in np.unique(labels)]
    return [group for group in groups if len(group) > 1]
