"""Printing that outlives its reader, and Ctrl-C that no library can lose."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


def say(text: object, stream: TextIO, end: str = "\n") -> None:
    """Print at once. If the reader has gone, as `head` does, this and all later output is dropped."""
    try:
        print(text, file=stream, end=end, flush=True)
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    """After Ctrl-C the block ends in KeyboardInterrupt, whatever became of the one that Python raised.

    An extension module that is being imported turns it into an ImportError, and a finalizer or a callback from C
    swallows it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # as in a background job
        yield
        return
    interrupted = False
    report_unraisable = sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def interrupt_again(unraisable: sys.UnraisableHookArgs) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()  # once the finalizer has returned
        elif not interrupted:
            report_unraisable(unraisable)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = interrupt_again
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = report_unraisable
        if interrupted:
            raise KeyboardInterrupt
