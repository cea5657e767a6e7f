"""The forest's default search beside a long Optuna search of oneDAL forests, on the same training and held-out rows.

Optuna gets 50 TPE trials over max_features, min_samples_leaf and max_samples, each the out-of-bag loss of 200 trees,
and then fits 500. Our time is that of both sweeps and the final fit. Half of each table is held out.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GridSearchCV

import tuner
from benchmarks.peers import call, geometric_mean, print_header, print_row
from benchmarks.portable import onedal
from benchmarks.portable.forests import Data, new_forest, predictions
from benchmarks.portable.loss import held_out_loss
from benchmarks.tables import LOADERS, Table, load

TABLES = (
    "breast_cancer", "diabetes", "digits", "ames", "wine", "california", "letter", "credit", "adult", "bank", "news",
)  # fmt: skip
TRIALS, TRIAL_TREES, FINAL_TREES = 50, 200, 500
FOREST_ALONE = {"tuning": {"models": ["forest"]}, "final": {"rows": "train"}}
GRID_TABLE = "breast_cancer"


class Outcome(NamedTuple):
    predictions: np.ndarray  # for the held-out rows
    seconds: float
    chosen: str


def ours(table: Table, seed: int, threads: int) -> Outcome:
    held = table.split(seed)[1]
    frame = table.predictors.assign(outcome=table.target, part="train")
    frame.loc[frame.index[held], "part"] = "validation"
    with tempfile.TemporaryDirectory() as folder:
        run = tuner.tune(
            frame,
            "outcome",
            task=table.task,
            split={"column": "part"},
            **FOREST_ALONE,
            out=folder,
            jobs=threads,
            quiet=True,
        )
        scored = run.predict(frame.iloc[held])
    columns = [f"p_{index}" for index in range(table.n_classes)] or "prediction"
    seconds = sum(run.summary["seconds"][stage] for stage in ("encode", "iterations", "numvars", "final"))
    return Outcome(scored[columns].to_numpy(), seconds, _spelled(run.summary["chosen"]))


def optuna_search(table: Table, seed: int, threads: int) -> Outcome:
    values, (train, held) = table.plain_matrix(), table.split(seed)
    data = Data(values[train], table.target[train], values[held], table.target[held], table.n_classes)
    sizes = (TRIALS, TRIAL_TREES, FINAL_TREES)
    predicted, seconds, best = call("oneDAL", onedal.optuna_search, data, *sizes, seed, threads)
    return Outcome(predicted, seconds, _spelled(best))


def grid_search(table: Table, seed: int, threads: int) -> Outcome:
    values, (train, held) = table.plain_matrix(), table.split(seed)
    grid = {"max_features": ["sqrt", 0.33, 0.66, 1.0], "min_samples_leaf": [1, 3, 10]}
    scoring = "neg_brier_score" if table.n_classes else "neg_mean_squared_error"
    forest = new_forest("scikit-learn", table.n_classes, n_estimators=TRIAL_TREES)
    started = time.perf_counter()
    search = GridSearchCV(forest, grid, scoring=scoring, cv=5, n_jobs=threads).fit(values[train], table.target[train])
    seconds = time.perf_counter() - started
    return Outcome(predictions(search.best_estimator_, values[held]), seconds, _spelled(search.best_params_))


def cached_optuna_search(table: Table, seed: int, threads: int, cache: Path | None) -> Outcome:
    file = cache and cache / f"{table.name}-seed-{seed}-threads-{threads}.npz"
    if file and file.exists():
        with np.load(file) as saved:
            return Outcome(saved["predictions"], float(saved["seconds"]), str(saved["chosen"]))
    outcome = optuna_search(table, seed, threads)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, **outcome._asdict())
    return outcome


def compare(table: Table, seed: int, mine: Outcome, theirs: Outcome) -> float:
    """Print one row, and return the ratio of the losses."""
    train, held = table.split(seed)
    target = table.target[held, None]
    our_losses, their_losses = (
        np.array([held_out_loss(*row) for row in zip(outcome.predictions[:, None], target, strict=True)])
        for outcome in (mine, theirs)
    )
    gaps, ratio = our_losses - their_losses, our_losses.mean() / their_losses.mean()
    errors = gaps.mean() / (gaps.std(ddof=1) / np.sqrt(len(gaps)))
    figures = (our_losses.mean(), their_losses.mean(), f"{ratio:.3f}", f"{errors:+.1f}", mine.seconds, theirs.seconds)
    print_row((table.name, len(train), *figures, theirs.seconds / mine.seconds, mine.chosen, theirs.chosen))
    return ratio


def _spelled(settings: dict) -> str:
    return " / ".join(f"{value:.2f}" if isinstance(value, float) else str(value) for value in settings.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=LOADERS, default=TABLES, metavar="TABLE")
    parser.add_argument("--seed", type=int, default=0, help="of the split and of Optuna's sampler")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--cache", type=Path, help="a folder that keeps Optuna's results and times between runs")
    options = parser.parse_args()
    seed, threads = options.seed, options.threads
    columns = (
        "table", "training rows", "our loss", "their loss", "ratio", "gap in paired standard errors",
        "our seconds", "their seconds", "times faster", "our trees / numvars / lsize",
    )  # fmt: skip

    print_header("Against Optuna and oneDAL", *columns, "max_features / min_samples_leaf / max_samples")
    ratios = [
        compare(table, seed, ours(table, seed, threads), cached_optuna_search(table, seed, threads, options.cache))
        for table in map(load, options.cases)
    ]
    print(f"\nOur held-out Brier score or MSE over theirs, geometric mean: {geometric_mean(ratios):.3f}")
    if GRID_TABLE in options.cases:
        table = load(GRID_TABLE)
        print_header("Against a 5-fold GridSearchCV of scikit-learn", *columns, "max_features / min_samples_leaf")
        compare(table, seed, ours(table, seed, threads), grid_search(table, seed, threads))


if __name__ == "__main__":
    main()
