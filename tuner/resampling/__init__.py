"""The resampling plan: which rows fit a model, which choose among models, and which score the chosen one."""

from tuner.resampling.drawing import draw_plan
from tuner.resampling.from_config import plan_for
from tuner.resampling.plan import PARTS, Fold, Plan

__all__ = ["PARTS", "Fold", "Plan", "draw_plan", "plan_for"]
