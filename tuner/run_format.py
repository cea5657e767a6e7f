"""The run folder's format number, and how a file that is absent, damaged or too new is refused."""

import json
from collections.abc import Set
from pathlib import Path
from typing import Any

from tuner.errors import UserError
lazy from tuner.storage import recover

FORMAT = 2
# The keys without which a file is not the one that the run wrote.
_NEEDED_KEYS: dict[str, Set[str]] = {
    "summary.json": {
        "task", "target", "metric", "rows", "predictors", "chosen", "headline", "differences", "scores", "warnings",
    },
    "details.json": {"name", "seed", "versions", "data", "search", "final", "importance"},
}  # fmt: skip


def run_file(folder: Path, name: str) -> Path:
    """The path of a file that every finished run has."""
    recover(folder)
    if not (folder / name).is_file():
        raise UserError(
            f"{folder} is not the folder of a finished run: it has no {name}. Give the folder that `tuner tune` wrote."
        )
    return folder / name


def read_json(folder: Path, name: str) -> dict[str, Any]:
    try:
        raw = run_file(folder, name).read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {folder / name}: {error.strerror}.") from error
    try:
        content = json.loads(raw)
        is_newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder / name) from error
    if is_newer:
        raise UserError(f"{folder / name} was written by a later release of forest-tuner. Upgrade to read it.")
    if not _NEEDED_KEYS[name] <= content.keys():
        raise damaged(folder / name)
    return content


def damaged(file: Path) -> UserError:
    return UserError(f"{file} is damaged. Restore it from a copy, or tune again with --overwrite.")
