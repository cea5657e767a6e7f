"""How good each model is on the plan's rows, how sure that is, and the reasons to doubt it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuner import warnings
from tuner.metrics import metrics_for, scores
from tuner.problem import Problem
from tuner.stats import Estimate
from tuner.table import Table
from tuner.warnings import RunWarning


@dataclass(frozen=True, eq=False)
class Evaluation:
    problem: Problem
    predictions: Mapping[str, np.ndarray]  # by model, the run's own first
    made_a_choice: bool

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The run's own model's every score on the headline's rows, with its interval."""
        sample, ours = self.problem.headline_sample, next(iter(self._on_headline_rows.values()))
        return {metric.name: metric.estimate(sample, ours) for metric in metrics_for(sample.task)}

    def summary(self) -> dict[str, Any]:
        """Its keys of summary.json."""
        problem, plan = self.problem, self.problem.plan
        (_, ours), *rivals = self._on_headline_rows.items()
        return {
            "headline": {
                "part": plan.headline_part,
                **self.estimates[problem.metric.name].as_json(),
                # With folds, every training row helped to choose.
                "optimistic": self.made_a_choice and plan.headline_part in ("oob", plan.choose_on),
            },
            "differences": {
                model: problem.metric.difference(problem.headline_sample, ours, theirs).as_json()
                for model, theirs in rivals
            },
            "scores": {
                model: {part: scores(problem.samples[part], found[rows]) for part, rows in plan.scored_parts.items()}
                for model, found in self.predictions.items()
            },
        }

    def warnings(self, row_numbers: np.ndarray) -> list[RunWarning]:
        problem, plan, ours = self.problem, self.problem.plan, next(iter(self.predictions.values()))
        found = warnings.rare_class_warnings(problem.whole, plan.headline_rows)
        parts = list(plan.scored_parts.items())[:2]
        if len(parts) == 2:
            oob, held = (problem.metric.estimate(problem.samples[part], ours[rows]) for part, rows in parts)
            found += warnings.gap_warnings(problem.metric, oob, held, plan.is_by_time)
        numbers = row_numbers[plan.headline_rows]
        for model in ("linear", "constant", "forest"):
            if few := warnings.few_rows_warnings(
                model, problem.headline_sample, self._on_headline_rows[model], numbers
            ):
                return found + few  # an outlying target weighs on every model, and once is enough to say so
        return found

    @cached_property
    def _on_headline_rows(self) -> dict[str, np.ndarray]:
        return {model: found[self.problem.plan.headline_rows] for model, found in self.predictions.items()}


def data_warnings(table: Table, problem: Problem) -> list[RunWarning]:
    """Those that need no model: leaking predictors, and rows repeated across the split."""
    dataset, train = problem.dataset, problem.plan.train
    shared = (dataset.values, dataset.level_counts, problem.schema.names, problem.whole, train, ~train)
    keys = dict(table.keys.items()) | ({} if table.ids is None else {str(table.ids.name): table.ids})
    found = warnings.leak_warnings(*shared, problem.seed)
    found += warnings.repeat_warnings(*shared, table.row_numbers, keys, problem.seed)
    if table.target_warning:
        found.append(RunWarning("dropped_class", table.target_warning, (table.target_name,)))
    return found
