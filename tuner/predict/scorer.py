"""Turning chunks of new data into rows of output."""

import re
from typing import Any

import numpy as np
import pandas as pd

from forest import Model
from tuner.errors import UserError, listed
from tuner.execution.machine import thread_count
from tuner.execution.progress import Advance
from tuner.predict.flags import Flagger
from tuner.predict.intervals import check_interval, interval_columns
from tuner.predict.profile import TrainingProfile
from tuner.predict.saved_task import saved_task
from tuner.predict.shift import ShiftCounter
from tuner.predict.summary import ScoringSummary
from tuner.table import Chunk
lazy from tuner.predict.reasons import Reasons
lazy from tuner.predict.running_scores import RunningScores

INVERSES = {"log": np.exp, "log1p": np.expm1}
ROW_TREES_WORTH_THREADS = 200_000


class ChunkScorer:
    """Scores one table, a chunk at a time. A row's output depends on that row alone; only the summary adds up."""

    def __init__(
        self, model: Model, strict: bool, jobs: int | None, reasons: int | None = None, interval: float | None = None
    ) -> None:
        if interval is not None:
            check_interval(model, interval)
        self.recipe: dict[str, Any] = model.metadata["table"]
        self._model, self._strict, self._jobs, self._interval = model, strict, jobs, interval
        self._task = saved_task(model)
        profile = TrainingProfile.from_json(model.metadata["profile"])
        self._profile = profile.allowing_for_time(model.schema.names, self.recipe)
        self._flagger = Flagger(model.schema, self._profile)
        self._shift = ShiftCounter(model.schema, self._profile)
        self._reasons = None if reasons is None else Reasons(model, reasons)
        self._scores: RunningScores | None = None
        self._rows = 0
        self._notes: tuple[str, ...] = ()

    def score(self, chunk: Chunk, advance: Advance | None = None) -> pd.DataFrame:
        values = self._model.schema.matrix(chunk.predictors)
        flags = self._flagger.flag(chunk, values)
        if self._strict and self._flagger.rows_flagged:
            raise self._refusal(chunk.row_numbers[flags != ""])
        small = len(chunk) * self._model.n_trees < ROW_TREES_WORTH_THREADS and self._jobs is None
        threads = 1 if small else thread_count(self._jobs)
        predictions = self._model.predict_matrix(values, threads)
        self._rows += len(chunk)
        self._notes = chunk.notes
        self._shift.add(values)
        if chunk.target is not None:
            self._scores = self._scores or RunningScores(self._task)
            self._scores.add(chunk, predictions)

        outputs = self._outputs(predictions)
        if self._interval and self._model.intervals:
            bounds = self._model.intervals.bounds(values, predictions, self._interval, threads)
            outputs |= interval_columns(bounds, INVERSES.get(self.recipe["transform"]))
        if self._reasons:  # they take nearly all the time, so they show the progress
            outputs |= self._reasons.columns(chunk, values, thread_count(self._jobs), advance)
        elif advance:
            advance(len(chunk))
        return with_keys(chunk, self.recipe["id"], outputs | {"flags": flags})

    def summary(self, out: str | None = None) -> ScoringSummary:
        target, transform = self.recipe["target"], self.recipe["transform"]
        return ScoringSummary(
            rows=self._rows,
            out=out,
            rows_flagged=self._flagger.rows_flagged,
            flags=dict(self._flagger.counts.most_common()),
            hints=self._flagger.hints(),
            shifted=self._shift.shifted(),
            rows_with_target=self._scores.rows if self._scores else None,
            scores=self._scores.scores() if self._scores else {},
            scale=f"{transform}({target})" if transform in INVERSES else target,
            notes=self._notes,
        )

    def _outputs(self, predictions: np.ndarray) -> dict[str, Any]:
        if classes := self._model.classes:
            shares = {f"p_{name}": predictions[:, index] for index, name in enumerate(classes)}
            return {"prediction": written_labels(classes).take(self._task.predicted_classes(predictions)), **shares}
        outputs = {"prediction": predictions}
        if inverse := INVERSES.get(self.recipe["transform"]):
            outputs["prediction_median"] = inverse(predictions)
            outputs["prediction_mean"] = inverse(predictions + self._profile.log_smearing)
        return outputs

    def _refusal(self, rows: np.ndarray) -> UserError:
        reasons = list(self.summary().flag_lines())[1:]
        numbers = listed(rows.tolist()).replace("'", "")
        return UserError(
            "\n".join(
                [
                    f"Strict scoring refuses {'row' if len(rows) == 1 else 'rows'} {numbers}, so nothing was scored:",
                    *reasons,
                    "Mend these values, or leave out --strict to score such rows and mark them in the flags column.",
                ]
            )
        )


def with_keys(chunk: Chunk, id_name: str, outputs: dict[str, Any]) -> pd.DataFrame:
    """The chunk's row numbers and ids, then the outputs."""
    keys: dict[str, Any] = {"row": chunk.row_numbers}
    if chunk.ids is not None:
        while id_name in keys | outputs:
            id_name = f"id_{id_name}"
        keys[id_name] = chunk.ids.array
    return pd.DataFrame(keys | outputs, copy=False)


def written_labels(classes: tuple[str, ...]) -> Any:
    """Classes coded as whole numbers come back as numbers, so that they compare equal to the user's column."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,14}", name, re.ASCII) for name in classes):
        return np.array([int(name) for name in classes])
    return pd.array(classes, dtype="str")
