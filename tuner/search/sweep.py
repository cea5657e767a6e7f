"""Scoring one family of settings at every point of a grid, in as many passes as memory needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from forest import Grid, Settings, Tally, in_order
from tuner.execution import Resources
from tuner.search.convergence import Convergence
from tuner.search.scorer import TallyScorer
from tuner.search.space import at


@dataclass(eq=False)
class Trial:
    """A setting, as it stood at the most trees that it got."""

    settings: Settings
    trees: int
    figures: dict[str, float]
    convergence: Convergence
    loss: float  # what the choice minimises; infinite when undefined
    losses: np.ndarray | None  # its terms per row; None once the setting cannot tie with the best
    limit_losses: np.ndarray | None  # what the race goes by


@dataclass(frozen=True)
class SweepPlan:
    scorer: TallyScorer
    spread: bool  # whether to tally the variance between trees
    is_raced: bool
    by_limit: bool  # whether a setting's loss is taken to be its limit with many trees
    keeps_tallies: bool  # or else, for want of memory, each round grows its earlier trees again


class Sweep:
    """Its numbers do not depend on how it is cut into rounds and passes, because tallies add exactly."""

    def __init__(self, plan: SweepPlan, family: Settings, grid: Grid, resources: Resources) -> None:
        self.family, self.grid = family, grid
        self._plan, self._resources = plan, resources
        self._tallies: list[Tally] = []
        self._tallied_trees = 0

    def trials(self, trees: int) -> list[Trial]:
        """Score the grid with this many trees."""
        found: dict[Settings, Trial] = {}
        for grid in self._passes():
            for trial in self._score(grid, self._tally(grid, trees), trees):
                found[trial.settings] = trial
        return [found[at(self.family, *point)] for point in product(self.grid.numvars, self.grid.rules)]

    def grow(self, trees: int) -> None:
        """Grow without scoring, to learn the speed."""
        for grid in self._passes():
            self._tally(grid, trees)

    def narrow(self, grid: Grid) -> None:
        numvars = [self.grid.numvars.index(value) for value in grid.numvars]
        rules = [self.grid.rules.index(rule) for rule in grid.rules]
        self.grid, self._tallies = grid, [tally.subset(numvars, rules) for tally in self._tallies]

    def _passes(self) -> list[Grid]:
        plan, resources = self._plan, self._resources
        if plan.keeps_tallies:
            return [self.grid]
        holders = 2 * resources.threads + 1  # tallies get half of the spare memory, and the trials' losses the rest
        return resources.memory.passes(
            plan.scorer.folds[0].dataset, self.grid, plan.scorer.tallied_rows, plan.spread, holders
        )

    def _tally(self, grid: Grid, trees: int) -> list[Tally]:
        if trees == self._tallied_trees:
            return self._tallies
        new, spread = range(self._tallied_trees, trees), self._plan.spread
        tallies = [
            self._resources.workers.sweep(fold.dataset, self.family, grid, new, fold.scored, spread, "Sweeping numvars")
            for fold in self._plan.scorer.folds
        ]
        for tally, earlier in zip(tallies, self._tallies, strict=False):
            tally += earlier
        if self._plan.keeps_tallies:
            self._tallies, self._tallied_trees = tallies, trees
        return tallies

    def _score(self, grid: Grid, tallies: list[Tally], trees: int) -> Iterator[Trial]:
        scorer, by_limit = self._plan.scorer, self._plan.by_limit

        def trial(indices: tuple[int, int]) -> Trial:
            point = scorer.point(tallies, self.family, *indices)
            limit = point.limit_losses if self._plan.is_raced else None
            losses = limit if by_limit and limit is not None else point.losses
            figures = {name: value for name, value in point.figures.items() if by_limit or "endless" not in name}
            settings = at(self.family, grid.numvars[indices[0]], grid.rules[indices[1]])
            loss = float(np.nan_to_num(scorer.mean(losses), nan=np.inf))
            return Trial(settings, trees, figures, point.convergence, loss, losses, limit)

        return in_order(trial, product(range(len(grid.numvars)), range(len(grid.rules))), self._resources.threads)
