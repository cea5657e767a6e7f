"""Writing the run folder's files, each whole or not at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from forest import Model
from tuner.config import Config, dump_config
from tuner.results.details import gather_details
from tuner.results.findings import Findings
from tuner.results.tables import tables
from tuner.storage import atomic_path, write_bytes, write_table, write_text


def write_findings(folder: Path, findings: Findings, model: Model) -> None:
    with atomic_path(folder / "model.npz") as scratch:
        model.save(scratch)
    for name, frame in tables(findings):
        write_table(frame, folder / name)
    write_json(folder / "details.json", gather_details(findings))


def write_json(path: Path, content: dict[str, Any]) -> None:
    """An undefined number is written as null, since JSON has no NaN."""
    write_bytes(path, to_json(content, indent=2, inf_nan_mode="null", fallback=lambda value: value.tolist()) + b"\n")


def write_config(folder: Path, config: Config, pinned: Mapping[str, Any], run_folder: Path) -> None:
    """The config with whatever a budget decided written in, so that it gives the same numbers at any speed.

    It names the table from `run_folder`, where it will end up.
    """
    heading = ""
    if config.tuning.time_budget is not None:
        heading = f"# With the numbers of trees that a time budget of {config.tuning.time_budget.strip()} allowed.\n"
    repeatable = config.with_values({**pinned, "tuning.time_budget": None})
    write_text(folder / "config.yaml", heading + dump_config(repeatable, run_folder))
