"""Checks across keys. Each yields the keys involved, the one to blame first, and the message that follows its name."""

import math
from collections.abc import Iterator

from tuner.config.boosting_settings import BOOSTING_SETTINGS
from tuner.config.forest_settings import FOREST_SETTINGS
from tuner.config.model import Config
from tuner.config.values import values_of
from tuner.errors import listed
from tuner.limits import MAX_BOOSTERS, MAX_SWEEP_SETTINGS
from tuner.metrics import METRICS
from tuner.words import listing

type Conflict = tuple[tuple[str, ...], str]


def conflicts(config: Config) -> Iterator[Conflict]:
    """Everything that can be told without the table."""
    yield from _data_conflicts(config)
    yield from _split_conflicts(config)
    yield from _forest_conflicts(config)
    yield from _sweep_conflicts(config)
    yield from _decision_conflicts(config)
    if config.data.task != "auto":
        yield from task_conflicts(config, config.data.task)


def task_conflicts(config: Config, task: str) -> Iterator[Conflict]:
    """Keys whose values belong to the other task."""
    needs: list[tuple[str, str | None]] = [
        ("data.transform", None if config.data.transform == "none" else "regression"),
        ("data.event", None if config.data.event == "auto" else "classification"),
        ("final.calibrate", "classification" if config.final.calibrate is True else None),
        ("tuning.metric", None if config.tuning.metric == "auto" else METRICS[config.tuning.metric].task.name),
    ]
    for setting in FOREST_SETTINGS:
        values = values_of(getattr(config.forest, setting.name))
        needs += [(f"forest.{setting.name}", setting.needs_task(value)) for value in values]
    for key, other in dict.fromkeys(needs):
        if other not in (None, task):
            yield (key,), f"has a value for {other}, but the task is {task}. Remove the key, or change data.task."


def poisson_keys(config: Config) -> Iterator[str]:
    """Keys whose values need a target of at least 0."""
    if config.tuning.metric == "poisson_deviance":
        yield "tuning.metric"
    if "poisson" in values_of(config.forest.criterion):
        yield "forest.criterion"


def _data_conflicts(config: Config) -> Iterator[Conflict]:
    data = config.data
    if data.path is not None and data.example is not None:
        yield ("data.example", "data.path"), "cannot stand beside data.path; keep one of them."
    if not data.predictors:
        yield ("data.predictors",), "is empty; name some columns, or remove the key to use all."
    if len(set(data.names)) < len(data.names):
        repeated = sorted({name for name in data.names if data.names.count(name) > 1})
        yield ("data.names",), f"repeats {listed(repeated)}; give each column its own name."


def _split_conflicts(config: Config) -> Iterator[Conflict]:
    split = config.split
    if split.by != "auto" and getattr(config.data, split.by) is None:
        yield ("split.by", f"data.{split.by}"), f"is {split.by}, but data.{split.by} names no column. Name one."
    if split.outer == 1:
        yield ("split.outer",), "of 1 leaves no rows to train on; use 2 or more, or 0 for none."
    elif split.outer not in ("auto", 0) and (config.splits_by_time or split.column is not None):
        other = "split.column" if split.column is not None else "data.time"
        yield ("split.outer", other), f"draws its folds at random, so it cannot stand beside {other}; keep one of them."
    if split.column is not None:
        if split.folds:
            yield ("split.folds", "split.column"), "cannot stand beside split.column; keep one of them."
        return
    if split.folds:
        return
    if split.validation + config.test_share >= 1:
        message = f"and the test share ({config.test_share:g}) leave no rows to train on; lower one of them."
        yield ("split.validation", "split.test", "split.folds", "split.column"), message
    if split.validation == 0 and config.choose_on == "validation":
        message = "is 0, but the choice is made on validation rows. Hold some out, or set tuning.choose_on: oob."
        yield ("split.validation", "tuning.choose_on", "split.folds", "split.column"), message


def _forest_conflicts(config: Config) -> Iterator[Conflict]:
    forest = config.forest
    fractions = [fraction for fraction in values_of(forest.sample_fraction) if fraction != "auto"]
    if fractions and False in values_of(forest.replace):
        if max(fractions) > 1:
            yield ("forest.sample_fraction", "forest.replace"), "cannot exceed 1 when forest.replace is false."
        elif max(fractions) == 1 and config.choose_on == "oob":
            message = (
                "of 1 without replacement leaves no out-of-bag rows to choose on. "
                "Lower it, or set tuning.choose_on: validation."
            )
            yield ("forest.sample_fraction", "forest.replace", "tuning.choose_on"), message
    if 1 in values_of(forest.max_leaves):
        yield ("forest.max_leaves",), "of 1 allows no split; use 2 or more, or 0 for no limit."


def _decision_conflicts(config: Config) -> Iterator[Conflict]:
    keys = tuple(f"decision.{rule}" for rule in config.decision.rules)
    if len(keys) > 1:
        yield keys[::-1], f"cannot stand beside {listing(keys[:-1])}, as each sets the threshold; keep one of them."
    if config.tuning.metric == "cost" and config.decision.costs is None:
        message = "is cost, which needs decision.costs, such as {false_positive: 1, false_negative: 5}."
        yield ("tuning.metric", "decision.costs"), message
    if config.final.threshold != "auto" and config.decision.rule in (None, "threshold"):
        message = "keeps the threshold that a rule once chose. Remove it; to set your own, use decision.threshold."
        yield ("final.threshold", *(f"decision.{rule}" for rule, _ in config.decision)), message


def _sweep_conflicts(config: Config) -> Iterator[Conflict]:
    sections = (("forest", FOREST_SETTINGS[1:], MAX_SWEEP_SETTINGS), ("boosting", BOOSTING_SETTINGS[1:], MAX_BOOSTERS))
    for name, settings, most in sections:  # the first setting of each counts trees, which costs no further fit
        combinations = math.prod(len(values_of(getattr(getattr(config, name), each.name))) for each in settings)
        if combinations > most:
            yield (name,), f"sweeps {combinations:,} combinations, and the limit is {most:,}. Use fewer values."
