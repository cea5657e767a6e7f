"""The importance of each column, with intervals: `permutation` to the chosen model, and the others to the forest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forest import BoostedMember, deal_buckets, importance_terms
from tuner.config import Config
from tuner.execution import Resources
from tuner.execution.resuming import running_sums
from tuner.learners import Fit, ForestFit
from tuner.problem import Problem
from tuner.stats.importance import Estimates, importance_estimates
from tuner.stats.permutation import Saved, Shuffles

COST_AGAINST_GROWING = 2.5  # per tree, for all the measures together

type Parts = Sequence[tuple[float, Fit]]  # the model is their weighted sum


def measure_importance(
    problem: Problem, forest: ForestFit, parts: Parts, config: Config, resources: Resources
) -> pd.DataFrame:
    """importance.csv, with a row for each of `problem.sources` in their order."""
    report, size, dataset, sources = config.report, len(forest.trees), problem.dataset, problem.sources
    wanted = size if report.importance_iterations == "auto" else min(report.importance_iterations, size)
    allowance = resources.time.allowance("report.importance_iterations")
    used = allowance.trees(wanted, COST_AGAINST_GROWING * resources.clock.seconds["final"] / size)
    head = replace(forest, trees=forest.trees.head(used))

    threads = resources.memory.importance_threads(dataset, forest.trees, resources.threads)
    buckets = deal_buckets(dataset, problem.seed, problem.whole.time)
    job = (report.importance, forest.grown_with, sources, buckets)
    with resources.progress.stage("Measuring importance", used) as advance:
        saved = running_sums(resources.checkpoints, dataset, job, used, advance)
        terms = importance_terms(
            head.trees, dataset, forest.grown_with, report.importance, sources.of_predictor, buckets, threads, *saved
        )
    found = {name: importance_estimates(each) for name, each in terms.items()}
    if "impurity" in found:
        found["impurity"] = Estimates(terms["impurity"].values / (terms["impurity"].values.max() or 1.0))
    if "permutation" in found:  # the whole model's takes the place of the single trees'
        parts = [(weight, head if fit is forest else fit) for weight, fit in parts]
        found["permutation"] = _permutation(problem, parts, buckets, (job, used), threads, resources)
    columns = {title: values for name, each in found.items() for title, values in each.columns(name).items()}
    return pd.DataFrame({"predictor": sources.names, **columns})


def _permutation(
    problem: Problem, parts: Parts, buckets: np.ndarray, job: object, threads: int, resources: Resources
) -> Estimates:
    dataset = problem.dataset
    members = [member for _, fit in parts for member, _ in fit.out_of_fold[:1]]
    boosted_trees = sum(len(member.trees) for member in members if isinstance(member, BoostedMember))
    shuffles = Shuffles(dataset, problem.whole, buckets, problem.seed, boosted_trees)
    job = (job, [(weight, fit.predictions) for weight, fit in parts])
    with resources.progress.stage("Shuffling the predictors"):
        shufflers = [(weight, fit.shuffler(dataset, shuffles.rows, threads)) for weight, fit in parts]

        def saved(sources: np.ndarray, steps: int) -> Saved:
            return running_sums(resources.checkpoints, dataset, (job, sources), steps, lambda *_, **__: None)

        return shuffles.importance(shufflers, problem.sources.of_predictor, threads, saved)
