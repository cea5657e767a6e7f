"""What this machine, or the container that we are in, allows."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

lazy import psutil
lazy import pyarrow
lazy from joblib import cpu_count

from tuner.errors import UserError


def thread_count(jobs: int | None) -> int:
    """`--jobs` as a number of threads. None and -1 mean every core that we may use."""
    if jobs is None or jobs == -1:
        return cpu_count()
    if jobs < 1:
        raise UserError(f"--jobs must be at least 1, or -1 for every core, not {jobs}.")
    return jobs


def memory_limit(root: Path = Path("/")) -> int:
    """The least of the physical memory and the limits of every control group that holds this process."""
    limits = [psutil.virtual_memory().total]
    for file in _cgroup_limit_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def release_free_memory() -> None:
    """Arrow's allocator and glibc's, which numpy uses, each keep what is freed for their own later use."""
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _cgroup_limit_files(root: Path) -> list[Path]:
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:  # not Linux
        return []
    files = []
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if controllers in ("", "memory"):  # version 2, or version 1
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(path.lstrip("/"))
            files += [root / "sys/fs/cgroup" / controllers / level / name for level in (group, *group.parents)]
    return files
