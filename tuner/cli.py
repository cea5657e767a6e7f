"""The `tuner` command. Its imports are lazy, so that --help starts at once."""

import json
import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NoReturn
lazy from importlib.metadata import version

import typer

from forest import JitDisabledError
from tuner.console import reliable_interrupts, say
from tuner.errors import UserError
lazy import tuner
lazy from tuner.compare import compare as compare_runs
lazy from tuner.predict import explain_file, predict_file
lazy from tuner.report import write_report
lazy from tuner.results.folder import amending_run
lazy from tuner.run import Run, load
lazy from tuner.starter import write_starter

MENDABLE, INTERRUPTED = 2, 130

app = typer.Typer(
    help="Tune a random forest on a table, and get one HTML report.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table: CSV, Excel, Stata, SPSS, SAS or Parquet.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
OutTable = Annotated[Path, typer.Option(metavar="FILE", help="Ending in .csv, .xlsx, .parquet or .dta.")]
Task = Annotated[str | None, typer.Option(metavar="classification|regression", help="Default: told from the target.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Threads to use. Default: every core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already there.")]
Json = Annotated[bool, typer.Option("--json", help="Print only the summary, as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"forest-tuner {version('forest-tuner')}", sys.stdout)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Holds the options that come before any subcommand."""


def _command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a subcommand, giving its failures their exit statuses."""

    @wraps(function)
    def guarded(**arguments: Any) -> None:
        try:
            with reliable_interrupts():
                function(**arguments)
        except (UserError, JitDisabledError) as error:
            say(f"Error: {error}", sys.stderr)
            raise typer.Exit(MENDABLE) from None
        except MemoryError:
            say("Error: out of memory. Use fewer rows, or set tuning.memory_budget to what is free.", sys.stderr)
            raise typer.Exit(MENDABLE) from None
        except KeyboardInterrupt:
            advice = " Run the same command to carry on." if function.__name__ in ("tune", "refit") else ""
            say(f"Interrupted.{advice}", sys.stderr)
            raise typer.Exit(INTERRUPTED) from None

    return app.command()(guarded)


@_command
def tune(
    source: Annotated[Path, typer.Argument(metavar="CONFIG.yaml|DATA", help="A config, or a table with --target.")],
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column to predict.")] = None,
    task: Task = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="The table, in place of the config's.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: reports/<name>-<hash>.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="In place of the config's seed.")] = None,
    jobs: Jobs = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or local.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Search for the best model, and write its report."""
    run = tuner.tune(
        source, target, task=task, data=data, out=out, seed=seed,
        jobs=jobs, cluster=cluster, overwrite=overwrite, quiet=quiet,
    )  # fmt: skip
    _show(run, as_json)


@_command
def refit(
    run: RunFolder,
    data: Data,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: reports/<name>-<hash>.")] = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Make a new run from new rows, keeping every choice of an earlier run."""
    _show(load(run).refit(data, out, jobs=jobs, overwrite=overwrite, quiet=quiet), as_json)


def _show(run: Run, as_json: bool) -> None:
    for warning in run.summary["warnings"]:
        say(f"Warning: {warning['message']}", sys.stderr)
    say(json.dumps(run.summary, indent=2) if as_json else run, sys.stdout)


@_command
def init(
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    task: Task = None,
    out: Annotated[Path | None, typer.Option(metavar="CONFIG.yaml", help="Default: named after the table.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Describe a table's columns, and write a config to start from."""
    say(write_starter(data, target, task=task, out=out, overwrite=overwrite), sys.stdout)


@_command
def report(run: RunFolder) -> None:
    """Write a run's report again, without its table."""
    finished = load(run)
    with amending_run(finished.folder) as staging:
        write_report(finished.folder, staging)
    say(finished.report, sys.stdout)


@_command
def predict(
    run: RunFolder,
    data: Data,
    out: OutTable,
    interval: Annotated[float | None, typer.Option(metavar="LEVEL", help="Add low and high, such as at 0.9.")] = None,
    reasons: Annotated[int | None, typer.Option(metavar="K", help="Add each row's K largest effects.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse rows unlike those trained on.")] = False,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Score new rows with a run's model."""
    summary = predict_file(
        run, data, out, strict=strict, overwrite=overwrite, jobs=jobs, quiet=quiet, reasons=reasons, interval=interval
    )
    say(json.dumps(summary.as_dict(), indent=2) if as_json else summary, sys.stdout)


@_command
def explain(
    run: RunFolder, data: Data, out: OutTable, jobs: Jobs = None, overwrite: Overwrite = False, quiet: Quiet = False
) -> None:
    """Divide each row's prediction among the predictors (SHAP)."""
    say(explain_file(run, data, out, overwrite=overwrite, jobs=jobs, quiet=quiet), sys.stdout)


@_command
def export(
    run: RunFolder,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a run's model as ONNX, to score it without this package."""
    say(load(run).export(out, overwrite=overwrite), sys.stdout)


@_command
def compare(
    run_a: Annotated[Path, typer.Argument(metavar="RUN_A", help="A run folder.")],
    run_b: Annotated[Path, typer.Argument(metavar="RUN_B", help="Another.")],
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="New rows to score both models on.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write the comparison as a page.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Show how two runs differ, and which predicts better."""
    comparison = compare_runs(run_a, run_b, data)
    if out is not None:
        comparison.write_html(out, overwrite=overwrite)
    say(comparison.text(), sys.stdout)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a name that the terminal cannot encode must not end a finished run
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tuner")
    except KeyboardInterrupt:
        _exit_interrupted()
    except SystemExit as exit_:
        if exit_.code == INTERRUPTED:
            _exit_interrupted()
        signal.signal(signal.SIGINT, _exit_interrupted)  # while Python shuts down
        for stream in (sys.stdout, sys.stderr):
            say("", stream, end="")  # what a library left in the buffer of a closed pipe would change the status
        raise


def _exit_interrupted(*_: object) -> NoReturn:
    os._exit(INTERRUPTED)  # a thread may be inside the compiler, which cannot be interrupted
