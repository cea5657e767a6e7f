"""`tuner explain` and `run.explain`: every column's contribution to every row."""

from pathlib import Path
from typing import Any

import pandas as pd

from forest import Model
from tuner.execution import Progress
from tuner.execution.machine import thread_count
from tuner.execution.progress import Advance
from tuner.predict.contributions import ColumnExplainer
from tuner.predict.entry import class_labels, joined_frame, load_model, output_table
from tuner.predict.scorer import INVERSES, with_keys, written_labels
from tuner.table import Chunk, read_by_recipe


def explain_file(
    run_folder: Path, data: Path, out: Path, overwrite: bool = False, jobs: int | None = None, quiet: bool = False
) -> str:
    """Write one row to `out` for each row of `data`, and return a summary. On any failure `out` stays as it was."""
    with output_table(data, out, overwrite) as append, Progress(quiet) as progress:
        model = load_model(run_folder, jobs)
        explainer = _ChunkExplainer(model, written_labels(model.classes), jobs)
        with progress.stage("Explaining", unit="rows") as advance:
            for chunk in read_by_recipe(explainer.recipe, data):
                append(explainer.table(chunk, advance))
    return explainer.summary(out)


def explain_frame(model: Model, frame: pd.DataFrame | Path, jobs: int | None = None) -> pd.DataFrame:
    """The same columns as a frame with the index of `frame`, if that is not a file."""
    explainer = _ChunkExplainer(model, pd.Index(class_labels(model.classes)).array, jobs)
    result = joined_frame([explainer.table(chunk) for chunk in read_by_recipe(explainer.recipe, frame)], frame)
    result.attrs["summary"] = explainer.summary()
    return result


class _ChunkExplainer:
    def __init__(self, model: Model, labels: Any, jobs: int | None) -> None:
        self.recipe: dict[str, Any] = model.metadata["table"]
        self._model, self._labels, self._threads = model, labels, thread_count(jobs)
        self._explainer = ColumnExplainer.of_saved(model)
        self._rows = 0
        self._notes: tuple[str, ...] = ()

    def table(self, chunk: Chunk, advance: Advance | None = None) -> pd.DataFrame:
        base, effects, classes = self._explainer.explain(
            self._model.schema.matrix(chunk.predictors), self._threads, advance
        )
        self._rows, self._notes = self._rows + len(chunk), chunk.notes
        columns = ({} if classes is None else {"class": self._labels.take(classes)}) | {"base": base}
        titles = _titles(self._explainer.names, {"row", *columns})
        return with_keys(chunk, self.recipe["id"], columns | dict(zip(titles, effects.T, strict=True)))

    def summary(self, out: Path | None = None) -> str:
        rows = "1 row" if self._rows == 1 else f"{self._rows:,} rows"
        opening = f"Explained {rows}" + (f" into {out}" if out else ".")
        return "\n".join([opening, *self._notes, f"The base and the predictors add up to {self._explained()}."])

    def _explained(self) -> str:
        target, transform, classes = self.recipe["target"], self.recipe["transform"], self._model.classes
        if len(classes) == 2:
            return f"the probability of {target} = {classes[self.recipe['event']]}"
        if classes:
            return "the probability of the predicted class"
        return f"the predicted {transform}({target})" if transform in INVERSES else f"the predicted {target}"


def _titles(names: tuple[str, ...], reserved: set[str]) -> list[str]:
    """A predictor that has the name of one of our own columns gets a prefix."""

    def prefixed(name: str) -> str:
        title = f"predictor_{name}"
        return prefixed(title) if title in names else title

    return [prefixed(name) if name in reserved else name for name in names]
