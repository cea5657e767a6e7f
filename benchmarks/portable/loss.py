"""The one loss by which every library is scored."""

import numpy as np


def held_out_loss(predictions: np.ndarray, target: np.ndarray) -> float:
    """MSE, or the Brier score: of the event with two classes, summed over the classes with more."""
    if predictions.ndim == 1:
        return float(np.mean((predictions - target) ** 2))
    n_classes = predictions.shape[1]
    summed = np.mean(np.sum((predictions - np.eye(n_classes)[target]) ** 2, axis=1))
    return float(summed / 2 if n_classes == 2 else summed)
