"""The measurements of the speed benchmark that need fresh processes."""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from threading import Barrier
from unittest import mock

from numba.core.event import install_timer

from benchmarks.portable.forests import predictions, warm_forest
from benchmarks.portable.timing import best_seconds
from benchmarks.speed_cases import Case

SPAWN = multiprocessing.get_context("spawn")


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


def _fit_with_the_other(case: Case, barrier: Barrier) -> float:
    data = case.data()
    model = warm_forest("ours", data, case.parameters("ours", 1))
    barrier.wait()
    return best_seconds(partial(model.fit, data.values, data.target), budget=3)


def _time_compiling(case: Case) -> float:
    data, spent = case.data(), []
    with install_timer("numba:compile", spent.append):
        model = case.our_forest(data.n_classes, 1, oob_score=True).fit(data.values, data.target)
        predictions(model, data.held_values)
        model.importances(data.values, data.target)
    return float(sum(spent))
