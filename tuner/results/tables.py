"""The run folder's CSV files."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tuner.resampling import PARTS
from tuner.results.findings import Findings


def tables(findings: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each file's name and content."""
    for fit in findings.fits:
        yield from fit.tables.items()
    importance = pd.DataFrame({"predictor": findings.problem.schema.names, **findings.importance})
    yield "importance.csv", importance.sort_values(importance.columns[1], ascending=False, kind="stable")
    yield "predictions.csv", _predictions(findings)


def _predictions(findings: Findings) -> pd.DataFrame:
    table, plan, task = findings.table, findings.problem.plan, findings.problem.task
    (_, ours), *rivals = findings.evaluation.predictions.items()
    columns: dict[str, Any] = {
        "part": pd.Categorical.from_codes(plan.part, PARTS),
        "actual": task.decode(table.target),
        **task.columns(ours),
    }
    if table.weight is not None:
        columns["weight"] = table.weight
    if table.group_names is not None:
        columns["group"] = table.group_names[table.group]
    if plan.fold is not None:
        columns["fold"] = pd.arrays.IntegerArray(plan.fold, plan.fold == 0)
    for model, predictions in rivals:
        columns |= {f"{model}_{name}": column for name, column in task.columns(predictions).items()}
    leading = {"row": table.row_numbers}
    if table.ids is not None:
        name = str(table.ids.name)
        leading[f"id_{name}" if name in leading | columns else name] = table.ids.array
    return pd.DataFrame(leading | columns, copy=False)
