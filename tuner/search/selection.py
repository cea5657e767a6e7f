"""Error against the number of predictors kept, scored on rows that took no part in ranking them."""

from dataclasses import dataclass, replace

import numpy as np

from forest import Dataset, Settings, importances
from tuner import stats
from tuner.errors import UserError
from tuner.search.clock import FEWEST_TREES
from tuner.search.importance import leading_measure
from tuner.search.space import spread
from tuner.search.study import Study
from tuner.split import draw_split

SIZE_STEP, MOST_SIZES = 1.3, 16
AUTO_TREES = 200
INNER_VALIDATION = 0.25  # of the training rows, when the run holds out no validation rows
LABEL = "Selecting predictors"


@dataclass(frozen=True)
class Selection:
    errors: dict[int, stats.Estimate]  # by number of predictors kept
    selected: list[str]  # the smallest set that ties with the best, leading predictor first


def selection_rotations(study: Study) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of the rows that rank the predictors, and of those that score the ranking."""
    rotations = study.split.rotations()
    if not rotations[0][1].any():
        rotations = draw_split(study.table, study.config, study.split.train, INNER_VALIDATION, 0.0).rotations()
    if not rotations[0][1].any():
        key = study.config.locate("tuning.select_predictors")
        raise UserError(f"{key} needs rows to hold out, and {study.table.source} has too few. Remove the key.")
    return rotations


def select_predictors(study: Study, settings: Settings) -> Selection:
    rotations = selection_rotations(study)
    datasets = [study.dataset.with_train(train) for train, _ in rotations]
    sizes = spread(study.dataset.n_columns, SIZE_STEP, MOST_SIZES)
    trees = range(_trees(study, settings, (len(sizes) + 3) * len(datasets)))
    merits = [_merit(study, dataset, settings, trees) for dataset in datasets]
    sample = study.whole.take(np.concatenate([np.flatnonzero(held) for _, held in rotations]))

    predictions = {}
    for size in sizes:
        # Fewer columns keep the share that each split tries, as a fixed numvars would soon try them all.
        smaller = replace(settings, numvars=-(-settings.numvars * size // study.dataset.n_columns))
        tallies = (
            study.workers.sweep(
                data.with_columns(np.sort(_top(merit, size))), smaller, smaller.grid, trees, held, False, LABEL
            )
            for data, merit, (_, held) in zip(datasets, merits, rotations, strict=True)
        )
        predictions[size] = np.concatenate([tally.predictions() for tally in tallies])
    errors = {size: stats.estimate(study.metric, sample, predictions[size]) for size in sizes}
    best = min(reversed(sizes), key=lambda size: stats.as_loss(study.metric, errors[size].value))
    ties = (size for size in sizes if stats.ties_with(study.metric, sample, predictions[size], predictions[best]))
    kept = _top(np.mean(merits, axis=0), next(ties, best))
    return Selection(errors, [study.schema.names[index] for index in kept])


def _trees(study: Study, settings: Settings, forests: int) -> int:
    asked = study.config.tuning.select_iterations
    wanted = trees = AUTO_TREES if asked == "auto" else asked
    if not study.memory.forest_fits(study.dataset, settings, trees):
        trees = wanted = max(study.memory.most_trees(study.dataset, settings), 1)
        study.pinned["tuning.select_iterations"] = trees
    if study.clock.is_limited:
        allowance, started = study.clock.allowance("selection"), study.clock.now()
        study.workers.grow(study.dataset, settings, range(study.workers.threads), LABEL)
        seconds_each = forests * (study.clock.now() - started) / study.workers.threads
        trees = max(allowance.affords(wanted, seconds_each), min(FEWEST_TREES, wanted))
    study.record_trees("tuning.select_iterations", "each set of predictors", wanted, trees)
    return trees


def _merit(study: Study, dataset: Dataset, settings: Settings, trees: range) -> np.ndarray:
    forest = study.workers.grow(dataset, settings, trees, LABEL)
    threads = study.memory.importance_threads(dataset, forest, study.workers.threads)
    found = importances(forest, dataset, settings, ["permutation", "impurity"], threads)
    return leading_measure({name: measure.values for name, measure in found.items()})


def _top(merit: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-merit, kind="stable")[:count]
