"""Which of the checks in `tuner.warnings` a run is put through, and on which rows."""

import numpy as np

from tuner import warnings
from tuner.evaluation.scores import Evaluation
from tuner.predict.scorer import INVERSES
from tuner.problem import Problem
from tuner.resampling import Plan
from tuner.table import Table
from tuner.warnings import RunWarning


def data_warnings(table: Table, problem: Problem) -> list[RunWarning]:
    """Those that need no model: leaking predictors, and rows repeated across the split."""
    dataset, fitted = problem.dataset, problem.plan.fitted
    shared = (dataset.values, dataset.level_counts, problem.schema.names, problem.whole, fitted, ~fitted)
    keys = dict(table.keys.items()) | ({} if table.ids is None else {str(table.ids.name): table.ids})
    known_ahead = {*table.sources, *table.recipe["time"], table.recipe["group"]}  # a part is checked through its date
    inverse = INVERSES.get(table.recipe["transform"])
    found = warnings.leak_warnings(*shared, problem.seed, known_ahead, inverse(table.target) if inverse else None)
    if problem.series is None:  # a panel's groups are meant to come again
        found += warnings.repeat_warnings(*shared, table.row_numbers, keys, problem.seed, table.sources)
    if table.target_warning:
        found.append(RunWarning("dropped_class", table.target_warning, (table.target_name,)))
    return found


def score_warnings(evaluation: Evaluation, row_numbers: np.ndarray, plan: Plan) -> list[RunWarning]:
    """Each is about the headline's rows."""
    metric, headline = evaluation.metric, evaluation.headline
    rows, once = np.unique(headline.rows, return_index=True)  # the first repeat of a cross-validation
    sample = headline.sample.take(once)
    found = warnings.rare_class_warnings(sample)
    # Out-of-bag figures are known to flatter dated rows, so after rolling origins those are what is compared.
    first = list(evaluation.parts)[plan.is_by_time and plan.fold is not None]
    if first != evaluation.headline_part:
        earlier = metric.estimate(evaluation.parts[first].sample, evaluation.parts[first].predictions["model"])
        figures = {first: earlier, evaluation.headline_part: evaluation.estimates[metric.name]}
        found += warnings.gap_warnings(metric, figures, plan.is_by_time)
    for model in ("model", "linear", "constant"):
        if few := warnings.few_rows_warnings(model, sample, headline.predictions[model][once], row_numbers[rows]):
            return found + few  # an outlying target weighs on every model, and once is enough to say so
    return found
