"""The model that ignores every predictor: the training rows' weighted mean, or their class shares."""

from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.learner import Fit
from tuner.problem import Problem


def fit_constant(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    training = problem.whole.take(problem.dataset.train)
    return [Fit(name="constant", predictions=training.constant(len(problem.whole)))]
