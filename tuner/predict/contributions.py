"""Each column's contribution to the one number that is explained for a row.

That number is the prediction on the modelled scale: for two classes the event's probability, and for more, the
predicted class's.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from forest import Explainer, Model
from tuner.errors import UserError
from tuner.execution.progress import Advance
from tuner.predict.saved_task import saved_task
from tuner.sources import Sources
from tuner.table.recipe import indicator_names
from tuner.task import Task

_MOST_ROWS, _MOST_NUMBERS = 4096, 2**21  # at a time, so that progress shows and many classes fit in memory


class Explanation(NamedTuple):
    base: np.ndarray  # [rows]
    effects: np.ndarray  # [rows, columns]
    classes: np.ndarray | None  # with more than two, the one that each row explains

    def largest(self, count: int) -> np.ndarray:
        """Each row's columns of the largest effect, up or down, [rows, count]. A tie goes to the earlier column."""
        return np.argsort(-np.abs(self.effects), axis=1, kind="stable")[:, :count]


class ColumnExplainer:
    def __init__(self, model: Model, sources: Sources, task: Task) -> None:
        try:
            self._explainer = Explainer(model.members, model.calibration)
        except ValueError as error:
            raise UserError(f"The predictions cannot be explained. {error}") from error
        self.names, self.work = sources.names, self._explainer.work
        self._model, self._task = model, task
        self._order = np.argsort(sources.of_predictor, kind="stable")
        self._starts = np.searchsorted(sources.of_predictor[self._order], np.arange(len(sources)))

    @classmethod
    def of_saved(cls, model: Model) -> Self:
        """By the columns of the user's table: indicators and calendar parts count towards the column that gave them."""
        recipe: dict[str, Any] = model.metadata["table"]
        drawn_from = {name: part["source"] for name, part in recipe.get("calendar", {}).items()}
        for column, levels in recipe["indicators"].items():
            drawn_from |= dict.fromkeys(indicator_names(column, levels), column)
        return cls(model, Sources.of(model.schema.names, drawn_from), saved_task(model))

    def explain(self, values: np.ndarray, threads: int, advance: Advance | None = None) -> Explanation:
        rows, n_classes = len(values), len(self._model.classes)
        predicted = None
        if n_classes > 2:
            predicted = self._task.predicted_classes(self._model.predict_matrix(values, threads))
        output = np.full(rows, self._task.event or 0) if predicted is None else predicted
        effects = np.empty((rows, len(self.names)))
        step = min(_MOST_ROWS, 1 + _MOST_NUMBERS // (values.shape[1] * max(n_classes, 1)))
        for first in range(0, rows, step):
            part = slice(first, first + step)
            by_output = np.atleast_3d(self._explainer.contributions(values[part], threads))
            own = by_output[np.arange(len(by_output)), :, output[part]]
            effects[part] = np.add.reduceat(own[:, self._order], self._starts, axis=1)
            if advance:
                advance(len(own))
        return Explanation(np.atleast_1d(self._explainer.base)[output], effects, predicted)
