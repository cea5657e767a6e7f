"""How many trees each forest gets, and which forests fit in memory.

T trees have a Brier score or MSE of (an endless forest's) + noise / T, where noise is the variance between trees.
So a tolerance, as a share of the endless forest's loss, fixes a number of trees.
"""

import math
from typing import NamedTuple

import numpy as np

from forest import Dataset, Settings
from tuner.config import values_of
from tuner.errors import UserError
from tuner.execution.memory import USABLE_SHARE
from tuner.search.space import Space, at
from tuner.search.study import Study

ELBOW_TOLERANCE = 0.01
CURVE_TOLERANCE = 0.0075
FINAL_TOLERANCE = 0.002
FEWEST_AUTO_TREES = 100
MOST_AUTO_TREES = 1000
UNTUNED_TREES = 500
MOST_RACED_ROWS = 100_000  # scored in each part; more would cost memory, and not change the winner
# Out-of-bag figures on few rows are noisy unless the forest is large, and there trees cost little.
SMALL_TABLE_TREE_ROWS = 1_000_000


class Convergence(NamedTuple):
    """In the units of the Brier score or MSE."""

    noise: float = math.nan
    endless: float = math.nan

    def trees_within(self, tolerance: float) -> float:
        """Infinite when it cannot be told."""
        if self.noise == 0:
            return 1.0
        return self.noise / (tolerance * self.endless) if self.noise > 0 and self.endless > 0 else math.inf


def one_size(study: Study) -> int | None:
    """`forest.iterations`, where it is a single number."""
    sizes = values_of(study.config.forest.iterations)
    return sizes[0] if len(sizes) == 1 and sizes[0] != "auto" else None


def asked_final_trees(study: Study) -> int | None:
    return one_size(study) if study.config.final.iterations == "auto" else study.config.final.iterations


def sweep_trees(study: Study, plateau: int) -> int:
    """Trees for each setting, given where the iterations curve levelled off, or else ended."""
    if study.config.tuning.keep_iterations != "plateau":
        return study.config.tuning.keep_iterations
    if study.config.forest.iterations == "auto":
        return max(plateau, _fewest_for_table(study))
    return one_size(study) or plateau


def final_trees(study: Study, space: Space, settings: Settings, convergence: Convergence) -> int:
    """As asked, or what the chosen forest needs to come within the tolerance, memory allowing."""
    dataset = _largest_dataset(study)
    if trees := asked_final_trees(study):
        study.memory.check_forest(dataset, settings, trees)
        return trees
    needed = max(convergence.trees_within(FINAL_TOLERANCE), FEWEST_AUTO_TREES, _fewest_for_table(study))
    trees = wanted = 50 * math.ceil(min(needed, MOST_AUTO_TREES) / 50)
    for bulky in (settings, *_must_fit(space)):
        if not study.memory.forest_fits(dataset, bulky, trees):
            study.memory.check_forest(dataset, bulky, 1)
            trees = study.pinned["final.iterations"] = study.memory.most_trees(dataset, bulky)
    if trees < wanted:
        study.notes.append(f"To keep to the memory budget, the final forest has {trees:,} trees, not {wanted:,}.")
    return trees


def within_memory(study: Study, space: Space) -> Space:
    """Before any search: refuse what cannot fit, and keep `lsize: auto` to values whose final forest does."""
    _check_room_for_losses(study, space)
    dataset, asked = _largest_dataset(study), asked_final_trees(study)
    for settings in _must_fit(space):
        study.memory.check_forest(dataset, settings, asked or 1)
    if "lsize" not in space.raced or study.config.tuning.min_lsize != "auto":
        return space
    trees = asked or FEWEST_AUTO_TREES
    for lsize in (lsizes := sorted({rule.lsize for rule in space.grid.rules})):
        if all(study.memory.forest_fits(dataset, settings, trees) for settings in _bulkiest(space, lsize)):
            break
    if lsize > lsizes[0]:
        study.pinned["tuning.min_lsize"] = lsize
        study.notes.append(
            f"The search starts at lsize {lsize}: with smaller nodes, a final forest of {trees:,} trees "
            "would not fit the memory budget."
        )
        study.progress.note(study.notes[-1])
    return space.from_lsize(lsize)


def _check_room_for_losses(study: Study, space: Space) -> None:
    """Ties are found from every setting's loss on every row of the choice, and a race may keep a second loss."""
    split = study.split
    rows = int(split.validation.sum()) if study.config.choose_on == "validation" else 0
    rows = min(rows or study.training_rows, MOST_RACED_ROWS if space.raced else len(study.table))
    needed = len(space) * rows * (16 if space.raced and not study.metric_is_squared else 8)
    if (lacking := 2 * needed - study.memory.spare(study.dataset)) > 0:  # the tallies get as much again
        megabytes = math.ceil(lacking / USABLE_SHARE / 1e6)
        raise UserError(
            f"Comparing {len(space):,} settings on {rows:,} rows needs about {megabytes:,} MB more memory "
            "than tuning.memory_budget allows. Sweep fewer values, or raise the budget."
        )


def _fewest_for_table(study: Study) -> int:
    return min(SMALL_TABLE_TREE_ROWS // study.training_rows // 10 * 10, UNTUNED_TREES)


def _must_fit(space: Space) -> list[Settings]:
    """Any lsize that the user listed might win. Of the automatic ones, it is enough that one fits."""
    lsizes = [rule.lsize for rule in space.grid.rules]
    return _bulkiest(space, max(lsizes) if "lsize" in space.raced else min(lsizes))


def _bulkiest(space: Space, lsize: int) -> list[Settings]:
    """The fewer columns a split may choose from, the more splits a tree needs."""
    rule = space.grid.rules[0]._replace(lsize=lsize)
    return [at(family, space.grid.numvars[0], rule) for family in space.families]


def _largest_dataset(study: Study) -> Dataset:
    dataset = study.dataset
    return dataset.with_train(np.ones(dataset.n_rows, bool)) if study.config.final.rows == "all" else dataset
