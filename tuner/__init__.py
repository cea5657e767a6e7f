"""Tune a random forest on a table: `tune` runs a study, and `load` opens a finished one."""

from tuner.errors import UserError
from tuner.run import Run, load, tune

__all__ = ["Run", "UserError", "load", "tune"]
