"""The model that ignores every predictor: the training rows' weighted mean, or their class shares."""

from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.learner import Fit
from tuner.problem import Problem


def fit_constant(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    whole, plan, by_fold = problem.whole, problem.plan, None
    if plan.fold is not None:
        by_fold = problem.task.no_predictions(len(whole))
        for fitted, scored in plan.folds:
            by_fold[scored] = whole.take(fitted).constant(1)
    return [Fit(name="constant", predictions=whole.take(plan.fitted).constant(len(whole)), fold_predictions=by_fold)]
