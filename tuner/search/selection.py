"""Error against the number of predictors kept, scored on rows that took no part in ranking them."""

from dataclasses import dataclass, replace

import numpy as np

from forest import Dataset, Settings, deal_buckets, importances, out_of_bag_shuffler
from tuner.config import Config
from tuner.errors import UserError
from tuner.execution import Resources
from tuner.problem import Problem
from tuner.resampling import Fold, draw_plan
from tuner.search.space import spread
from tuner.stats import Estimate
from tuner.stats.importance import ranking
from tuner.stats.permutation import Shuffles

SIZE_STEP, MOST_SIZES = 1.3, 16
AUTO_TREES = 200
INNER_VALIDATION = 0.25  # of the training rows, when the run holds out no validation rows
LABEL = "Selecting predictors"


@dataclass(frozen=True)
class Selection:
    errors: dict[int, Estimate]  # by number of predictors kept
    selected: list[str]  # the smallest set that ties with the best, leading predictor first


def selection_folds(problem: Problem, config: Config) -> list[Fold]:
    """The rows that rank the predictors, and those that score the ranking."""
    folds = problem.plan.folds
    if not folds[0].scored.any():
        folds = draw_plan(
            problem.whole, problem.plan.fitted, INNER_VALIDATION, 0.0, problem.seed, config.split.stratify
        ).folds
    if not folds[0].scored.any():
        key = config.locate("tuning.select_predictors")
        raise UserError(f"{key} needs rows to hold out, and {problem.source} has too few. Remove the key.")
    return folds


def select_predictors(problem: Problem, settings: Settings, config: Config, resources: Resources) -> Selection:
    folds = selection_folds(problem, config)
    datasets = [problem.dataset.with_train(train) for train, _ in folds]
    sizes = spread(len(problem.sources), SIZE_STEP, MOST_SIZES)
    trees = range(
        _trees(problem.dataset, settings, config.tuning.select_iterations, (len(sizes) + 3) * len(datasets), resources)
    )
    merits = [_merit(problem, dataset, settings, trees, resources) for dataset in datasets]
    sample = problem.whole.take(np.concatenate([np.flatnonzero(held) for _, held in folds]))

    def predict(dataset: Dataset, kept: np.ndarray, held: np.ndarray) -> np.ndarray:
        predictors = problem.sources.predictors(kept)
        # Fewer columns keep the share that each split tries, as a fixed numvars would soon try them all.
        smaller = replace(settings, numvars=-(-settings.numvars * len(predictors) // dataset.n_columns))
        smaller = replace(smaller, monotone=settings.monotone and tuple(settings.monotone[each] for each in predictors))
        tally = resources.workers.sweep(
            dataset.with_columns(predictors), smaller, smaller.grid, trees, held, False, LABEL
        )
        return tally.predictions()

    ranked = [(data, ranking(merit), held) for data, merit, (_, held) in zip(datasets, merits, folds, strict=True)]
    predictions = {
        size: np.concatenate([predict(data, order[:size], held) for data, order, held in ranked]) for size in sizes
    }
    errors = {size: problem.metric.estimate(sample, predictions[size]) for size in sizes}
    best = min(reversed(sizes), key=lambda size: problem.metric.as_loss(errors[size].value))
    ties = (size for size in sizes if problem.metric.is_tie(sample, predictions[size], predictions[best]))
    kept = ranking({name: np.mean([merit[name] for merit in merits], axis=0) for name in merits[0]})[: next(ties, best)]
    return Selection(errors, [problem.sources.names[index] for index in kept])


def _trees(dataset: Dataset, settings: Settings, asked: int | str, forests: int, resources: Resources) -> int:
    key, wanted = "tuning.select_iterations", AUTO_TREES if isinstance(asked, str) else asked
    if not resources.memory.forest_fits(dataset, settings, wanted):
        wanted = resources.memory.pinned[key] = max(resources.memory.most_trees(dataset, settings), 1)
    allowance = resources.time.allowance(key)
    seconds_each = allowance.seconds_each(
        lambda few: resources.workers.grow(dataset, settings, range(few), LABEL), wanted
    )
    return allowance.trees(wanted, forests * seconds_each)


def _merit(
    problem: Problem, dataset: Dataset, settings: Settings, trees: range, resources: Resources
) -> dict[str, np.ndarray]:
    """Each column's importance to a forest of these rows. Impurity serves where no row is ever out of bag."""
    forest, sources = resources.workers.grow(dataset, settings, trees, LABEL), problem.sources.of_predictor
    threads = resources.memory.importance_threads(dataset, forest, resources.threads)
    shuffles = Shuffles(dataset, problem.whole, deal_buckets(dataset, problem.seed), problem.seed)
    shuffler = out_of_bag_shuffler(forest, settings, dataset, shuffles.rows, threads)
    impurity = importances(forest, dataset, settings, ["impurity"])["impurity"].values
    return {
        "permutation": shuffles.importance([(1.0, shuffler)], sources, threads).values,
        "impurity": np.bincount(sources, impurity),
    }
