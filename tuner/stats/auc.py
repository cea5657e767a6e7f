"""The area under the ROC curve, with what each row contributes to its uncertainty."""

import math

import numpy as np

from tuner.stats.sample import Sample


def auc_with_influence(sample: Sample, probabilities: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUC (with more than two classes, the mean of each against the rest) and each row's pull on it.

    The pulls have a weighted mean of 0. The AUC is undefined unless every class has weight.
    """
    influence = np.zeros(len(sample))
    if not sample.class_shares().all():
        return math.nan, influence
    classes = [1] if sample.n_classes == 2 else range(sample.n_classes)
    total = 0.0
    for index in classes:
        area, effect = _one_against_rest(probabilities[:, index], sample.target == index, sample.row_shares)
        total += area
        influence += effect
    return total / len(classes), influence / len(classes)


def _one_against_rest(values: np.ndarray, is_event: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
    """DeLong's placements: the share of the other side that a row is ranked rightly against, ties counting half."""
    rank = np.unique(values, return_inverse=True)[1]
    cell = 2 * rank + is_event
    mass = np.bincount(cell, weight, minlength=2 * (rank.max() + 1)).reshape(-1, 2)
    running = np.cumsum(mass, axis=0)
    totals = running[-1]
    below = (running - mass / 2) / totals
    area = min(float((mass[:, 1] * below[:, 0]).sum() / mass[:, 1].sum()), 1.0)
    placements = np.column_stack([1 - below[:, 1], below[:, 0]])
    return area, ((placements - area) / totals).ravel()[cell]
