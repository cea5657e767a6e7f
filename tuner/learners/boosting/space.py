"""The boosters to try: the config's `boosting` section, with `auto` worked out for the table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from forest import MAX_TREES, BoostingSettings
from tuner.config import BOOSTING_SETTINGS, Config, values_of
from tuner.problem import Problem

# They err in different ways, so a blend of them beats the best of them.
SHAPES: frozendict[str, dict[str, Any]] = frozendict(
    symmetric={"symmetric": True, "leaves": 32, "min_leaf": 1, "column_fraction": 0.8, "l2": 1.0, "score_noise": 1.0},
    random={"random_cuts": True, "leaves": 24, "min_leaf": 1, "column_fraction": 1.0, "l2": 3.0},
    best_first={"leaves": 40, "min_leaf": 2, "column_fraction": 0.5, "l2": 10.0, "score_noise": 1.0},
)
KEYS = tuple(setting.name for setting in BOOSTING_SETTINGS if setting.name not in ("rounds", "shape"))
SAMPLE_FRACTION = 0.8
MOST_AUTO_CLASSES = 100
FEW_ROWS_ROUNDS = 600
MOST_AUTO_ROUNDS, MOST_AUTO_TREES = 2000, 10_000  # of one booster, which grows a tree a round for each of many classes


@dataclass(frozen=True)
class Candidate:
    shape: str
    settings: BoostingSettings
    heat: tuple[int, int] | None  # it races only against others of its heat; None if the config listed its shape
    listed_rounds: tuple[int, ...]  # none for auto
    most_rounds: int

    def describe(self) -> dict[str, Any]:
        return {"shape": self.shape, **{key: getattr(self.settings, key) for key in KEYS}}


def candidates(problem: Problem, config: Config) -> Iterator[Candidate]:
    """Every shape, at every combination of the values that the config lists."""
    loss = "poisson" if problem.metric.name == "poisson_deviance" or config.forest.criterion == "poisson" else "auto"
    for number, section in enumerate(config.boosters):
        listed = () if section.rounds == "auto" else values_of(section.rounds)
        if not listed and problem.task.n_classes > MOST_AUTO_CLASSES:
            continue
        most = _most_rounds(problem, listed, config.tuning.max_rounds)
        for heat, values in enumerate(product(*(values_of(getattr(section, key)) for key in KEYS))):
            asked = {key: value for key, value in zip(KEYS, values, strict=True) if value != "auto"}
            for shape in SHAPES if section.shape == "auto" else values_of(section.shape):
                keys = _usual(shape, problem) | asked
                settings = BoostingSettings(**keys, loss=loss, monotone=problem.monotone, seed=problem.seed)
                yield Candidate(shape, settings, (number, heat) if section.shape == "auto" else None, listed, most)


def _usual(shape: str, problem: Problem) -> dict[str, Any]:
    # In a wide table each tree looks at fewer of the columns, as a forest's nodes do.
    columns = problem.dataset.n_columns
    fraction = min(SHAPES[shape]["column_fraction"], round((5 * math.sqrt(columns) + 25) / columns, 3))
    usual = {"learning_rate": _learning_rate(problem), "sample_fraction": SAMPLE_FRACTION, "column_fraction": fraction}
    return SHAPES[shape] | usual


def _most_rounds(problem: Problem, listed: tuple[int, ...], limit: int | str) -> int:
    """A few rows cannot show the gain of many further rounds."""
    by_rows = min(max(problem.training_rows, FEW_ROWS_ROUNDS), MOST_AUTO_ROUNDS)
    rounds = listed[-1] if listed else min(by_rows, MOST_AUTO_TREES // _trees_per_round(problem))
    return min(rounds, MAX_TREES // _trees_per_round(problem), rounds if isinstance(limit, str) else limit)


def _trees_per_round(problem: Problem) -> int:
    return problem.task.n_classes if problem.task.n_classes > 2 else 1


def _learning_rate(problem: Problem) -> float:
    """More rows bear larger steps, and would otherwise need more rounds of dearer trees. So would more classes."""
    by_rows = 0.06 * max(problem.training_rows / 8000, 1) ** 0.3
    return round(min(by_rows * _trees_per_round(problem) ** 0.3, 0.3), 3)
