"""The sections below the verdict. Each turns a run folder into numbers and sentences, and draws nothing."""

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.report.sections.classification import classification
from tuner.report.sections.data import data
from tuner.report.sections.effects import effects
from tuner.report.sections.importance import importance
from tuner.report.sections.regression import regression
from tuner.report.sections.reproduce import reproduce
from tuner.report.sections.scores import scores
from tuner.report.sections.tree import tree
from tuner.report.sections.tuning import tuning


def sections(run: RunFolder) -> list[PageSection]:
    """In the order of a reviewer's questions. A section with nothing to show is left out."""
    errors = [classification if run.classes else regression] if len(run.scored.actual) else []
    built = (build(run) for build in [scores, tuning, *errors, importance, effects, tree, data, reproduce])
    return [section for section in built if section.blocks]
