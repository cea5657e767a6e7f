"""What every learner is given: the coded table, the resampling plan and the metric."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from forest import Dataset, Schema
from tuner.config import Config
from tuner.metrics import METRICS, Metric, squared_metric
from tuner.resampling import Fold, Plan, sample_for
from tuner.sources import Sources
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
    series: np.ndarray | None = None  # in a panel that is split by time, each row's group
    monotone: tuple[int, ...] = ()  # 1, -1 or 0 for each column, for the number or for class 1; empty if all are 0
    drawn_from: Mapping[str, str] = frozendict()  # the column of each predictor that is a part of one

    @classmethod
    def of(cls, table: Table, plan: Plan, config: Config, threads: int) -> Self:
        whole = replace(sample_for(table, config), strata=plan.strata, task=_searched_task(table.task, config))
        schema = training_schema(table.predictors, plan.fitted)
        return cls(
            source=table.source,
            schema=schema,
            dataset=encode(table.predictors, schema, whole, plan.fitted, threads),
            whole=whole,
            plan=plan,
            metric=squared_metric(table.task) if config.tuning.metric == "auto" else METRICS[config.tuning.metric],
            seed=config.seed,
            series=table.group if plan.is_by_time else None,
            monotone=_monotone_signs(table, schema),
            drawn_from=table.sources,
        )

    @property
    def task(self) -> Task:
        return self.whole.task

    def with_class_weight(self, class_weight: str | tuple[float, ...] | None) -> Self:
        """The same problem, with classes predicted as a forest's `class_weight` asks, unless a threshold decides."""
        if class_weight is None or self.task.class_weights:
            return self
        if isinstance(class_weight, str):
            shares = self.whole.take(self.plan.fitted).constant(1)[0]
            class_weight = tuple((1 / np.where(shares > 0, shares, 1)).tolist())
        return self.with_task(replace(self.task, class_weights=class_weight))

    def with_task(self, task: Task) -> Self:
        return replace(self, whole=replace(self.whole, task=task))

    @cached_property
    def sources(self) -> Sources:
        return Sources.of(self.schema.names, self.drawn_from)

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


def _searched_task(task: Task, config: Config) -> Task:
    """With what of the decision is known before any model is."""
    costs, threshold = config.decision.costs, config.decision.known_threshold
    return task if threshold is None else replace(task, costs=dict(costs) if costs else None).with_threshold(threshold)


def _monotone_signs(table: Table, schema: Schema) -> tuple[int, ...]:
    direction = -1 if table.task.event == 0 else 1
    return tuple(direction * table.monotone.get(name, 0) for name in schema.names) if table.monotone else ()


def training_schema(predictors: pd.DataFrame, train: np.ndarray) -> Schema:
    """A category's levels are those of the training rows. No other column depends on the rows, so none is copied."""
    levels = {column.name: column for column in Schema.infer(predictors.select_dtypes("category")[train]).columns}
    return Schema(tuple(levels.get(column.name, column) for column in Schema.infer(predictors.iloc[:1]).columns))


def encode(predictors: pd.DataFrame, schema: Schema, whole: Sample, train: np.ndarray, threads: int) -> Dataset:
    return Dataset.encode(
        schema.matrix(predictors),
        whole.target,
        level_counts=schema.level_counts,
        n_classes=whole.task.n_classes,
        weight=whole.weight,
        group=whole.group,
        train=train,
        threads=threads,
    )
