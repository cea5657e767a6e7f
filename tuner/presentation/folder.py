"""A run folder, read back. Pages are made from this alone, never from the data file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tuner.metrics import METRICS, Metric
from tuner.presentation.outcome import Outcome, outcome_of
from tuner.presentation.wording import count, shorten
from tuner.run_format import damaged, read_json, run_file
from tuner.stats.importance import IMPORTANCE_MEASURES
from tuner.storage import read_table
from tuner.task import task_of
from tuner.words import PART_NAMES, capital

_CURVE = {"oob", "trees", "tie", "chosen"}
# The columns without which a file is not the one that the run wrote.
NEEDED = {
    "iterations.csv": {"iterations", "oob"},
    "numvars.csv": {"numvars", *_CURVE},
    "settings.csv": _CURVE,
    "selection.csv": {"predictors", "error", "chosen"},
    "importance.csv": {"predictor"},
    "cross_validation.csv": {"repeat", "actual", "prediction"},
    "predictions.csv": {"part", "actual", "prediction"},
}


@dataclass(frozen=True)
class Scored:
    """The forest's predictions on the rows that give the headline. Classes are indices."""

    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    weight: np.ndarray


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.summary = read_json(path, "summary.json")
        self.details = read_json(path, "details.json")
        self.data: dict[str, Any] = self.details["data"]
        self.search: dict[str, Any] = self.details["search"]
        self.final: dict[str, Any] = self.details["final"]["settings"]
        self.untuned_trees: int = self.details["final"]["default_forest_trees"]
        self.classes: list[str] = self.data["classes"]
        self.task = task_of(self.classes, self.classes.index(self.data["event"]) if self.data["event"] else None)
        self.metric: Metric = METRICS[self.summary["metric"]]
        self.part: str = self.summary["headline"]["part"]

    @property
    def target(self) -> str:
        """What the forest predicts, on the scale that it is modelled on."""
        name = shorten(self.summary["target"])
        return {"log": f"log({name})", "log1p": f"log(1 + {name})"}.get(self.data["transform"], name)

    @property
    def event(self) -> int | None:
        return self.task.event

    @property
    def metric_label(self) -> str:
        of_target = f" of {shorten(self.target, 30)}" * (not self.classes)
        return capital(self.metric.label) + of_target

    @property
    def scored_rows(self) -> str:
        return count(len(self.scored.actual), f"{PART_NAMES[self.part]} row")

    def class_label(self, index: int) -> str:
        """A class in words that stand alone: a bare 1 or yes says nothing without the target's name."""
        return f"{shorten(self.summary['target'], 40)} = {shorten(self.classes[index], 40)}"

    def score(self, model: str, metric: str | None = None, part: str | None = None) -> float | None:
        """A model's figure, by default in the run's metric and on the rows that give the headline."""
        parts = self.summary["scores"].get(model) or {}
        return (parts.get(part or self.part) or {}).get(metric or self.summary["metric"])

    @property
    def rivals(self) -> list[str]:
        """The models that the run sets against its own."""
        return list(self.summary["differences"])

    def outcome_against(self, model: str) -> Outcome:
        gap = self.summary["differences"].get(model) or {}
        return outcome_of(gap.get("low"), gap.get("high"))

    @cached_property
    def config(self) -> str:
        return run_file(self.path, "config.yaml").read_text(encoding="utf-8")

    @cached_property
    def profiles(self) -> dict[str, dict[str, Any]]:
        """Each predictor's range and number of values."""
        return {profile["name"]: profile for profile in self.data["profiles"]}

    @cached_property
    def settings(self) -> pd.DataFrame:
        return self.table("settings.csv")

    @cached_property
    def swept(self) -> list[str]:
        """The settings that took more than one value."""
        columns = [name for name in self.settings if name in self.final and name != "iterations"]
        swept = [name for name in columns if self.settings[name].nunique(dropna=False) > 1]
        if "replace" in swept and self.settings.groupby("replace")["sample_fraction"].nunique().max() == 1:
            return [name for name in swept if name != "sample_fraction"]  # an automatic one merely follows `replace`
        return swept

    @cached_property
    def importance(self) -> pd.DataFrame:
        return self.table("importance.csv", "predictor")

    @property
    def measures(self) -> list[str]:
        """The measures of importance that the run has, the fairest first."""
        return [name for name in IMPORTANCE_MEASURES if name in self.importance and self.importance[name].notna().any()]

    def ranked_by(self, measure: str) -> pd.DataFrame:
        """importance.csv, the most important predictor first."""
        return self.importance.sort_values(measure, ascending=False, kind="stable")

    @cached_property
    def scored(self) -> Scored:
        texts = ["actual", "prediction"] if self.classes else []
        shares = [f"p_{name}" for name in self.classes]
        needed = [*NEEDED["predictions.csv"], *shares, *["weight"] * bool(self.data.get("weight"))]
        if self.part == "cross_validation":
            rows = self.table("cross_validation.csv", *texts, only=["repeat", *set(needed) - {"part"}]).query(
                "repeat == 1"
            )
        else:
            rows = self.table("predictions.csv", *texts, only=needed)
            rows = rows[rows["part"] == ("train" if self.part == "oob" else self.part)]
        rows = rows[rows["prediction"].notna()]
        weight = rows["weight"].to_numpy(float) if self.data.get("weight") else np.ones(len(rows))
        rows, weight = rows[weight > 0], weight[weight > 0]
        actual, predicted = (
            pd.Index(self.classes).get_indexer(rows[name]) if self.classes else rows[name].to_numpy(float)
            for name in ("actual", "prediction")
        )
        probabilities = rows[shares].to_numpy(float)
        # Weights average 1, so that their sums read as numbers of rows.
        return Scored(actual, predicted, probabilities, weight / weight.mean() if len(weight) else weight)

    def table(self, name: str, *text_columns: str, only: Sequence[str] = ()) -> pd.DataFrame:
        file = run_file(self.path, name)
        try:
            table = read_table(file, text_columns, only)
        except (ValueError, KeyError) as error:
            raise damaged(file) from error
        if table.empty or not NEEDED[name].issubset(table.columns):
            raise damaged(file)
        return table
