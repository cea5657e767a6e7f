"""How good each model is on rows that it never saw, how sure that is, and the reasons to doubt it."""

from tuner.evaluation.coverage import interval_coverage
from tuner.evaluation.decisions import decision_summary
from tuner.evaluation.doubts import data_warnings, score_warnings
from tuner.evaluation.later_rows import LaterRows, LaterScore
from tuner.evaluation.outer import cross_validate
from tuner.evaluation.scores import Evaluation, ScoredRows, evaluate
from tuner.evaluation.subgroups import subgroup_table

__all__ = [
    "Evaluation",
    "LaterRows",
    "LaterScore",
    "ScoredRows",
    "cross_validate",
    "data_warnings",
    "decision_summary",
    "evaluate",
    "interval_coverage",
    "score_warnings",
    "subgroup_table",
]
