"""What the predicted classes of a two-class task come to: counts, and rates with their intervals."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tuner.config.model import DecisionConfig
from tuner.evaluation.scores import Evaluation
from tuner.stats import Estimate, Sample, share_estimate, where_known


def decision_summary(asked: DecisionConfig, threshold: float, evaluation: Evaluation) -> dict[str, Any]:
    """summary.json's `decision`. `threshold` is the saved model's; an outer fold's rows go by that fold's own."""
    sample, (predictions,) = where_known(evaluation.headline.sample, evaluation.headline.predictions["model"])
    is_event, is_flagged = _events_and_flags(sample, predictions)
    cells = {
        "true_positive": is_event & is_flagged,
        "false_positive": ~is_event & is_flagged,
        "false_negative": is_event & ~is_flagged,
        "true_negative": ~is_event & ~is_flagged,
    }
    rows, given = len(sample) / sample.repeats, asked.model_dump()
    figures = flag_rates(sample, predictions) | ({"cost": evaluation.estimates["cost"]} if asked.costs else {})
    return {
        "threshold": threshold,
        "rule": asked.rule,
        "asked": None if asked.costs else given[str(asked.rule)],
        "costs": given["costs"],
        "part": evaluation.headline_part,
        "counts": {name: round(rows * float(sample.row_shares[own].sum()), 6) for name, own in cells.items()},
        **{name: estimate.as_json() for name, estimate in figures.items()},
    }


def flag_rates(sample: Sample, predictions: np.ndarray) -> dict[str, Estimate]:
    """For rows that all have a prediction."""
    is_event, is_flagged = _events_and_flags(sample, predictions)

    def share(happened: np.ndarray, among: np.ndarray) -> Estimate:
        part = replace(sample, strata=None).take(among)  # a stratified split does not fix these rows' classes
        return Estimate(math.nan) if part.is_empty else share_estimate(part, happened[among])

    return {
        "flagged": share(is_flagged, np.ones(len(sample), bool)),
        "recall": share(is_flagged, is_event),
        "precision": share(is_event, is_flagged),
        "false_positive_rate": share(is_flagged, ~is_event),
        "false_negative_rate": share(~is_flagged, is_event),
    }


def _events_and_flags(sample: Sample, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return sample.target == sample.task.event, sample.predicted_classes(predictions) == sample.task.event
