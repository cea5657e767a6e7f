"""How a forest's loss falls with its trees, and the limit that it would reach with infinitely many.

The mean of m trees misses that limit's prediction by noise of variance v / m, where v is the variance between trees.
The noise adds exactly v / m to the expected Brier score or squared error, so it can be taken off again. And a
tolerance, as a share of the limiting loss, fixes a number of trees.
"""

import math
from typing import NamedTuple

import numpy as np

from tuner.metrics import squared_metric
from tuner.stats import Estimate, Sample, where_known

# No loss counts as smaller than this share of the constant's, or a near-perfect forest would never have enough trees.
LEAST_LOSS_SHARE = 0.02


class Convergence(NamedTuple):
    """T trees have a Brier score or MSE of limit + noise / T."""

    noise: float = math.nan
    limit: float = math.nan

    def trees_within(self, tolerance: float) -> float:
        """Infinite when it cannot be told."""
        if self.noise == 0:
            return 1.0
        return self.noise / (tolerance * self.limit) if self.noise > 0 and self.limit > 0 else math.inf


def limit_losses(sample: Sample, predictions: np.ndarray, tree_variance: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's unbiased limiting Brier score or squared error; NaN for a row with fewer than two trees."""
    return np.where(counts >= 2, sample.squared_errors(predictions) - tree_variance / np.maximum(counts, 1), np.nan)


def limit_estimate(sample: Sample, losses: np.ndarray) -> Estimate:
    """The Brier score or RMSE that `limit_losses` make."""
    found = squared_metric(sample.task).from_losses(sample, losses)
    return Estimate(0.0, 0.0, max(found.high, 0.0)) if found.value < 0 else found


def tree_noise(sample: Sample, tree_variance: np.ndarray) -> float:
    sample, (tree_variance,) = where_known(sample, tree_variance)
    return sample.mean(tree_variance)


def least_loss(training: Sample) -> float:
    return LEAST_LOSS_SHARE * training.mean(training.squared_errors(training.constant(len(training))))
