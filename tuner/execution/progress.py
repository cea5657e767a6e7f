"""What a run says on standard error while it works: bars in a terminal, occasional lines in a log or notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol, Self

from numba.core import event
lazy import rich.progress
lazy from rich.console import Console
lazy from rich.progress import BarColumn, TextColumn
lazy from rich.progress import Progress as Bars

from tuner.console import say

COMPILE_LINE = "Compiling the forest for this machine. This happens once; later runs start without it."
SECONDS_BETWEEN_LINES = 10.0


class Advance(Protocol):
    def __call__(self, units: int, restored: bool = False) -> None:
        """Count units as finished. Those restored from a checkpoint say nothing about the time remaining."""


class Progress:
    """Open it around a whole run, so that it sees every compile."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._bars: rich.progress.Progress | None = None
        self._compiler = _CompilerClock()
        self._exit = ExitStack()
        self._last_label = ""

    def __enter__(self) -> Self:
        self._exit.enter_context(event.install_listener("numba:compiler_lock", self._compiler))
        self._exit.enter_context(event.install_listener("numba:compile", _OnFirst(lambda: self.note(COMPILE_LINE))))
        if not self._quiet and sys.stderr.isatty():
            self._bars = self._exit.enter_context(_terminal_bars())
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit.close()
        self._bars = None

    @property
    def compile_seconds(self) -> float:
        """Time so far spent compiling kernels or loading them from the cache."""
        return self._compiler.seconds

    def note(self, text: str) -> None:
        if self._bars is not None:
            self._bars.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
        elif not self._quiet:
            say(text, sys.stderr)

    @contextmanager
    def stage(self, label: str, total: int | None = None, unit: str = "trees") -> Iterator[Advance]:
        """Show a stage of work. Any thread may call the yielded function with the number of units just finished."""
        if self._bars is None and label and label != self._last_label:
            self.note(label)
            self._last_label = label
        bars, mutex = self._bars, threading.Lock()
        task = None if bars is None else bars.add_task(label, total=total, status="")
        done, done_before, compiled_before = 0, 0, self.compile_seconds
        started = last_line = time.monotonic()

        def advance(units: int, restored: bool = False) -> None:
            nonlocal done, done_before, last_line
            with mutex:
                done += units
                done_before += units * restored
                now = time.monotonic()
                working = now - started - (self.compile_seconds - compiled_before)
                status = _status(done, total, unit, working / max(done - done_before, 1))
                if bars is not None and task is not None:
                    bars.update(task, completed=done, status=status)
                elif now - last_line >= SECONDS_BETWEEN_LINES:
                    last_line = now
                    self.note(f"{label}: {status}")

        try:
            yield advance
        finally:
            if bars is not None and task is not None:
                with mutex:
                    bars.remove_task(task)
                    task = None  # an interrupted thread may still report


def _status(done: int, total: int | None, unit: str, seconds_each: float) -> str:
    if total is None:
        return f"{done:,} {unit}"
    minutes, seconds = divmod(round(max(0.0, (total - done) * seconds_each)), 60)
    return f"{done:,} of {total:,} {unit}, {minutes}:{seconds:02} left"


def _terminal_bars() -> rich.progress.Progress:
    return Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
    )


class _OnFirst(event.Listener):
    def __init__(self, action: Callable[[], None]) -> None:
        self._actions = [action]

    def on_start(self, _: event.Event) -> None:
        if self._actions:
            self._actions.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


class _CompilerClock(event.Listener):
    """Wall time during which any thread holds or awaits numba's compiler. numba's own timer serves one thread."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._depth = 0
        self._since = 0.0
        self._mutex = threading.Lock()

    def on_start(self, _: event.Event) -> None:
        with self._mutex:
            if self._depth == 0:
                self._since = time.monotonic()
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        with self._mutex:
            if self._depth == 1:
                self.seconds += time.monotonic() - self._since
            self._depth = max(0, self._depth - 1)  # another caller's compile may predate this listener
