"""Reasons to doubt a run's figures. Each check returns a list of warnings, empty when all is well."""

from tuner.stats.warnings.figures import (
    edge_warnings,
    few_rows_warnings,
    gap_warnings,
    plateau_warnings,
    rare_class_warnings,
)
from tuner.stats.warnings.leakage import leak_warnings
from tuner.stats.warnings.record import RunWarning
from tuner.stats.warnings.repeats import repeat_warnings

__all__ = [
    "RunWarning",
    "edge_warnings",
    "few_rows_warnings",
    "gap_warnings",
    "leak_warnings",
    "plateau_warnings",
    "rare_class_warnings",
    "repeat_warnings",
]
