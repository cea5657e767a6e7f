"""Compiled kernels on disk. A file that is absent, damaged or cannot be written costs a compile, and nothing else."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import llvmlite
import numba

from forest.kernels.internals import user_cache_folder

_CHECKSUM_BYTES = sha256().digest_size


def cache_folder() -> Path:
    """A folder for this exact set of kernels, since each one's code includes that of its callees in other files."""
    compiler = f"{sys.version} {numba.__version__} {llvmlite.__version__} {numba.config.BOUNDSCHECK}"
    sources = b"".join(source.read_bytes() for source in sorted(Path(__file__).parent.rglob("*.py")))
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_folder("forest-tuner")
    return Path(root) / _short_hash(compiler.encode() + sources)


@dataclass(frozen=True)
class KernelFiles:
    """One kernel's files. Each starts with a checksum, so one that is half written is simply not used."""

    folder: Path
    name: str

    def read(self, key: str) -> bytes | None:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return code if checksum == sha256(code).digest() else None

    def write(self, key: str, code: bytes) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._path(key).write_bytes(sha256(code).digest() + code)

    def _path(self, key: str) -> Path:
        return self.folder / f"{self.name}-{_short_hash(key.encode())}.bin"


def _short_hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
