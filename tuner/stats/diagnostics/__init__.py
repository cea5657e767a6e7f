"""What the report shows of the data and the model, as plain records ready for JSON."""

from tuner.stats.diagnostics.dependence import partial_dependence
from tuner.stats.diagnostics.distribution import distribution
from tuner.stats.diagnostics.misleading import correlated, many_valued
from tuner.stats.diagnostics.profiles import profiles

__all__ = ["correlated", "distribution", "many_valued", "partial_dependence", "profiles"]
