"""How many trees each forest gets, budgets aside."""

import math

from tuner.config import Config, values_of
from tuner.problem import Problem
from tuner.search.convergence import Convergence
from tuner.search.iterations import MOST_AUTO_TREES, Curve

FINAL_TOLERANCE = 0.002
FEWEST_AUTO_TREES = 100
UNTUNED_TREES = 500
# Out-of-bag figures on few rows are noisy unless the forest is large, and there trees cost little.
SMALL_TABLE_TREE_ROWS = 1_000_000


def asked_final_trees(config: Config) -> int | None:
    return _one_size(config) if config.final.iterations == "auto" else config.final.iterations


def sweep_trees(problem: Problem, config: Config, curve: Curve) -> int:
    """Trees for each setting: by default, where the iterations curve levelled off, or else ended."""
    if config.tuning.keep_iterations != "plateau":
        return config.tuning.keep_iterations
    plateau = curve.elbow or curve.trees
    if config.forest.iterations == "auto":
        return max(plateau, _fewest_for_table(problem))
    return _one_size(config) or plateau


def final_trees(problem: Problem, config: Config, convergence: Convergence) -> int:
    """As asked, or what the chosen forest needs to come within the tolerance."""
    needed = max(convergence.trees_within(FINAL_TOLERANCE), FEWEST_AUTO_TREES, _fewest_for_table(problem))
    return asked_final_trees(config) or 50 * math.ceil(min(needed, MOST_AUTO_TREES) / 50)


def untuned_trees(config: Config) -> int:
    return UNTUNED_TREES if config.baseline.iterations == "auto" else config.baseline.iterations


def _one_size(config: Config) -> int | None:
    """`forest.iterations`, where it is a single number."""
    sizes = values_of(config.forest.iterations)
    return sizes[0] if len(sizes) == 1 and sizes[0] != "auto" else None


def _fewest_for_table(problem: Problem) -> int:
    return min(SMALL_TABLE_TREE_ROWS // problem.training_rows // 10 * 10, UNTUNED_TREES)
