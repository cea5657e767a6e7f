"""Picking the setting, and naming those that the data cannot tell from it."""

import math
from dataclasses import dataclass

from forest import Settings
from tuner.config import Config
from tuner.errors import TooLittleData
from tuner.execution import Resources
from tuner.problem import Problem
from tuner.search.race import sweep_settings
from tuner.search.space import Space
from tuner.search.sweep import Trial


@dataclass(frozen=True)
class Choice:
    trials: list[Trial]
    chosen: Trial
    ties: list[Trial]  # the chosen one among them


def choose_settings(problem: Problem, space: Space, trees: int, config: Config, resources: Resources) -> Choice:
    trials, scorer = sweep_settings(problem, space, trees, config, resources)
    most_trees = max(trial.trees for trial in trials)
    best = min((trial for trial in trials if trial.trees == most_trees), key=lambda trial: trial.loss)
    if best.loss == math.inf and len(trials) > 1:
        raise TooLittleData(_nothing_to_choose_on(problem))
    assert best.losses is not None  # only a setting that left the race gives up its losses
    ties = [
        trial
        for trial in trials
        if trial is best or (trial.losses is not None and not scorer.is_worse(trial.losses, best.losses))
    ]
    chosen = best
    if config.tuning.rule == "simplest":
        chosen = min(ties, key=lambda trial: (_work(trial.settings, problem.training_rows), -trial.settings.variance))
    for trial in trials:
        trial.losses = trial.limit_losses = None
    return Choice(trials, chosen, ties)


def _work(settings: Settings, rows: int) -> float:
    """About how long a tree takes: at every level, each draw is read once for each column tried, and moved once."""
    draws = rows * settings.sample_fraction
    leaves = min(draws / max(settings.lsize, settings.min_leaf), settings.max_leaves or math.inf)
    return (settings.numvars + 1) * draws * min(math.log2(1 + leaves), settings.depth or math.inf)


def _nothing_to_choose_on(problem: Problem) -> str:
    name = problem.metric.label
    if problem.metric.higher_is_better:
        return f"The {name} is undefined: some class has no row to score. Merge rare classes, or change tuning.metric."
    if problem.plan.choose_on == "oob":
        return (
            "Too few rows are ever out of bag to choose on. Grow more trees, lower forest.sample_fraction, "
            "or set tuning.choose_on: validation."
        )
    return f"The {name} is undefined on the validation rows, as none has any weight. Hold out more rows."
