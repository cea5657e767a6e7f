"""`tuner predict` and `run.predict`: the same scorer, fed from a file or a frame."""

from pathlib import Path
from typing import Any

import pandas as pd

from forest import Model
from tuner.errors import UserError
from tuner.execution import Progress
from tuner.execution.machine import thread_count
from tuner.predict.scorer import ChunkScorer, written_labels
from tuner.predict.summary import ScoringSummary
from tuner.run_format import run_file
from tuner.storage import check_may_replace, table_writer
from tuner.table import read_by_recipe

MODEL_NAME = "model.npz"


def load_model(run_folder: Path, jobs: int | None = None) -> Model:
    path = run_file(Path(run_folder), MODEL_NAME)
    try:
        model = Model.load(path, thread_count(jobs))
    except (ValueError, OSError) as error:
        raise UserError(f"{error} Run `tuner tune` again with --overwrite to remake it.") from error
    if not {"table", "profile"} <= model.metadata.keys():
        raise UserError(f"{path} was not written by `tuner tune`, so it does not say how to read new data.")
    return model


def predict_file(
    run_folder: Path,
    data: Path,
    out: Path,
    strict: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    quiet: bool = False,
) -> ScoringSummary:
    """Write one row to `out` for each row of `data`. On any failure `out` stays as it was."""
    data, out = Path(data), Path(out)
    if out.exists() and data.exists() and out.samefile(data):
        raise UserError(f"--out names the data file, {data}. Write the predictions to another file.")
    if out.is_dir():
        raise UserError(f"--out must name a file, such as {out / 'scores.csv'}, not a folder.")
    check_may_replace(out, overwrite)
    with Progress(quiet) as progress, table_writer(out) as append:
        scorer = ChunkScorer(load_model(run_folder, jobs), strict, jobs)
        with progress.stage("Scoring", unit="rows") as advance:
            for chunk in read_by_recipe(scorer.recipe, data):
                append(scorer.score(chunk))
                advance(len(chunk))
        check_may_replace(out, overwrite)  # one may have appeared meanwhile
    return scorer.summary(str(out))


def class_labels(classes: tuple[str, ...]) -> Any:
    """The classes as `predict_frame` gives them."""
    return [name.lower() == "true" for name in classes] if _are_flags(classes) else written_labels(classes)


def _are_flags(classes: tuple[str, ...]) -> bool:
    return sorted(name.lower() for name in classes) == ["false", "true"]


def predict_frame(
    model: Model, frame: pd.DataFrame | Path, strict: bool = False, jobs: int | None = None
) -> pd.DataFrame:
    """The same columns as a frame with the index of `frame`, if that is not a file.

    Its `attrs["summary"]` is what the command prints.
    """
    scorer = ChunkScorer(model, strict, jobs)
    parts = [scorer.score(chunk) for chunk in read_by_recipe(scorer.recipe, frame)]
    result = pd.concat(parts, ignore_index=True).astype({"flags": "str"})
    if isinstance(frame, pd.DataFrame):
        result.index = frame.index[result["row"].to_numpy() - 1]
    if _are_flags(model.classes):
        result["prediction"] = result["prediction"].str.lower() == "true"
    result.attrs["summary"] = str(scorer.summary())
    return result
