"""Weighted metrics. Predictions are float[rows] or, for classes, float[rows, classes].

A row whose prediction is NaN is left out, and a metric that is undefined on the rest is NaN.
"""

import math

import numpy as np

from tuner.stats.auc import auc_with_influence
from tuner.stats.sample import Sample, where_known
lazy from forest import choose_class

CLASSIFICATION_METRICS = ("brier", "error_rate", "log_loss", "auc")
REGRESSION_METRICS = ("rmse", "mae", "r_squared")
SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)  # scikit-learn's, so that its log_loss gives our figure


def metrics_for(n_classes: int) -> tuple[str, ...]:
    return CLASSIFICATION_METRICS if n_classes else REGRESSION_METRICS


def squared_metric(n_classes: int) -> str:
    return "brier" if n_classes else "rmse"


def higher_is_better(metric: str) -> bool:
    return metric in ("auc", "r_squared")


def as_loss(metric: str, value: float) -> float:
    """A metric's value on a scale where lower is better."""
    return 1 - value if higher_is_better(metric) else value


def row_losses(metric: str, sample: Sample, predictions: np.ndarray) -> np.ndarray:
    """Each row's loss, NaN without a prediction. For rmse and r_squared it is the squared error; auc has none."""
    if metric in ("rmse", "r_squared"):
        return np.square(predictions - sample.target)
    if metric == "mae":
        return np.abs(predictions - sample.target)
    if metric == "error_rate":
        return np.where(np.isnan(predictions[:, 0]), np.nan, choose_class(predictions) != sample.target)
    if metric == "brier" and sample.n_classes == 2:
        return np.square(predictions[:, 1] - sample.target)  # the same whichever class is the event
    of_actual = predictions[np.arange(len(sample)), sample.target]
    if metric == "brier":
        return np.maximum(np.einsum("ij,ij->i", predictions, predictions) - 2 * of_actual + 1, 0)
    if metric == "log_loss":
        return -np.log(np.clip(of_actual, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))
    raise ValueError(f"{metric} is not a mean of row losses")


def spread_of_target(sample: Sample) -> np.ndarray:
    """Each row's squared distance from the mean target: exactly 0 when the target is constant."""
    shifted = sample.target - sample.target[np.argmax(sample.row_shares)]
    return np.square(shifted - sample.mean(shifted))


def score(metric: str, sample: Sample, predictions: np.ndarray) -> float:
    sample, (predictions,) = where_known(sample, predictions)
    if sample.is_empty:
        return math.nan
    if metric == "auc":
        return auc_with_influence(sample, predictions)[0]
    mean = sample.mean(row_losses(metric, sample, predictions))
    if metric == "r_squared":
        return 1 - mean / (sample.mean(spread_of_target(sample)) or math.nan)
    return math.sqrt(mean) if metric == "rmse" else mean


def loss_terms(metric: str, sample: Sample, predictions: np.ndarray) -> np.ndarray:
    """One number per row whose weighted mean is the metric as a loss, and varies between samples as the metric does.

    For a mean of row losses these are the losses. The other metrics are made linear about their value.
    """
    known_sample, (known, rows) = where_known(sample, predictions, np.arange(len(sample)))
    if known_sample.is_empty or len(rows) < len(sample):
        terms = np.full(len(sample), np.nan)
        terms[rows] = np.nan if known_sample.is_empty else loss_terms(metric, known_sample, known)
        return terms
    if metric == "auc":
        area, influence = auc_with_influence(sample, predictions)
        return 1 - area - influence
    losses = row_losses(metric, sample, predictions)
    if metric == "rmse":
        root = math.sqrt(sample.mean(losses))
        return (root + losses / (root or 1.0)) / 2
    if metric == "r_squared":
        spread = spread_of_target(sample)
        variance = sample.mean(spread) or math.nan
        unexplained = sample.mean(losses) / variance
        return unexplained + (losses - unexplained * spread) / variance
    return losses


def scores(sample: Sample, predictions: np.ndarray) -> dict[str, float | None]:
    """Every metric of the task, ready for JSON: None is undefined."""
    sample, (predictions,) = where_known(sample, predictions)
    return {metric: defined(score(metric, sample, predictions)) for metric in metrics_for(sample.n_classes)}


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
