"""The importance of each predictor to the final forest, with intervals."""

import numpy as np

from forest import importances
from tuner.config import Config
from tuner.execution import Resources
from tuner.execution.resuming import running_sums
from tuner.learners import ForestFit
from tuner.problem import Problem
from tuner.stats import estimate_from_error

COST_AGAINST_GROWING = 2.5  # per tree, for all the measures together


def measure_importance(problem: Problem, fit: ForestFit, config: Config, resources: Resources) -> dict[str, np.ndarray]:
    """The columns of importance.csv, with the predictors in the schema's order."""
    report, size, dataset = config.report, len(fit.trees), problem.dataset
    wanted = size if report.importance_iterations == "auto" else min(report.importance_iterations, size)
    allowance = resources.time.allowance("report.importance_iterations")
    used = allowance.trees(wanted, COST_AGAINST_GROWING * resources.clock.seconds["final"] / size)

    threads = resources.memory.importance_threads(dataset, fit.trees, resources.threads)
    with resources.progress.stage("Measuring importance", used) as advance:
        saved = running_sums(resources.checkpoints, dataset, (report.importance, fit.grown_with), used, advance)
        found = importances(fit.trees.head(used), dataset, fit.grown_with, report.importance, threads, *saved)
    columns = {}
    for name, (values, errors) in found.items():
        top = (values.max() or 1.0) if name == "impurity" else 1.0
        columns[name] = values / top
        if errors is not None:
            low, high = estimate_from_error(values / top, errors / top, problem.samples["oob"])
            columns |= {f"{name}_low": low, f"{name}_high": high}
    return columns
