"""The race of the shapes, which also finds each one's number of rounds.

All of a candidate's folds stop at one round, the best of their pooled curve: stopping each on its own rows would
flatter it. The steps are always the same, so a race cut short at r rounds equals one that was allowed r.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from tuner.execution import Resources
from tuner.learners.boosting.folds import FoldBoosters, advance
from tuner.learners.boosting.space import Candidate
from tuner.search.convergence import LEAST_LOSS_SHARE

FIRST_STEP, STEP_GROWTH = 50, 1.3
LEVEL = 0.002  # a curve has levelled off when the last third of its rounds gained less than this share
MARGIN = 0.02  # a shape that ends this near the leader may still add to the blend


@dataclass(eq=False)
class Entrant:
    candidate: Candidate
    boosters: FoldBoosters
    curve: np.ndarray  # its loss after 0, 1, ... rounds
    is_dropped: bool = False

    @property
    def best(self) -> float:
        return float(self.curve[1:].min())

    @property
    def recent_gain(self) -> float:
        return float(self.curve[: 2 * len(self.curve) // 3].min()) - self.best

    @property
    def best_rounds(self) -> int:
        """Of the listed numbers that it reached or, with none listed, of all."""
        listed, done = self.candidate.listed_rounds, len(self.curve) - 1
        reached = [rounds for rounds in listed if rounds <= done] or [done]
        return min(reached if listed else range(1, done + 1), key=self.curve.__getitem__)

    @property
    def is_finished(self) -> bool:
        least_gain = LEVEL * max(self.best, LEAST_LOSS_SHARE * self.curve[0])
        has_levelled = not self.candidate.listed_rounds and self.recent_gain <= least_gain
        return has_levelled or len(self.curve) > self.candidate.most_rounds


def race(entrants: Sequence[Entrant], loss: str, time_part: float, resources: Resources) -> None:
    """Advance them until each has levelled off, been dropped, or done its most rounds."""
    running, most = list(entrants), max(each.candidate.most_rounds for each in entrants)
    steps = [*takewhile(most.__gt__, (round(FIRST_STEP * STEP_GROWTH**power) for power in count())), most]

    def run(rounds: int) -> None:
        advance([(each.boosters, min(rounds, each.candidate.most_rounds)) for each in running], resources)

    allowance = resources.time.allowance("tuning.max_rounds", time_part)
    for rounds in allowance.rounds(steps, allowance.seconds_each(run, most), keeps_trees=True):
        run(rounds)
        for each in running:
            each.curve = each.boosters.curve(loss)
        for each in running:
            each.is_dropped = not each.is_finished and _cannot_catch_up(each, entrants)
        if not (running := [each for each in running if not (each.is_finished or each.is_dropped)]):
            return


def _cannot_catch_up(entrant: Entrant, entrants: Sequence[Entrant]) -> bool:
    """Whether it would trail the leader even after gaining three times as much again as it lately did."""
    heat = entrant.candidate.heat
    if heat is None or entrant.candidate.listed_rounds:
        return False
    leader = min(each.best for each in entrants if each.candidate.heat == heat)
    return entrant.best - 3 * entrant.recent_gain > (1 + MARGIN) * leader
