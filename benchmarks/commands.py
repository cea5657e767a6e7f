"""Every command and Python entry point, stage by stage, and the start-up targets as ratios to the imports.

python -m benchmarks.commands [start-up] [commands] [python] [--cases ames hflights] [--cpu-time]

Kernels are compiled before anything is timed. The default tables are ones that nothing was tuned to.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
lazy from sklearn.datasets import load_breast_cancer

from benchmarks.peers import print_header, print_row
from benchmarks.portable.forests import new_forest, predictions
from benchmarks.portable.timing import best_seconds
from benchmarks.processes import Measured, run_python, run_tuner
from benchmarks.tables import LOADERS, Table, load
lazy import forest
lazy import tuner
lazy from tuner.execution.machine import thread_count
lazy from tuner.table import read_by_recipe

IMPORTS = "import numba, pandas, typer, matplotlib.figure, sklearn.linear_model"
EXAMPLE = Path(__file__).parents[1] / "configs" / "breast_cancer.yaml"
PARTS = ("start-up", "commands", "python")
FORMATS = (".csv", ".parquet", ".xlsx", ".dta")

Times = dict[str, float]


def start_up(folder: Path, seconds: Callable[[Measured], float], repeats: int) -> None:
    """The commands take turns, so that a busy spell slows them all alike. Each keeps its best time."""
    run, ten_rows, mistyped = folder / "example", folder / "ten_rows.csv", folder / "mistyped.yaml"
    load_breast_cancer(as_frame=True).data[:10].to_csv(ten_rows, index=False)
    mistyped.write_text("data: {example: wine, target: target}\nforest: {numvar: 3}\n")
    commands = {
        "The imports": (None, partial(run_python, "-c", IMPORTS)),
        "`tuner --help`": (0.14, partial(run_tuner, "--help")),
        "A config with a mistyped key": (0.3, partial(run_tuner, "tune", mistyped, status=2)),
        "The README's example": (2.8, partial(run_tuner, "tune", EXAMPLE, "--out", run, "--overwrite")),
        "`tuner predict` on ten rows": (
            0.9,
            partial(run_tuner, "predict", run, ten_rows, "--out", folder / "out.csv", "--overwrite"),
        ),
    }
    rounds = [{name: seconds(command()) for name, (_, command) in commands.items()} for _ in range(repeats + 1)]
    best = pd.DataFrame(rounds[1:]).min()
    print_header("Start-up", "Command", "Seconds", "Times the imports", "Target", "Met")
    for name, (target, _) in commands.items():
        ratio = best[name] / best["The imports"]
        print_row([name, best[name], ratio, target or "", "" if target is None else "yes" if ratio <= target else "no"])


def time_commands(table: Table, folder: Path, seconds: Callable[[Measured], float]) -> Times:
    data, run, other = folder / "table.csv", folder / "run", folder / "other"
    with_target(table).to_csv(data, index=False)
    with_target(table)[:10].to_csv(folder / "ten_rows.csv", index=False)
    study = (data, "--target", "target", "--task", table.task)
    run_tuner("tune", *study, "--out", other, "--seed", "2")  # this also compiles
    run_tuner("predict", other, folder / "ten_rows.csv", "--out", folder / "warm.csv")
    tuned = run_tuner("tune", *study, "--out", run, "--json")
    stages = json.loads(tuned.output)["seconds"]
    del stages["total"]
    times = {"`tune`": seconds(tuned), **{f"· {stage}": value for stage, value in stages.items()}}
    times["· start-up and the rest"] = tuned.seconds - sum(stages.values())
    commands = {
        "`tune`, already finished": ("tune", *study, "--out", run),
        "`init`": ("init", *study, "--out", folder / "starter.yaml"),
        "`report`": ("report", run),
        "`predict`, ten rows": ("predict", run, folder / "ten_rows.csv", "--out", folder / "ten.csv"),
        **{f"`predict` to {end}": ("predict", run, data, "--out", folder / f"scores{end}") for end in FORMATS},
        "`compare`": ("compare", run, other),
        "`compare --data --out`": ("compare", run, other, "--data", data, "--out", folder / "comparison.html"),
    }
    return times | {name: seconds(run_tuner(*arguments)) for name, arguments in commands.items()}


def time_python(table: Table, folder: Path, clock: Callable[[], float]) -> Times:
    frame, best = with_target(table), partial(best_seconds, clock=clock)
    tune = partial(tuner.tune, target="target", task=table.task, out=folder / "python", overwrite=True, quiet=True)
    tune(frame.sample(min(len(frame), 500), random_state=0)).predict(frame[:1])  # imports and kernels
    times = {"`tuner.tune(frame)`": best(lambda: tune(frame))}
    run = tuner.load(folder / "python")
    model, threads = run.model, thread_count(None)
    chunks = partial(read_by_recipe, model.metadata["table"], frame)
    matrices = [model.schema.matrix(chunk.predictors) for chunk in chunks()]
    estimator = new_forest("ours", table.n_classes, n_jobs=-1)
    steps: dict[str, Callable[[], object]] = {
        "`tuner.load`": lambda: tuner.load(run.folder),
        "`Model.load`": lambda: forest.Model.load(run.folder / "model.npz", threads=2),
        "`Model.save`": lambda: model.save(folder / "copy.npz"),
        "`run.predict`, one row": lambda: run.predict(frame[:1]),
        "`run.predict`": lambda: run.predict(frame),
        "· read": lambda: [model.schema.matrix(chunk.predictors) for chunk in chunks()],
        "· model": lambda: [model.predict_matrix(values, threads) for values in matrices],
        "Estimator `fit`, 100 trees": lambda: estimator.fit(table.predictors, table.target),
        "Estimator `predict`": lambda: predictions(estimator, table.predictors),
    }
    return times | {name: best(step) for name, step in steps.items()}


def with_target(table: Table) -> pd.DataFrame:
    return table.predictors.assign(target=table.target)


def by_table(title: str, cases: list[str], measure: Callable[[Table, Path], Times]) -> None:
    columns = {}
    for table in map(load, cases):
        with tempfile.TemporaryDirectory() as folder:
            rows, predictors = table.predictors.shape
            columns[f"{table.name} ({rows:,} x {predictors:,})"] = measure(table, Path(folder))
    print_header(title, "Seconds", *columns)
    for name, times in pd.DataFrame(columns).iterrows():
        print_row([name, *times.round(4)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--cases", nargs="+", choices=LOADERS, default=["ames", "bank", "hflights"])
    parser.add_argument("--repeats", type=int, default=5, help="of each start-up command")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; a run's stages stay in wall time")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    parts = options.parts or PARTS

    def seconds(measured: Measured) -> float:
        return measured.cpu_seconds if options.cpu_time else measured.seconds

    if "start-up" in parts:
        with tempfile.TemporaryDirectory() as folder:
            start_up(Path(folder), seconds, options.repeats)
    if "commands" in parts:
        by_table("Commands, each in a new process", options.cases, partial(time_commands, seconds=seconds))
    if "python" in parts:
        clock = time.process_time if options.cpu_time else time.perf_counter
        by_table("Python, once imported", options.cases, partial(time_python, clock=clock))


if __name__ == "__main__":
    main()
