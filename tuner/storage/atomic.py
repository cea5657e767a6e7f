"""Files that appear whole or not at all."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tuner.errors import UserError

_UNFINISHED = ".unfinished-"


@contextmanager
def atomic_path(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path to write to, which replaces `path` only if the block ends well.

    The scratch file keeps the extension, as writers choose their format by it. `durable` waits for the disk, so that
    a power cut cannot leave an empty file either; a file that carries its own checksum can do without.
    """
    scratch = path.with_name(f"{_UNFINISHED}{os.urandom(6).hex()}{path.suffix}")
    try:
        with explained_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def check_may_replace(path: Path, overwrite: bool) -> None:
    """The rule for every command's --out file, whoever wrote what is there."""
    if path.exists(follow_symlinks=False) and not overwrite:
        raise UserError(f"{path} already exists. Give another name with --out, or replace it with --overwrite.")


def is_scratch(path: Path) -> bool:
    """Whether `atomic_path` gave a file this name."""
    return re.fullmatch(rf"{re.escape(_UNFINISHED)}[0-9a-f]{{12}}", path.stem) is not None


@contextmanager
def explained_write_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message for the user."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise UserError(
                f"Cannot write {path}: the disk is full. Free some space, then run the same command again."
            ) from error
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close the file if it is open elsewhere, or choose another place with --out."
        ) from error
