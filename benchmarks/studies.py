"""The two reference studies from start to report, beside the same recipe scripted on oneDAL with one fit per point.

oneDAL has neither entropy nor the variance rule, so its script uses Gini and full trees. It also writes no report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.peers import call, print_header, print_row
from benchmarks.portable import onedal
from benchmarks.portable.forests import Data
from benchmarks.tables import data_file, load

CONFIGS = Path(__file__).parent.parent / "configs"


class Recipe(NamedTuple):
    config: str
    table: str
    iterations: range
    sweep_trees: int
    final_trees: int


STUDIES = {
    "credit": Recipe("credit_default.yaml", "credit_default.csv", range(10, 501, 5), 500, 1000),
    "news": Recipe("online_news.yaml", "online_news.csv.gz", range(10, 101, 5), 100, 100),
}


def ours(recipe: Recipe, threads: int, is_warm: bool = False) -> tuple[float, dict]:
    """The command's wall time, once its kernels are compiled, and its summary."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [
            CONFIGS / recipe.config,
            "--data",
            data_file(recipe.table),
            "--out",
            folder,
            "--jobs",
            str(threads),
        ]
        started = time.perf_counter()
        command = [sys.executable, "-m", "tuner", "tune", *arguments, "--json", "--quiet"]
        summary = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        seconds = time.perf_counter() - started
    if summary["seconds"]["compile"] > 3 and not is_warm:
        return ours(recipe, threads, is_warm=True)
    return seconds, summary


def scripted_on_onedal(name: str, recipe: Recipe, threads: int) -> tuple[float, float]:
    """Its seconds, imports aside, and its validation error."""
    started = time.perf_counter()
    table = load(name)
    indicators = ["MARRIAGE"] if name == "credit" else []
    values, (train, held) = pd.get_dummies(table.predictors, columns=indicators).to_numpy(float), table.split()
    data = Data(values[train], table.target[train], values[held], table.target[held], table.n_classes)
    reading = time.perf_counter() - started
    sizes = (recipe.iterations, recipe.sweep_trees, recipe.final_trees)
    seconds, error = call("oneDAL", onedal.reference_study, data, *sizes, threads)
    return reading + seconds, error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--ours-only", action="store_true", help="skip oneDAL, which takes many minutes")
    options = parser.parse_args()

    print_header(
        "The reference studies", "study", "numvars", "OOB error", "validation error", "linear model", "our seconds",
        "oneDAL's validation error", "oneDAL's seconds", "times faster",
    )  # fmt: skip
    stages = {}
    for name in options.cases:
        seconds, summary = ours(STUDIES[name], options.threads)
        stages[name], scores, metric = summary["seconds"], summary["scores"], summary["metric"]
        errors = [scores["forest"]["oob"], scores["forest"]["validation"], scores["linear"]["validation"]]
        their_seconds, their_error = np.nan, np.nan
        if not options.ours_only:
            their_seconds, their_error = scripted_on_onedal(name, STUDIES[name], options.threads)
        figures = [summary["chosen"]["numvars"], *(f"{error[metric]:.4f}" for error in errors), seconds]
        print_row([name, *figures, their_error, their_seconds, their_seconds / seconds])

    names = list(next(iter(stages.values())))
    print_header("Our seconds by stage", "study", *names)
    for name, seconds_by_stage in stages.items():
        print_row([name, *(seconds_by_stage[stage] for stage in names)])


if __name__ == "__main__":
    main()
