"""Every model's scores on each part of the rows, and the one figure that heads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuner.metrics import Metric, metrics_for, scores
from tuner.modelling import Models
from tuner.stats import Estimate, Sample


@dataclass(frozen=True, eq=False)
class ScoredRows:
    rows: np.ndarray  # indices into the table; a repeated cross-validation has each several times
    sample: Sample
    predictions: Mapping[str, np.ndarray]  # by model, for those rows
    folds: Mapping[str, np.ndarray] = frozendict()  # of a cross-validation: each row's repeat and fold, from 1
    bounds: np.ndarray | None = None  # of outer folds: the ends of each row's prediction interval


@dataclass(frozen=True, eq=False)
class Evaluation:
    metric: Metric
    parts: Mapping[str, ScoredRows]  # the headline's is the last
    is_optimistic: bool  # whether the headline's rows helped to choose
    is_outer: bool  # whether they are those of outer folds

    @property
    def headline_part(self) -> str:
        return list(self.parts)[-1]

    @property
    def headline(self) -> ScoredRows:
        return self.parts[self.headline_part]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The chosen model's every score on the headline's rows, with its interval."""
        sample, ours = self.headline.sample, self.headline.predictions["model"]
        return {metric.name: metric.estimate(sample, ours) for metric in metrics_for(sample.task)}

    def difference(self, first: str, second: str) -> Estimate:
        predictions = self.headline.predictions
        return self.metric.difference(self.headline.sample, predictions[first], predictions[second])

    def summary(self) -> dict[str, Any]:
        """Its keys of summary.json."""
        models = list(self.headline.predictions)
        return {
            "headline": {
                "part": self.headline_part,
                **self.estimates[self.metric.name].as_json(),
                "optimistic": self.is_optimistic,
            },
            "differences": {model: self.difference("model", model).as_json() for model in models if model != "model"},
            "scores": {
                model: {name: scores(part.sample, part.predictions[model]) for name, part in self.parts.items()}
                for model in models
            },
        }

    def details(self) -> dict[str, Any]:
        """Its keys of details.json."""
        sample, predictions, folds = self.headline.sample, self.headline.predictions, self.headline.folds
        return {
            "intervals": {metric: found.as_json() for metric, found in self.estimates.items()},
            "headlines": {model: self.metric.estimate(sample, each).as_json() for model, each in predictions.items()},
            "outer": {"folds": folds["fold"].max(), "repeats": folds["repeat"].max()} if self.is_outer else None,
            "tuning_gain": self.difference("forest", "default_forest").as_json(),
        }


def evaluate(models: Models, outer: ScoredRows | None) -> Evaluation:
    """The parts run from the most used by the search to the least. Outer folds played no part in it at all."""
    problem, plan = models.problem, models.problem.plan

    def scored(mask: np.ndarray, predictions: Mapping[str, np.ndarray], **folds: np.ndarray) -> ScoredRows:
        own = {model: each[mask] for model, each in predictions.items()}
        return ScoredRows(np.flatnonzero(mask), problem.whole.take(mask), own, folds)

    oob, *held_out = ((name, scored(rows, models.predictions)) for name, rows in plan.scored_parts.items())
    parts, used = dict([oob]), {"oob", plan.choose_on}
    if outer is None and plan.fold is not None and not plan.validation.any():
        rows, by_fold = plan.fold > 0, {name: fit.choosing for name, fit in models.reported.items()}
        parts["cross_validation"] = scored(rows, by_fold, repeat=np.ones(rows.sum(), int), fold=plan.fold[rows])
        used.add("cross_validation")
    parts |= held_out
    if outer is not None:
        parts["cross_validation"] = outer
    is_optimistic = models.made_a_choice and list(parts)[-1] in used
    return Evaluation(problem.metric, parts, is_optimistic, is_outer=outer is not None)
