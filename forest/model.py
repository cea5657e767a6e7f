"""A fitted model with all that it needs to score a new table."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from os import PathLike
from typing import IO, Any

import numpy as np
import pandas as pd

from forest import model_file
from forest.calibration import Calibration, check_calibration
from forest.frames import as_pandas
from forest.intervals import PredictionIntervals, check_intervals
from forest.members import ForestMember, LinearMember, Member, check_members
from forest.sampling import leaf_draw
from forest.schema import Schema
from forest.settings import Settings
from forest.trees import Trees, level_slots
lazy from forest.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Model:
    """A weighted sum of fitted members, with all that it needs to score a new table.

    Parameters
    ----------
    members : tuple of ForestMember, BoostedMember or LinearMember
        Their weights are at least 0 and add up to 1.
    schema : Schema
        The predictors, which every member reads in this order.
    classes : tuple of str, default=()
        The names of the classes, in the order of the probabilities. A numeric target has none.
    metadata : dict, default={}
        Any JSON, to be saved with the model.
    calibration : Calibration, optional
        Applied to the weighted sum of the members' probabilities.
    intervals : PredictionIntervals, optional
        What gives the predictions of a number their intervals.
    """

    members: tuple[Member, ...]
    schema: Schema
    classes: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    calibration: Calibration | None = None
    intervals: PredictionIntervals | None = None

    def __post_init__(self) -> None:
        check_members(self.members, self.schema.level_counts, len(self.classes))
        check_calibration(self.calibration, len(self.classes))
        check_intervals(self.intervals, self.schema.level_counts, len(self.classes))

    def predict(self, frame: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """Score a table.

        Parameters
        ----------
        frame : DataFrame
            Its columns are found by name, and others are ignored. In a model that `tuner` saved, the codes of
            `data.missing` are gaps.
        threads : int, default=1
            The result is the same on any number.

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            Numbers, or a column of probabilities for each of `classes`.
        """
        return self.predict_matrix(self._input_schema.matrix(as_pandas(frame)), threads)

    @cached_property
    def _input_schema(self) -> Schema:
        return self.schema.with_recipe(self.metadata.get("table"))

    def predict_matrix(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """The same as `predict`, for a matrix that `schema.matrix` has made."""
        total = reduce(np.add, (member.weight * member.predict(values, threads) for member in self.members))
        return self.calibration.apply(total) if self.calibration else total

    def save(self, file: str | PathLike[str] | IO[bytes]) -> None:
        """Write the model as NumPy arrays in a zip, with no pickle and no training rows.

        Parameters
        ----------
        file : path or binary file
            A path is used as it is, with no suffix added.
        """
        model_file.write(file, self.members, self.schema, self.classes, self.metadata, self.calibration, self.intervals)

    @classmethod
    def load(cls, path: str | PathLike[str], threads: int = 1) -> Model:
        """Read and check a model that this release or an earlier one saved. Nothing in it is run as code.

        Parameters
        ----------
        path : path
            The file, such as a run's model.npz.
        threads : int, default=1
            More threads open a large model sooner.

        Returns
        -------
        Model

        Raises
        ------
        ValueError
            If the file is damaged, is not a model, or has a later format.
        """
        return cls(*model_file.read(path, threads))

    @property
    def n_trees(self) -> int:
        """The number of trees in all members."""
        return sum(len(member.trees) for member in self.members if not isinstance(member, LinearMember))

    @property
    def trees(self) -> Trees:
        """The trees of the model's forest. A model without a forest raises AttributeError."""
        for member in self.members:
            if isinstance(member, ForestMember):
                return member.trees
        raise AttributeError("This model has no forest among its members.")

    def top_levels(self, dataset: Dataset, settings: Settings, tree: int = 0, depth: int = 3) -> dict[str, Any]:
        """Describe the top of one of the forest's trees, in the table's own terms.

        Parameters
        ----------
        dataset : Dataset
            The rows that the trees were grown on.
        settings : Settings
            The settings that they were grown with.
        tree : int, default=0
            The tree's number.
        depth : int, default=3
            How many levels of splits to describe.

        Returns
        -------
        dict
            Nested JSON records. Each has `share`, of the tree's draws, and `value`: the class shares or [mean]. A
            split adds `predictor`, `left`, `right`, the side for `missing` values, and either the `levels` that go
            left or the `cut` at or below which values do. With neither, the split is on missingness alone.
        """
        draws, weights = leaf_draw(dataset, settings, tree)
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
            slots = level_slots(values[:, np.newaxis], self.trees.level_counts, np.array([predictor]))
            return self.trees.ranks_of(tree)[slots[:, 0]] > cut
        return np.where(np.isnan(values), bool(missing_right), values > cut)

    def _describe_split(self, tree: int, cut: float, column: int) -> dict[str, Any]:
        predictor = self.schema.columns[column // 2]
        missing_right, *right = self._goes_right(tree, cut, column, np.array([np.nan, *range(len(predictor.levels))]))
        record = {"predictor": predictor.name, "missing": "right" if missing_right else "left"}
        if predictor.kind == "categorical" or predictor.levels:
            levels = [level for level, goes in zip(predictor.levels, right, strict=True) if not goes]
            return {**record, "cut": None, "levels": levels}
        if not np.isfinite(cut):
            return {**record, "cut": None, "levels": None}
        shown = str(np.datetime64(int(cut // 1), "s")).removesuffix("T00:00:00") if predictor.kind == "date" else cut
        return {**record, "cut": shown, "levels": None}
