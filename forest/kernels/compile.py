"""The decorators that every kernel is compiled with."""

from collections.abc import Callable
from typing import Any, NoReturn

import numba

from forest.errors import JitDisabledError
from forest.kernels.cache import KernelFiles, cache_folder
from forest.kernels.internals import EntryCompiler, cache_in, link_into_callers

# This error model drops division checks, and with them the reference counting around inner calls.
_ERROR_MODEL = "numpy"
_CACHE_FOLDER = cache_folder()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point that Python calls. Its code is cached on disk by its name, so it cannot be a closure."""
    if numba.config.DISABLE_JIT:
        return _refuse_to_run
    options = {"nogil": True, "error_model": _ERROR_MODEL, "no_cfunc_wrapper": True}
    compiled = numba.njit(pipeline_class=EntryCompiler, **options)(function)
    cache_in(KernelFiles(_CACHE_FOLDER, f"{function.__module__}.{function.__name__}"), compiled)
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Mark a function that only kernels call, with positional arguments."""
    return link_into_callers(function, inline=False, error_model=_ERROR_MODEL)


def inlined(function: Callable[..., Any]) -> Any:
    """The same, for one that should cost them no call."""
    return link_into_callers(function, inline=True, error_model=_ERROR_MODEL)


def _refuse_to_run(*_: Any) -> NoReturn:
    raise JitDisabledError(
        "NUMBA_DISABLE_JIT is set, but the forest runs only as compiled code. Unset it, or set it to 0, and run again."
    )
