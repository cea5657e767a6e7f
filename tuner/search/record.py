"""What the forest's search found, as the run folder holds it."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from forest import Settings
from tuner.config import Config
from tuner.search.choice import Choice
from tuner.search.iterations import Curve
from tuner.search.selection import Selection
from tuner.search.space import describe
from tuner.task import Task


@dataclass(frozen=True, eq=False)
class SearchRecord:
    task: Task
    curve: Curve
    choice: Choice
    selection: Selection | None
    trees: int  # of the final forest
    untuned_trees: int
    costs: list[dict[str, Any]]

    @cached_property
    def chosen(self) -> dict[str, Any]:
        return describe(self.choice.chosen.settings, self.task)

    @cached_property
    def tried(self) -> dict[str, list[Any]]:
        """Each setting's value in every trial."""
        described = [describe(trial.settings, self.task) for trial in self.choice.trials]
        return {key: [settings[key] for settings in described] for key in self.chosen}

    def summary(self) -> dict[str, Any]:
        """A trial is named by numvars, lsize, and any other setting that was swept."""
        swept = {key for key, values in self.tried.items() if any(value != values[0] for value in values)}

        def named(settings: Settings) -> dict[str, Any]:
            described = describe(settings, self.task)
            return {key: value for key, value in described.items() if key in {"numvars", "lsize", *swept}}

        return {
            "chosen": {"iterations": self.trees, **named(self.choice.chosen.settings)},
            "ties": [named(trial.settings) for trial in self.choice.ties],
        }

    def details(self, config: Config) -> dict[str, Any]:
        curve = self.curve
        return {
            "search": {
                "choose_on": config.choose_on,
                "rule": config.tuning.rule,
                "folds": config.split.folds,
                "start": {"numvars": curve.settings.numvars, "lsize": curve.settings.lsize},
                "elbow": curve.elbow,
                "endless": curve.points[curve.trees].get("oob_endless"),
                "costs": self.costs,
                "selected": self.selection and self.selection.selected,
            },
            "final": {
                "rows": config.final.rows,
                "default_forest_trees": self.untuned_trees,
                "settings": {"iterations": self.trees, **self.chosen},
            },
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        chosen, settings = self.choice.chosen.settings, self._settings()
        on_curve = [replace(trial.settings, numvars=chosen.numvars) == chosen for trial in self.choice.trials]
        tables = {
            "iterations.csv": pd.DataFrame({"iterations": trees, **at} for trees, at in self.curve.points.items()),
            "settings.csv": settings,
            "numvars.csv": settings[on_curve].drop(columns=[key for key in self.tried if key != "numvars"]),
        }
        if self.selection is not None:
            kept = len(self.selection.selected)
            rows = [(size, at.value, at.low, at.high, int(size == kept)) for size, at in self.selection.errors.items()]
            columns = ["predictors", "error", "error_low", "error_high", "chosen"]
            tables["selection.csv"] = pd.DataFrame(rows, columns=columns)
        return tables

    def _settings(self) -> pd.DataFrame:
        choice, ties = self.choice, set(self.choice.ties)
        figures = pd.DataFrame(
            dict.fromkeys(("oob", "validation", "trees"))
            | trial.figures
            | {"trees": trial.trees, "chosen": int(trial is choice.chosen), "tie": int(trial in ties)}
            for trial in choice.trials
        )
        keys = {key: list(map(for_csv, values)) for key, values in self.tried.items()}
        return pd.concat([pd.DataFrame(keys), figures], axis=1)


def for_csv(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else "none" if value is None else value
