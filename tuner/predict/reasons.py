"""The columns that `--reasons` adds: what moved each prediction most."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from forest import Model
from tuner.errors import UserError
from tuner.execution.progress import Advance
from tuner.predict.contributions import ColumnExplainer
from tuner.table import Chunk


class Reasons:
    def __init__(self, model: Model, count: int) -> None:
        self._explainer, self._count = ColumnExplainer.of_saved(model), count
        most = len(self._explainer.names)
        if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= count <= most:
            raise UserError(
                f"--reasons must be a whole number from 1 to {most:,}, the number of the model's predictors, "
                f"not {count!r}."
            )

    def columns(self, chunk: Chunk, values: np.ndarray, threads: int, advance: Advance | None) -> dict[str, Any]:
        """The chunk must have been read with its cells as written."""
        explanation, rows = self._explainer.explain(values, threads, advance), np.arange(len(chunk))
        names = pd.array(self._explainer.names, dtype="str")
        cells = pd.array(pa.concat_arrays([chunk.written[name] for name in self._explainer.names]), dtype="str")
        columns = {}
        for rank, leading in enumerate(explanation.largest(self._count).T, 1):
            columns[f"reason_{rank}"] = names.take(leading)
            columns[f"reason_{rank}_value"] = cells.take(leading * len(rows) + rows)
            columns[f"reason_{rank}_effect"] = explanation.effects[rows, leading]
        return columns
