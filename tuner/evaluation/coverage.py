"""How many held-out targets the prediction intervals cover, in all and within fifths of the prediction."""

from typing import Any

import numpy as np

from forest import PredictionIntervals
from tuner.conformal import bands_of
from tuner.evaluation.scores import Evaluation
from tuner.modelling import Models
from tuner.stats import Sample, share_estimate, where_known

LEVEL = 0.9


def bounds_for(rows: np.ndarray, models: Models, intervals: PredictionIntervals | None, threads: int) -> np.ndarray:
    """The low and high ends for these rows, or NaN if there were too few to place them."""
    predictions = models.predictions["model"][rows]
    if intervals is None or not intervals.supports(LEVEL):
        return np.full((len(predictions), 2), np.nan)
    return intervals.bounds(models.problem.dataset.values[rows], predictions, LEVEL, threads)


def interval_coverage(
    evaluation: Evaluation, models: Models, intervals: PredictionIntervals | None, threads: int
) -> dict[str, Any]:
    """Its key of summary.json. It is measured on the headline's rows, unless those made the intervals."""
    headline = evaluation.headline
    if intervals is None or (headline.bounds is None and models.problem.plan.choosing[headline.rows].any()):
        return {}
    bounds = bounds_for(headline.rows, models, intervals, threads) if headline.bounds is None else headline.bounds
    sample, (bounds, predictions) = where_known(headline.sample, bounds, headline.predictions["model"])
    if sample.is_empty:
        return {}
    band = bands_of(predictions, sample.row_shares)
    fifths = [
        {"from": float(predictions[own].min()), "to": float(predictions[own].max())}
        | _reached(sample.take(own), bounds[own])
        for own in (band == index for index in np.unique(band[sample.row_shares > 0]))
    ]
    return {"coverage": {"level": LEVEL, **_reached(sample, bounds), "fifths": fifths}}


def _reached(sample: Sample, bounds: np.ndarray) -> dict[str, float | None]:
    low, high = bounds.T
    covered = (low <= sample.target) & (sample.target <= high)
    return share_estimate(sample, covered).as_json() | {"width": sample.mean(high - low)}
