"""Every metric, as one record each. The config, the search, the tables, scoring and the glossary read them here."""

from typing import cast

lazy import numpy as np

from tuner.metrics.class_scores import ClassScore
from tuner.metrics.losses import (
    BrierScore,
    Cost,
    ErrorRate,
    LogLoss,
    MeanLoss,
    PoissonDeviance,
    RootMeanSquare,
    RSquared,
)
from tuner.metrics.metric import Metric
from tuner.metrics.ranking import RankingScore, area_under_roc, average_precision, precision_optimism
from tuner.task import Regression, Task
lazy from tuner.stats import Sample, defined

__all__ = ["METRICS", "Metric", "metrics_for", "scores", "squared_metric"]

_RECORDS = (
    BrierScore("brier", "Brier score", "the mean squared gap between predicted probabilities and what happened"),
    ErrorRate("error_rate", "error rate", "the share of rows put in the wrong class", other_names=("accuracy",)),
    LogLoss("log_loss", "log loss", "the mean of minus the log of the probability given to the true class"),
    RankingScore(
        "auc",
        "AUC",
        "the chance that a row of a class outranks a row outside it",
        other_names=("roc_auc",),
        of_ranking=area_under_roc,
    ),
    RankingScore(
        "average_precision",
        "average precision",
        "the precision of the rows ranked at least as high as a row of the class, averaged over those rows",
        other_names=("pr_auc",),
        of_ranking=average_precision,
        optimism=precision_optimism,
    ),
    ClassScore(
        "balanced_accuracy",
        "balanced accuracy",
        "the share of a class's rows that are found, averaged over the classes",
        of_class=lambda hits, actual, predicted: hits / actual,
    ),
    ClassScore(
        "f1",
        "F1 score",
        "the harmonic mean of precision and recall",
        of_class=lambda hits, actual, predicted: 2 * hits / (actual + predicted),
        event_only=True,
        training_allowance=1.4,  # it also follows how often the event is predicted, and so the training rows' classes
    ),
    Cost("cost", "cost per row", "the cost of all false positives and false negatives, divided by the number of rows"),
    RootMeanSquare(
        "rmse", "RMSE", "the typical size of a miss, with large misses counting extra", other_names=("mse", "r2")
    ),
    MeanLoss(
        "mae",
        "MAE",
        "the average size of a miss",
        task=Regression,
        row_losses=lambda sample, predictions: np.abs(predictions - sample.target),
    ),
    PoissonDeviance(
        "poisson_deviance",
        "Poisson deviance",
        "a loss for counts, in which a miss counts less where more is expected",
        other_names=("poisson",),
    ),
    RSquared("r_squared", "R squared", "the share of the target's variance that is explained", is_tunable=False),
)
METRICS: frozendict[str, Metric] = frozendict({metric.name: metric for metric in _RECORDS})


def metrics_for(task: Task) -> tuple[Metric, ...]:
    return tuple(metric for metric in METRICS.values() if metric.suits(task))


def squared_metric(task: Task) -> MeanLoss:
    """The Brier score or the RMSE."""
    return cast(MeanLoss, METRICS[task.squared_metric])


def scores(sample: Sample, predictions: np.ndarray) -> dict[str, float | None]:
    """Every metric of the task, ready for JSON: None is undefined."""
    return {metric.name: defined(metric.score(sample, predictions)) for metric in metrics_for(sample.task)}
