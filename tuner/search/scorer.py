"""From tallies to the figures of a curve's point, on the out-of-bag and the validation rows. Test rows play no part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from forest import Dataset, Settings, Tally
from tuner.metrics import metrics_for
from tuner.problem import Problem
from tuner.search.convergence import Convergence, least_loss, limit_estimate, limit_losses, tree_noise
from tuner.stats import Estimate, Sample, mean_estimate
from tuner.stats.subsamples import at_most


class TalliedFold(NamedTuple):
    dataset: Dataset
    scored: np.ndarray  # the mask to tally
    positions: dict[str, np.ndarray]  # where each part's rows stand in the tally


@dataclass(frozen=True, eq=False)
class Point:
    """One setting at one number of trees. All but `figures` are on the rows that the choice is made on."""

    figures: dict[str, float]  # columns of a curve's CSV file
    losses: np.ndarray  # per row, with the metric's loss as their mean
    limit_losses: np.ndarray | None  # per row, the Brier score or squared error in the limit of many trees
    convergence: Convergence


class TallyScorer:
    """With folds, each validation row is scored by the fold that left it out, and out-of-bag rows by the last fold."""

    def __init__(self, problem: Problem, most_rows: int | None = None, tally_every_row: bool = False) -> None:
        self._problem = problem
        folds = problem.plan.folds
        everything = np.ones(problem.dataset.n_rows, bool)
        validation = np.logical_or.reduce([held for _, held in folds])
        oob, validation = (_thinned(rows, most_rows, problem.seed) for rows in (folds[-1][0], validation))
        self.folds: list[TalliedFold] = []
        rows: dict[str, list[np.ndarray]] = {}
        for number, (train, held) in enumerate(folds, 1):
            masks = {"oob": oob if number == len(folds) else ~everything, "validation": held & validation}
            scored = everything if tally_every_row else masks["oob"] | masks["validation"]
            dataset = problem.dataset if problem.plan.fold is None else problem.dataset.with_train(train)
            self.folds.append(
                TalliedFold(dataset, scored, {part: np.flatnonzero(masks[part][scored]) for part in masks})
            )
            for part, mask in masks.items():
                rows.setdefault(part, []).append(np.flatnonzero(mask))
        samples = {part: problem.whole.take(np.concatenate(indices)) for part, indices in rows.items()}
        self._samples = {part: sample for part, sample in samples.items() if len(sample)}
        self._by_class_weight: dict[object, dict[str, Sample]] = {None: self._samples}
        self.choice_sample = samples[problem.plan.choose_on]
        self._least_loss = least_loss(problem.samples["oob"])

    @property
    def tallied_rows(self) -> int:
        return sum(int(np.count_nonzero(fold.scored)) for fold in self.folds)

    def point(self, tallies: Sequence[Tally], family: Settings, numvars: int = 0, rule: int = 0) -> Point:
        """Score the grid point with these indices, given each fold's tally."""
        problem, choose_on = self._problem, self._problem.plan.choose_on
        samples = self._samples_for(family)
        pieces = {part: self._pieces(tallies, part, numvars, rule) for part in self._samples}

        def by_part(read: Callable[[Tally], np.ndarray]) -> dict[str, np.ndarray]:
            return {part: _joined([read(piece) for piece in pieces[part]]) for part in pieces}

        predictions, counts = by_part(Tally.predictions), by_part(lambda tally: tally.counts)
        figures = {"oob": np.nan, "validation": np.nan, "oob_rows": int(np.count_nonzero(counts["oob"]))}
        for part, sample in samples.items():
            figures |= _with_interval(part, problem.metric.estimate(sample, predictions[part]))
            for metric in metrics_for(problem.task):
                if metric.is_in_curves and metric is not problem.metric:
                    figures[f"{part}_{metric.name}"] = metric.score(sample, predictions[part])
        losses = problem.metric.loss_terms(samples[choose_on], predictions[choose_on])
        if not tallies[0].has_spread:
            return Point(figures, losses, None, Convergence())

        variances = by_part(Tally.tree_variance)
        limits = {
            part: limit_losses(sample, predictions[part], variances[part], counts[part])
            for part, sample in self._samples.items()
        }
        if problem.metric_is_squared:
            for part, sample in self._samples.items():
                figures |= _with_interval(f"{part}_endless", limit_estimate(sample, limits[part]))
        noise, limit = tree_noise(self.choice_sample, variances[choose_on]), self.mean(limits[choose_on])
        return Point(figures, losses, limits[choose_on], Convergence(noise, max(limit, self._least_loss)))

    def mean(self, losses: np.ndarray) -> float:
        """Over the rows of the choice that have a loss; NaN if none has."""
        known = ~np.isnan(losses)
        shares = self.choice_sample.row_shares[known]
        return float((shares * losses[known]).sum() / shares.sum()) if shares.any() else np.nan

    def is_worse(self, losses: np.ndarray, best: np.ndarray) -> bool:
        """Whether the paired interval of the difference lies above zero, or there is no row to judge by."""
        gap = mean_estimate(self.choice_sample, np.subtract(losses, best, dtype=np.float64))
        return bool(gap.low > 0 or np.isnan(gap.value))

    def _samples_for(self, family: Settings) -> dict[str, Sample]:
        """Each part's rows, with classes predicted by the family's class weights."""
        if (key := family.class_weight) not in self._by_class_weight:
            task = self._problem.with_class_weight(key).task
            self._by_class_weight[key] = {part: replace(sample, task=task) for part, sample in self._samples.items()}
        return self._by_class_weight[key]

    def _pieces(self, tallies: Sequence[Tally], part: str, numvars: int, rule: int) -> list[Tally]:
        """Each fold's tally for one part and one point. Its sums lie far apart, so they are gathered only once."""
        pieces = []
        for tally, fold in zip(tallies, self.folds, strict=True):
            rows = fold.positions[part]
            sums = tally.sums[:, numvars, rule][rows][:, None, None]
            pieces.append(replace(tally, rows=tally.rows[rows], counts=tally.counts[rows], sums=sums))
        return pieces


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _thinned(mask: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    kept = np.zeros(len(mask), bool)
    kept[at_most(np.flatnonzero(mask), most or len(mask), seed)] = True
    return kept
