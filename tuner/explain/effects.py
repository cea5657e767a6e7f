"""The leading predictors' effects, and what may mislead about their importance: keys of details.json."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from forest import Model
from tuner.problem import Problem
from tuner.stats import diagnostics
from tuner.stats.importance import leading_measure

LEADING_PREDICTORS = 3  # charted by `report.predictors: auto`


def describe_model(
    problem: Problem,
    model: Model,
    importance: Mapping[str, np.ndarray],
    profiles: Sequence[Mapping[str, Any]],
    charted: Sequence[str] | None,
    threads: int,
) -> dict[str, Any]:
    dataset, names, merit = problem.dataset, problem.schema.names, leading_measure(importance)
    if charted is None:
        charted = [names[index] for index in np.argsort(-merit, kind="stable")[:LEADING_PREDICTORS]]
    return {
        "importance": {
            "many_valued": diagnostics.many_valued(profiles, importance),
            "correlated": diagnostics.correlated(dataset.values, dataset.level_counts, names, merit, problem.seed),
        },
        "effects": [_effect(problem, model, names.index(name), threads) for name in charted],
    }


def _effect(problem: Problem, model: Model, index: int, threads: int) -> dict[str, Any]:
    values, train, column = problem.dataset.values, problem.dataset.train, problem.schema.columns[index]
    predict = partial(model.predict_matrix, threads=threads)
    return {
        "name": column.name,
        "distribution": diagnostics.distribution(values[train, index], column, problem.whole.take(train)),
        "dependence": diagnostics.partial_dependence(
            predict, values, index, column, problem.whole, train, problem.seed
        ),
    }
