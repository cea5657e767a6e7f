"""The loss of a forest with endlessly many trees, from a finite one.

The mean of m trees misses the endless forest's prediction by noise of variance v / m, where v is the variance between
trees. That noise adds exactly v / m to the expected Brier score or squared error, so it can be taken off again.
"""

import numpy as np

from tuner.stats.intervals import Estimate, loss_estimate
from tuner.stats.metrics import row_losses, squared_metric
from tuner.stats.sample import Sample, where_known


def endless_losses(
    sample: Sample, predictions: np.ndarray, tree_variance: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Each row's unbiased Brier score or squared error; NaN for a row with fewer than two trees."""
    losses = row_losses(squared_metric(sample.n_classes), sample, predictions)
    return np.where(counts >= 2, losses - tree_variance / np.maximum(counts, 1), np.nan)


def endless_estimate(
    sample: Sample, predictions: np.ndarray, tree_variance: np.ndarray, counts: np.ndarray
) -> Estimate:
    """The endless forest's Brier score or RMSE."""
    losses = endless_losses(sample, predictions, tree_variance, counts)
    found = loss_estimate(squared_metric(sample.n_classes), sample, losses)
    return Estimate(0.0, 0.0, max(found.high, 0.0)) if found.value < 0 else found


def tree_noise(sample: Sample, tree_variance: np.ndarray) -> float:
    """The b for which T trees have a Brier score or MSE that is b / T above an endless forest's, on new rows."""
    sample, (tree_variance,) = where_known(sample, tree_variance)
    return sample.mean(tree_variance)
