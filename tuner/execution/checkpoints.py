"""Finished work kept on disk, so that the same command can carry on after a kill.

A file's name holds a hash of everything that its content depends on, so other data, settings or code find nothing.
The search is deterministic: run again, it makes the same calls, and finds their results here.
"""

import dataclasses
import hashlib
import re
import weakref
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from forest import Dataset
from tuner.code_version import code_hash
from tuner.storage.atomic import atomic_path, is_scratch

CHECKPOINTS_NAME = ".checkpoints"
_PART_NAME = re.compile(r"[0-9a-f]{32}-\d+-\d+\.npz")

# A kill may cost ten seconds of work. The rest of the ten is for the blocks under way and the write itself.
SECONDS_AT_RISK = 8.0
# This much of it goes to results that are never saved at all, so a short run hashes and writes nothing.
SECONDS_NEVER_SAVED = 3.5

Arrays = Mapping[str, np.ndarray]


class Checkpoints:
    """A run's checkpoint folder. With None for a folder, nothing is saved or found."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.found = {path for path in self._files() if not is_scratch(path)}
        self._never_saved = 0.0
        self._array_hashes: dict[int, bytes] = {}

    @property
    def interval(self) -> float:
        """How long a call may work before it saves."""
        return SECONDS_AT_RISK - self._never_saved

    def waive(self, seconds: float) -> bool:
        """Whether a result that took this long may go unsaved. If so, it counts against the allowance."""
        if self._never_saved + seconds > SECONDS_NEVER_SAVED:
            return False
        self._never_saved += seconds
        return True

    def clear(self) -> None:
        if self.folder:
            with suppress(OSError):  # the folder stays if the user keeps files of their own in it
                for path in self._files():
                    path.unlink()
                self.folder.rmdir()

    def _files(self) -> list[Path]:
        """Those that a run wrote, whole or not."""
        paths = self.folder.glob("*.npz") if self.folder else ()
        return [path for path in paths if _PART_NAME.fullmatch(path.name) or is_scratch(path)]

    def key(self, *parts: object) -> str:
        return hashlib.sha256(self._hash((code_hash(), *parts))).hexdigest()[:32]

    def _hash(self, part: Any) -> bytes:
        if isinstance(part, np.ndarray):
            return self._array_hash(part)
        if isinstance(part, Dataset):  # the rest of it is derived from these
            part = part.values, part.target, part.level_counts, part.n_classes, part.weight, part.group, part.train
        elif dataclasses.is_dataclass(part):
            part = [getattr(part, field.name) for field in dataclasses.fields(part)]
        if isinstance(part, tuple | list):
            return b"(" + b",".join(map(self._hash, part)) + b")"
        return repr(part.item() if isinstance(part, np.generic) else part).encode()

    def _array_hash(self, array: np.ndarray) -> bytes:
        """The table's large arrays never change and are shared by every fold, so each is hashed once."""
        if id(array) in self._array_hashes:
            return self._array_hashes[id(array)]
        hashed = hashlib.sha256(repr((array.dtype, array.shape, array.flags.f_contiguous)).encode())
        hashed.update(array.ravel("A").view(np.uint8).data)
        if array.ndim > 1:
            self._array_hashes[id(array)] = hashed.digest()
            weakref.finalize(array, self._array_hashes.pop, id(array), None)
        return hashed.digest()


class Journal:
    """The saved parts of one job on one dataset. A part covers a range of trees."""

    def __init__(self, checkpoints: Checkpoints, *identity: object) -> None:
        self._checkpoints = checkpoints
        self._identity = identity
        self._in_use = False

    @cached_property
    def _key(self) -> str:
        return self._checkpoints.key(*self._identity)

    def saved_from(self, trees: range) -> list[range]:
        """The parts from an earlier process that begin where `trees` does and lie within it, longest first."""
        prefix = f"{self._key}-{trees.start}-" if self._checkpoints.found else ""
        found = self._checkpoints.found.copy()  # another thread may discard a damaged file
        ends = (int(path.stem.removeprefix(prefix)) for path in found if path.name.startswith(prefix))
        return [range(trees.start, end) for end in sorted(ends, reverse=True) if end <= trees.stop]

    def restore(self, trees: range) -> Iterator[tuple[range, Arrays]]:
        """Consecutive parts from the start of `trees`, for as far as they go."""
        while parts := self.saved_from(trees):
            path = self._path(parts[0])
            try:
                with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                    arrays = dict(archive)
            except OSError, ValueError, EOFError, zipfile.BadZipFile:  # its checksum fails after a power cut
                self._checkpoints.found.discard(path)
                continue
            yield parts[0], arrays
            trees = trees[len(parts[0]) :]

    def should_save(self, unsaved_seconds: float, finished: bool) -> bool:
        if self._checkpoints.folder is None:
            return False
        if finished:
            return self._in_use or not self._checkpoints.waive(unsaved_seconds)
        return unsaved_seconds >= 0.7 * self._checkpoints.interval

    def save(self, trees: range, arrays: Arrays, replaces: range | None = None) -> None:
        self._in_use = True
        with atomic_path(self._path(trees), durable=False) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)
        if replaces:
            self._path(replaces).unlink(missing_ok=True)

    def _path(self, trees: range) -> Path:
        assert self._checkpoints.folder is not None
        return self._checkpoints.folder / f"{self._key}-{trees.start}-{trees.stop}.npz"
