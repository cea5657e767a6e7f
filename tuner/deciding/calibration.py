"""Fitting a calibration, and judging by cross-validation whether it is worth having."""

import numpy as np
lazy from scipy.optimize import minimize

from forest import Calibration
from tuner.metrics import METRICS, Metric, squared_metric
from tuner.stats import Sample, where_known
from tuner.stats.subsamples import assign_folds, thinned

LEAST_GAIN = 0.001  # of the loss: less is not worth a further step between the members and the prediction
MOST_VALUES = 500_000  # rows x classes, which is plenty for so few parameters
OFFSET = 0.01  # of the rarest class's share
SLOPES = (0.05, 20.0)  # above 0, so that the rows keep their order
PULL = 0.5  # in rows, towards changing nothing. It keeps the parameters finite where the classes are separated


def choose_calibration(
    sample: Sample, probabilities: np.ndarray, metric: Metric, seed: int, always: bool = False
) -> Calibration | None:
    """For predictions that were made without their rows. None if it does not clearly help, or nothing can be learnt."""
    sample, (probabilities,) = where_known(sample, probabilities)
    rows, sample = thinned(sample, np.ones(len(sample), bool), MOST_VALUES // sample.task.n_classes, seed)
    if np.count_nonzero(sample.class_shares()) < 2:
        return None
    probabilities = probabilities[rows]
    judge = metric if metric is METRICS["log_loss"] else squared_metric(sample.task)
    folds = assign_folds(sample, seed)

    def helps(tried: np.ndarray, before: np.ndarray) -> bool:
        gap = judge.difference(sample, tried, before)
        return gap.high < 0 and -gap.value > LEAST_GAIN * judge.score(sample, before)

    by_class = sample.task.n_classes == 2
    tried = _cross_validated(sample, probabilities, folds, by_class)
    if not by_class and helps(fuller := _cross_validated(sample, probabilities, folds, by_class=True), tried):
        by_class, tried = True, fuller
    return fit_calibration(sample, probabilities, by_class) if always or helps(tried, probabilities) else None


def fit_calibration(sample: Sample, probabilities: np.ndarray, by_class: bool) -> Calibration:
    """Minimise the log loss over the slope and, if `by_class`, the intercepts."""
    shares, weight, n_classes = sample.class_shares(), sample.row_shares, sample.task.n_classes
    offset, pull = OFFSET * float(shares[shares > 0].min()), PULL / sample.effective_size
    logs = np.log(np.ascontiguousarray(probabilities.T) + offset)
    log_of_actual = sample.mean(logs[sample.target, np.arange(len(sample))])
    unchanged = np.append(1.0, np.zeros(n_classes))

    def loss_and_slopes(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, intercepts, moved = parameters[0], parameters[1:], parameters - unchanged
        scores = slope * logs + intercepts[:, np.newaxis]
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        totals = odds.sum(axis=0)
        expected = odds * (weight / totals)
        loss = sample.mean(top + np.log(totals)) - slope * log_of_actual - (intercepts * shares).sum()
        slopes = np.append((expected * logs).sum() - log_of_actual, expected.sum(axis=1) - shares)
        return loss + pull / 2 * np.square(moved).sum(), slopes + pull * moved

    bounds = [SLOPES, *[(None, None) if by_class else (0, 0)] * n_classes]
    found = minimize(loss_and_slopes, unchanged, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-9).x
    return Calibration(float(found[0]), tuple((found[1:] - found[1]).tolist()), offset)


def _cross_validated(sample: Sample, probabilities: np.ndarray, folds: np.ndarray, by_class: bool) -> np.ndarray:
    calibrated = probabilities.copy()
    for own in (folds == number for number in range(folds.max() + 1)):
        if not own.all():
            calibrated[own] = fit_calibration(sample.take(~own), probabilities[~own], by_class).apply(calibrated[own])
    return calibrated
