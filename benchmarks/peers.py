"""Our forest and its two peers behind one interface, and the means to time them and print the result."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from logging.handlers import BufferingHandler
from typing import Any

import numpy as np

MODULES = {"ours": "forest", "oneDAL": "sklearnex.ensemble", "scikit-learn": "sklearn.ensemble"}
PEERS = ("oneDAL", "scikit-learn")


def new_forest(library: str, n_classes: int, **parameters: Any) -> Any:
    name = "RandomForestClassifier" if n_classes else "RandomForestRegressor"
    return getattr(__import__(MODULES[library], fromlist=[name]), name)(**{"random_state": 1, **parameters})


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


def best_seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter, budget: float = 1.0
) -> float:
    """The fastest of up to five runs; no further run starts once `budget` seconds are spent."""
    times: list[float] = []
    while not times or (len(times) < 5 and sum(times) < budget):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def geometric_mean(ratios: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(columns)
    print("|" + "---|" * len(columns))


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(_cell_text, cells)) + " |", flush=True)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:,.0f}" if 1000 <= cell < 1e6 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
