"""One boosting fit beside LightGBM's and XGBoost's, at equal rounds, leaves, bins and threads. Prints a Markdown table.

    python -m benchmarks.boosting_speed [--tables credit news] [--rounds 200] [--leaves 31] [--threads 1 --cpu-time]

Each library gets the same float64 matrix through its scikit-learn estimator, so binning is included, and grows best
leaf first on all rows and columns, with no early stopping. Half of a table's rows train, and the others give the loss:
MSE or the Brier score. A time is the fastest of up to five runs, after compiling.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import xgboost
from joblib import cpu_count

import forest
from benchmarks import tables
from benchmarks.peers import geometric_mean, print_header, print_row
from benchmarks.portable.loss import held_out_loss
from benchmarks.portable.timing import best_seconds

LIBRARIES = ("ours", "LightGBM", "XGBoost")
TABLES = (
    *("wine", "ames", "california", "credit", "adult", "bank", "news", "flights", "hflights", "letter"),
    *("synthetic_regression", "synthetic_counts", "synthetic_classes"),
)
LEARNING_RATE, MIN_LEAF, L2 = 0.1, 20, 1.0


def new_booster(library: str, n_classes: int, rounds: int, leaves: int, threads: int) -> Any:
    kind = "Classifier" if n_classes else "Regressor"
    shared = {"learning_rate": LEARNING_RATE, "n_jobs": threads, "random_state": 1}
    if library == "ours":
        own = {"max_iter": rounds, "max_leaf_nodes": leaves, "min_samples_leaf": MIN_LEAF, "l2_regularization": L2}
        return getattr(forest, f"Boosting{kind}")(**shared, **own, early_stopping=False)
    shared |= {"n_estimators": rounds, "reg_lambda": L2}
    if library == "LightGBM":
        return getattr(lightgbm, f"LGBM{kind}")(**shared, num_leaves=leaves, min_child_samples=MIN_LEAF, verbose=-1)
    # XGBoost bounds a leaf by its hessian alone. For classes that is not a number of rows, so it keeps its default.
    own = {"max_leaves": leaves, "max_depth": 0, "min_child_weight": 1 if n_classes else MIN_LEAF}
    return getattr(xgboost, f"XGB{kind}")(**shared, **own, tree_method="hist", grow_policy="lossguide")


def measure(model: Any, table: tables.Table, values: np.ndarray, clock: Callable[[], float]) -> tuple[float, float]:
    """The seconds of a fit, and its held-out loss."""
    train, held_out = table.split()
    X, y = values[train], table.target[train]
    model.fit(X[:1000], y[:1000])
    seconds = best_seconds(lambda: model.fit(X, y), clock, budget=2.0)
    predict = model.predict_proba if table.n_classes else model.predict
    return seconds, held_out_loss(predict(values[held_out]), table.target[held_out])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=tables.LOADERS)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--leaves", type=int, default=31)
    parser.add_argument("--threads", type=int, default=cpu_count())
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with --threads 1")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    title = f"{options.rounds} rounds of {options.leaves} leaves on {options.threads} threads"
    columns = [f"{library}, s" for library in LIBRARIES] + ["Times as fast as the faster"]
    print_header(title, "Table", "Training rows", "Columns", *columns, *(f"Loss / {peer}'s" for peer in LIBRARIES[1:]))
    ratios = []
    for table in map(tables.load, options.tables):
        values, shape = table.plain_matrix(), (table.n_classes, options.rounds, options.leaves, options.threads)
        found = [measure(new_booster(library, *shape), table, values, clock) for library in LIBRARIES]
        seconds, losses = zip(*found, strict=True)
        ratios.append((min(seconds[1:]) / seconds[0], losses[0] / losses[1], losses[0] / losses[2]))
        print_row([table.name, len(values) // 2, values.shape[1], *seconds, *_shown(ratios[-1])])
    print_row(["Geometric mean", *[""] * 5, *_shown([geometric_mean(each) for each in zip(*ratios, strict=True)])])


def _shown(ratios: Any) -> list[str]:
    speed, *losses = ratios
    return [f"{speed:.2f}", *(f"{loss:.3f}" for loss in losses)]


if __name__ == "__main__":
    main()
