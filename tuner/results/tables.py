"""The run folder's CSV files."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tuner.evaluation import subgroup_table
from tuner.modelling import Models
from tuner.resampling import PARTS
from tuner.results.findings import Findings
from tuner.search.record import for_csv
from tuner.stats import Sample
from tuner.stats.importance import ranking
from tuner.table import Table, row_hashes

type Columns = Mapping[str, Any]


def tables(findings: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each file's name and content."""
    for fit in findings.models.fits:
        yield from fit.tables.items()
    yield "importance.csv", findings.importance.iloc[ranking(findings.importance)]
    yield "models.csv", _models(findings.models)
    yield "predictions.csv", _predictions(findings)
    yield "row_hashes.csv", pd.DataFrame({"hash": row_hashes(findings.table.predictors, findings.table.target)})
    if findings.config.report.subgroups:
        yield "subgroups.csv", subgroup_table(findings.table.subgroups, findings.evaluation.headline)
    if part := findings.evaluation.parts.get("cross_validation"):
        yield "cross_validation.csv", _by_row(findings.table, part.rows, part.sample, part.folds, {}, part.predictions)


def _predictions(findings: Findings) -> pd.DataFrame:
    plan = findings.problem.plan
    design: dict[str, Any] = {"part": pd.Categorical.from_codes(plan.part, PARTS)}
    folds = {} if plan.fold is None else {"fold": pd.arrays.IntegerArray(plan.fold, plan.fold == 0)}
    return _by_row(findings.table, slice(None), findings.problem.whole, design, folds, findings.models.predictions)


def _by_row(
    table: Table,
    rows: np.ndarray | slice,
    sample: Sample,
    before: Columns,
    after: Columns,
    predictions: Mapping[str, np.ndarray],
) -> pd.DataFrame:
    """`before` and `after` go on either side of the chosen model's columns and the row's weight, group and time."""
    task, class_weights = sample.task, sample.class_weights
    groups = None if table.group_names is None else table.group_names[table.group]
    roles = {"weight": table.weight, "group": groups, "time": table.time}
    columns = {**before, "actual": task.decode(table.target[rows]), **task.columns(predictions["model"], class_weights)}
    columns |= {name: values[rows] for name, values in roles.items() if values is not None} | dict(after)
    for model, each in predictions.items():
        if model != "model":
            columns |= {f"{model}_{name}": column for name, column in task.columns(each, class_weights).items()}
    leading = {"row": table.row_numbers[rows]}
    if table.ids is not None:
        name = str(table.ids.name)
        leading[f"id_{name}" if name in leading | columns else name] = table.ids.array[rows]
    return pd.DataFrame(leading | columns, copy=False)


def _models(models: Models) -> pd.DataFrame:
    """Every model that was fitted, the chosen one first. `validation` is on the folds where the plan has them."""
    problem, weights = models.problem, {fit: weight for weight, fit in models.blend.parts}
    validation = np.logical_or.reduce([fold.scored for fold in problem.plan.folds])
    trained, validated = problem.whole.take(problem.plan.train), problem.whole.take(validation)
    fits = [models.chosen, *models.fits]
    figures = pd.DataFrame(
        {
            "oob": problem.metric.score(trained, fit.predictions[problem.plan.train]),
            "validation": problem.metric.score(validated, fit.choosing[validation]),
            "weight": np.nan if fit is models.chosen else weights.get(fit, 0.0),
            "seconds": round(fit.seconds, 4),
        }
        for fit in fits
    )
    keys = [{"model": fit.name, **{key: for_csv(value) for key, value in fit.settings.items()}} for fit in fits]
    return pd.concat([pd.DataFrame(keys, dtype=object), figures], axis=1)
