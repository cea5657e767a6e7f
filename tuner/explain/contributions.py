"""The chosen model's contributions on a sample of rows: `shap` in importance.csv, and a key of details.json."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forest import Model
from tuner.predict.contributions import ColumnExplainer, Explanation
from tuner.problem import Problem
from tuner.table import Table

# The sample's size follows from counts, never from the clock, so that it is the same on any machine. The work allowed,
# in the unit of `Explainer.work`, grows with the training table as a run's time does.
FIXED_WORK, WORK_PER_CELL = 4e8, 2e3
FEWEST_ROWS, MOST_ROWS = 50, 1000
SUMMARISED_COLUMNS, REASONS = 15, 3
EXAMPLE_QUANTILES = (1, 0.75, 0.5, 0.25, 0)  # of the sample's predictions


class Contributions(NamedTuple):
    importance: np.ndarray  # the mean absolute contribution of each of `problem.sources`
    details: dict[str, Any]


def sample_contributions(table: Table, problem: Problem, model: Model, threads: int) -> Contributions:
    explainer = ColumnExplainer(model, problem.sources, problem.task)
    rows = _sample(problem, explainer.work)
    explanation = explainer.explain(problem.dataset.values[rows], threads)
    shares = problem.whole.take(rows).row_shares
    importance = (shares[:, np.newaxis] * np.abs(explanation.effects)).sum(axis=0)
    cells = table.predictors.iloc[rows]
    columns = []
    for index in np.argsort(-importance, kind="stable")[:SUMMARISED_COLUMNS]:
        name = explainer.names[index]
        spread = _spread(explanation.effects[:, index], cells[name], shares)
        columns.append({"name": name, "mean_absolute": importance[index], **spread})
    examples = _examples(explanation, cells[list(explainer.names)], table.row_numbers[rows])
    held_out = not problem.dataset.train[rows].any()
    return Contributions(
        importance, {"rows": len(rows), "held_out": held_out, "columns": columns, "examples": examples}
    )


def _sample(problem: Problem, work_per_row: int) -> np.ndarray:
    """Rows that the model was not fitted on, if there are any: it may have learnt its own by heart."""
    has_weight, train = problem.whole.weights > 0, problem.dataset.train
    rows = np.flatnonzero(has_weight & ~train if (has_weight & ~train).any() else has_weight)
    work = FIXED_WORK + WORK_PER_CELL * problem.training_rows * problem.dataset.n_columns
    size = int(np.clip(work // max(work_per_row, 1), FEWEST_ROWS, MOST_ROWS))
    return np.sort(np.random.default_rng(problem.seed).choice(rows, min(size, len(rows)), replace=False))


def _spread(effects: np.ndarray, cells: pd.Series, shares: np.ndarray) -> dict[str, float | None]:
    """Quantiles of a column's effects and, if its values have an order, the mean effect in their two halves."""
    quantiles = np.quantile(effects, (0.05, 0.5, 0.95), weights=shares, method="inverted_cdf")
    spread: dict[str, float | None] = dict(zip(("p5", "median", "p95"), quantiles.tolist(), strict=True))
    ranks = cells.rank().to_numpy() if getattr(cells.dtype, "ordered", True) else np.full(len(cells), np.nan)
    middle = (np.count_nonzero(~np.isnan(ranks)) + 1) / 2
    for name, half in (("at_low_values", ranks < middle), ("at_high_values", ranks > middle)):
        spread[name] = float(np.average(effects[half], weights=shares[half])) if shares[half].any() else None
    return spread


def _examples(explanation: Explanation, cells: pd.DataFrame, row_numbers: np.ndarray) -> list[dict[str, Any]]:
    base, effects, classes = explanation
    predictions, leading = base + effects.sum(axis=1), explanation.largest(REASONS)
    places = np.round(np.multiply(EXAMPLE_QUANTILES, len(predictions) - 1)).astype(int)
    return [
        {
            "row": int(row_numbers[row]),
            "class": None if classes is None else int(classes[row]),
            "base": base[row],
            "prediction": predictions[row],
            "reasons": [
                {"name": cells.columns[column], "value": _plain(cells.iat[row, column]), "effect": effects[row, column]}
                for column in leading[row]
            ],
            "others": np.delete(effects[row], leading[row]).sum(),
        }
        for row in dict.fromkeys(np.argsort(predictions, kind="stable")[places].tolist())
    ]


def _plain(cell: Any) -> float | str | None:
    """A cell as JSON can hold it."""
    if pd.isna(cell):
        return None
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return float(cell) if isinstance(cell, float) and np.isfinite(cell) else str(cell)
