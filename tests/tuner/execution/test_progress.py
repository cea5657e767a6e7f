import io
import re
import sys
import time

import numba

from tuner.execution import Progress, progress
from tuner.execution.progress import COMPILE_LINE


def test_the_first_compile_is_explained_once_and_timed(capsys):
    with Progress() as shown:
        double = numba.njit(lambda value: 2 * value)
        double(1), double(1.5)
    assert capsys.readouterr() == ("", COMPILE_LINE + "\n")
    assert shown.compile_seconds > 0
    with Progress() as shown:
        double(2)
    assert capsys.readouterr().err == ""
    assert shown.compile_seconds == 0


def test_a_log_gets_the_time_remaining_from_new_work_alone(capsys, monkeypatch):
    clock = iter([0, 0, 20])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": clock.__next__}))
    with Progress() as shown, shown.stage("Growing", 1000) as advance:
        advance(500, restored=True)
        advance(100)
    assert capsys.readouterr().err == "Growing\nGrowing: 600 of 1,000 trees, 1:20 left\n"


def test_a_terminal_gets_a_bar_with_literal_text(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with Progress() as shown, shown.stage("[red]", 10) as advance:
        advance(5)
        shown.note("[/b]")
        give_up = time.monotonic() + 30
        while "left" not in terminal.getvalue() and time.monotonic() < give_up:
            time.sleep(0.05)
    assert re.search(r"\[red\].*5 of 10 trees, \d+:\d\d left", terminal.getvalue())
    assert "[/b]" in terminal.getvalue()


def test_quiet_says_nothing(capsys):
    with Progress(quiet=True) as shown, shown.stage("Growing", 1) as advance:
        advance(1)
        shown.note("hello")
    assert capsys.readouterr() == ("", "")
