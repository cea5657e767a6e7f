"""The Python interface, which the command line also goes through."""

import os
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from tuner.errors import UserError
from tuner.run_format import read_json, run_file
lazy from forest import Model, as_pandas
lazy from tuner.config import Config, load_config, make_config
lazy from tuner.estimator import TunedClassifier, TunedRegressor, estimator_of
lazy from tuner.export import export_model
lazy from tuner.frozen import frozen_config
lazy from tuner.pipeline import run_pipeline
lazy from tuner.predict import explain_frame, load_model, predict_frame
lazy from tuner.report import figure
lazy from tuner.results.overview import as_html, as_text
lazy from tuner.storage import read_table
lazy from tuner.table import read_by_recipe

type File = str | os.PathLike[str]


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
    """Find the best model for a table, write its run folder, and return the run.

    Parameters
    ----------
    source : path or DataFrame
        A YAML config, a table's file, or a table.
    target : str, optional
        The column to predict. A table needs it; a config names its own.
    task : {"classification", "regression"}, optional
        By default it is told from the target.
    data : dict, path or DataFrame, optional
        The config's `data` section or, with a config, the table to run it on.
    out : path, optional
        The run folder. By default ``reports/<name>-<hash>``.
    seed : int, optional
        In place of the config's.
    jobs : int, optional
        Threads; by default every core. The numbers are the same on any number.
    cluster : str, optional
        The address of a Dask scheduler, or "local".
    overwrite : bool, default=False
        Replace another run in that folder, or do a finished run again.
    quiet : bool, default=False
        Show no progress.
    **sections
        The config's other top-level keys, such as ``forest={"numvars": "sweep"}``. They win over the file's.

    Returns
    -------
    Run

    Raises
    ------
    UserError
        For a problem with the input. Its message names the cause.

    Examples
    --------
    >>> run = tuner.tune(loans, target="default", forest={"numvars": "sweep"})  # doctest: +SKIP
    >>> run.predict(next_month)  # doctest: +SKIP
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
    """Open a finished run.

    Parameters
    ----------
    folder : path
        As `tune` wrote it, in this release or an earlier one.

    Returns
    -------
    Run
    """
    return Run(Path(folder).expanduser())


class Run:
    """A finished run. Its tables are read from the folder when first asked for.

    Parameters
    ----------
    folder : Path
        The run folder. `tune` and `load` make a run for you.

    Attributes
    ----------
    summary : dict
        summary.json: the chosen model, its scores and the warnings.
    folder : Path
        The run folder, as an absolute path.
    """

    def __init__(self, folder: Path) -> None:
        self.summary: dict[str, Any] = read_json(folder, "summary.json")
        self.folder = folder.absolute()
        self._as_named = folder

    @property
    def report(self) -> Path:
        """The path of the HTML report."""
        return self.folder / "report.html"

    @cached_property
    def iterations(self) -> pd.DataFrame:
        """The forest's error against its number of trees."""
        return self._table("iterations.csv")

    @cached_property
    def numvars(self) -> pd.DataFrame:
        """The forest's error against numvars, with its other settings as chosen."""
        return self._table("numvars.csv")

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The forest's error at every combination of settings that was tried."""
        return self._table("settings.csv")

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Each predictor's importances, the leading one first."""
        return self._table("importance.csv", "predictor")

    @cached_property
    def models(self) -> pd.DataFrame:
        """Every model that was fitted, with its settings, its error and its weight in the chosen model."""
        return self._table("models.csv")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each row's prediction by every model, made without that row."""
        data = read_json(self.folder, "details.json")["data"]
        classes = ["actual", *(f"{model}_prediction" for model in self.summary["scores"]), "prediction"]
        ids = [data["id"], f"id_{data['id']}"] if data["id"] else []
        return self._table("predictions.csv", "group", *ids, *classes * bool(data["classes"]))

    @cached_property
    def selection(self) -> pd.DataFrame | None:
        """Error against the number of predictors kept, if `tuning.select_predictors` asked for it."""
        return self._table("selection.csv") if (self.folder / "selection.csv").exists() else None

    @cached_property
    def model(self) -> Model:
        """The saved model."""
        return load_model(self.folder)

    def figure(self, name: str) -> Figure:
        """Draw one of the report's charts, to restyle or save.

        Parameters
        ----------
        name : str
            The chart's name under ``figures/``, such as "numvars".

        Returns
        -------
        matplotlib.figure.Figure
            A new one at each call, which pyplot does not hold.
        """
        return figure(self.folder, name)

    def predict(
        self,
        frame: pd.DataFrame | File,
        strict: bool = False,
        jobs: int | None = None,
        *,
        interval: float | None = None,
        reasons: int | None = None,
    ) -> pd.DataFrame:
        """Score new rows with the saved model.

        Parameters
        ----------
        frame : DataFrame or path
            The rows. Columns are found by name, and others are ignored.
        strict : bool, default=False
            Refuse rows unlike those trained on, in place of flagging them.
        jobs : int, optional
            Threads; by default every core.
        interval : float, optional
            For a number: add `low` and `high`, which hold this share of actual values, such as 0.9.
        reasons : int, optional
            Add so many of the columns that moved each prediction most, with their values and effects.

        Returns
        -------
        DataFrame
            The columns that `tuner predict` writes. ``attrs["summary"]`` is what it prints.
        """
        return predict_frame(
            self.model, _path_or_frame(frame), strict=strict, jobs=jobs, reasons=reasons, interval=interval
        )

    def explain(self, frame: pd.DataFrame | File, jobs: int | None = None) -> pd.DataFrame:
        """Divide each row's prediction among the predictors, by their SHAP values.

        Parameters
        ----------
        frame : DataFrame or path
            The rows. Columns are found by name, and others are ignored.
        jobs : int, optional
            Threads; by default every core.

        Returns
        -------
        DataFrame
            The columns that `tuner explain` writes. `base` and the predictors add up to the prediction on the modelled
            scale: for two classes the event's probability, and for more, that of the predicted `class`.
        """
        return explain_frame(self.model, _path_or_frame(frame), jobs)

    def export(self, path: File, *, overwrite: bool = False) -> Path:
        """Write the saved model as ONNX. It needs the `onnx` extra.

        Parameters
        ----------
        path : path
            The file to write, ending in .onnx.
        overwrite : bool, default=False
            Replace a file that is already there.

        Returns
        -------
        Path
            The file.
        """
        export_model(self.model, out := Path(path).expanduser(), overwrite)
        return out

    def refit(
        self,
        frame: pd.DataFrame | File,
        out: File | None = None,
        *,
        jobs: int | None = None,
        overwrite: bool = False,
        quiet: bool = False,
    ) -> Run:
        """Make a new run from other rows, keeping the settings, the blend's weights and the decision rule.

        Parameters
        ----------
        frame : DataFrame or path
            The whole table to learn from, target included.
        out : path, optional
            The new run's folder. By default ``reports/<name>-<hash>``.
        jobs, overwrite, quiet
            As for `tune`.

        Returns
        -------
        Run
            With its own figures and report. This run stays as it is.
        """
        started, table = time.monotonic(), _path_or_frame(frame)
        path, rows = (table, None) if isinstance(table, Path) else (None, table)
        config = frozen_config(self.folder, self.model.metadata["table"], {"data": {"path": path, "example": None}})
        recipe = self.model.metadata["table"]
        # Among fixed predictors no id would be found, so one that was is named, if the new table has it.
        if recipe["id"] and not config.data.id and next(read_by_recipe(recipe, table)).ids is not None:
            config = config.with_values({"data.id": recipe["id"]})
        folder = None if out is None else Path(out).expanduser()
        return Run(run_pipeline(config, rows, folder, jobs, None, overwrite, quiet, started))

    @cached_property
    def estimator(self) -> TunedClassifier | TunedRegressor:
        """The saved model as a fitted scikit-learn estimator. Cloned and fitted, it keeps every choice."""
        return estimator_of(self.folder, self.model)

    def __repr__(self) -> str:
        return as_text(self.folder, self._as_named / "report.html")

    def _repr_html_(self) -> str:
        return as_html(self.folder, self._as_named / "report.html")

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
        frame = _path_or_frame(table)
        overrides["data"] |= {"path": None, "example": None}
    return load_config(Path(source).expanduser(), overrides) if is_config else make_config(overrides), frame


def _path_or_frame(table: Any) -> Any:
    if _is_file(table):
        return Path(table).expanduser()
    if (frame := as_pandas(table)) is None:
        raise UserError(
            f"The table must be a file's name or a pandas, polars or Arrow table, not {type(table).__name__}."
        )
    return frame


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike)
