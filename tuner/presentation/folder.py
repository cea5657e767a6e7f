"""A run folder, read back. Pages are made from this alone, never from the data file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tuner.metrics import METRICS, Metric
from tuner.presentation.migration import read_migrated
from tuner.presentation.outcome import Outcome, outcome_of
from tuner.presentation.wording import count, shorten
from tuner.run_format import damaged, run_file
from tuner.stats.importance import ranking, ranking_measures
from tuner.storage import read_table
from tuner.task import task_of
from tuner.words import PART_NAMES, capital, model_name

_CURVE = {"oob", "trees", "tie", "chosen"}
# The columns without which a file is not the one that the run wrote.
NEEDED = {
    "iterations.csv": {"iterations", "oob"},
    "numvars.csv": {"numvars", *_CURVE},
    "settings.csv": _CURVE,
    "selection.csv": {"predictors", "error", "chosen"},
    "models.csv": {"model", "oob", "validation", "weight"},
    "rounds.csv": {"rounds", "chosen", "dropped", "shape"},
    "importance.csv": {"predictor"},
    "cross_validation.csv": {"row", "actual", "prediction"},
    "row_hashes.csv": {"hash"},
    "predictions.csv": {"part", "actual", "prediction"},
}


@dataclass(frozen=True)
class Scored:
    """The chosen model's predictions on the rows that give the headline. Classes are indices."""

    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    weight: np.ndarray  # they add up to the number of rows, so that their sums read as counts
    repeated_row: np.ndarray | None  # where a repeated cross-validation has each row several times, which it is


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.summary, self.details = read_migrated(path)
        self.kind: str = self.summary["model"]["kind"]
        self.data: dict[str, Any] = self.details["data"]
        self.search: dict[str, Any] = self.details["search"]
        self.final: dict[str, Any] = self.details["final"]["settings"]
        self.untuned_trees: int = self.details["final"]["default_forest_trees"]
        self.classes: list[str] = self.data["classes"]
        event = self.classes.index(self.data["event"]) if self.data["event"] else None
        self.decision: dict[str, Any] = self.summary.get("decision", {})
        class_weights = self.data.get("class_weights", ())
        self.task = task_of(self.classes, event, class_weights=class_weights, costs=self.decision.get("costs"))
        self.metric: Metric = METRICS[self.summary["metric"]]
        self.part: str = self.summary["headline"]["part"]

    @property
    def target(self) -> str:
        """What the model predicts, on the scale that it is modelled on."""
        name = shorten(self.summary["target"])
        return {"log": f"log({name})", "log1p": f"log(1 + {name})"}.get(self.data["transform"], name)

    @property
    def event(self) -> int | None:
        return self.task.event

    def label_of(self, metric: Metric) -> str:
        return capital(metric.label) + f" of {shorten(self.target, 30)}" * (not self.classes)

    @property
    def metric_label(self) -> str:
        return self.label_of(self.metric)

    @property
    def later_time(self) -> str:
        """The value of `data.time` that would hold out the summary's `later_rows`: a column, or a list of them."""
        column = self.summary["later_rows"]["column"]
        return shorten(column if isinstance(column, str) else f"[{', '.join(column)}]")

    @property
    def rows_used(self) -> int:
        return self.summary["rows"]["read"] - self.summary["rows"]["dropped"]

    @property
    def is_refitted(self) -> bool:
        """Whether the saved model learnt from rows that the scored one did not."""
        rows = self.summary["rows"]
        return self.details["final"]["rows"] == "all" and rows["train"] < self.rows_used

    @property
    def scored_rows(self) -> str:
        return count(self.scored.weight.sum(), f"{PART_NAMES[self.part]} row")

    @property
    def choosing_rows(self) -> str:
        if self.details["origins"]:
            return count(self.details["origins"], "rolling origin")
        if self.search["choose_on"] == "oob":
            return "out-of-bag rows"
        return f"{self.search['folds']} folds" if self.search.get("folds") else "validation rows"

    def show_apart(self, *figures: float) -> list[str]:
        """Figures in the run's metric, with a digit or two more if that is what tells them apart."""
        spellings = ([self.metric.show(figure, digits) for figure in figures] for digits in (3, 4, 5))
        return max(spellings, key=lambda texts: len(set(texts)))

    def class_label(self, index: int) -> str:
        """A class in words that stand alone: a bare 1 or yes says nothing without the target's name."""
        return f"{shorten(self.summary['target'], 40)} = {shorten(self.classes[index], 40)}"

    def score(self, model: str, metric: str | None = None, part: str | None = None) -> float | None:
        """A model's figure, by default in the run's metric and on the rows that give the headline."""
        parts = self.summary["scores"].get(model) or {}
        return (parts.get(part or self.part) or {}).get(metric or self.summary["metric"])

    def is_chosen(self, model: str) -> bool:
        """Whether the chosen model's figures are this one's. Several boosters, or outer folds, can part the two."""
        return model == self.kind and not self.summary["differences"][model]["value"]

    @property
    def rivals(self) -> list[str]:
        """The models that the run sets against the chosen one."""
        return [model for model in self.summary["differences"] if not self.is_chosen(model)]

    def name_of(self, model: str) -> str:
        if model == "model" and self.kind in self.summary["differences"] and self.is_chosen(self.kind):
            return f"{model_name(self.kind)} (chosen)"
        return "Best booster" if model == "boosting" else model_name(model)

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
        return ranking_measures(self.importance, self.permutes_whole_model)

    @property
    def permutes_whole_model(self) -> bool:
        """In a folder from 0.1.0, `permutation` was measured tree by tree."""
        return self.details["importance"].get("whole_model", False)

    def ranked_by(self, measure: str) -> pd.DataFrame:
        """importance.csv, the most important predictor first."""
        return self.importance.iloc[ranking(self.importance[[measure]])]

    @cached_property
    def scored(self) -> Scored:
        if self.part == "cross_validation":
            rows = self.predictions(["model"], file="cross_validation.csv")
        else:
            rows = self.predictions(["model"])
            rows = rows[rows["part"] == ("train" if self.part == "oob" else self.part)]
        is_repeated = "row" in rows and not rows["row"].is_unique
        weight = rows["weight"].to_numpy()
        if len(rows):
            weight = weight / weight.mean() * (rows["row"].nunique() / len(rows) if is_repeated else 1)
        return Scored(
            rows["actual"].to_numpy(),
            rows["prediction"].to_numpy(),
            rows[self._probability_columns("model")].to_numpy(float),
            weight,
            rows["row"].to_numpy() if is_repeated else None,
        )

    def predictions(self, models: Sequence[str], *others: str, file: str = "predictions.csv") -> pd.DataFrame:
        """The rows that have a prediction and some weight, with these models' columns. Classes are indices."""
        columns = [*NEEDED[file], *others, *["weight"] * bool(self.data.get("weight"))]
        columns += [name for model in models for name in self._prediction_columns(model)]
        rows = self.table(file, *["actual", "prediction"] * bool(self.classes), only=list(dict.fromkeys(columns)))
        rows["weight"] = rows["weight"].astype(float) if "weight" in rows else 1.0
        rows = rows[rows["prediction"].notna() & (rows["weight"] > 0)]
        for name in ("actual", "prediction"):
            rows[name] = pd.Index(self.classes).get_indexer(rows[name]) if self.classes else rows[name].astype(float)
        return rows

    def predictions_in(self, rows: pd.DataFrame, model: str) -> np.ndarray:
        """One model's columns of `predictions`, as a metric takes them."""
        values = rows[self._prediction_columns(model)].to_numpy(float)
        return values if self.classes else values[:, 0]

    def _probability_columns(self, model: str) -> list[str]:
        return self._prediction_columns(model) if self.classes else []

    def _prediction_columns(self, model: str) -> list[str]:
        prefix = "" if model == "model" else f"{model}_"
        return [f"{prefix}p_{name}" for name in self.classes] or [f"{prefix}prediction"]

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def table(self, name: str, *text_columns: str, only: Sequence[str] = ()) -> pd.DataFrame:
        file = run_file(self.path, name)
        try:
            table = read_table(file, text_columns, only)
        except (ValueError, KeyError) as error:
            raise damaged(file) from error
        if table.empty or not NEEDED.get(name, set()).issubset(table.columns):
            raise damaged(file)
        return table
