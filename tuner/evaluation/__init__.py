"""How good each model is on rows that it never saw, how sure that is, and the reasons to doubt it."""

from tuner.evaluation.doubts import data_warnings, score_warnings
from tuner.evaluation.later_rows import LaterRows, LaterScore
from tuner.evaluation.outer import cross_validate
from tuner.evaluation.scores import Evaluation, ScoredRows, evaluate

__all__ = [
    "Evaluation",
    "LaterRows",
    "LaterScore",
    "ScoredRows",
    "cross_validate",
    "data_warnings",
    "evaluate",
    "score_warnings",
]
