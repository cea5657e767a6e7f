"""The linear model: least squares or logistic regression, with a ridge penalty."""

from collections.abc import Callable

import numpy as np

from tuner.config import Config
from tuner.execution import Resources
from tuner.execution.resuming import remember
from tuner.learners.learner import Fit
from tuner.learners.linear.fitting import linear_baseline
from tuner.problem import Problem


def fit_linear(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    dataset, penalty = problem.dataset, config.baseline.penalty

    def remembered(name: str, fit: Callable[[], np.ndarray]) -> np.ndarray:
        job = ("linear", penalty, problem.seed, config.split.stratify, name)
        return remember(resources.checkpoints, dataset, job, lambda: {"coefficients": fit()})["coefficients"]

    with resources.clock.timing("baselines"), resources.progress.stage("Fitting the linear model"):
        found = linear_baseline(
            dataset.values, dataset.level_counts, problem.whole, dataset.train,
            penalty, problem.seed, resources.threads, remember=remembered,
        )  # fmt: skip
    return [Fit(name="linear", predictions=found.predictions, notes=[found.note] if found.note else [])]
