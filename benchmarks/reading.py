"""Reading and encoding a CSV beside plain pandas.read_csv, and how time and memory grow with the table.

python -m benchmarks.reading [--cases mixed floats] [--threads 2]
"""

import argparse
import json
import os
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
lazy import resource

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv

from benchmarks.peers import print_header, print_row
from benchmarks.processes import run_python
lazy from forest import Dataset, Schema
lazy from tuner.config import make_config
lazy from tuner.table import Table, load_table

# name: (rows, columns, kind of columns)
CASES = {
    "usual": (30_000, 25, "mixed"),
    "usual-x10": (300_000, 25, "mixed"),
    "mixed": (1_460_000, 25, "mixed"),
    "floats": (433_000, 50, "floats"),
    "million": (1_000_000, 50, "floats"),
}


def write_table(path: str, rows: str, columns: str, kind: str) -> None:
    """Mixed tables cycle through amounts, small whole numbers, decimals and words. Floats are nearly all distinct."""
    random, count = np.random.default_rng(1), int(rows)
    words = np.array([f"level{index}" for index in range(30)])
    makers = [
        lambda: random.lognormal(8, 1.5, count).round(),
        lambda: random.integers(-2, 10, count),
        lambda: random.normal(500, 150, count).round(2),
        lambda: random.random(count).round(4),
        lambda: words[random.integers(0, len(words), count)],
    ]
    if kind == "floats":
        makers = [lambda: random.normal(size=count).round(6)]
    table = {f"x{index}": makers[index % len(makers)]() for index in range(int(columns) - 1)}
    csv.write_csv(pa.table({**table, "y": random.integers(0, 2, count)}), path, csv.WriteOptions(quoting_style="none"))


def time_pandas(path: str, threads: str) -> None:
    read_csv = pd.read_csv  # imports pandas before the clock starts
    started = time.perf_counter(), time.process_time()
    read_csv(path)
    print(json.dumps(_since(started)))


def time_ours(path: str, threads: str) -> None:
    """Imports and compiled code are loaded beforehand on a small table, as pandas' are."""

    def encode(table: Table) -> None:
        schema = Schema.infer(table.predictors)
        values = schema.matrix(table.predictors)
        Dataset.encode(values, table.target, level_counts=schema.level_counts, n_classes=2, threads=int(threads))

    encode(load_table(make_config({"data": {"path": Path(path).with_name("small.csv"), "target": "y"}})))
    started = time.perf_counter(), time.process_time()
    table = load_table(make_config({"data": {"path": path, "target": "y"}}))
    read = _since(started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    encode(table)
    print(json.dumps([read, _since(started), peak]))


def _since(started: tuple[float, float]) -> tuple[float, float]:
    return time.perf_counter() - started[0], time.process_time() - started[1]


def _in_process(step: str, *arguments: object) -> str:
    program = f"import sys; from benchmarks.reading import {step}; {step}(*sys.argv[1:])"
    return run_python("-c", program, *map(str, arguments)).output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--cpu-time", action="store_true", help="sum the time of all threads, for a busy machine")
    options = parser.parse_args()
    clock = int(options.cpu_time)
    print_header(
        f"Reading a CSV, {'CPU ' * clock}seconds, best of 3",
        *(
            "table",
            "rows x columns",
            "MB",
            f"pandas {version('pandas')}",
            "read",
            "read and encode",
            "ratio",
            "peak MB, read",
        ),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        _in_process("write_table", path.with_name("small.csv"), 200, 6, "mixed")
        for name in options.cases:
            rows, columns, kind = CASES[name]
            _in_process("write_table", path, rows, columns, kind)
            theirs = min(json.loads(_in_process("time_pandas", path, options.threads))[clock] for _ in range(3))
            runs = [json.loads(_in_process("time_ours", path, options.threads)) for _ in range(3)]
            read, whole = (min(run[stage][clock] for run in runs) for stage in (0, 1))
            size, peak = path.stat().st_size // 10**6, max(run[2] for run in runs) // 10**6
            print_row([name, f"{rows:,} x {columns}", size, theirs, read, whole, whole / theirs, peak])


if __name__ == "__main__":
    main()
