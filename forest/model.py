"""A fitted forest with all that it needs to score a new table."""

from dataclasses import dataclass, field
from os import PathLike
from typing import IO, Any

import numpy as np
import pandas as pd

from forest import model_file
from forest.cells import level_slots
from forest.prediction import predict
from forest.sampling import draw
from forest.schema import Schema
from forest.settings import Settings
from forest.trees import Trees
lazy from forest.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Model:
    trees: Trees
    schema: Schema
    classes: tuple[str, ...] = ()  # none for regression
    metadata: dict[str, Any] = field(default_factory=dict)  # any JSON, saved with the forest

    def __post_init__(self) -> None:
        if len(self.classes) != self.trees.n_classes:
            raise ValueError(f"the trees know {self.trees.n_classes} classes, but {len(self.classes)} are named")
        if not np.array_equal(self.schema.level_counts, self.trees.level_counts):
            raise ValueError("the trees were grown on other columns or levels than the schema's")

    def predict(self, frame: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """Means, or probabilities[rows, classes]."""
        return predict(self.trees, self.schema.matrix(frame), threads)

    def save(self, file: str | PathLike[str] | IO[bytes]) -> None:
        model_file.write(file, self.trees, self.schema, self.classes, self.metadata)

    @classmethod
    def load(cls, path: str | PathLike[str], threads: int = 1) -> Model:
        """Raises ValueError unless the file is a sound model. Nothing in it is run as code."""
        return cls(*model_file.read(path, threads))

    def top_levels(self, dataset: Dataset, settings: Settings, tree: int = 0, depth: int = 3) -> dict[str, Any]:
        """The top of a tree as nested JSON records. Splits store no values, so this takes the data it was grown on.

        Every record has `share`, of the tree's draws, and `value`: the class shares or [mean]. A split adds
        `predictor`, `left`, `right`, the side for `missing` values, and either the `levels` that go left or the `cut`
        at or below which values do. With neither, the split is on missingness alone.
        """
        draws, weights = draw(dataset, settings, tree)
        rows = np.flatnonzero(draws)
        draws, weights, target = draws[rows], weights[rows], dataset.target[rows]
        nodes = self.trees.nodes[self.trees.starts[tree] : self.trees.starts[tree + 1]]

        def describe(index: int, here: np.ndarray, levels_left: int) -> dict[str, Any]:
            if self.classes:
                sums = np.bincount(target[here], weights[here], len(self.classes))
                value = (sums / sums.sum()).tolist()
            else:
                value = [float(np.sum(target[here] * (weights[here] / weights[here].sum())))]
            record: dict[str, Any] = {"share": float(draws[here].sum() / draws.sum()), "value": value}
            cut, column, child = nodes[index].item()
            if child > 0 and levels_left:
                right = self._goes_right(tree, cut, column, dataset.values[rows[here], column // 2])
                record |= self._describe_split(tree, cut, column)
                record["left"] = describe(child, here[~right], levels_left - 1)
                record["right"] = describe(child + 1, here[right], levels_left - 1)
            return record

        return describe(0, np.arange(len(rows)), depth)

    def _goes_right(self, tree: int, cut: float, column: int, values: np.ndarray) -> np.ndarray:
        predictor, missing_right = divmod(column, 2)
        if self.trees.level_counts[predictor] >= 0:
            slots = level_slots(values[:, np.newaxis], self.trees, np.array([predictor]))
            return self.trees.level_ranks[tree, slots[:, 0]] > cut
        return np.where(np.isnan(values), bool(missing_right), values > cut)

    def _describe_split(self, tree: int, cut: float, column: int) -> dict[str, Any]:
        predictor = self.schema.columns[column // 2]
        missing_right, *right = self._goes_right(tree, cut, column, np.array([np.nan, *range(len(predictor.levels))]))
        record = {"predictor": predictor.name, "missing": "right" if missing_right else "left"}
        if predictor.kind == "categorical":
            levels = [level for level, goes in zip(predictor.levels, right, strict=True) if not goes]
            return {**record, "cut": None, "levels": levels}
        if not np.isfinite(cut):
            return {**record, "cut": None, "levels": None}
        shown = str(np.datetime64(int(cut // 1), "s")).removesuffix("T00:00:00") if predictor.kind == "date" else cut
        return {**record, "cut": shown, "levels": None}
