"""Prediction intervals for the chosen model, from its residuals on the plan's choosing rows.

A small booster learns each row's spread. Quantiles of residual / spread, with spreads from boosters that never saw the
row, then give an interval at any level.
"""

from dataclasses import replace

import numpy as np

from forest import BinnedTable, BoostedMember, Booster, BoostingSettings, Dataset, PredictionIntervals, in_order
from tuner.blend import Blend
from tuner.problem import Problem
from tuner.stats import Sample
from tuner.stats.intervals import mean_and_spread
from tuner.stats.subsamples import FOLDS, assign_folds, at_most

MOST_ROWS, MOST_VALUES, FEWEST_ROWS = 50_000, 2_000_000, 5_000  # a wide table gives fewer rows, down to the last
SETTINGS = BoostingSettings(leaves=8, min_leaf=40, column_fraction=0.5, l2=5.0, loss="poisson")
ROUNDS_AT_A_TIME, MOST_ROUNDS = 25, 200
BANDS, POINTS = 5, 48  # of the prediction, and of each tail
TRUSTED_ROWS = 10  # a band with so many rows beyond a quantile counts as much as all the bands pooled
ROWS_COMPARED = 2_000


def fit_intervals(problem: Problem, blend: Blend, threads: int) -> PredictionIntervals | None:
    """None for classes, and for too few rows or groups."""
    if problem.task.classes:
        return None
    fit, whole, dataset = blend.as_fit("model"), problem.whole, problem.dataset
    rows = np.flatnonzero(problem.plan.choosing & np.isfinite(fit.choosing) & (whole.row_shares > 0))
    rows = at_most(rows, min(MOST_ROWS, max(MOST_VALUES // dataset.n_columns, FEWEST_ROWS)), problem.seed)
    sample, predictions = whole.take(rows), fit.choosing[rows]
    if len(rows) == 0 or len(np.unique(folds := _folds(sample, problem.seed))) < 2:
        return None
    residuals = sample.target - predictions
    sizes = Dataset.encode(
        np.column_stack([dataset.values[rows], predictions]),
        _root_sizes(residuals),
        level_counts=np.append(dataset.level_counts, -1),
        weight=sample.weight,
        threads=threads,
    )
    spread, unseen_roots = _fit_spread(BinnedTable.of(sizes, threads=threads), folds, problem.seed, threads)
    scaled = residuals / np.square(unseen_roots)
    scaled *= _gain_of_averaging(problem, blend, spread, scaled, threads)
    shares, centres, quantiles = _quantiles(sample, predictions, scaled)
    if problem.plan.is_by_time:
        quantiles = _with_and_without_bias(shares, quantiles, sample, scaled)
    return PredictionIntervals(spread, shares, centres, quantiles, _limits(problem))


def _folds(sample: Sample, seed: int) -> np.ndarray:
    """Dated rows go in spans. Shuffled, a row's spread would be learnt from its own day, as no later row's can be."""
    if sample.periods is None or not sample.periods.any():
        return assign_folds(sample, seed)
    return sample.periods * FOLDS // (sample.periods.max() + 1)


def _root_sizes(residuals: np.ndarray) -> np.ndarray:
    """Roots and a cap keep a few wild rows from ruling the fit, and a floor keeps every spread above 0."""
    roots = np.sqrt(np.abs(residuals))
    roots = np.minimum(roots, np.quantile(roots, 0.995, method="lower") or np.inf)
    return np.maximum(roots, 0.05 * (roots.mean() or 1.0))


def _fit_spread(table: BinnedTable, folds: np.ndarray, seed: int, threads: int) -> tuple[BoostedMember, np.ndarray]:
    """The booster of all rows, and each row's prediction by that of the other folds."""
    settings, values = replace(SETTINGS, seed=seed), table.dataset.values
    boosters = [Booster(table, folds != fold, folds == fold, settings) for fold in np.unique(folds)]
    rounds = 0
    while rounds >= boosters[0].rounds - ROUNDS_AT_A_TIME // 2 and boosters[0].rounds < MOST_ROUNDS:
        list(in_order(lambda booster: booster.advance(ROUNDS_AT_A_TIME), boosters, threads))
        rounds = 1 + int(np.argmin(sum(each.losses[1:] * len(each.scored_rows) for each in boosters)))
    unseen = np.empty(len(folds))
    for booster in boosters:
        unseen[booster.scored_rows] = booster.member(rounds).predict(values[booster.scored_rows])
    final = Booster(table, np.ones(len(folds), bool), [], settings)
    final.advance(rounds, threads=threads)
    return final.member(), unseen


def _gain_of_averaging(
    problem: Problem, blend: Blend, spread: BoostedMember, scaled: np.ndarray, threads: int
) -> float:
    """How large the model's residuals are beside the out-of-fold ones, which each come from a single fold's fit.

    The mean square of the single fits' errors exceeds that of their mean's by the fits' own variance. That is measured
    on held-out rows, whose targets play no part.
    """
    rows = at_most(np.flatnonzero(~problem.plan.fitted), ROWS_COMPARED, problem.seed)
    by_fold = [(weight, fit) for weight, fit in blend.parts if fit.name == "boosting"]
    reach = np.quantile(np.abs(scaled), 0.99)
    if problem.plan.choose_on != "oob" or not (by_fold and len(rows) and reach):
        return 1.0
    values = problem.dataset.values[rows]
    departures = sum(
        weight * (np.array([member.predict(values, threads) for member, _ in fit.out_of_fold]) - fit.predictions[rows])
        for weight, fit in by_fold
    )
    predictions = sum(weight * fit.predictions[rows] for weight, fit in blend.parts)
    departures /= np.square(spread.predict(np.column_stack([values, predictions]), threads))
    among_fits, of_residuals = (np.square(np.clip(each / reach, -1, 1)).mean() for each in (departures, scaled))
    return float(np.sqrt(1 - min(among_fits / of_residuals, 1 - 1 / FOLDS)))  # no more than unrelated fits would gain


def _quantiles(sample: Sample, predictions: np.ndarray, scaled: np.ndarray) -> tuple[np.ndarray, ...]:
    """Shares, centres and quantiles. Skew often changes with the prediction, so each band of it has its own."""
    weights, size = sample.row_shares, _independent_rows(sample, scaled)
    tails = np.geomspace((size * sample.row_step / 2 + 0.5) / (size + 1), 0.5, POINTS)
    shares = np.concatenate([tails, 1 - tails[-2::-1]])
    pooled = _conformal_quantiles(scaled, weights, size, shares)
    band = bands_of(predictions, weights)
    centres, quantiles = [], []
    for own in (band == index for index in np.unique(band)):
        own_size = size * weights[own].sum()
        beyond = own_size * np.minimum(shares, 1 - shares)
        trust = beyond / (beyond + TRUSTED_ROWS)
        found = _conformal_quantiles(scaled[own], weights[own], own_size, shares)
        centres.append(np.median(predictions[own]))
        quantiles.append(np.sort(pooled + trust * (found - pooled)))
    return shares, np.array(centres), np.array(quantiles)


def _with_and_without_bias(shares: np.ndarray, quantiles: np.ndarray, sample: Sample, scaled: np.ndarray) -> np.ndarray:
    """A few origins' forecasts may all have run high, as the next may or may not. Each end allows for both."""
    bias = sample.mean(np.clip(scaled, *np.quantile(scaled, [0.01, 0.99])))
    return quantiles + np.where(shares < 0.5, min(-bias, 0), max(-bias, 0))


def bands_of(predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which fifth of the weight each prediction lies in, from 0. Equal predictions stay together."""
    edges = np.quantile(predictions, np.arange(1, BANDS) / BANDS, weights=weights, method="inverted_cdf")
    return np.searchsorted(edges, predictions)


def _conformal_quantiles(values: np.ndarray, weights: np.ndarray, size: float, shares: np.ndarray) -> np.ndarray:
    """A new value falls under the kth of n with chance k / (n + 1). This extends that to weights."""
    order = np.argsort(values, kind="stable")
    middles = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return np.interp(shares, (size * middles + 0.5) / (size + 1), values[order])


def _independent_rows(sample: Sample, scaled: np.ndarray) -> float:
    """How many unrelated rows would place the tails as well. The rows of a group or a time may miss together."""
    most, sizes = 1 / sample.row_step, []
    if sample.group is not None or sample.time is not None:
        for tail in (scaled <= np.quantile(scaled, 0.1), scaled >= np.quantile(scaled, 0.9)):
            share, spread = mean_and_spread(sample, tail.astype(float))
            if spread is not None and spread.error > 0:
                sizes.append(share * (1 - share) / spread.error**2)
    return min(max(min(sizes, default=most), min(sample.effective_size, 20)), most)


def _limits(problem: Problem) -> np.ndarray:
    """An extreme that many rows share is a floor or a cap. So is 0 if none is below, and no trend may go there."""
    target = problem.whole.target[problem.plan.fitted & (problem.whole.row_shares > 0)]
    low, high = target.min(), target.max()
    is_floor, is_cap = (np.count_nonzero(target == end) >= max(0.01 * len(target), 10) for end in (low, high))
    otherwise = 0.0 if low >= 0 and problem.whole.time is None else -np.inf
    return np.array([low if is_floor else otherwise, high if is_cap else np.inf])
