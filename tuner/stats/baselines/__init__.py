"""The simple models that a forest has to beat."""

from tuner.stats.baselines.constant import constant_baseline
from tuner.stats.baselines.linear import LinearBaseline, linear_baseline

__all__ = ["LinearBaseline", "constant_baseline", "linear_baseline"]
