"""Check the statistics against known truths: python -m benchmarks.simulations [coverage runs]."""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np

import forest
import tuner
from benchmarks.peers import print_header, print_row
from benchmarks.populations import Population
from tuner import stats
from tuner.metrics import METRICS, metrics_for, scores
from tuner.task import task_of

TRAINING_UNITS = 300


@dataclass(frozen=True)
class Case:
    population: Population
    units: int  # held-out rows, or groups
    stratified: bool = False


CASES = {
    "2 classes, 50 rows": Case(Population(2), 50),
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
    "log-normal target, 100 rows": Case(Population(noise="skewed"), 100),
    "log-normal target, 1,000 rows": Case(Population(noise="skewed"), 1000),
    "normal errors, weights, 250 rows": Case(Population(weighted=True), 250),
    "normal errors, 30 groups": Case(Population(group_size=10), 30),
    "log-normal target, 100 groups": Case(Population(noise="skewed", group_size=10), 100),
}


def coverage(case: Case, forests: int, samples: int, population_rows: int = 200_000) -> dict[str, float]:
    """The share of intervals that hold the truth, for each metric and for the paired difference from two baselines.

    Each forest predicts a large population, whose loss is the truth, and held-out samples are drawn from that.
    """
    hits: dict[str, list[bool]] = defaultdict(list)
    for seed in range(forests):
        random = np.random.default_rng(seed)
        values, training = case.population.draw(TRAINING_UNITS // case.population.group_size, random)
        new, everyone = case.population.draw(population_rows // case.population.group_size, random)
        dataset = _dataset(values, training)
        tuned, untuned = (
            forest.predict(forest.fit(dataset, forest.Settings(2, lsize=lsize, seed=seed), 60), new) for lsize in (5, 1)
        )
        constant = training.constant(len(tuned))
        others, squared = {"untuned": untuned, "constant": constant}, everyone.task.squared_metric
        truths = {name: truth for name, truth in scores(everyone, tuned).items() if truth is not None}
        gaps = {name: truths[squared] - METRICS[squared].score(everyone, other) for name, other in others.items()}
        for _ in range(samples):
            rows, sample = _held_out(case, everyone, random)
            for metric, truth in truths.items():
                found = METRICS[metric].estimate(sample, tuned[rows])
                if not np.isnan(found.value):
                    hits[metric].append(found.low <= truth <= found.high)
            for name, other in others.items():
                found = METRICS[squared].difference(sample, tuned[rows], other[rows])
                hits[name].append(found.low <= gaps[name] <= found.high)
    return {name: float(np.mean(each)) for name, each in hits.items()}


def _held_out(case: Case, everyone: stats.Sample, random: np.random.Generator) -> tuple[np.ndarray, stats.Sample]:
    if case.stratified:  # a quarter of a table that is itself a random sample
        table = random.integers(len(everyone), size=4 * case.units)
        whole = replace(everyone.take(table), strata=everyone.target[table], share=1.0)
        part = np.argsort(whole.target, kind="stable")[random.integers(4) :: 4]
        return table[part], whole.take(part)
    if everyone.group is None:
        rows = random.integers(len(everyone), size=case.units)
    else:
        groups = random.choice(everyone.group[-1] + 1, case.units, replace=False)
        rows = np.concatenate([np.arange(*np.searchsorted(everyone.group, [each, each + 1])) for each in groups])
    return rows, everyone.take(rows)


def _dataset(values: np.ndarray, sample: stats.Sample, level_counts: np.ndarray | None = None) -> forest.Dataset:
    roles = {"n_classes": sample.task.n_classes, "weight": sample.weight, "group": sample.group}
    return forest.Dataset.encode(values, sample.target, level_counts=level_counts, **roles)


RUN_CASES = {
    "2 classes": Population(2),
    "2 classes, groups": Population(2, group_size=8),
    "regression": Population(),
    "regression, groups and weights": Population(group_size=8, weighted=True),
    "pure noise, 2 classes": Population(2, strength=0),
    "pure noise, regression": Population(strength=0),
    "pure noise, regression, groups": Population(strength=0, group_size=8),
}


def whole_runs(population: Population, runs: int, units: int = 240, **config: object) -> tuple[float, float]:
    """How often `tuner.tune`'s headline covers the saved model's true loss, and claims a gain over the constant."""
    covered, claimed = [], []
    for seed in range(runs):
        random = np.random.default_rng(seed)
        frame, _ = population.frame(units, random)
        roles = {role: name for role, name in (("weight", "w"), ("group", "g")) if name in frame}
        # Drawing the report would take most of the time, and changes no number.
        with tempfile.TemporaryDirectory() as folder, mock.patch("tuner.pipeline.write_report"):
            run = tuner.tune(frame, "y", data=roles, seed=seed, out=Path(folder, "run"), jobs=1, quiet=True, **config)
            new, everyone = population.draw(20_000 // population.group_size, random)
            truth = METRICS[run.summary["metric"]].score(everyone, forest.predict(run.model.trees, new))
        headline = run.summary["headline"]
        covered.append(headline["low"] <= truth <= headline["high"])
        claimed.append(run.summary["differences"]["constant"]["high"] < 0)
    return float(np.mean(covered)), float(np.mean(claimed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "runs"])
    parser.add_argument("--cases", default="", help="only the cases whose names hold this text")
    parser.add_argument("--runs", type=int, default=200, help="per case; coverage draws ten times as many samples")
    options = parser.parse_args()
    if unknown := set(options.parts) - {"coverage", "runs"}:
        parser.error(f"unknown part {unknown.pop()}")

    def chosen(cases: dict) -> dict:
        return {name: case for name, case in cases.items() if options.cases in name}

    if "coverage" in options.parts:
        for is_classes in (True, False):
            names = [*(metric.name for metric in metrics_for(task_of(2 * is_classes))), "untuned", "constant"]
            names = [name for name in names if name != "poisson_deviance"]  # these populations' targets are signed
            titles = [METRICS[name].label if name in METRICS else f"minus {name}" for name in names]
            print_header(f"Coverage, % of {10 * options.runs:,} samples", "Held-out rows", *titles)
            for name, case in chosen(CASES).items():
                if bool(case.population.n_classes) == is_classes:
                    found = coverage(case, 10, options.runs)
                    print_row([name, *(f"{100 * found[each]:.1f}" for each in names)])
    if "runs" in options.parts:
        title = f"Default runs on 240 rows or groups, % of {options.runs}"
        print_header(title, "Table", "Headline covers", "Claims a gain over the constant")
        covered = []
        for name, population in chosen(RUN_CASES).items():
            covers, claims = whole_runs(population, options.runs)
            covered.append(covers)
            print_row([name, f"{100 * covers:.1f}", f"{100 * claims:.1f}"])
        print_row(["all", f"{100 * np.mean(covered):.1f}" if covered else "", ""])


if __name__ == "__main__":
    main()
