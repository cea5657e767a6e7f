"""Seeded folds and subsamples for the small models that the statistics fit."""

from dataclasses import replace

import numpy as np

from tuner.stats.sample import Sample

FOLDS = 5


def assign_folds(sample: Sample, seed: int) -> np.ndarray:
    """A fold for each row. Groups stay whole; without groups, each class is dealt out evenly."""
    order = np.random.default_rng(seed).permutation(len(sample.unit_shares))
    if sample.units is None and sample.task.classes:
        order = order[np.argsort(sample.target[order], kind="stable")]
    folds = np.empty(len(order), dtype=np.int8)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds if sample.units is None else folds[sample.units]


def at_most(rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """A random choice of these row indices, in their order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False))]


def thinned(whole: Sample, mask: np.ndarray, limit: int, seed: int) -> tuple[np.ndarray, Sample]:
    """The indices and sample of at most about `limit` of the masked rows that have weight.

    Rare classes are kept whole, and the rows of the classes that were thinned weigh more to make up for it.
    """
    rows = np.flatnonzero(mask & (whole.row_shares > 0))
    if len(rows) <= limit or not whole.task.classes:
        rows = at_most(rows, limit, seed)
        return rows, whole.take(rows)
    sizes = np.bincount(whole.target[rows], minlength=whole.task.n_classes)
    quotas = np.minimum(sizes, np.maximum(sizes * limit // len(rows), max(limit // (10 * whole.task.n_classes), 1)))
    kept = [at_most(rows[whole.target[rows] == index], quota, seed + index) for index, quota in enumerate(quotas)]
    rows = np.sort(np.concatenate(kept))
    part = whole.take(rows)
    return rows, replace(part, weight=part.row_shares * (sizes / np.maximum(quotas, 1))[part.target])
