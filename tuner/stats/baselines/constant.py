"""The model that ignores every predictor."""

import numpy as np

from tuner.stats.sample import Sample


def constant_baseline(whole: Sample, train: np.ndarray) -> np.ndarray:
    """The training rows' weighted mean or class shares, for every row."""
    training = whole.take(train)
    if whole.n_classes:
        # Raw weights keep equal classes exactly equal, so that the tie rule decides between them.
        totals = np.bincount(training.target, training.weight, minlength=whole.n_classes)
        return np.tile(totals / totals.sum(), (len(whole), 1))
    return np.full(len(whole), training.mean(training.target))
