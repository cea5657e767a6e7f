"""The sweep of numvars and the other settings. Values left to `auto` are raced: few trees for all, more for the best.

The race goes by the estimated loss in the limit of many trees, so no setting is dropped for its noisier trees.
Its rounds depend only on the table, so a search cut short at t trees equals one that was asked for t.
"""

import math
from itertools import count, takewhile

from forest import Grid, Settings, tally_bytes
from tuner.config import Config
from tuner.execution import Resources
from tuner.execution.memory import MOST_TALLY_BYTES
from tuner.execution.time_budget import FEWEST_TREES
from tuner.problem import Problem
from tuner.search.scorer import TallyScorer
from tuner.search.sizes import asked_final_trees
from tuner.search.space import Space
from tuner.search.sweep import Sweep, SweepPlan, Trial

FIRST_ROUND_TREES = 16
FIRST_ROUND_TREE_ROWS = 160_000  # a smaller table needs more trees before anything can be told
MOST_RACED_ROWS = 100_000  # scored in each part; more would cost memory, and not change the winner
FINALISTS = 2  # values of numvars that halving leaves


def sweep_settings(
    problem: Problem, space: Space, trees: int, config: Config, resources: Resources
) -> tuple[list[Trial], TallyScorer]:
    """Every setting's trial, and the scorer that can compare them."""
    plan = _plan(problem, space, trees, config, resources)
    sweeps = [Sweep(plan, family, space.grid, resources) for family in space.families]
    trials: dict[Settings, Trial] = {}
    last_round: dict[Sweep, list[Trial]] = {}
    goals = _goals(trees, problem.training_rows) if plan.is_raced else [trees]
    allowance = resources.time.allowance("tuning.keep_iterations")
    seconds_each = sum(allowance.seconds_each(sweep.grow, trees) for sweep in sweeps)
    for size in allowance.rounds(goals, seconds_each, plan.keeps_tallies):
        for sweep, scored in last_round.items():
            sweep.narrow(_contenders(space, plan.scorer, scored, config.tuning.rule))
        last_round = {sweep: sweep.trials(size) for sweep in sweeps}
        trials |= {trial.settings: trial for scored in last_round.values() for trial in scored}
    for trial in trials.values():
        if trial.trees < size and not plan.by_limit:  # a smaller forest's loss cannot be compared with the others
            trial.losses = None
    return list(trials.values()), plan.scorer


def _plan(problem: Problem, space: Space, trees: int, config: Config, resources: Resources) -> SweepPlan:
    is_raced = bool(space.raced)
    scorer = TallyScorer(problem, MOST_RACED_ROWS if is_raced else None)
    spread = is_raced or asked_final_trees(config) is None
    tally = tally_bytes(problem.dataset, space.grid, scorer.tallied_rows, spread)
    held_at_once = len(space.families) + resources.threads + 1
    fits = tally <= MOST_TALLY_BYTES and held_at_once * tally <= resources.memory.spare(problem.dataset) // 2
    by_limit = is_raced and problem.metric_is_squared and trees >= FEWEST_TREES
    return SweepPlan(scorer, spread, is_raced, by_limit, keeps_tallies=fits)


def _goals(trees: int, training_rows: int) -> list[int]:
    """The trees of each round, doubling up to `trees`."""
    doublings = math.ceil(math.log2(max(FIRST_ROUND_TREE_ROWS / FIRST_ROUND_TREES / training_rows, 1)))
    return [*takewhile(trees.__gt__, (FIRST_ROUND_TREES * 2**power for power in count(doublings))), trees]


def _contenders(space: Space, scorer: TallyScorer, trials: list[Trial], choice_rule: str) -> Grid:
    """The smallest grid that holds the settings still in the race, and every value that the user listed."""
    limits = {trial: trial.limit_losses for trial in trials if trial.limit_losses is not None}
    means = {trial: scorer.mean(losses) for trial, losses in limits.items()}
    ranked = sorted((trial for trial in means if not math.isnan(means[trial])), key=means.__getitem__)
    alive = trials
    if ranked:
        leader = ranked[0]
        # The squared loss only stands in for another metric, which has the last word.
        alive = [
            trial for trial in ranked if trial.loss < leader.loss or not scorer.is_worse(limits[trial], limits[leader])
        ]
    numvars = list(dict.fromkeys(trial.settings.numvars for trial in alive))
    if ranked and choice_rule == "lowest":
        # Where many values do about as well it matters little which wins, and each costs trees of its own.
        running = len({trial.settings.numvars for trial in trials})
        best = min(alive, key=lambda trial: trial.loss)
        numvars = [*numvars[: max(running // 2, FINALISTS)], best.settings.numvars]
    kept = set(numvars if "numvars" in space.raced else space.grid.numvars)
    lsizes = {trial.settings.lsize for trial in alive if trial.settings.numvars in kept}
    rules = tuple(rule for rule in space.grid.rules if "lsize" not in space.raced or rule.lsize in lsizes)
    for trial in set(trials) - set(alive):
        trial.losses = None
    for trial in trials:
        trial.limit_losses = None
    return Grid(tuple(sorted(kept)), rules)
