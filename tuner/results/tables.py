"""The run folder's CSV files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from forest import choose_class
from tuner.results.findings import Findings
from tuner.split import PARTS

_PER_SETTING = ("oob", "validation", "trees")


def tables(findings: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each file's name and content."""
    curve, trials = findings.curve, findings.choice.trials
    yield "iterations.csv", pd.DataFrame([{"iterations": trees, **figures} for trees, figures in curve.points.items()])

    chosen = findings.choice.chosen.settings
    settings = _settings(findings)
    on_curve = [replace(trial.settings, numvars=chosen.numvars) == chosen for trial in trials]
    yield "settings.csv", settings
    yield "numvars.csv", settings[on_curve].drop(columns=[key for key in findings.tried if key != "numvars"])

    importance = pd.DataFrame({"predictor": findings.study.schema.names, **findings.importance})
    yield "importance.csv", importance.sort_values(importance.columns[1], ascending=False, kind="stable")
    if findings.selection is not None:
        kept = len(findings.selection.selected)
        rows = [(size, at.value, at.low, at.high, int(size == kept)) for size, at in findings.selection.errors.items()]
        yield "selection.csv", pd.DataFrame(rows, columns=["predictors", "error", "error_low", "error_high", "chosen"])
    yield "predictions.csv", _predictions(findings)


def _settings(findings: Findings) -> pd.DataFrame:
    choice, ties = findings.choice, set(findings.choice.ties)
    figures = pd.DataFrame(
        dict.fromkeys(_PER_SETTING)
        | trial.figures
        | {"trees": trial.trees, "chosen": int(trial is choice.chosen), "tie": int(trial in ties)}
        for trial in choice.trials
    )
    keys = findings.tried | {"class_weight": list(map(_class_weight_text, findings.tried["class_weight"]))}
    return pd.concat([pd.DataFrame(keys), figures], axis=1)


def _class_weight_text(weight: Any) -> str:
    return json.dumps(weight, ensure_ascii=False) if isinstance(weight, dict) else weight or "none"


def _predictions(findings: Findings) -> pd.DataFrame:
    table, split = findings.study.table, findings.study.split
    classes = table.classes
    columns: dict[str, Any] = {
        "part": pd.Categorical.from_codes(split.part, PARTS),
        "actual": pd.Categorical.from_codes(table.target, classes) if classes else table.target,
        **_predicted("", findings.fit.predictions, classes),
    }
    if table.weight is not None:
        columns["weight"] = table.weight
    if table.group_names is not None:
        columns["group"] = table.group_names[table.group]
    if split.fold is not None:
        columns["fold"] = pd.arrays.IntegerArray(split.fold, split.fold == 0)
    for model, predictions in findings.baselines.items():
        columns |= _predicted(f"{model}_", predictions, classes)
    leading = {"row": table.row_numbers}
    if table.ids is not None:
        name = str(table.ids.name)
        leading[f"id_{name}" if name in leading | columns else name] = table.ids.array
    return pd.DataFrame(leading | columns, copy=False)


def _predicted(prefix: str, predictions: np.ndarray, classes: tuple[str, ...]) -> dict[str, Any]:
    if not classes:
        return {f"{prefix}prediction": predictions}
    chosen = np.where(np.isnan(predictions[:, 0]), -1, choose_class(predictions))
    shares = {f"{prefix}p_{name}": predictions[:, index] for index, name in enumerate(classes)}
    return {f"{prefix}prediction": pd.Categorical.from_codes(chosen, classes), **shares}
