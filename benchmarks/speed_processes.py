"""The measurements of the speed benchmark that need fresh processes."""

from __future__ import annotations

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from threading import Barrier
from typing import Any
from unittest import mock

import psutil

from benchmarks.peers import best_seconds, check_onedal_ran, predictions
from benchmarks.speed_cases import Case, Data

SPAWN = multiprocessing.get_context("spawn")


def added_bytes(case: Case, library: str, threads: int) -> int:
    """Peak resident memory during a fit, less that before it. Watched from outside, as a peer may hold the GIL."""
    ours, theirs = SPAWN.Pipe()
    child = SPAWN.Process(target=_fit_while_watched, args=(case, case.data(), library, threads, theirs))
    child.start()
    theirs.close()
    before = peak = ours.recv()
    process = psutil.Process(child.pid)
    while not ours.poll(0.002):
        peak = max(peak, process.memory_info().rss)
    peak = max(peak, ours.recv())
    child.join()
    return peak - before


def fit_seconds_side_by_side(case: Case) -> float:
    """How long two single-thread fits take when they run at once in two processes."""
    with SPAWN.Manager() as manager, ProcessPoolExecutor(2, SPAWN) as pool:
        return max(pool.map(_fit_with_the_other, [case] * 2, [manager.Barrier(2)] * 2))


def compile_seconds(case: Case) -> list[float]:
    """Time spent compiling by two processes in turn, which share a cache folder that starts empty."""
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache),
        ProcessPoolExecutor(1, SPAWN, max_tasks_per_child=1) as pool,
    ):
        return list(pool.map(_time_compiling, [case] * 2))


def _warm_forest(case: Case, data: Data, library: str, threads: int) -> Any:
    case.forest(library, data.n_classes, threads, n_estimators=2).fit(data.values[:500], data.target[:500])
    return case.forest(library, data.n_classes, threads)


def _fit_while_watched(case: Case, data: Data, library: str, threads: int, watcher: Connection) -> None:
    model = _warm_forest(case, data, library, threads)
    watcher.send(psutil.Process().memory_info().rss)
    model.fit(data.values, data.target)
    watcher.send(psutil.Process().memory_info().rss)
    if library == "oneDAL":
        check_onedal_ran(model, data.values)


def _fit_with_the_other(case: Case, barrier: Barrier) -> float:
    data = case.data()
    model = _warm_forest(case, data, "ours", 1)
    barrier.wait()
    return best_seconds(partial(model.fit, data.values, data.target), budget=3)


def _time_compiling(case: Case) -> float:
    from numba.core.event import install_timer

    data, spent = case.data(), []
    with install_timer("numba:compile", spent.append):
        model = case.forest("ours", data.n_classes, 1, oob_score=True).fit(data.values, data.target)
        predictions(model, data.held_values)
        model.importances(data.values, data.target)
    return float(sum(spent))
