"""The resampling plan: which rows fit a model, which choose among models, and which score the chosen one."""

from tuner.resampling.drawing import draw_plan
from tuner.resampling.from_config import outer_plans, plan_for, sample_for
from tuner.resampling.plan import PARTS, Fold, Plan

__all__ = ["PARTS", "Fold", "Plan", "draw_plan", "outer_plans", "plan_for", "sample_for"]
