"""The leading columns' effects, and what may mislead about their importance: keys of details.json."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from forest import Model
from tuner.problem import Problem
from tuner.stats import diagnostics
from tuner.stats.importance import ranking

LEADING_PREDICTORS = 3  # charted by `report.predictors: auto`


def describe_model(
    problem: Problem,
    model: Model,
    importance: pd.DataFrame,
    profiles: Sequence[Mapping[str, Any]],
    charted: Sequence[str] | None,
    threads: int,
) -> dict[str, Any]:
    dataset, sources, order = problem.dataset, problem.sources, ranking(importance)
    if charted is None:
        shown = [(sources.names[index], sources.predictors(index).tolist()) for index in order[:LEADING_PREDICTORS]]
    else:
        shown = [(name, [problem.schema.names.index(name)]) for name in charted]
    # A column of several predictors is judged by the one with the most values, which for a date is the date itself.
    finest = [0] * len(sources)
    for index in np.argsort([profile["distinct"] for profile in profiles], kind="stable"):
        finest[sources.of_predictor[index]] = index
    by_column = [{**profiles[index], "name": name} for name, index in zip(sources.names, finest, strict=True)]
    leading = {sources.names[index]: finest[index] for index in order}
    return {
        "importance": {
            "whole_model": True,
            "sources": {sources.names[source]: parts for source, parts in _parts(problem).items()},
            "many_valued": diagnostics.many_valued(by_column, importance),
            "correlated": diagnostics.correlated(dataset.values, dataset.level_counts, leading, problem.seed),
        },
        "effects": [_effect(problem, model, name, parts, threads) for name, parts in shown],
    }


def _parts(problem: Problem) -> dict[int, list[str]]:
    """The predictors of each column that is not simply one itself."""
    sources, names = problem.sources, problem.schema.names
    drawn_on = {
        source for name, source in zip(names, sources.of_predictor, strict=True) if name != sources.names[source]
    }
    return {source: [names[index] for index in sources.predictors(source)] for source in sorted(drawn_on)}


def _effect(problem: Problem, model: Model, name: str, parts: Sequence[int], threads: int) -> dict[str, Any]:
    """A column of several predictors is shown by the one that moves the prediction most, under that one's name."""
    values, train = problem.dataset.values, problem.dataset.train
    predict, columns = partial(model.predict_matrix, threads=threads), problem.schema.columns
    dependences = {
        index: diagnostics.partial_dependence(
            predict, values, index, columns[index], problem.whole, train, problem.seed, model.n_trees
        )
        for index in parts
    }
    index = max(parts, key=lambda index: _movement(dependences[index]))
    return {
        "name": columns[index].name,
        **({"part_of": name} if len(parts) > 1 else {}),
        "distribution": diagnostics.distribution(values[train, index], columns[index], problem.whole.take(train)),
        "dependence": dependences[index],
    }


def _movement(dependence: Mapping[str, Any] | None) -> float:
    """The mean distance of a partial dependence from its own mean."""
    if dependence is None:
        return -1.0
    predictions = np.array(dependence["predictions"], float)
    return float(np.abs(predictions - predictions.mean(axis=0)).mean())
