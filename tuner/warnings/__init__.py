"""Reasons to doubt a run's figures. Each check returns a list of warnings, empty when all is well."""

from tuner.warnings.figures import few_rows_warnings, gap_warnings, rare_class_warnings
from tuner.warnings.leakage import leak_warnings
from tuner.warnings.record import RunWarning
from tuner.warnings.repeats import repeat_warnings

__all__ = [
    "RunWarning",
    "few_rows_warnings",
    "gap_warnings",
    "leak_warnings",
    "rare_class_warnings",
    "repeat_warnings",
]
