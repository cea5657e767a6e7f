"""The default run's prediction intervals beside quantile-forest's and MAPIE's, on the same training and held-out rows.

The interval score (Gneiting and Raftery) is the width, plus 2 / (1 - level) times the distance by which a row falls
outside. Lower is better.
"""

import argparse
import os
import tempfile
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import tuner
from benchmarks.peers import call, print_header, print_row
from benchmarks.portable import intervals
from benchmarks.portable.forests import Data
from benchmarks.tables import LOADERS, Table, load

TABLES = ("california", "news", "hflights", "synthetic_spread")
PEERS = {
    "quantile-forest": intervals.quantile_forest,
    "quantile-forest smoothed": partial(
        intervals.quantile_forest, max_features=1 / 3, min_samples_leaf=5, max_samples_leaf=None
    ),
    "MAPIE quantile": intervals.mapie_quantile,
    "MAPIE CV+": intervals.mapie_cross,
}
HELD_OUT = 8000


def ours(table: Table, train: np.ndarray, held: np.ndarray, options: argparse.Namespace) -> tuple[np.ndarray, ...]:
    """The held-out rows' predictions and bounds, by a model of the training rows alone."""
    rows, parts = np.concatenate([train, held]), np.repeat(["train", "validation"], [len(train), len(held)])
    frame = table.predictors.iloc[rows].assign(outcome=table.target[rows], part=parts)
    with tempfile.TemporaryDirectory() as folder:
        keys = {"split": {"column": "part"}, "final": {"rows": "train"}, "report": {"importance": ["impurity"]}}
        keys |= {"task": "regression", "seed": options.seed, "jobs": options.threads}
        run = tuner.tune(frame, "outcome", out=folder, quiet=True, **keys)
        found = run.predict(frame.iloc[len(train) :], jobs=options.threads, interval=options.level)
    return found["prediction"].to_numpy(), found[["low", "high"]].to_numpy()


def misses(target: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.maximum(bounds[:, 0] - target, 0) + np.maximum(target - bounds[:, 1], 0)


def interval_score(target: np.ndarray, bounds: np.ndarray, level: float) -> float:
    return float(np.mean(bounds[:, 1] - bounds[:, 0] + 2 / (1 - level) * misses(target, bounds)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=LOADERS, default=TABLES, metavar="TABLE")
    parser.add_argument("--level", type=float, default=0.9)
    parser.add_argument("--rows", type=int, default=5000, help="training rows")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    columns = ("table", "our coverage", "in our worst fifth", *(f"over {name} (its coverage)" for name in PEERS))
    print_header(f"Our interval score at {options.level:.0%}", *columns)
    for table in map(load, options.cases):
        train, held = table.split(options.seed, options.rows)
        held, values = held[:HELD_OUT], table.plain_matrix()
        data = Data(values[train], table.target[train], values[held], target := table.target[held], 0)
        predictions, bounds = ours(table, train, held, options)
        covered, score = misses(target, bounds) == 0, interval_score(target, bounds, options.level)
        worst = min(fifth.mean() for fifth in np.array_split(covered[np.argsort(predictions)], 5))
        with threadpool_limits(options.threads):
            rivals = [call(name.split()[0], peer, data, options.level, options.seed) for name, peer in PEERS.items()]
        cells = [
            f"{score / interval_score(target, theirs, options.level):.3f} ({np.mean(misses(target, theirs) == 0):.1%})"
            for theirs in rivals
        ]
        print_row((table.name, f"{covered.mean():.1%}", f"{worst:.1%}", *cells))


if __name__ == "__main__":
    main()
