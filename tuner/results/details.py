"""details.json: what the report needs beyond the summary and the CSV files, so that it never opens the table."""

import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from forest import ForestMember, Model, predict
from tuner.results.findings import Findings
from tuner.run_format import FORMAT
from tuner.search.costs import time_settings
from tuner.search.final import Forest
from tuner.search.importance import leading_measure
from tuner.search.space import describe
from tuner.search.study import Study
from tuner.stats import diagnostics

LEADING_PREDICTORS = 3  # charted by `report.predictors: auto`
LIBRARIES = ("forest-tuner", "numpy", "numba", "pandas", "scipy", "scikit-learn")


def gather_details(findings: Findings, forest: Forest, profiles: list[dict[str, Any]]) -> dict[str, Any]:
    """`forest` is the one that was scored."""
    study = findings.study
    config, dataset, table = study.config, study.dataset, study.table
    merit = leading_measure(findings.importance)
    charted = table.charted
    if charted is None:
        charted = tuple(study.schema.names[index] for index in np.argsort(-merit, kind="stable")[:LEADING_PREDICTORS])
    return {
        "format": FORMAT,
        "name": config.name,
        "title": config.report.title,
        "seed": config.seed,
        "versions": _versions(),
        "notes": study.notes,
        "data": _data(study) | {"profiles": profiles},
        "search": _search(findings),
        "intervals": {metric: found.as_json() for metric, found in findings.estimates.items()},
        "final": {
            "rows": config.final.rows,
            "default_forest_trees": findings.untuned_trees,
            "settings": {"iterations": findings.fit.trees, **describe(forest.settings, table.classes)},
        },
        "importance": {
            "floor": config.report.importance_floor,
            "many_valued": diagnostics.many_valued(profiles, findings.importance),
            "correlated": diagnostics.correlated(
                dataset.values, dataset.level_counts, study.schema.names, merit, config.seed
            ),
        },
        "effects": [_effect(study, forest, study.schema.names.index(name)) for name in charted],
        "tree": Model((ForestMember(forest.trees),), forest.schema, table.classes).top_levels(dataset, forest.settings),
    }


def _data(study: Study) -> dict[str, Any]:
    table, keys = study.table, study.config.data
    return {
        "source": table.source,
        "digest": table.digest,
        "notes": table.notes,
        "transform": keys.transform,
        "classes": table.classes,
        "event": None if table.event is None else table.classes[table.event],
        **{role: table.recipe[role] for role in ("id", "weight", "group")},
        "time": keys.time,
        "labels": table.variable_labels,
        "value_labels": table.value_labels,
        "dropped": [{"reason": reason, "rows": rows} for reason, rows in table.rows.dropped.items() if rows],
        "left_out": [{"name": column.name, "reason": column.reason} for column in table.left_out],
    }


def _search(findings: Findings) -> dict[str, Any]:
    study, curve = findings.study, findings.curve
    return {
        "choose_on": study.config.choose_on,
        "rule": study.config.tuning.rule,
        "folds": study.config.split.folds,
        "start": {"numvars": curve.settings.numvars, "lsize": curve.settings.lsize},
        "elbow": curve.elbow,
        "endless": curve.points[curve.trees].get("oob_endless"),
        "costs": time_settings(study, findings.space, findings.choice),
        "selected": findings.selection and findings.selection.selected,
    }


def _effect(study: Study, forest: Forest, index: int) -> dict[str, Any]:
    values, train, column = study.dataset.values, study.split.train, study.schema.columns[index]
    return {
        "name": column.name,
        "distribution": diagnostics.distribution(values[train, index], column, study.samples["oob"]),
        "dependence": diagnostics.partial_dependence(
            lambda rows: predict(forest.trees, rows, study.workers.threads),
            values, index, column, study.whole, train, study.config.seed,
        ),
    }  # fmt: skip


def _versions() -> dict[str, str]:
    def installed(name: str) -> str:
        try:
            return version(name)
        except PackageNotFoundError:  # run from a checkout
            return "unknown"

    return {"python": platform.python_version(), **{name: installed(name) for name in LIBRARIES}}
