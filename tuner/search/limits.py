"""What the budgets do to the forest's search: they narrow the settings left to `auto`, and size the final forest."""

import math
from dataclasses import replace

import numpy as np

from forest import Dataset, Grid, Settings
from tuner.config import Config
from tuner.errors import UserError
from tuner.execution import MemoryBudget, TimeBudget
from tuner.execution.memory import USABLE_SHARE
from tuner.problem import Problem
from tuner.search.race import FIRST_ROUND_TREES, MOST_RACED_ROWS
from tuner.search.sizes import FEWEST_AUTO_TREES, asked_final_trees
from tuner.search.space import Space, at

FIRST_ROUND_PART = 0.7  # of the time that a budget gives the sweep


def within_time(space: Space, budget: TimeBudget, seconds_each: float) -> Space:
    """Keep `numvars: auto` to what there is time to race, given the time of one tree of the iterations curve.

    A value too dear for that would also leave the final forest too few trees to gain by it.
    """
    numvars, trees = space.grid.numvars, FIRST_ROUND_TREES * len(space.families)
    allowance = budget.allowance("tuning.keep_iterations", FIRST_ROUND_PART)
    while "numvars" in space.raced and numvars[-1] > space.untuned.numvars:
        relative_cost = sum(value + 1 for value in numvars) / (space.start.numvars + 1)
        if allowance.affords(trees, relative_cost * seconds_each) == trees:
            break
        numvars = numvars[:-1]
    if numvars != space.grid.numvars:
        budget.grant("tuning.max_numvars", numvars[-1], f"the search stops at numvars {numvars[-1]:,}")
    if "lsize" in space.raced:  # or a pinned size of forest could move it
        budget.grant("tuning.min_lsize", space.grid.rules[0].lsize)
    return replace(space, grid=Grid(numvars, space.grid.rules))


def within_memory(space: Space, problem: Problem, config: Config, memory: MemoryBudget) -> Space:
    """Refuse what cannot fit, and keep `lsize: auto` to values whose final forest does."""
    _check_room_for_losses(space, problem, memory)
    dataset, asked = _largest_dataset(problem, config), asked_final_trees(config)
    for settings in _must_fit(space):
        memory.check_forest(dataset, settings, asked or 1)
    if "lsize" not in space.raced or config.tuning.min_lsize != "auto":
        return space
    trees = asked or FEWEST_AUTO_TREES
    for lsize in (lsizes := sorted({rule.lsize for rule in space.grid.rules})):
        if all(memory.forest_fits(dataset, settings, trees) for settings in _bulkiest(space, lsize)):
            break
    if lsize == lsizes[0]:
        return space
    memory.pinned["tuning.min_lsize"] = lsize
    note = (
        f"The search starts at lsize {lsize}: with smaller nodes, a final forest of {trees:,} trees "
        "would not fit the memory budget."
    )
    return replace(space.from_lsize(lsize), notes=(*space.notes, note))


def final_trees_in_memory(
    wanted: int, chosen: Settings, space: Space, problem: Problem, config: Config, memory: MemoryBudget
) -> int:
    """A size that was asked for must fit. An automatic one shrinks."""
    dataset, trees = _largest_dataset(problem, config), wanted
    for settings in (chosen, *_must_fit(space)):
        if not memory.forest_fits(dataset, settings, trees):
            memory.check_forest(dataset, settings, asked_final_trees(config) or 1)
            trees = memory.most_trees(dataset, settings)
    if trees < wanted:
        memory.pinned["final.iterations"] = trees
        memory.notes.append(f"To keep to the memory budget, the final forest has {trees:,} trees, not {wanted:,}.")
        if "lsize" in space.raced:  # or the pinned size could move it
            memory.pinned["tuning.min_lsize"] = space.grid.rules[0].lsize
    return trees


def _check_room_for_losses(space: Space, problem: Problem, memory: MemoryBudget) -> None:
    """Ties are found from every setting's loss on every row of the choice, and a race may keep a second loss."""
    rows = min(int(problem.plan.choosing.sum()), MOST_RACED_ROWS if space.raced else len(problem.whole))
    needed = len(space) * rows * (16 if space.raced and not problem.metric_is_squared else 8)
    if (lacking := 2 * needed - memory.spare(problem.dataset)) > 0:  # the tallies get as much again
        megabytes = math.ceil(lacking / USABLE_SHARE / 1e6)
        raise UserError(
            f"Comparing {len(space):,} settings on {rows:,} rows needs about {megabytes:,} MB more memory "
            "than tuning.memory_budget allows. Sweep fewer values, or raise the budget."
        )


def _must_fit(space: Space) -> list[Settings]:
    """Any lsize that the user listed might win. Of the automatic ones, it is enough that one fits."""
    lsizes = [rule.lsize for rule in space.grid.rules]
    return _bulkiest(space, max(lsizes) if "lsize" in space.raced else min(lsizes))


def _bulkiest(space: Space, lsize: int) -> list[Settings]:
    """The fewer columns a split may choose from, the more splits a tree needs."""
    rule = space.grid.rules[0]._replace(lsize=lsize)
    return [at(family, space.grid.numvars[0], rule) for family in space.families]


def _largest_dataset(problem: Problem, config: Config) -> Dataset:
    dataset = problem.dataset
    return dataset.with_train(np.ones(dataset.n_rows, bool)) if config.final.rows == "all" else dataset
