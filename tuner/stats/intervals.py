"""95% intervals for scores and for paired differences between two models."""

from dataclasses import dataclass

import numpy as np

from tuner.stats.metrics import defined
from tuner.stats.sample import Sample


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. NaN is undefined."""

    value: float
    low: float
    high: float

    def as_json(self) -> dict[str, float | None]:
        return {"value": defined(self.value), "low": defined(self.low), "high": defined(self.high)}


def estimate(metric: str, sample: Sample, predictions: np.ndarray) -> Estimate:
    raise NotImplementedError


def difference(metric: str, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    raise NotImplementedError


def mean_estimate(sample: Sample, values: np.ndarray) -> Estimate:
    raise NotImplementedError
