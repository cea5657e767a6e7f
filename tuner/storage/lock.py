"""One process at a time in a run folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from tuner.errors import UserError
from tuner.storage.atomic import explained_write_errors
from tuner.storage.staging import finish_publishing, is_half_published

LOCK_NAME = ".lock"
# How network and FUSE file systems say that they have no locks.
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL}


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Create `folder`, hold it for this process, and complete what a killed process was publishing there.

    The lock is the operating system's, not the file's existence, so it ends with its process however that ends.
    A file system without locks is used unlocked.
    """
    with explained_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK_NAME, blocking=False, fallback_to_soft=False)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(
                f"Another process is working in {folder}. Wait for it to finish, or choose another folder with --out."
            ) from None
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
    try:
        if is_half_published(folder):
            finish_publishing(folder)
        yield
    finally:
        lock.release()


def recover(folder: Path) -> None:
    """Make a folder whole before it is read, if a process was killed while publishing there."""
    if is_half_published(folder):
        with folder_lock(folder):
            pass
