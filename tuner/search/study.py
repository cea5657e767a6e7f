"""What every stage of one run shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forest import Dataset, Schema
from tuner.config import Config
from tuner.execution import MemoryBudget, Progress, Workers
from tuner.search.clock import Clock
from tuner.split import Split
from tuner.stats import Sample, constant_baseline, row_losses, squared_metric
from tuner.table import Table

# No loss counts as smaller than this share of the constant's, or a near-perfect forest would never have enough trees.
LEAST_LOSS_SHARE = 0.02


@dataclass(eq=False)
class Study:
    config: Config
    table: Table
    split: Split
    schema: Schema
    dataset: Dataset
    workers: Workers
    memory: MemoryBudget
    progress: Progress
    clock: Clock
    notes: list[str] = field(default_factory=list)  # sentences for the report
    # Config values such as {"final.iterations": 80} that repeat whatever a budget decided.
    pinned: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def whole(self) -> Sample:
        table = self.table
        return Sample(table.target, len(table.classes), table.weight, table.group, self.split.strata)

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {part: self.whole.take(rows) for part, rows in self.split.scored_parts().items()}

    @cached_property
    def training_rows(self) -> int:
        return int(np.count_nonzero(self.split.train))

    @cached_property
    def least_loss(self) -> float:
        """The Brier score or MSE that tolerances are shares of, when the forest's own is smaller."""
        constant, sample = constant_baseline(self.whole, self.split.train)[self.split.train], self.samples["oob"]
        return LEAST_LOSS_SHARE * sample.mean(row_losses(squared_metric(sample.n_classes), sample, constant))

    @property
    def metric(self) -> str:
        metric = self.config.tuning.metric
        return squared_metric(self.dataset.n_classes) if metric == "auto" else metric

    @property
    def metric_is_squared(self) -> bool:
        """Whether it is the Brier score or RMSE, for which an endless forest's figure can be estimated."""
        return self.metric == squared_metric(self.dataset.n_classes)

    def record_trees(self, key: str, what: str, wanted: int, grown: int) -> None:
        """Under a time budget, pin the trees that a stage got, and say so if they fell short."""
        if self.clock.is_limited:
            self.pinned[key] = grown
        if grown < wanted:
            self.notes.append(f"To keep to the time budget, {what} got {grown:,} trees, not {wanted:,}.")


def encode(table: Table, train: np.ndarray, threads: int) -> tuple[Schema, Dataset]:
    """The table as the forest reads it. A category's levels are those of the training rows."""
    schema = training_schema(table.predictors, train)
    dataset = Dataset.encode(
        schema.matrix(table.predictors),
        table.target,
        level_counts=schema.level_counts,
        n_classes=len(table.classes),
        weight=table.weight,
        group=table.group,
        train=train,
        threads=threads,
    )
    return schema, dataset


def training_schema(predictors: pd.DataFrame, train: np.ndarray) -> Schema:
    """Only categories depend on the rows, so the other columns are never copied."""
    levels = {column.name: column for column in Schema.infer(predictors.select_dtypes("category")[train]).columns}
    return Schema(tuple(levels.get(column.name, column) for column in Schema.infer(predictors.iloc[:1]).columns))
