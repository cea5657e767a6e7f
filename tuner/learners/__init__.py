"""The kinds of model that a run fits. Each is one module here, and one line of `LEARNERS`."""

from tuner.learners.boosting import fit_boosting
from tuner.learners.constant import fit_constant
from tuner.learners.forest import ForestFit, checked_space, fit_forest
from tuner.learners.learner import Fit, Learner
from tuner.learners.linear import fit_linear
from tuner.learners.naive import fit_naive

__all__ = ["LEARNERS", "Fit", "ForestFit", "Learner"]

# They run in this order. What cannot be cut short comes first, so that a time budget knows how much is left.
LEARNERS: tuple[Learner, ...] = (
    Learner(fit_constant),
    Learner(fit_naive),
    Learner(fit_linear),
    Learner(fit_forest, check=checked_space),
    Learner(fit_boosting),
)
