"""Time against error: how long a few of the settings take to grow."""

import time
from dataclasses import replace
from typing import Any

import forest
from tuner.problem import Problem
from tuner.search.choice import Choice
from tuner.search.space import Space, describe

TIMED_TREE_ROWS = 30_000  # enough trees to time, and too few to notice in the run's own time
MOST_TIMED_TREES = 20


def time_settings(problem: Problem, space: Space, choice: Choice) -> list[dict[str, Any]]:
    """Seconds per 100 trees on one thread: for the chosen setting, the untuned one, and the ends of the grid."""
    if len(choice.trials) == 1:
        return []
    chosen, grid = choice.chosen.settings, space.grid
    corners = {(numvars, chosen.lsize) for numvars in (grid.numvars[0], space.untuned.numvars, grid.numvars[-1])}
    corners |= {(chosen.numvars, rule.lsize) for rule in (grid.rules[0], grid.rules[-1])}
    corners.add((space.untuned.numvars, 1))
    wanted = {chosen} | {replace(chosen, numvars=numvars, lsize=lsize) for numvars, lsize in corners}
    trees = range(min(max(TIMED_TREE_ROWS // problem.training_rows, 1), MOST_TIMED_TREES))
    part, costs = problem.plan.choose_on, []
    for trial in choice.trials:
        if trial.settings in wanted:
            started = time.process_time()
            forest.fit(problem.dataset, trial.settings, trees)
            seconds = 100 * (time.process_time() - started) / len(trees)
            keys = describe(trial.settings, problem.task)
            costs.append(
                {
                    "settings": {key: keys[key] for key in ("numvars", "lsize")},
                    "seconds": seconds,
                    "error": trial.figures.get(f"{part}_endless", trial.figures[part]),
                    "chosen": trial is choice.chosen,
                }
            )
    return costs
