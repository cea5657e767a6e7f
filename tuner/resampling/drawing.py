"""Dealing rows into parts and folds: at random, by group, or in order of time."""

from dataclasses import replace

import numpy as np

from tuner.resampling.plan import Plan
from tuner.stats import Sample

ORIGINS = 3


def draw_plan(
    whole: Sample, rows: np.ndarray, validation: float, test: float, seed: int, stratify: bool, folds: int | None = None
) -> Plan:
    """Split the rows of this mask: by time if the sample has one, else at random with groups whole.

    Any other row counts as a test row.
    """
    strata = None
    if whole.time is not None:  # rows of one time stay together
        unit = np.unique(whole.time, return_inverse=True)[1]
        order = np.arange(unit.max() + 1)
    else:
        unit = np.arange(len(whole)) if whole.group is None else whole.group
        order = np.random.default_rng([seed, int(rows.sum())]).permutation(unit.max() + 1)
        if whole.task.classes and stratify:
            strata = _commonest_class(whole.target, unit, whole.task.n_classes)
            order = order[np.argsort(strata[order], kind="stable")]
    sizes = np.bincount(unit[rows], minlength=len(order))
    order = order[sizes[order] > 0]

    place = _place_in_stratum(sizes[order], np.zeros(len(order), int) if strata is None else strata[order])
    part = np.full(len(sizes), 2)
    part[order] = np.digitize(place, [1 - validation - test, 1 - test])
    fold = None
    if folds:
        pool, fold = order[part[order] == 0], np.zeros(len(sizes), int)
        if whole.time is None:
            fold[pool] = np.arange(len(pool)) % folds + 1  # dealt in turn, so each stratum is shared evenly
        else:  # the earliest block only trains
            fold[pool] = _place_in_stratum(sizes[pool], np.zeros(len(pool), int)) * (folds + 1)
    return Plan(
        np.where(rows, part[unit], 2),
        None if fold is None else fold[unit],
        None if strata is None else strata[unit],
        is_by_time=whole.time is not None,
    )


def with_origins(plan: Plan, time: np.ndarray) -> Plan:
    """Divide the validation rows into spans of time, each to be predicted from all the rows before it."""
    step, sizes = np.unique(time[plan.validation], return_inverse=True, return_counts=True)[1:]
    span = (_place_in_stratum(sizes, np.zeros(len(sizes), int)) * ORIGINS).astype(int)
    fold = np.zeros(len(time), int)
    fold[plan.validation] = 1 + np.unique(span, return_inverse=True)[1][step]
    return replace(plan, fold=fold)


def _commonest_class(target: np.ndarray, unit: np.ndarray, n_classes: int) -> np.ndarray:
    pairs, counts = np.unique(unit.astype(np.int64) * n_classes + target, return_counts=True)
    units, classes = np.divmod(pairs, n_classes)
    order = np.lexsort((-counts, units))
    firsts = order[np.unique(units[order], return_index=True)[1]]
    commonest = np.zeros(unit.max() + 1, np.int64)
    commonest[units[firsts]] = classes[firsts]
    return commonest


def _place_in_stratum(sizes: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """How far through its stratum's rows each unit's middle lies. The first is at 0, so every stratum trains."""
    totals = np.bincount(strata, sizes)
    before = np.cumsum(sizes) - sizes - (np.cumsum(totals) - totals)[strata]
    return np.where(before == 0, 0.0, (before + sizes / 2) / totals[strata])
