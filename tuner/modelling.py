"""The whole search: every learner, the blend, its calibration and its threshold. An outer fold repeats all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from forest import Calibration
from tuner.blend import Blend, choose_blend, given_blend
from tuner.config import Config
from tuner.deciding import Decision, choose_calibration, choose_decision
from tuner.execution import Resources
from tuner.learners import LEARNERS, Fit, ForestFit
from tuner.problem import Problem


@dataclass(frozen=True, eq=False)
class Models:
    problem: Problem
    fits: Sequence[Fit]  # all that the learners gave, the last learner's first
    blend: Blend
    chosen: Fit  # the blend, with any calibration
    decision: Decision | None  # `problem.task` predicts classes by it
    made_a_choice: bool  # among settings or models, or of a calibration or threshold

    def choices(self) -> dict[str, dict[str, Any]]:
        """Config values, by section, that make the chosen model again, given the forest's settings."""
        penalty = self.reported["linear"].settings.get("penalty", "auto")
        final = {"members": self.blend.as_config(), "calibrate": self.chosen.calibration is not None}
        if self.decision and self.decision.is_chosen:
            final["threshold"] = self.decision.threshold
        return {"final": final, "baseline": {"penalty": penalty}}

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
    with resources.clock.timing("blend"):
        blend, is_chosen = _blend(fits, problem, config)
        chosen, decision = _calibrated_and_decided(blend.as_fit("model"), problem, config)
    if decision:
        problem = problem.with_task(problem.task.with_threshold(decision.threshold))
    made_a_choice = is_chosen or chosen.calibration is not None or (decision is not None and decision.is_chosen)
    return Models(problem, fits, blend, chosen, decision, made_a_choice)


def _blend(fits: Sequence[Fit], problem: Problem, config: Config) -> tuple[Blend, bool]:
    """The blend, and whether there was more than one setting to choose it from."""
    # The forest is always tuned, so it is there to be saved when no model that was asked for can be.
    forest = next(fit for fit in fits if fit.name == "forest")
    if config.final.members != "auto":
        return given_blend(fits, config.final.members, forest), False
    candidates = [fit for fit in fits if fit.members and fit.name in config.tuning.models] or [forest]
    blend = choose_blend(candidates, problem.whole, problem.plan.choosing, problem.metric)
    return blend, sum(fit.settings_tried for fit in candidates) > 1


def _calibrated_and_decided(fit: Fit, problem: Problem, config: Config) -> tuple[Fit, Decision | None]:
    if not problem.task.classes:
        return fit, None
    rows, asked = problem.plan.choosing, config.final.calibrate
    sample, blended = problem.whole.take(rows), fit.choosing[rows]
    may_calibrate = asked is True or (asked == "auto" and set(config.tuning.models) != {"forest"})

    def calibration() -> Calibration | None:
        return choose_calibration(sample, blended, problem.metric, problem.seed, always=asked is True)

    if may_calibrate and (found := calibration()):
        by_fold = None if fit.fold_predictions is None else found.apply(fit.fold_predictions)
        fit = replace(fit, predictions=found.apply(fit.predictions), fold_predictions=by_fold, calibration=found)
    return fit, choose_decision(sample, fit.choosing[rows], config, lambda: None if may_calibrate else calibration())


def _merged(rows: np.ndarray, on_rows: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
    return np.where(rows, on_rows.T, elsewhere.T).T if rows.any() else elsewhere
