"""One process at a time in a run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from tuner.errors import UserError
from tuner.storage.atomic import explained_write_errors, remove_unfinished

LOCK_NAME = ".lock"


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Create `folder` and hold it for this process.

    The lock is the operating system's, not the file's existence, so it ends with its process however that ends.
    """
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    with explained_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(
                f"Another process is working in {folder}. Wait for it to finish, or choose another folder with --out."
            ) from None
    try:
        remove_unfinished(folder)
        yield
    finally:
        lock.release()
