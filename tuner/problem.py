"""What every learner is given: the coded table, the resampling plan and the metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from forest import Dataset, Schema
from tuner.metrics import Metric, squared_metric
from tuner.resampling import Fold, Plan
from tuner.stats import Sample
from tuner.stats.subsamples import assign_folds
from tuner.table import Table
from tuner.task import Task


@dataclass(frozen=True, eq=False)
class Problem:
    source: str  # the table's name, for messages
    schema: Schema
    dataset: Dataset  # every row, with `plan.fitted` as its training rows
    whole: Sample
    plan: Plan
    metric: Metric
    seed: int

    @classmethod
    def of(cls, table: Table, plan: Plan, metric: Metric, seed: int, threads: int) -> Self:
        schema = training_schema(table.predictors, plan.fitted)
        dataset = encode(table, schema, plan.fitted, threads)
        return cls(table.source, schema, dataset, replace(table.sample, strata=plan.strata), plan, metric, seed)

    @property
    def task(self) -> Task:
        return self.whole.task

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {part: self.whole.take(rows) for part, rows in self.plan.scored_parts.items()}

    @property
    def headline_sample(self) -> Sample:
        return self.samples[self.plan.headline_part]

    @cached_property
    def training_rows(self) -> int:
        return int(np.count_nonzero(self.dataset.train))

    def inner_folds(self, rows: np.ndarray) -> list[Fold]:
        """Folds of this mask, groups whole. For a learner with no bags, they stand in for out-of-bag rows."""
        fold = np.full(len(rows), -1)
        fold[rows] = assign_folds(self.whole.take(rows), self.seed)
        return [Fold(rows & (fold != number), fold == number) for number in range(fold.max() + 1)]

    @property
    def metric_is_squared(self) -> bool:
        return self.metric is squared_metric(self.task)


def training_schema(predictors: pd.DataFrame, train: np.ndarray) -> Schema:
    """A category's levels are those of the training rows. No other column depends on the rows, so none is copied."""
    levels = {column.name: column for column in Schema.infer(predictors.select_dtypes("category")[train]).columns}
    return Schema(tuple(levels.get(column.name, column) for column in Schema.infer(predictors.iloc[:1]).columns))


def encode(table: Table, schema: Schema, train: np.ndarray, threads: int) -> Dataset:
    return Dataset.encode(
        schema.matrix(table.predictors),
        table.target,
        level_counts=schema.level_counts,
        n_classes=table.task.n_classes,
        weight=table.weight,
        group=table.group,
        train=train,
        threads=threads,
    )
