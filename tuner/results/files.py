"""Writing the run folder's files, each whole or not at all."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from forest import ForestMember, Model
from tuner.config import dump_config
from tuner.predict import training_profile
from tuner.results.findings import Findings
from tuner.results.tables import tables
from tuner.search.final import Forest
from tuner.storage import atomic_path, write_bytes, write_table, write_text


def write_tables(folder: Path, findings: Findings) -> None:
    for name, frame in tables(findings):
        write_table(frame, folder / name)


def write_json(path: Path, content: dict[str, Any]) -> None:
    """An undefined number is written as null, since JSON has no NaN."""
    write_bytes(path, to_json(content, indent=2, inf_nan_mode="null", fallback=lambda value: value.tolist()) + b"\n")


def write_model(folder: Path, findings: Findings, forest: Forest) -> None:
    table = findings.study.table
    # Smearing uses the scored forest's out-of-bag residuals, also when the saved one was grown again on all rows.
    residuals = (
        None if table.classes else np.where(findings.study.split.train, table.target - findings.fit.predictions, np.nan)
    )
    metadata = {
        "table": table.recipe,
        "metric": findings.study.metric,
        "profile": training_profile(
            forest.schema, forest.dataset.values, forest.dataset.train, residuals, table.weight
        ),
    }
    with atomic_path(folder / "model.npz") as scratch:
        Model((ForestMember(forest.trees),), forest.schema, table.classes, metadata).save(scratch)


def write_config(folder: Path, findings: Findings, run_folder: Path) -> None:
    """The config with whatever a budget decided written in, so that it gives the same numbers at any speed.

    It names the table from `run_folder`, where it will end up.
    """
    study = findings.study
    config, pinned, heading = study.config, dict(study.pinned), ""
    if config.tuning.time_budget is not None:
        pinned["tuning.time_budget"] = None
        heading = f"# With the numbers of trees that a time budget of {config.tuning.time_budget.strip()} allowed.\n"
    if pinned and config.forest.lsize == "auto":  # or a pinned size of forest could move it
        pinned["tuning.min_lsize"] = min(findings.tried["lsize"])
    for key, value in pinned.items():
        section, name = key.split(".")
        config = config.model_copy(update={section: getattr(config, section).model_copy(update={name: value})})
    write_text(folder / "config.yaml", heading + dump_config(config, run_folder))
