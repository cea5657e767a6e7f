"""The boosters to try: the config's `boosting` section, with `auto` worked out for the table."""

import math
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
MOST_AUTO_ROUNDS, MOST_AUTO_TREES = 2000, 10_000  # of one booster, which grows a tree a round for each of many classes


@dataclass(frozen=True)
class Candidate:
    shape: str
    settings: BoostingSettings
    heat: int | None  # it races only against others of this number; None if the config listed its shape

    def describe(self) -> dict[str, Any]:
        return {"shape": self.shape, **{key: getattr(self.settings, key) for key in KEYS}}


def candidates(problem: Problem, config: Config) -> list[Candidate]:
    """Every shape, at every combination of the values that the config lists."""
    shapes = SHAPES if config.boosting.shape == "auto" else values_of(config.boosting.shape)
    usual: dict[str, Any] = {"learning_rate": _learning_rate(problem), "sample_fraction": SAMPLE_FRACTION}
    fixed: dict[str, Any] = {"loss": "poisson" if _counts_events(problem, config) else "auto"}
    # In a wide table each tree looks at fewer of the columns, as a forest's nodes do.
    most_fraction = (5 * math.sqrt(problem.dataset.n_columns) + 25) / problem.dataset.n_columns
    found = []
    for heat, values in enumerate(product(*(values_of(getattr(config.boosting, key)) for key in KEYS))):
        asked = {key: value for key, value in zip(KEYS, values, strict=True) if value != "auto"}
        for shape in shapes:
            own = SHAPES[shape] | {"column_fraction": min(SHAPES[shape]["column_fraction"], round(most_fraction, 3))}
            settings = BoostingSettings(**usual | own | asked | fixed, seed=problem.seed)
            found.append(Candidate(shape, settings, heat if config.boosting.shape == "auto" else None))
    return found


def most_rounds(problem: Problem, config: Config) -> int:
    asked, limit = values_of(config.boosting.rounds)[-1], config.tuning.max_rounds
    rounds = min(MOST_AUTO_ROUNDS, MOST_AUTO_TREES // trees_per_round(problem)) if asked == "auto" else asked
    return min(rounds, MAX_TREES // trees_per_round(problem), rounds if limit == "auto" else limit)


def trees_per_round(problem: Problem) -> int:
    return problem.task.n_classes if problem.task.n_classes > 2 else 1


def _learning_rate(problem: Problem) -> float:
    """More rows bear larger steps, and would otherwise need more rounds of dearer trees. So would more classes."""
    by_rows = 0.06 * max(problem.training_rows / 8000, 1) ** 0.3
    return round(min(by_rows * trees_per_round(problem) ** 0.3, 0.3), 3)


def _counts_events(problem: Problem, config: Config) -> bool:
    return problem.metric.name == "poisson_deviance" or config.forest.criterion == "poisson"
