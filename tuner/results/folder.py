"""A run folder's identity, and the rules on what may replace what."""

import hashlib
import json
from pathlib import Path

from tuner.errors import UserError, listed
from tuner.run_format import read_json
lazy from tuner.config import Config
lazy from tuner.storage import write_text
lazy from tuner.storage.atomic import explained_write_errors

IDENTITY_NAME = ".identity"
ALWAYS_WRITTEN = (
    "summary.json", "details.json", "config.yaml", "report.html", "model.npz",
    "iterations.csv", "numvars.csv", "settings.csv", "importance.csv", "predictions.csv",
)  # fmt: skip
FILES = (*ALWAYS_WRITTEN, "selection.csv")


def run_identity(config: Config, table_digest: str) -> str:
    """A hash of the data and the settings. Where the table is kept plays no part."""
    settings = config.model_dump(mode="json", exclude={"data": {"path"}})
    return hashlib.sha256(json.dumps([table_digest, settings], sort_keys=True).encode()).hexdigest()


def default_folder(config: Config, identity: str) -> Path:
    return Path("reports", f"{config.name}-{identity[:8]}")


def holds_run(folder: Path, identity: str) -> bool:
    """Whether this very run is there, whole."""
    has_files = all((folder / name).is_file() for name in ALWAYS_WRITTEN)
    return has_files and _identity_of(folder) == identity and _is_finished(folder)


def check_may_write(folder: Path, identity: str, overwrite: bool, table: Path | None) -> None:
    """Refuse to replace another finished run, or files that no run wrote."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, but --out names a folder for the run. Choose another.")
    present = [folder / name for name in (*FILES, "figures") if (folder / name).exists()]
    if table is not None and any(table.samefile(path) for path in present):
        raise UserError(f"The run would write over its own table, {table}. Choose another folder with --out.")
    for path in present:
        if path.is_dir() != (path.name == "figures"):
            raise UserError(f"{path} is in the way of the run's own {path.name}. Choose another folder with --out.")
    owner = _identity_of(folder)
    if overwrite or not present or owner == identity or (owner and not _is_finished(folder)):
        return
    what = "a run of other data or settings" if owner else f"{listed(path.name for path in present)}, of its own"
    raise UserError(f"{folder} already holds {what}. Choose another folder with --out, or add --overwrite.")


def begin_writing(folder: Path, identity: str) -> None:
    """Clear away the run that is being replaced, now that the new one's results are in hand."""
    stale = [folder / name for name in FILES]
    if _identity_of(folder):
        charts = [[svg.with_suffix(end) for end in (".svg", ".png", ".csv")] for svg in folder.glob("figures/*.svg")]
        stale += [path for chart in charts if all(map(Path.is_file, chart)) for path in chart]
    with explained_write_errors(folder):
        for path in stale:  # summary.json first, so that a mix of two runs never looks finished
            path.unlink(missing_ok=True)
    write_text(folder / IDENTITY_NAME, identity + "\n")


def _identity_of(folder: Path) -> str | None:
    file = folder / IDENTITY_NAME
    return file.read_text(errors="replace").strip() if file.is_file() else None


def _is_finished(folder: Path) -> bool:
    """The report's own time is the last thing that a run writes. A summary that we cannot read is left alone."""
    try:
        return "report" in read_json(folder, "summary.json").get("seconds", {})
    except UserError:
        return (folder / "summary.json").exists()
