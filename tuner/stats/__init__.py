"""Statistics as pure functions of arrays. Nothing here fits a model, reads a file or knows a metric by name."""

from tuner.stats.intervals import Estimate, defined, mean_estimate, share_estimate
from tuner.stats.sample import Sample, where_known

__all__ = ["Estimate", "Sample", "defined", "mean_estimate", "share_estimate", "where_known"]
