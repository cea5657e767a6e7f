"""The whole search: every learner in turn, then the blend. An outer fold repeats all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuner.blend import Blend, choose_blend, given_blend
from tuner.config import Config
from tuner.execution import Resources
from tuner.learners import LEARNERS, Fit, ForestFit
from tuner.problem import Problem


@dataclass(frozen=True, eq=False)
class Models:
    problem: Problem
    fits: Sequence[Fit]  # all that the learners gave, the last learner's first
    blend: Blend
    made_a_choice: bool  # among settings or models

    @cached_property
    def chosen(self) -> Fit:
        return self.blend.as_fit("model")

    def choices(self) -> dict[str, dict[str, Any]]:
        """Config values, by section, that make the chosen model again, given the forest's settings."""
        penalty = self.reported["linear"].settings.get("penalty", "auto")
        return {"final": {"members": self.blend.as_config()}, "baseline": {"penalty": penalty}}

    @cached_property
    def reported(self) -> dict[str, Fit]:
        """By name: the chosen model, then the others. Of several of one name, the best on the choosing rows."""
        metric, rows = self.problem.metric, self.problem.plan.choosing
        sample = self.problem.whole.take(rows)

        def best(name: str) -> Fit:
            first, *others = [fit for fit in self.fits if fit.name == name]
            if not others:
                return first
            finished = [fit for fit in (first, *others) if fit.members]
            return min(finished, key=lambda fit: metric.as_loss(metric.score(sample, fit.choosing[rows])))

        return {"model": self.chosen} | {name: best(name) for name in dict.fromkeys(fit.name for fit in self.fits)}

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        """Each row's prediction by a model that never saw it. Between rolling origins, that is one of its past."""
        between = self.problem.plan.validation & self.problem.plan.fitted
        return {name: _merged(between, fit.choosing, fit.predictions) for name, fit in self.reported.items()}


def fit_models(problem: Problem, config: Config, resources: Resources) -> Models:
    fits: list[Fit] = []
    for learner in LEARNERS:
        fits[:0] = learner.fit(problem, config, resources)
        if fits and isinstance(fits[0], ForestFit):  # its class weights decide every model's classes from here on
            problem = problem.with_class_weight(fits[0].grown_with.class_weight)
    # The forest is always tuned, so it is there to be saved when no model that was asked for can be.
    forest = next(fit for fit in fits if fit.name == "forest")
    if config.final.members != "auto":
        return Models(problem, fits, given_blend(fits, config.final.members, forest), made_a_choice=False)
    candidates = [fit for fit in fits if fit.members and fit.name in config.tuning.models] or [forest]
    with resources.clock.timing("blend"):
        blend = choose_blend(candidates, problem.whole, problem.plan.choosing, problem.metric)
    return Models(problem, fits, blend, made_a_choice=sum(fit.settings_tried for fit in candidates) > 1)


def _merged(rows: np.ndarray, on_rows: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
    return np.where(rows, on_rows.T, elsewhere.T).T if rows.any() else elsewhere
