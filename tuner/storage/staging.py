"""Putting a set of files into a folder as one step, with a manifest of which files there are ours.

The files are written in a staging folder. Once all are whole, a journal names them. From then on only renames are
left, which need no room on the disk, and which the next process completes if this one is killed.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from tuner.storage.atomic import explained_write_errors, write_text

_STAGING = Path(".forest-tuner/staging")
_JOURNAL = Path(".forest-tuner/journal.json")
_MANIFEST = Path(".forest-tuner/manifest.json")


@dataclass(frozen=True)
class Manifest:
    """What wrote a folder's files, and their paths from that folder."""

    identity: str | None
    files: list[str]


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder has none that can be read."""
    try:
        content = json.loads((folder / _MANIFEST).read_bytes())
        return Manifest(content["identity"], _inside(content["files"]))
    except OSError, ValueError, KeyError, TypeError:
        return None


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in, and discard what is not published. The caller holds the folder's lock."""
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)  # a killed process's
    with explained_write_errors(folder):
        staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        if is_half_published(folder):
            finish_publishing(folder)
        shutil.rmtree(staging, ignore_errors=True)


def staged_files(folder: Path) -> list[str]:
    staging = folder / _STAGING
    return sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())


def publish(folder: Path, manifest: Manifest, stale: Iterable[str]) -> None:
    """Delete `stale` and move the staged files in. The manifest's last file is absent for as long as that takes."""
    with explained_write_errors(folder):
        for name in staged_files(folder):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
    write_text(folder / _JOURNAL, json.dumps(asdict(manifest) | {"stale": sorted(stale)}, indent=2) + "\n")
    finish_publishing(folder)


def is_half_published(folder: Path) -> bool:
    return (folder / _JOURNAL).is_file()


def finish_publishing(folder: Path) -> None:
    """Carry out the journal, from wherever an earlier attempt stopped. The caller holds the folder's lock."""
    with explained_write_errors(folder):
        journal = json.loads((folder / _JOURNAL).read_bytes())
        waiting = [name for name in _inside(journal["files"]) if (folder / _STAGING / name).is_file()]
        for name in [*reversed(waiting), *_inside(journal["stale"])]:
            if (folder / name).is_file():
                (folder / name).unlink()
        for name in waiting:
            (folder / _STAGING / name).move(folder / name)
        (folder / _JOURNAL).replace(folder / _MANIFEST)


def _inside(names: Iterable[str]) -> list[str]:
    """A folder may come from someone else, so its manifest has no say over files elsewhere."""
    return [name for name in names if not PurePath(name).anchor and ".." not in PurePath(name).parts]
