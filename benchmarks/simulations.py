"""Check the intervals against known truths: python -m benchmarks.simulations [holdout time folds runs]."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from unittest import mock

import numpy as np

import forest
import tuner
from benchmarks.peers import print_header, print_row
from benchmarks.populations import Population
from tuner.metrics import METRICS, metrics_for
from tuner.stats import Estimate, Sample
from tuner.stats.subsamples import FOLDS, assign_folds
from tuner.task import task_of

TRAINING_ROWS = 300
FORESTS = 5  # for each case of a holdout
LEAF_SIZES = frozendict({"tuned": 5, "untuned": 1})

type Predictions = Mapping[str, np.ndarray]  # by model: "tuned" is judged, and the others are its baselines
type Figure = tuple[str, str]  # a metric, and "tuned" for the score or else a baseline for the difference from it


@dataclass(frozen=True)
class Case:
    population: Population
    units: int  # scored rows, groups or times
    stratified: bool = False
    repeats: int = 1  # of a cross-validation


HOLDOUT_CASES = {
    "2 classes, 50 rows": Case(Population(2), 50),
    "2 classes, 200 rows": Case(Population(2), 200),
    "2 classes, 1,000 rows": Case(Population(2), 1000),
    "2 classes, stratified, 150 rows": Case(Population(2), 150, stratified=True),
    "2 easy classes, 150 rows": Case(Population(2, strength=6), 150),
    "5% class, stratified, 250 rows": Case(Population(2, offset=2.8), 250, stratified=True),
    "2 classes, weights, 250 rows": Case(Population(2, weighted=True), 250),
    "2 classes, 30 groups": Case(Population(2, group_size=10), 30),
    "2 classes, weights, 100 groups": Case(Population(2, group_size=10, weighted=True), 100),
    "5 classes, stratified, 150 rows": Case(Population(5), 150, stratified=True),
    "normal errors, 30 rows": Case(Population(), 30),
    "normal errors, 1,000 rows": Case(Population(), 1000),
    "heavy-tailed errors, 100 rows": Case(Population(noise="heavy"), 100),
    "log-normal target, 50 rows": Case(Population(noise="skewed"), 50),
    "log-normal target, 200 rows": Case(Population(noise="skewed"), 200),
    "log-normal target, 1,000 rows": Case(Population(noise="skewed"), 1000),
    "normal errors, weights, 250 rows": Case(Population(weighted=True), 250),
    "normal errors, 30 groups": Case(Population(group_size=10), 30),
    "pure noise, 60 groups": Case(Population(strength=0, group_size=8), 60),
    "log-normal target, 100 groups": Case(Population(noise="skewed", group_size=10), 100),
}
TIME_CASES = {
    f"{kind}, {times:,} {unit}, correlation {persistence}": Case(
        Population(n_classes, group_size=size, persistence=persistence), times
    )
    for kind, n_classes, lengths in (("2 classes", 2, (4, 50, 200)), ("normal errors", 0, (4, 12, 20, 50, 200, 1000)))
    for times in lengths
    for size, unit in [(20, "periods of a panel") if times < 20 else (1, "times")]
    for persistence in (0, 0.5, 0.8)
}
FOLD_CASES = {
    "2 classes, 200 rows": Case(Population(2, offset=0.5), 200, stratified=True, repeats=3),
    "5% class, 600 rows": Case(Population(2, offset=2.8), 600, stratified=True, repeats=2),
    "2 classes, 30 groups": Case(Population(2, offset=0.7, group_size=8), 30, repeats=3),
    "pure noise, 2 classes, 200 rows": Case(Population(2, strength=0, offset=0.4), 200, stratified=True, repeats=3),
    "pure noise, 2 classes, 30 groups": Case(Population(2, strength=0, offset=0.5, group_size=8), 30, repeats=3),
    "normal errors, 200 rows": Case(Population(), 200, repeats=5),
    "normal errors, 600 rows": Case(Population(), 600),
    "log-normal target, 200 rows": Case(Population(noise="skewed"), 200, repeats=3),
    "pure noise, 200 rows": Case(Population(strength=0), 200, repeats=3),
    "pure noise, 30 groups": Case(Population(strength=0, group_size=8), 30, repeats=3),
}
RUN_CASES = {
    "2 classes": Population(2),
    "2 classes, groups": Population(2, group_size=8),
    "regression": Population(),
    "regression, groups and weights": Population(group_size=8, weighted=True),
    "pure noise, 2 classes": Population(2, strength=0),
    "pure noise, regression": Population(strength=0),
    "pure noise, regression, groups": Population(strength=0, group_size=8),
}


class Coverage:
    """A tally of intervals against the truth. Undefined ones are not counted."""

    def __init__(self) -> None:
        self._found: dict[Figure, list[tuple[Estimate, float]]] = defaultdict(list)

    def add(self, sample: Sample, predictions: Predictions, truths: Mapping[Figure, float]) -> None:
        ours = predictions["tuned"]
        for (name, model), truth in truths.items():
            metric, theirs = METRICS[name], predictions[model]
            found = metric.estimate(sample, ours) if model == "tuned" else metric.difference(sample, ours, theirs)
            if not np.isnan(found.value):
                self._found[name, model].append((found, truth))

    def shares(self) -> dict[Figure, float]:
        return {
            figure: float(np.mean([found.low <= truth <= found.high for found, truth in each]))
            for figure, each in self._found.items()
        }

    def gains_claimed(self, metric: str) -> float:
        """The share of intervals that put the forest clearly ahead of the constant."""
        return float(np.mean([found.high < 0 for found, _ in self._found[metric, "constant"]]))


def holdout_coverage(case: Case, samples: int, forests: int = FORESTS, population_rows: int = 100_000) -> Coverage:
    """Each forest predicts a large population, whose loss is the truth, and held-out samples are drawn from that."""
    coverage = Coverage()
    for seed in range(forests):
        everyone, predictions, truths, random = _predicted_population(case.population, population_rows, seed)
        random = deepcopy(random)  # so that a case draws the same samples whichever ran before it
        for _ in range(samples // forests):
            rows, sample = _held_out(case, everyone, random)
            coverage.add(sample, {model: each[rows] for model, each in predictions.items()}, truths)
    return coverage


@lru_cache(6 * FORESTS)
def _predicted_population(
    population: Population, rows: int, seed: int
) -> tuple[Sample, Predictions, dict[Figure, float], np.random.Generator]:
    random = np.random.default_rng(seed)
    values, training = population.draw(TRAINING_ROWS // population.group_size, random)
    new, everyone = population.draw(rows // population.group_size, random)
    predictions = _predict(values, training, new, LEAF_SIZES, 60, seed)
    return everyone, predictions, _truths(everyone, predictions), random


def fold_coverage(case: Case, tables: int, trees: int = 25) -> Coverage:
    """The procedure is a small forest. The truth is its mean loss on new rows, when fitted to a whole fresh table."""
    coverage, population, random = Coverage(), case.population, np.random.default_rng(0)

    def fitted(values: np.ndarray, training: Sample, new: np.ndarray) -> Predictions:
        return _predict(values, training, new, {"tuned": LEAF_SIZES["tuned"]}, trees, int(random.integers(2**31)))

    fresh = []
    for _ in range(tables // 4):
        new, everyone = population.draw(4000 // population.group_size, random)
        fresh.append(_truths(everyone, fitted(*population.draw(case.units, random), new)))
    truths = {figure: float(np.mean([each[figure] for each in fresh])) for figure in fresh[0]}
    for _ in range(tables):
        values, table = population.draw(case.units, random)
        table = replace(table, strata=table.target if case.stratified else None)
        folds = np.array([assign_folds(table, int(random.integers(2**31))) for _ in range(case.repeats)])
        held = [repeat == fold for repeat in folds for fold in range(FOLDS)]
        pieces = [fitted(values[~rows], table.take(~rows), values[rows]) for rows in held]
        sample = table.cross_validated(folds)
        back_in_order = np.argsort(np.argsort(sample.fold, kind="stable"))
        stacked = {model: np.concatenate([each[model] for each in pieces])[back_in_order] for model in pieces[0]}
        coverage.add(sample, stacked, truths)
    return coverage


def _predict(
    values: np.ndarray, training: Sample, new: np.ndarray, leaf_sizes: Mapping[str, int], trees: int, seed: int
) -> Predictions:
    roles = {"n_classes": training.task.n_classes, "weight": training.weight, "group": training.group}
    dataset = forest.Dataset.encode(values, training.target, **roles)
    return {"constant": training.constant(len(new))} | {
        model: forest.predict(forest.fit(dataset, forest.Settings(2, lsize=lsize, seed=seed), trees), new)
        for model, lsize in leaf_sizes.items()
    }


def _truths(everyone: Sample, predictions: Predictions) -> dict[Figure, float]:
    truths = {}
    for metric in metrics_for(everyone.task):
        scores = {model: metric.score(everyone, each) for model, each in predictions.items()}
        for model, score in scores.items():
            gap = metric.as_loss(scores["tuned"]) - metric.as_loss(score)
            truths[metric.name, model] = score if model == "tuned" else gap
    return {figure: truth for figure, truth in truths.items() if not np.isnan(truth)}


def _held_out(case: Case, everyone: Sample, random: np.random.Generator) -> tuple[np.ndarray, Sample]:
    if case.stratified:  # a quarter of a table that is itself a random sample
        table = random.integers(len(everyone), size=4 * case.units)
        whole = replace(everyone.take(table), strata=everyone.target[table], share=1.0)
        part = np.argsort(whole.target, kind="stable")[random.integers(4) :: 4]
        return table[part], whole.take(part)
    if everyone.time is not None:
        first = random.integers(everyone.time[-1] - case.units)
        rows = np.arange(*np.searchsorted(everyone.time, [first, first + case.units]))
    elif everyone.group is not None:
        groups = random.choice(everyone.group[-1] + 1, case.units, replace=False)
        rows = np.concatenate([np.arange(*ends) for ends in np.searchsorted(everyone.group, groups[:, None] + [0, 1])])
    else:
        rows = random.integers(len(everyone), size=case.units)
    return rows, everyone.take(rows)


def whole_runs(population: Population, runs: int, units: int = 240, **config: object) -> tuple[float, float]:
    """How often a run's holdout headline covers the scored model's true loss, and claims a gain over the constant."""
    covered, claimed = [], []
    config |= {"final": {"rows": "train"}, "split": {"outer": 0}}  # so that the saved model is the scored one
    for seed in range(runs):
        random = np.random.default_rng(seed)
        frame, _ = population.frame(units, random)
        roles = {role: name for role, name in (("weight", "w"), ("group", "g")) if name in frame}
        # Drawing the report would take most of the time, and changes no number.
        with tempfile.TemporaryDirectory() as folder, mock.patch("tuner.pipeline.write_report"):
            run = tuner.tune(frame, "y", data=roles, seed=seed, out=Path(folder, "run"), jobs=1, quiet=True, **config)
            new, everyone = population.draw(20_000 // population.group_size, random)
            truth = METRICS[run.summary["metric"]].score(everyone, run.model.predict_matrix(new))
        headline = run.summary["headline"]
        covered.append(headline["low"] <= truth <= headline["high"])
        claimed.append(run.summary["differences"]["constant"]["high"] < 0)
    return float(np.mean(covered)), float(np.mean(claimed))


def print_coverage(title: str, cases: Mapping[str, Case], measure: Callable[[Case], Coverage]) -> None:
    """A table for classes and one for numbers. A cell is the score's coverage, then that of its differences."""
    for n_classes in (2, 0):
        metrics = metrics_for(task_of(n_classes))
        print_header(title, "Scored rows", *(metric.label for metric in metrics), "Claims a gain")
        for name, case in cases.items():
            if bool(case.population.n_classes) == bool(n_classes):
                coverage = measure(case)
                shares = coverage.shares()
                cells = [
                    _percentages(shares.get((metric.name, model)) for model in ("tuned", "constant", "untuned"))
                    for metric in metrics
                ]
                print_row([name, *cells, _percentages([coverage.gains_claimed(task_of(n_classes).squared_metric)])])


def _percentages(shares: Iterable[float | None]) -> str:
    return " / ".join(f"{100 * share:.0f}" for share in shares if share is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["holdout", "time", "folds", "runs"])
    parser.add_argument("--cases", default="", help="only the cases whose names hold this text")
    parser.add_argument("--samples", type=int, default=600, help="held-out samples for each case of holdout and time")
    parser.add_argument("--tables", type=int, default=300, help="for each case of folds and runs")
    options = parser.parse_args()

    def chosen[T](cases: Mapping[str, T]) -> dict[str, T]:
        return {name: case for name, case in cases.items() if options.cases in name}

    for part, cases in (("holdout", HOLDOUT_CASES), ("time", TIME_CASES)):
        if part in options.parts:
            title = f"{part.capitalize()}, % of {options.samples:,} samples"
            print_coverage(title, chosen(cases), lambda case: holdout_coverage(case, options.samples))
    if "folds" in options.parts:
        title = f"Outer folds, % of {options.tables:,} tables"
        print_coverage(title, chosen(FOLD_CASES), lambda case: fold_coverage(case, options.tables))
    if "runs" in options.parts:
        title = f"Runs with a holdout on 240 rows or groups, % of {options.tables}"
        print_header(title, "Table", "Headline covers", "Claims a gain")
        for name, population in chosen(RUN_CASES).items():
            print_row([name, *(f"{100 * share:.1f}" for share in whole_runs(population, options.tables))])


if __name__ == "__main__":
    main()
