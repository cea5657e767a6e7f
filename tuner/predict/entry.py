"""`tuner predict` and `run.predict`: the same scorer, fed from a file or a frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    reasons: int | None = None,
    interval: float | None = None,
) -> ScoringSummary:
    """Write one row to `out` for each row of `data`. On any failure `out` stays as it was."""
    with output_table(data, out, overwrite) as append, Progress(quiet) as progress:
        scorer = ChunkScorer(load_model(run_folder, jobs), strict, jobs, reasons, interval)
        with progress.stage("Scoring", unit="rows") as advance:
            for chunk in read_by_recipe(scorer.recipe, data, as_written=reasons is not None):
                append(scorer.score(chunk, advance))
    return scorer.summary(str(out))


@contextmanager
def output_table(data: Path, out: Path, overwrite: bool) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to `out`, which appears only when the block ends well."""
    data, out = Path(data), Path(out)
    if out.exists() and data.exists() and out.samefile(data):
        raise UserError(f"--out names the data file, {data}. Write the predictions to another file.")
    if out.is_dir():
        raise UserError(f"--out must name a file, such as {out / 'scores.csv'}, not a folder.")
    check_may_replace(out, overwrite)
    with table_writer(out) as append:
        yield append
        check_may_replace(out, overwrite)  # one may have appeared meanwhile


def joined_frame(parts: list[pd.DataFrame], source: pd.DataFrame | Path) -> pd.DataFrame:
    """The chunks' results as one frame, with the index of their source if that is not a file."""
    result = pd.concat(parts, ignore_index=True)
    if isinstance(source, pd.DataFrame):
        result.index = source.index[result["row"].to_numpy() - 1]
    return result


def class_labels(classes: tuple[str, ...]) -> Any:
    """The classes as `predict_frame` gives them."""
    return [name.lower() == "true" for name in classes] if _are_flags(classes) else written_labels(classes)


def _are_flags(classes: tuple[str, ...]) -> bool:
    return sorted(name.lower() for name in classes) == ["false", "true"]


def predict_frame(
    model: Model,
    frame: pd.DataFrame | Path,
    strict: bool = False,
    jobs: int | None = None,
    reasons: int | None = None,
    interval: float | None = None,
) -> pd.DataFrame:
    """The same columns as a frame with the index of `frame`, if that is not a file.

    Its `attrs["summary"]` is what the command prints.
    """
    scorer = ChunkScorer(model, strict, jobs, reasons, interval)
    parts = [scorer.score(chunk) for chunk in read_by_recipe(scorer.recipe, frame, as_written=reasons is not None)]
    result = joined_frame(parts, frame).astype({"flags": "str"})
    if _are_flags(model.classes):
        result["prediction"] = result["prediction"].str.lower() == "true"
    result.attrs["summary"] = str(scorer.summary())
    return result
