"""A run folder's identity, and the rules on what may replace what. Only a file that a run wrote is ever replaced."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tuner.code_version import code_hash
from tuner.errors import UserError, listed
from tuner.run_format import read_json
from tuner.storage import folder_lock, recover
from tuner.storage.atomic import explained_write_errors
from tuner.storage.staging import Manifest, publish, read_manifest, staged_files, staging_folder
lazy from tuner.config import Config

# Every later format has these too. Its further files need no list, as they are in its manifest.
_FORMAT_1_FILES = (
    "summary.json", "details.json", "config.yaml", "report.html", "model.npz",
    "iterations.csv", "numvars.csv", "settings.csv", "importance.csv", "predictions.csv",
)  # fmt: skip
_FORMAT_1_FIGURE_SUFFIXES = (".csv", ".png", ".svg")


def run_identity(config: Config, table_hash: str) -> str:
    """A hash of the data, the settings and the code. Where the table is kept plays no part."""
    settings = config.model_dump(mode="json", exclude={"data": {"path"}})
    return hashlib.sha256(json.dumps([table_hash, settings, code_hash()], sort_keys=True).encode()).hexdigest()


def default_folder(config: Config, identity: str) -> Path:
    return Path("reports", f"{config.name}-{identity[:8]}")


def holds_run(folder: Path, identity: str) -> bool:
    """Whether this very run is there, whole."""
    return _run_in(folder).identity == identity and all((folder / name).is_file() for name in _FORMAT_1_FILES)


def check_may_write(folder: Path, identity: str, overwrite: bool, table: Path | None) -> None:
    """Refuse, before any work is done, to replace another run or files that no run wrote."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, but --out names a folder for the run. Choose another.")
    run = _run_in(folder)
    present = [name for name in (*run.files, *_FORMAT_1_FILES) if (folder / name).exists()]
    if table is not None and any(table.samefile(folder / name) for name in present):
        raise UserError(f"The run would write over its own table, {table}. Choose another folder with --out.")
    _check_nothing_in_the_way(folder, run, (*_FORMAT_1_FILES, "selection.csv", "methods.md", "thresholds.csv"))
    if present and run.identity != identity and not overwrite:
        raise UserError(
            f"{folder} already holds a run of other data or settings, or by another version of forest-tuner or its "
            "libraries. Choose another folder with --out, or add --overwrite."
        )


@contextmanager
def writing_run(folder: Path, identity: str) -> Iterator[Path]:
    """Yield an empty folder for all of a run's files. If the block ends well, they replace the run in `folder`.

    The caller holds the folder's lock, and has passed `check_may_write`.
    """
    with staging_folder(folder) as staging:
        yield staging
        old, files = _run_in(folder), staged_files(folder)
        _check_nothing_in_the_way(folder, old, files)
        files.sort(key=lambda name: name == "summary.json")  # last, so that half a run never looks finished
        publish(folder, Manifest(identity, files), stale=set(old.files) - set(files))


@contextmanager
def amending_run(folder: Path) -> Iterator[Path]:
    """Lock a finished run, and yield an empty folder for files that are to join it or replace some of its own."""
    with folder_lock(folder), staging_folder(folder) as staging:
        yield staging
        run, files = _run_in(folder), staged_files(folder)
        _check_nothing_in_the_way(folder, run, files)
        publish(folder, Manifest(run.identity, sorted({*run.files, *files})), stale=())


def _check_nothing_in_the_way(folder: Path, run: Manifest, names: Iterable[str]) -> None:
    in_the_way = set()
    for name in names:
        path = folder / name
        is_ours = path.is_file() and (name in run.files or _is_unlisted_figure(folder, run, path))
        if path.exists(follow_symlinks=False) and not is_ours:
            in_the_way.add(name)
        in_the_way.update(parent.as_posix() for parent in Path(name).parents if (folder / parent).is_file())
    if in_the_way:
        raise UserError(
            f"{folder} holds {listed(sorted(in_the_way))}, which no run wrote and this one would replace. "
            "Move or rename what is yours, or use another folder."
        )


def _run_in(folder: Path) -> Manifest:
    """The run that the folder holds. If there is none, it has no files."""
    recover(folder)
    return read_manifest(folder) or Manifest(None, _format_1_files(folder) if _has_run_json(folder) else [])


def _has_run_json(folder: Path) -> bool:
    for name in ("summary.json", "details.json"):  # either may be damaged
        with suppress(UserError):
            return bool(read_json(folder, name))
    return False


def _format_1_files(folder: Path) -> list[str]:
    """Format 1 has no manifest, but its config and its report tell which of the optional files it wrote."""

    def text(name: str) -> str:
        with explained_write_errors(folder / name):
            return (folder / name).read_text("utf-8", errors="replace") if (folder / name).is_file() else ""

    files = [name for name in _FORMAT_1_FILES if (folder / name).is_file()]
    if re.fullmatch(r"[0-9a-f]{64}\s*", text(".identity")):
        files.append(".identity")
    if "select_predictors: true" in text("config.yaml"):
        files.append("selection.csv")
    charts = re.findall(r'<figure [^>]*id="chart-(\w+)"', text("report.html"))
    return files + [f"figures/{chart}{suffix}" for chart in charts for suffix in _FORMAT_1_FIGURE_SUFFIXES]


def _is_unlisted_figure(folder: Path, run: Manifest, path: Path) -> bool:
    """A run of format 1 that has lost its report no longer names its figures. Each is there in all three forms."""
    has_lost_report = bool(run.files) and "report.html" not in run.files
    is_figure = path.parent == folder / "figures" and path.suffix in _FORMAT_1_FIGURE_SUFFIXES
    return has_lost_report and is_figure and all(path.with_suffix(end).is_file() for end in _FORMAT_1_FIGURE_SUFFIXES)
