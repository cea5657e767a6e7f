"""The sweep of numvars and the other settings. Values left to `auto` are raced: few trees for all, more for the best.

The race goes by the estimated loss of an endless forest, so a setting is not dropped because its trees are noisier.
Its rounds depend only on the table, so a search cut short at t trees equals one that was asked for t.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from forest import Grid, Settings, tally_bytes
from tuner.execution.memory import MOST_TALLY_BYTES
from tuner.search.clock import FEWEST_TREES
from tuner.search.scorer import Scorer
from tuner.search.sizes import MOST_RACED_ROWS, asked_final_trees
from tuner.search.space import Space
from tuner.search.study import Study
from tuner.search.sweep import Sweep, SweepPlan, Trial

FIRST_ROUND_TREES = 16
FIRST_ROUND_TREE_ROWS = 160_000  # a smaller table needs more trees before anything can be told
FIRST_ROUND_PART = 0.7  # of the time that a budget gives the sweep
FINALISTS = 2  # values of numvars that halving leaves


def sweep_settings(study: Study, space: Space, trees: int) -> tuple[list[Trial], Scorer]:
    """Every setting's trial, and the scorer that can compare them."""
    plan = _plan(study, space, trees)
    sweeps = [Sweep(study, plan, family, space.grid) for family in space.families]
    trials: dict[Settings, Trial] = {}
    last_round: dict[Sweep, list[Trial]] = {}
    for size in _rounds(study, plan, sweeps, trees):
        for sweep, scored in last_round.items():
            sweep.narrow(_contenders(study, space, plan.scorer, scored))
        last_round = {sweep: sweep.trials(size) for sweep in sweeps}
        trials |= {trial.settings: trial for scored in last_round.values() for trial in scored}
    study.record_trees("tuning.keep_iterations", "the sweep of settings", trees, size)
    for trial in trials.values():
        if trial.trees < size and not plan.by_endless:  # a smaller forest's loss cannot be compared with the others
            trial.losses = None
    return list(trials.values()), plan.scorer


def within_time(study: Study, space: Space, seconds_each: float) -> Space:
    """Keep `numvars: auto` to what a time budget can race, given the time of one tree of the iterations curve.

    A value too dear for that would also leave the final forest too few trees to gain by it.
    """
    if not study.clock.is_limited or "numvars" not in space.raced:
        return space
    numvars, trees = space.grid.numvars, FIRST_ROUND_TREES * len(space.families)
    allowance = study.clock.allowance("numvars", FIRST_ROUND_PART)
    while numvars[-1] > space.untuned.numvars:
        relative_cost = sum(value + 1 for value in numvars) / (space.start.numvars + 1)
        if allowance.affords(trees, relative_cost * seconds_each) == trees:
            break
        numvars = numvars[:-1]
    if numvars != space.grid.numvars:
        study.pinned["tuning.max_numvars"] = numvars[-1]
        study.notes.append(f"To keep to the time budget, the search stops at numvars {numvars[-1]:,}.")
    return replace(space, grid=Grid(numvars, space.grid.rules))


def _plan(study: Study, space: Space, trees: int) -> SweepPlan:
    is_raced = bool(space.raced)
    scorer = Scorer(study, MOST_RACED_ROWS if is_raced else None)
    spread = is_raced or asked_final_trees(study) is None
    tally = tally_bytes(study.dataset, space.grid, scorer.tallied_rows, spread)
    held_at_once = len(space.families) + study.workers.threads + 1
    fits = tally <= MOST_TALLY_BYTES and held_at_once * tally <= study.memory.spare(study.dataset) // 2
    by_endless = is_raced and study.metric_is_squared and trees >= FEWEST_TREES
    return SweepPlan(scorer, spread, is_raced, by_endless, keeps_tallies=fits)


def _rounds(study: Study, plan: SweepPlan, sweeps: list[Sweep], trees: int) -> Iterator[int]:
    """The trees of each round, doubling up to `trees`. A time budget may shorten a round, which is then the last."""
    doublings = math.ceil(math.log2(max(FIRST_ROUND_TREE_ROWS / FIRST_ROUND_TREES / study.training_rows, 1)))
    goal = min(FIRST_ROUND_TREES * 2**doublings, trees) if plan.is_raced else trees
    clock, allowance = study.clock, study.clock.allowance("numvars")
    kept, seconds_each = 0, 0.0  # kept: trees that need not be grown again
    if clock.is_limited and goal > FEWEST_TREES:
        started, probe = clock.now(), min(max(study.workers.threads, 2), goal)
        for sweep in sweeps:
            sweep.grow(probe)
        kept, seconds_each = probe if plan.keeps_tallies else 0, (clock.now() - started) / probe

    done = 0
    while (size := max(kept + allowance.affords(goal - kept, seconds_each), min(FEWEST_TREES, goal))) > done:
        started = clock.now()
        yield size
        if size < goal:
            return
        seconds_each = (clock.now() - started) / (size - kept) if size > kept else seconds_each
        done, kept, goal = size, size if plan.keeps_tallies else 0, min(2 * size, trees)


def _contenders(study: Study, space: Space, scorer: Scorer, trials: list[Trial]) -> Grid:
    """The smallest grid that holds the settings still in the race, and every value that the user listed."""
    endless = {trial: trial.endless_losses for trial in trials if trial.endless_losses is not None}
    means = {trial: scorer.mean(losses) for trial, losses in endless.items()}
    ranked = sorted((trial for trial in means if not math.isnan(means[trial])), key=means.__getitem__)
    alive = trials
    if ranked:
        leader = ranked[0]
        # The squared loss only stands in for another metric, which has the last word.
        alive = [
            trial
            for trial in ranked
            if trial.loss < leader.loss or not scorer.is_worse(endless[trial], endless[leader])
        ]
    numvars = list(dict.fromkeys(trial.settings.numvars for trial in alive))
    if ranked and study.config.tuning.rule == "lowest":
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
        trial.endless_losses = None
    return Grid(tuple(sorted(kept)), rules)
