"""What the fitted model does with its predictors. Nothing here fits a model."""

from tuner.explain.contributions import sample_contributions
from tuner.explain.effects import describe_model
from tuner.explain.importance import measure_importance

__all__ = ["describe_model", "measure_importance", "sample_contributions"]
