"""The importance of each predictor to the final forest, with intervals."""

import numpy as np

from forest import importances
from tuner.run_format import IMPORTANCE_MEASURES
from tuner.search.clock import FEWEST_TREES
from tuner.search.final import Forest, time_part
from tuner.search.study import Study
from tuner.stats import estimate_from_error

COST_AGAINST_GROWING = 2.5  # per tree, for all the measures together


def measure_importance(study: Study, forest: Forest) -> dict[str, np.ndarray]:
    """The columns of importance.csv, with the predictors in the schema's order."""
    report, size = study.config.report, len(forest.trees)
    wanted = size if report.importance_iterations == "auto" else min(report.importance_iterations, size)
    seconds_each = COST_AGAINST_GROWING * study.clock.seconds["final"] / size
    allowance = study.clock.allowance("importance", time_part(study))
    used = max(allowance.affords(wanted, seconds_each), min(FEWEST_TREES, wanted))
    study.record_trees("report.importance_iterations", "importance", wanted, used)

    trees, workers = forest.trees.head(used), study.workers
    threads = study.memory.importance_threads(study.dataset, forest.trees, workers.threads)
    job = f"importance {report.importance} {forest.settings} {used}"
    with workers.running_sums(job, study.dataset, used, "Measuring importance") as (resume, on_block):
        found = importances(trees, study.dataset, forest.settings, report.importance, threads, resume, on_block)
    columns = {}
    for name, (values, errors) in found.items():
        top = (values.max() or 1.0) if name == "impurity" else 1.0
        columns[name] = values / top
        if errors is not None:
            low, high = estimate_from_error(values / top, errors / top, study.samples["oob"])
            columns |= {f"{name}_low": low, f"{name}_high": high}
    return columns


def leading_measure(importance: dict[str, np.ndarray]) -> np.ndarray:
    """The values that predictors are ranked by."""
    measures = [importance[name] for name in IMPORTANCE_MEASURES if name in importance]
    return np.nan_to_num(next((values for values in measures if not np.isnan(values).all()), measures[0]))
