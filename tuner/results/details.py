"""details.json: what the report needs beyond the summary and the CSV files, so that it never opens the table."""

import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from tuner.config import Config
from tuner.results.findings import Findings
from tuner.run_format import FORMAT
from tuner.table import Table

LIBRARIES = ("forest-tuner", "numpy", "numba", "pandas", "scipy", "scikit-learn")


def gather_details(findings: Findings) -> dict[str, Any]:
    config, plan = findings.config, findings.problem.plan
    return {
        "format": FORMAT,
        "name": config.name,
        "title": config.report.title,
        "seed": config.seed,
        "versions": _versions(),
        "notes": findings.notes,
        "data": _data(findings.table, config)
        | {"profiles": findings.profiles, "class_weights": findings.problem.task.class_weights},
        "candidates": config.tuning.models,
        "origins": len(plan.folds) if plan.is_by_time and plan.fold is not None else 0,
        **findings.evaluation.details(),
        **{key: value for fit in findings.models.fits for key, value in fit.details.items()},
        "choices": findings.models.choices(),
        "contributions": findings.contributions,
        **findings.description,
        "importance": {"floor": config.report.importance_floor, **findings.description["importance"]},
    }


def _data(table: Table, config: Config) -> dict[str, Any]:
    keys, task = config.data, table.task
    return {
        "source": table.source,
        "digest": table.content_hash,
        "notes": table.notes,
        "transform": keys.transform,
        "classes": task.classes,
        "event": None if task.event is None else task.classes[task.event],
        **{role: table.recipe[role] for role in ("id", "weight", "group")},
        "time": ", ".join(keys.time_columns) or None,
        "monotone": keys.monotone,
        "is_by_time": config.splits_by_time,
        "labels": table.variable_labels,
        "value_labels": table.value_labels,
        "dropped": [{"reason": reason, "rows": rows} for reason, rows in table.rows.dropped.items() if rows],
        "left_out": [{"name": column.name, "reason": column.reason} for column in table.left_out],
    }


def _versions() -> dict[str, str]:
    def installed(name: str) -> str:
        try:
            return version(name)
        except PackageNotFoundError:  # run from a checkout
            return "unknown"

    return {"python": platform.python_version(), **{name: installed(name) for name in LIBRARIES}}
