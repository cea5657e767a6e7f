"""The chosen forest: grown, scored on every row, and for `final.rows: all` grown again on them all."""

from dataclasses import dataclass

import numpy as np

from forest import Dataset, Schema, Settings, Trees
from tuner.search.study import Study, encode, training_schema
from tuner.stats import tree_noise


@dataclass(frozen=True, eq=False)
class Forest:
    settings: Settings
    trees: Trees
    schema: Schema
    dataset: Dataset


@dataclass(frozen=True, eq=False)
class Fit:
    """What is known of the final forest as it was scored."""

    trees: int
    predictions: np.ndarray  # for every row; a training row's is out of bag
    noise: float  # the variance between its trees


def time_part(study: Study) -> float:
    """The part of its usual time that a stage may take, so as to leave enough for growing the forest again."""
    return 0.5 if study.config.final.rows == "all" else 1.0


def grow_final(study: Study, settings: Settings, size: int) -> Forest:
    blocks = study.clock.allowance("final", time_part(study)).blocks(range(size), study.workers.threads)
    parts = (study.workers.grow(study.dataset, settings, block, "Growing the final forest") for block in blocks)
    trees = Trees.join(parts) if study.clock.is_limited else next(parts)  # joining a lone block would only copy it
    study.record_trees("final.iterations", "the final forest", size, len(trees))
    return Forest(settings, trees, study.schema, study.dataset)


def score_final(study: Study, forest: Forest) -> Fit:
    tally = study.workers.score(study.dataset, forest.settings, forest.trees, "Scoring the final forest")
    return Fit(len(forest.trees), tally.predictions(), tree_noise(study.whole, tally.tree_variance()))


def refit_on_all_rows(study: Study, forest: Forest) -> Forest:
    every_row = np.ones(len(study.table), bool)
    if study.split.train.all():
        return forest
    if training_schema(study.table.predictors, every_row) == study.schema:
        schema, dataset = study.schema, study.dataset.with_train(every_row)
    else:  # the held-out rows bring levels of their own
        schema, dataset = encode(study.table, every_row, study.workers.threads)
    trees = study.workers.grow(dataset, forest.settings, range(len(forest.trees)), "Growing it again on all rows")
    return Forest(forest.settings, trees, schema, dataset)
