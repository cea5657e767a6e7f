"""A million rows by 50 columns, from CSV to report under a memory and a time budget; then scoring, at two lengths.

python -m benchmarks.scale [--rows 100000] [--task regression] [--time-budget 30s] [--memory-budget 1GB]

In full it writes about 4 GB of scratch files.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.peers import print_header, print_row
from benchmarks.processes import Measured, run_tuner

COLUMNS = 50
BLOCK_ROWS = 20_000


def write_table(folder: Path, rows: int, task: str) -> None:
    """Eight columns carry a noisy signal. Values have six digits, so most are distinct."""
    random = np.random.default_rng(1)
    names = [*(f"x{index}" for index in range(COLUMNS)), "y"]
    with (folder / "table.csv").open("wb") as file:
        for start in range(0, rows, BLOCK_ROWS):
            x = random.standard_normal((COLUMNS, min(BLOCK_ROWS, rows - start))).round(5)
            y = x[0] + np.sin(2 * x[1]) + x[2] * x[3] + np.abs(x[4]) + x[5:8].sum(axis=0) / 3
            y += random.standard_normal(len(y))
            target = y.round(5) if task == "regression" else (y > 0.8).astype(int)
            pyarrow.csv.write_csv(
                pa.table([*x, target], names), file, pyarrow.csv.WriteOptions(include_header=start == 0)
            )


def repeated(table: Path, times: int, suffix: str) -> Path:
    copy = table.with_name(f"times_{times}{suffix}")
    if suffix == ".csv":
        with copy.open("wb") as target:
            for index in range(times):
                with table.open("rb") as source:
                    target.write(b"" if (header := source.readline()) and index else header)
                    shutil.copyfileobj(source, target)
        return copy
    with pyarrow.parquet.ParquetWriter(copy, pyarrow.csv.open_csv(table).schema, use_dictionary=False) as writer:
        for _ in range(times):
            for batch in pyarrow.csv.open_csv(table, pyarrow.csv.ReadOptions(block_size=1 << 22)):
                writer.write_batch(batch)
    return copy


def show(step: str, rows: int, measured: Measured) -> None:
    print_row([step, rows, measured.seconds, measured.cpu_seconds, measured.peak_bytes / 1e9])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--task", choices=["classification", "regression"], default="classification")
    parser.add_argument("--time-budget", default="4m")
    parser.add_argument("--memory-budget", default="4GB")
    parser.add_argument("--score", nargs="*", choices=["csv", "parquet"], default=["csv"], help="formats to score")
    parser.add_argument("--keep", type=Path, help="leave the files in this folder")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        write_table(folder, options.rows, options.task)
        (folder / "scale.yaml").write_text(
            "data: {path: table.csv, target: y}\n"
            f"tuning: {{memory_budget: {options.memory_budget}, time_budget: {options.time_budget}}}\n"
        )
        title = f"{COLUMNS} columns, {options.task}, within {options.memory_budget} and {options.time_budget}"
        print_header(title, "Command", "Rows", "Seconds", "CPU seconds", "Peak GB")
        tuned = run_tuner("tune", folder / "scale.yaml", "--out", folder / "run", "--overwrite", "--json")
        show("tune", options.rows, tuned)
        for suffix in options.score:
            for times in (1, 10):
                data = repeated(folder / "table.csv", times, f".{suffix}")
                out = folder / f"scores.{suffix}"
                show(
                    f"predict, {suffix}",
                    times * options.rows,
                    run_tuner("predict", folder / "run", data, "--out", out, "--overwrite"),
                )
                data.unlink()
                out.unlink()

    summary = json.loads(tuned.output)
    print_header("The run's stages, in seconds", *summary["seconds"])
    print_row(float(seconds) for seconds in summary["seconds"].values())
    print(f"\nChosen: {summary['chosen']}. Headline {summary['metric']}: {summary['headline']['value']:.4f}.")


if __name__ == "__main__":
    main()
