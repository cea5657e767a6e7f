"""The settings to try: the config's `forest` section with every word, list and range spelled out."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from forest import Grid, Settings, StopRule
from tuner.config import FOREST_SETTINGS, Config, values_of
from tuner.errors import TooLittleData
from tuner.problem import Problem
from tuner.task import Task

KEYS = tuple(setting.name for setting in FOREST_SETTINGS if setting.name != "iterations")
PASS_KEYS = tuple(setting.name for setting in FOREST_SETTINGS if not setting.in_one_pass)
NUMVARS_STEP = 1.5  # between neighbouring values of `numvars: auto`, unless that makes too many
MOST_AUTO_NUMVARS = 12
AUTO_LSIZES = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
FRACTION_WITHOUT_REPLACEMENT = 0.632  # as many distinct rows as a bootstrap draws


@dataclass(frozen=True)
class Space:
    """Every family is tried at every point of the grid."""

    families: tuple[Settings, ...]  # the combinations of PASS_KEYS
    grid: Grid
    raced: frozenset[str]  # numvars, lsize, both or neither: those left to `auto`
    start: Settings  # for the iterations curve
    untuned: Settings
    most_numvars: int  # the predictors that vary among the training rows
    notes: tuple[str, ...] = ()  # on values that were asked for and are not tried

    def __len__(self) -> int:
        return len(self.families) * len(self.grid.numvars) * len(self.grid.rules)

    def from_lsize(self, least: int) -> Space:
        rules = tuple(rule for rule in self.grid.rules if rule.lsize >= least)
        return replace(self, grid=Grid(self.grid.numvars, rules), start=replace(self.start, lsize=rules[0].lsize))


def at(family: Settings, numvars: int, rule: StopRule) -> Settings:
    return replace(family, numvars=numvars, **rule._asdict())


def describe(settings: Settings, task: Task) -> dict[str, Any]:
    """Settings as a config would spell them."""
    keys = {key: getattr(settings, key) for key in KEYS}
    if isinstance(settings.class_weight, tuple):
        keys["class_weight"] = dict(zip(task.classes, settings.class_weight, strict=True))
    return keys


def plan_space(problem: Problem, config: Config) -> Space:
    forest, tuning = config.forest, config.tuning
    usable = _varying_columns(problem)
    usual = problem.task.usual_numvars
    asked = _asked_numvars(config, problem.dataset.n_columns, usable, usual)
    numvars, notes = tuple(sorted({_counted(value, usable) for value in asked})), []
    if isinstance(asked[-1], int) and asked[-1] > usable:
        reason = "only so many predictors vary among the training rows"
        notes.append(f"numvars stops at {usable:,}, not {asked[-1]:,}: {reason}.")
    lsizes = (
        _auto_lsizes(problem.training_rows, tuning.min_lsize) if forest.lsize == "auto" else values_of(forest.lsize)
    )
    depths = sorted(values_of(forest.depth), key=lambda depth: -(depth or math.inf))  # the laxest rule first
    rules = tuple(StopRule(*rule) for rule in product(lsizes, depths, map(float, values_of(forest.variance))))
    families = _families(problem, config)
    start = _counted(usual if tuning.start_numvars == "auto" else tuning.start_numvars, usable)
    if tuning.start_numvars == "auto" and len(numvars) == 1:
        start = numvars[0]
    return Space(
        families,
        Grid(numvars, rules),
        raced=frozenset(key for key in ("numvars", "lsize") if getattr(forest, key) == "auto"),
        start=at(families[0], start, rules[0]),
        untuned=Settings(_counted(usual, usable), criterion=problem.task.usual_criterion, seed=problem.seed),
        most_numvars=usable,
        notes=tuple(notes),
    )


def spread(most: int, step: float, at_most: int) -> tuple[int, ...]:
    """Whole numbers from 1 to `most`, about `step` times apart."""
    count = min(math.ceil(math.log(most, step)) + 1, at_most)
    return tuple(sorted({round(value) for value in np.geomspace(1, most, count)} | set(range(1, min(most, 3) + 1))))


def _varying_columns(problem: Problem) -> int:
    """Columns with two values among the training rows, a gap being a value."""
    values, rows = problem.dataset.values, np.flatnonzero(problem.dataset.train)
    first, constant = values[rows[0]], np.arange(values.shape[1])
    for block in np.split(rows, range(256, len(rows), 65_536)):  # most columns are settled by the first few rows
        some = values[np.ix_(block, constant)]
        constant = constant[((some == first[constant]) | (np.isnan(some) & np.isnan(first[constant]))).all(axis=0)]
    if len(constant) == values.shape[1]:
        raise TooLittleData(f"No predictor in {problem.source} varies among the training rows. Add one that does.")
    return values.shape[1] - len(constant)


def _counted(numvars: int | str, usable: int) -> int:
    words: dict[int | str, int] = {"all": usable, "sqrt": math.isqrt(usable), "third": max(usable // 3, 1)}
    return words[numvars] if isinstance(numvars, str) else min(numvars, usable)


def _asked_numvars(config: Config, columns: int, usable: int, usual: str) -> tuple[int | str, ...]:
    asked = config.forest.numvars
    if asked == "auto":
        default = _counted(usual, usable)
        values = spread(usable, NUMVARS_STEP, MOST_AUTO_NUMVARS)
        apart = (value for value in values if value == usable or abs(math.log(value / default)) > 0.15)
        most = config.tuning.max_numvars
        return tuple(value for value in sorted({1, default, *apart}) if most == "auto" or value <= most)
    return tuple(range(1, columns + 1)) if asked == "sweep" else values_of(asked)


def _auto_lsizes(rows: int, least: int | str) -> tuple[int, ...]:
    """The best node size grows with the rows, but more slowly than they do."""
    most = max(min(5 * math.sqrt(rows), rows / 3), 1)
    lsizes = tuple(lsize for lsize in AUTO_LSIZES if lsize <= most)
    return lsizes if isinstance(least, str) else (least, *(lsize for lsize in lsizes if lsize > least))


def _families(problem: Problem, config: Config) -> tuple[Settings, ...]:
    families = []
    for values in product(*(values_of(getattr(config.forest, key)) for key in PASS_KEYS)):
        keys = dict(zip(PASS_KEYS, values, strict=True))
        if keys["criterion"] == "auto":
            keys["criterion"] = problem.task.usual_criterion
        if keys["sample_fraction"] == "auto":
            keys["sample_fraction"] = 1.0 if keys["replace"] else FRACTION_WITHOUT_REPLACEMENT
        if isinstance(keys["class_weight"], dict):
            by_index = {problem.task.class_index(name): weight for name, weight in keys["class_weight"].items()}
            keys["class_weight"] = tuple(by_index.get(index, 1.0) for index in range(problem.task.n_classes))
        keys["unweighted_leaves"] = keys["class_weight"] is not None
        families.append(Settings(numvars=1, seed=problem.seed, monotone=problem.monotone, **keys))
    return tuple(dict.fromkeys(families))
