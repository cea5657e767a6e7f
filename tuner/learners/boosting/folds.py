"""One candidate's boosters, one for each fold. They advance together, and their errors make one curve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forest import BinnedTable, BoostedMember, BoostingSettings, in_order
from tuner.execution import Resources
from tuner.execution.jobs import BoostJob
from tuner.resampling import Fold


class FoldBoosters:
    def __init__(self, table: BinnedTable, settings: BoostingSettings, folds: Sequence[Fold]) -> None:
        self.rounds = 0  # a resumed job may be further on, but nothing past this is looked at
        self.folds = folds
        self.jobs = [
            BoostJob(replace(settings, seed=settings.seed * len(folds) + number), *fold, table=table)
            for number, fold in enumerate(folds)
        ]
        weight = np.ones(table.dataset.n_rows) if table.dataset.weight is None else table.dataset.weight
        self._shares = np.array([weight[fold.scored].sum() for fold in folds])

    @property
    def seconds(self) -> float:
        """Of one thread."""
        return sum(float(job.progress["seconds"]) for job in self.jobs)

    def curve(self, loss: str) -> np.ndarray:
        """The mean loss of all the folds' scored rows after 0, 1, ... `rounds` rounds."""
        curves = [(share, job.progress[loss]) for share, job in zip(self._shares, self.jobs, strict=True) if share]
        pooled = sum((share * curve[: self.rounds + 1] for share, curve in curves), np.zeros(self.rounds + 1))
        return pooled / (self._shares.sum() or 1.0)

    def members(self, rounds: int, threads: int) -> list[BoostedMember]:
        """Each fold's model of so many rounds, weighted for their mean."""
        return list(in_order(lambda job: job.booster().member(rounds, 1 / len(self.jobs)), self.jobs, threads))


def advance(goals: Sequence[tuple[FoldBoosters, int]], resources: Resources) -> None:
    """Take each to its number of rounds. All their folds share the threads."""
    resources.workers.boost([(job, rounds) for boosters, rounds in goals for job in boosters.jobs], "Boosting")
    for boosters, rounds in goals:
        boosters.rounds = rounds
