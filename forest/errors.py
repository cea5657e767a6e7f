"""Errors that callers can catch without importing numba."""


class JitDisabledError(RuntimeError):
    """A kernel was called while numba's compiler was switched off. The kernels cannot run as plain Python."""
