"""Our forest and its two peers behind one interface, and the measurements that all three go through."""

import logging
import multiprocessing
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import psutil

from benchmarks.portable.timing import best_seconds

MODULES = {"ours": "forest", "oneDAL": "sklearnex.ensemble", "scikit-learn": "sklearn.ensemble"}


@dataclass(frozen=True)
class Data:
    values: np.ndarray
    target: np.ndarray
    held_values: np.ndarray
    held_target: np.ndarray
    n_classes: int


def new_forest(library: str, n_classes: int, **parameters: Any) -> Any:
    name = "RandomForestClassifier" if n_classes else "RandomForestRegressor"
    return getattr(import_module(MODULES[library]), name)(**{"random_state": 1, **parameters})


def predictions(forest: Any, values: Any) -> np.ndarray:
    return forest.predict_proba(values) if hasattr(forest, "predict_proba") else forest.predict(values)


def check_onedal_ran(forest: Any, values: np.ndarray) -> None:
    """Given a setting that oneDAL lacks, scikit-learn-intelex runs scikit-learn instead, and says so only in a log."""
    logger, log = logging.getLogger("sklearnex"), BufferingHandler(capacity=1000)
    before = logger.level, logger.handlers
    logger.handlers = [log]
    logger.setLevel(logging.INFO)
    try:
        predictions(forest, values[:2])
    finally:
        logger.setLevel(before[0])
        logger.handlers = before[1]
    accelerated = any("predict" in line and "accelerated" in line for line in (r.getMessage() for r in log.buffer))
    if not (hasattr(forest, "_onedal_estimator") and accelerated):
        raise RuntimeError(f"oneDAL fell back to scikit-learn for {forest!r}")


def warm_forest(library: str, data: Data, parameters: dict[str, Any]) -> Any:
    """An unfitted forest whose library is loaded and has run once, so that no timing includes its start."""
    # A few rows have none at 20 trees, and scikit-learn-intelex says so of any probability that is exactly 0.
    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    small = new_forest(library, data.n_classes, **parameters | {"n_estimators": 2})
    predictions(small.fit(data.values[:500], data.target[:500]), data.values[:500])
    return new_forest(library, data.n_classes, **parameters)


def time_forest(
    library: str, data: Data, parameters: dict[str, Any], clock: Callable[[], float] = time.perf_counter
) -> tuple[float, float, float, np.ndarray]:
    """Seconds to fit, to predict the held-out rows and to predict one row; and the held-out predictions."""
    model = warm_forest(library, data, parameters)
    fit = best_seconds(partial(model.fit, data.values, data.target), clock)
    if library == "oneDAL":
        check_onedal_ran(model, data.values)
    predicted = predictions(model, data.held_values)
    batch = best_seconds(partial(predictions, model, data.held_values), clock)
    model.set_params(n_jobs=1)  # threads only slow a single row down, scikit-learn's most of all
    rows = data.held_values[:20, np.newaxis]
    one_row = best_seconds(lambda: [predictions(model, row) for row in rows], clock) / len(rows)
    return fit, batch, one_row, predicted


def added_bytes(library: str, data: Data, parameters: dict[str, Any]) -> int:
    """Peak resident memory during a fit, less that before it. Watched from outside, as a peer may hold the GIL."""
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe()
    child = spawn.Process(target=_fit_while_watched, args=(library, data, parameters, theirs))
    child.start()
    theirs.close()
    before = peak = ours.recv()
    process = psutil.Process(child.pid)
    while not ours.poll(0.002):
        peak = max(peak, process.memory_info().rss)
    peak = max(peak, ours.recv())
    child.join()
    if child.exitcode:
        raise RuntimeError(f"The fit by {library} failed.")
    return peak - before


def _fit_while_watched(library: str, data: Data, parameters: dict[str, Any], watcher: Connection) -> None:
    model = warm_forest(library, data, parameters)
    watcher.send(psutil.Process().memory_info().rss)
    model.fit(data.values, data.target)
    watcher.send(psutil.Process().memory_info().rss)
    if library == "oneDAL":
        check_onedal_ran(model, data.values)
