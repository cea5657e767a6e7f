"""The decorators that every kernel is compiled with."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.misc.appdirs import AppDirs

# The numpy error model drops division checks, and with them the reference counting around inner calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    """A folder for this exact set of kernels: numba's own key ignores callees in other files, and bounds checking."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or AppDirs("forest-tuner", appauthor=False).user_cache_dir
    return Path(root) / digest.hexdigest()[:16]


CACHE_FOLDER = _cache_folder()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point that Python calls. It is cached on disk where there is a folder to write to."""
    compiled = numba.njit(**_OPTIONS)(function)
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
        if os.access(CACHE_FOLDER, os.W_OK):
            compiled.enable_caching()
    except OSError:
        pass
    finally:
        numba.config.CACHE_DIR = usual_folder
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small function that only other kernels call, and that costs them no call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
