"""The Python interface, which the command line also goes through."""

import os
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas as pd

from tuner.errors import UserError
from tuner.run_format import read_json, run_file
lazy from forest import Model
lazy from tuner.config import Config, load_config, make_config
lazy from tuner.pipeline import run_pipeline
lazy from tuner.predict import load_model, predict_frame
lazy from tuner.results.overview import as_html, as_text
lazy from tuner.storage import read_table

File = str | os.PathLike[str]


def tune(
    source: File | pd.DataFrame,
    target: str | None = None,
    *,
    task: str | None = None,
    data: File | pd.DataFrame | Mapping[str, Any] | None = None,
    out: File | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **sections: Any,
) -> Run:
    """Tune a forest, write its run folder, and return the run.

    `source` is a YAML config, a table's file or a DataFrame; a table needs `target`. Further keywords are the config's
    top-level keys, and win over the file's: `forest={"numvars": "sweep"}`. `data` is either that section of the config,
    or the table to run a config on. A problem with the input raises `UserError`.
    """
    started = time.monotonic()
    if getattr(target, "ndim", 0):
        raise UserError(
            "`target` is the name of a column of the table, not its values. "
            'With X and y apart, call tune(X.assign(outcome=y), target="outcome").'
        )
    data_keys = dict(data) if isinstance(data, Mapping) else {}
    data_keys |= {key: value for key, value in {"target": target, "task": task}.items() if value is not None}
    overrides = sections | {"data": data_keys} | ({} if seed is None else {"seed": seed})
    config, frame = _config_and_frame(source, None if isinstance(data, Mapping) else data, overrides)

    folder = None if out is None else Path(out).expanduser()
    return Run(run_pipeline(config, frame, folder, jobs, cluster, overwrite, quiet, started))


def load(folder: File) -> Run:
    """Open a finished run."""
    return Run(Path(folder).expanduser())


class Run:
    """A finished run. Its tables are read from the folder when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.summary: dict[str, Any] = read_json(folder, "summary.json")
        self.folder = folder.absolute()
        self._as_named = folder

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def iterations(self) -> pd.DataFrame:
        return self._table("iterations.csv")

    @cached_property
    def numvars(self) -> pd.DataFrame:
        return self._table("numvars.csv")

    @cached_property
    def settings(self) -> pd.DataFrame:
        return self._table("settings.csv")

    @cached_property
    def importance(self) -> pd.DataFrame:
        return self._table("importance.csv", "predictor")

    @cached_property
    def models(self) -> pd.DataFrame:
        """Every model that was fitted, with its settings, its error and its weight in the chosen model."""
        return self._table("models.csv")

    @cached_property
    def selection(self) -> pd.DataFrame | None:
        """Error against the number of predictors kept, if `tuning.select_predictors` asked for it."""
        return self._table("selection.csv") if (self.folder / "selection.csv").exists() else None

    @cached_property
    def model(self) -> Model:
        return load_model(self.folder)

    def predict(self, frame: pd.DataFrame | File, strict: bool = False, jobs: int | None = None) -> pd.DataFrame:
        """Score the rows of a DataFrame or a file, giving the columns that `tuner predict` writes."""
        table = Path(frame).expanduser() if isinstance(frame, str | os.PathLike) else frame
        return predict_frame(self.model, table, strict=strict, jobs=jobs)

    def __repr__(self) -> str:
        return as_text(self.summary, self._as_named / "report.html")

    def _repr_html_(self) -> str:
        return as_html(self.summary, self._as_named / "report.html")

    def _table(self, name: str, *text_columns: str) -> pd.DataFrame:
        return read_table(run_file(self.folder, name), text_columns)


def _config_and_frame(source: Any, table: Any, overrides: dict[str, Any]) -> tuple[Config, pd.DataFrame | None]:
    """The config, and the table if it was given as a DataFrame."""
    is_config = _is_file(source) and Path(source).suffix.lower() in (".yaml", ".yml")
    if not is_config:
        if table is not None:
            raise UserError("Two tables were given. --data goes with a config file, whose name ends in .yaml.")
        if "target" not in overrides["data"]:
            raise UserError(
                f"{source} is taken for a table, so name the column to predict with --target. "
                "The name of a config file ends in .yaml."
                if _is_file(source)
                else 'Name the column to predict, as in tune(frame, target="price").'
            )
        table = source
    frame = None
    if _is_file(table):
        overrides["data"]["path"] = Path(table)
    elif table is not None:
        if not isinstance(table, pd.DataFrame):
            raise UserError(f"The table must be a file's name or a pandas DataFrame, not {type(table).__name__}.")
        frame = table
        overrides["data"] |= {"path": None, "example": None}
    return load_config(Path(source).expanduser(), overrides) if is_config else make_config(overrides), frame


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike)
