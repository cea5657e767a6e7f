"""The sections below the verdict. Each turns a run folder into numbers and sentences, and draws nothing."""

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.report.sections.classification import classification
from tuner.report.sections.contributions import contributions
from tuner.report.sections.data import data
from tuner.report.sections.decision import decision
from tuner.report.sections.effects import effects
from tuner.report.sections.importance import importance
from tuner.report.sections.intervals import intervals
from tuner.report.sections.models import models
from tuner.report.sections.periods import periods
from tuner.report.sections.regression import regression
from tuner.report.sections.reproduce import reproduce
from tuner.report.sections.scores import scores
from tuner.report.sections.subgroups import subgroups
from tuner.report.sections.thresholds import thresholds
from tuner.report.sections.tree import tree
from tuner.report.sections.tuning import tuning

# In the page's order. To add one, write a function from a run folder to a `PageSection`, and list it here.
SECTIONS = (
    tuning,
    importance,
    contributions,
    models,
    periods,
    scores,
    classification,
    regression,
    intervals,
    decision,
    thresholds,
    subgroups,
    effects,
    tree,
    data,
    reproduce,
)


def sections(run: RunFolder) -> list[PageSection]:
    """A section gives None, or no blocks, where the run has nothing for it."""
    return [section for build in SECTIONS if (section := build(run)) and section.blocks]
