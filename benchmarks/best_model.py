"""The default run's chosen model beside CatBoost and LightGBM, on the same training and held-out rows.

Every library learns from the same rows, and is scored by its Brier score or MSE on the same others. Our time is that
of all searching and fitting before the refit. With --cache the peers' results are kept, so times are not side by side.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tuner
from benchmarks.peers import call, geometric_mean, print_header, print_row
from benchmarks.portable import boosters
from benchmarks.portable.forests import Data
from benchmarks.tables import LOADERS, Table, load
from forest import Schema
from tuner.stats import Sample, mean_estimate
from tuner.storage import read_table
from tuner.task import task_of

TABLES = (
    "breast_cancer", "diabetes", "digits", "prostate", "ames", "wine", "california", "letter", "credit", "adult",
    "bank", "news", "flights", "hflights",
)  # fmt: skip
PEERS = {
    "CatBoost": boosters.default_catboost,
    "LightGBM": boosters.default_lightgbm,
    "tuned LightGBM": boosters.tuned_lightgbm,
}
TRAINING_SHARE, MOST_HELD_OUT = 0.7, 30_000
SEARCH_STAGES = ("encode", "baselines", "iterations", "numvars", "final", "scoring", "boosting", "blend")
TIMED_FROM_ROWS, MARGIN = 5000, 0.03


class Outcome(NamedTuple):
    predictions: np.ndarray  # for the held-out rows
    seconds: float


def rows_of(table: Table, seed: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    train, held = table.split(seed, min(int(TRAINING_SHARE * len(table.target)), most))
    return train, held[:MOST_HELD_OUT]


def ours(table: Table, seed: int, most: int, threads: int) -> tuple[dict[str, Outcome], dict[str, float]]:
    """The chosen model and the tuned forest, and the former's weights."""
    train, held = rows_of(table, seed, most)
    rows = np.concatenate([train, held])
    parts = np.repeat(["train", "validation"], [len(train), len(held)])
    frame = table.predictors.iloc[rows].copy().assign(outcome=table.target[rows], part=parts)
    with tempfile.TemporaryDirectory() as folder:
        keys = {"split": {"column": "part"}, "final": {"rows": "train"}, "report": {"importance": ["impurity"]}}
        run = tuner.tune(frame, "outcome", task=table.task, seed=seed, out=folder, jobs=threads, quiet=True, **keys)
        found = read_table(run.folder / "predictions.csv").iloc[len(train) :]
    seconds = sum(run.summary["seconds"][stage] for stage in SEARCH_STAGES)

    def outcome(prefix: str) -> Outcome:
        columns = [f"{prefix}p_{index}" for index in range(table.n_classes)] or f"{prefix}prediction"
        return Outcome(found[columns].to_numpy(), seconds)

    return {"ours": outcome(""), "our forest": outcome("forest_")}, run.summary["model"]["weights"]


def peer(name: str, table: Table, seed: int, most: int, threads: int, cache: Path | None) -> Outcome:
    train, held = rows_of(table, seed, most)
    file = cache and cache / f"{name}-{table.name}-{len(train)}-{seed}.npz"
    if file and file.exists():
        with np.load(file) as saved:
            return Outcome(saved["predictions"], float(saved["seconds"]))
    schema, values = Schema.read(table.predictors)
    data = Data(values[train], table.target[train], values[held], table.target[held], table.n_classes)
    outcome = Outcome(*call(name, PEERS[name], data, np.flatnonzero(schema.level_counts >= 0).tolist(), seed, threads))
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, **outcome._asdict())
    return outcome


def is_clearly_behind(sample: Sample, mine: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether the paired interval puts our loss more than the margin above theirs."""
    return mean_estimate(sample, sample.squared_errors(mine) - (1 + MARGIN) * sample.squared_errors(theirs)).low > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=LOADERS, default=TABLES, metavar="TABLE")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--rows", type=int, default=8000, help="the most training rows")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results between runs")
    options = parser.parse_args()
    rivals, most, threads = ["our forest", *options.peers], options.rows, options.threads
    columns = ("table", "training rows", *(f"over {name}" for name in rivals), "our seconds", f"{rivals[1]}'s seconds")
    print_header("Our held-out Brier score or MSE", *columns, "weights, at the last seed")
    ratios, times, behind = [], [], []
    for table in map(load, options.cases):
        losses, seconds = [], []
        for seed in options.seeds:
            found, weights = ours(table, seed, most, threads)
            found |= {name: peer(name, table, seed, most, threads, options.cache) for name in options.peers}
            train, held = rows_of(table, seed, most)
            sample = Sample(table.target[held], task_of(table.n_classes))
            losses.append([sample.mean(sample.squared_errors(found[name].predictions)) for name in ("ours", *rivals)])
            seconds.append([found[name].seconds for name in ("ours", rivals[1])])
            behind += [
                f"{name} on {table.name} (seed {seed})"
                for name in rivals[:2]
                if is_clearly_behind(sample, found["ours"].predictions, found[name].predictions)
            ]
        ratios.append(np.exp(np.log(np.array(losses)[:, :1] / np.array(losses)[:, 1:]).mean(axis=0)))
        mine, theirs = np.mean(seconds, axis=0).tolist()
        times += [mine / theirs] * (len(train) >= TIMED_FROM_ROWS)
        shares = ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())
        print_row((table.name, len(train), *(f"{ratio:.3f}" for ratio in ratios[-1]), mine, theirs, shares))
    print_row(("geometric mean", "", *(f"{geometric_mean(each):.3f}" for each in np.transpose(ratios)), "", "", ""))
    print(f"\nClearly more than {MARGIN:.0%} behind: {'; '.join(behind) or 'nowhere'}.")
    if times:
        print(
            f"Our time over {rivals[1]}'s from {TIMED_FROM_ROWS:,} rows on, geometric mean: {geometric_mean(times):.2f}"
        )


if __name__ == "__main__":
    main()
