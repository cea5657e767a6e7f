"""Running a command in a fresh process, for its wall time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def run_python(*arguments: str | Path, status: int = 0) -> Measured:
    """The peak is at least this process's own size, which a child inherits: keep large tables out of it."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=errors)
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != status:
            raise SystemExit(f"{arguments} ended with status {process.returncode}:\n{errors.read()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measured(seconds, usage.ru_utime + usage.ru_stime, peak, output.read())


def run_tuner(*arguments: str | Path, status: int = 0) -> Measured:
    return run_python("-m", "tuner", *arguments, status=status)
