"""Our forest beside oneDAL and scikit-learn, at equal settings and threads. Prints Markdown tables.

    python -m benchmarks.forest_speed [SECTION ...] [--cases credit news/sqrt] [--peers oneDAL] [--threads 1 --cpu-time]

Fits and predictions go through each library's public estimator, encoding included, after compiling. All get the same
float64 matrix. A time is the fastest of up to five runs. Where a case gives scikit-learn fewer trees (marked *), its
times are scaled up in proportion and its loss is left out. A case is named table/numvars/min_leaf.
To limit numba to AVX2, set NUMBA_CPU_NAME=x86-64-v3 and NUMBA_CPU_FEATURES=+avx2.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import forest
from benchmarks import speed_cases as cases
from benchmarks import speed_processes as processes
from benchmarks.peers import call, geometric_mean, print_header, print_row
from benchmarks.portable import onedal
from benchmarks.portable.forests import Data, added_bytes, time_forest
from benchmarks.portable.loss import held_out_loss
from benchmarks.portable.timing import best_seconds
from benchmarks.speed_cases import Case
from benchmarks.tables import KEPT_APART

PEERS = ("oneDAL", "scikit-learn")
LIBRARIES = ("ours", *PEERS)


@dataclass(frozen=True)
class Run:
    patterns: list[str]
    peers: list[str]
    threads: int
    clock: Callable[[], float]
    budget: float = 1.0  # seconds after which a timing is not repeated

    def chosen(self, candidates: Iterable[Case]) -> list[Case]:
        return [case for case in candidates if any(pattern in case.name for pattern in self.patterns)]

    def seconds(self, work: Callable[[], object]) -> float:
        return best_seconds(work, self.clock, self.budget)

    def our_fit(
        self, case: Case, data: Data, values: object = None, weight: object = None, **overrides: object
    ) -> float:
        model = case.our_forest(data.n_classes, self.threads, **overrides)
        return self.seconds(partial(model.fit, data.values if values is None else values, data.target, weight))


@dataclass(frozen=True)
class Measured:
    fit: float = np.nan
    batch: float = np.nan
    one_row: float = np.nan
    loss: float = np.nan


def measure(run: Run, case: Case, data: Data, library: str) -> Measured:
    if library != "ours" and library not in run.peers:
        return Measured()
    parameters = case.parameters(library, run.threads)
    fit, batch, one_row, predicted = call(library, time_forest, library, data, parameters, run.clock)
    scale, loss = case.trees / parameters["n_estimators"], held_out_loss(predicted, data.held_target)
    return Measured(fit * scale, batch * scale, one_row, loss if scale == 1 else np.nan)


def speed_up(ours: float, *peers: float) -> float:
    return float(np.fmin.reduce(peers)) / ours


def print_summary(ratios: dict[Case, float]) -> None:
    for label, apart in (("Tables used in tuning", False), ("Tables kept apart (†)", True)):
        part = [ratio for case, ratio in ratios.items() if (case.table in KEPT_APART) == apart and ratio > 0]
        if part:
            print(f"\n{label}: geometric mean {geometric_mean(part):.2f}x, worst {min(part):.2f}x.")


def label(case: Case) -> str:
    return case.name + "†" * (case.table in KEPT_APART) + "*" * bool(case.slow_peer_trees)


def fit_and_predict(run: Run) -> None:
    """Fit: 3x the faster peer in geometric mean and 2x on every case. Batch: 2x on every case. One row: 1x."""
    losses = [f"loss, {library}" for library in LIBRARIES]
    print_header("Fit, seconds", "case", "rows", "columns", "trees", *LIBRARIES, "speed-up", *losses)
    results = {}
    for case in run.chosen(cases.FITS):
        data = case.data()
        results[case] = row = [measure(run, case, data, library) for library in LIBRARIES]
        times = [one.fit for one in row]
        print_row([label(case), *data.values.shape, case.trees, *times, speed_up(*times), *(one.loss for one in row)])
    print_summary({case: speed_up(*(one.fit for one in row)) for case, row in results.items()})
    for title, field in (("Predict the held-out rows", "batch"), ("Predict one row (not scaled)", "one_row")):
        print_header(f"{title}, milliseconds", "case", *LIBRARIES, "speed-up")
        milliseconds = {case: [1000 * getattr(one, field) for one in row] for case, row in results.items()}
        for case, times in milliseconds.items():
            print_row([label(case), *times, speed_up(*times)])
        print_summary({case: speed_up(*times) for case, times in milliseconds.items()})


def our_sweep(data: Data, trees: int, threads: int) -> None:
    values = np.concatenate([data.values, data.held_values])
    train = np.arange(len(values)) < len(data.values)
    target = np.concatenate([data.target, data.held_target])
    dataset = forest.Dataset.encode(values, target, n_classes=data.n_classes, train=train, threads=threads)
    grid = forest.Grid(numvars=tuple(range(1, dataset.n_columns + 1)), rules=(forest.StopRule(),))
    blocks = [range(trees * part // threads, trees * (part + 1) // threads) for part in range(threads)]
    tally, *others = forest.in_order(partial(forest.sweep, dataset, forest.Settings(numvars=1), grid), blocks, threads)
    for other in others:
        tally += other
    for point in range(dataset.n_columns):
        tally.predictions(point)


def sweep(run: Run) -> None:
    """10x a loop of oneDAL fits in geometric mean, and 6x on every table with 20 columns or more."""
    title = "Every numvars, with OOB and validation predictions, seconds"
    print_header(title, "table", "columns", "trees", "ours", "oneDAL", "speed-up")
    ratios = {}
    for case in run.chosen(cases.SWEEPS):
        data = case.data()
        ours = run.seconds(partial(our_sweep, data, case.trees, run.threads))
        parameters = case.parameters("oneDAL", run.threads)
        peer = call("oneDAL", onedal.time_sweep, data, parameters, run.clock) if "oneDAL" in run.peers else np.nan
        ratios[case] = peer / ours
        print_row([label(case).replace("/sqrt/1", ""), data.values.shape[1], case.trees, ours, peer, ratios[case]])
    print_summary(ratios)


def entropy(run: Run) -> None:
    """At most 1.3x the time of Gini."""
    print_header("Entropy against Gini, seconds", "case", "Gini", "entropy", "ratio")
    for case in run.chosen(cases.ENTROPY):
        data = case.data()
        gini, other = run.our_fit(case, data), run.our_fit(case, data, criterion="entropy")
        print_row([label(case), gini, other, other / gini])


def column_kinds(run: Run) -> None:
    """Each at most 1.5x the time of plain columns."""
    kinds = ("10% missing", "weights", "categories")
    print_header("Time as a multiple of plain columns'", "case", "plain, seconds", *kinds)
    for case in run.chosen(cases.COLUMN_KINDS):
        data, table, random = case.data(), cases.load_table(case.table), np.random.default_rng(0)
        gaps = np.where(random.random(data.values.shape) < 0.1, np.nan, data.values)
        frame = table.predictors.iloc[table.split()[0]]
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        plain = run.our_fit(case, data)
        times = (
            run.our_fit(case, data, gaps),
            run.our_fit(case, data, weight=random.uniform(0.5, 2, len(gaps))),
            run.our_fit(case, data, frame),
        )
        print_row([label(case), plain, *(seconds / plain for seconds in times)])


def threads(run: Run) -> None:
    """Two threads give 1.85x, or what two independent processes reach."""
    print_header("Two threads against one", "case", "one, seconds", "two, seconds", "speed-up", "of two processes")
    for case in run.chosen(cases.THREADS):
        data = case.data()
        models = (case.our_forest(data.n_classes, count) for count in (1, 2))
        one, two = (best_seconds(partial(model.fit, data.values, data.target), budget=3) for model in models)
        print_row([label(case), one, two, one / two, 2 * one / processes.fit_seconds_side_by_side(case)])


def rows(run: Run) -> None:
    """Ten times the rows take at most 15x the time."""
    print_header("Ten times the rows", "case", "seconds", "multiple of the row above")
    previous = np.nan
    for case in run.chosen(cases.ROWS):
        seconds = replace(run, budget=np.inf).our_fit(case, case.data())  # the same number of runs at every size
        print_row([label(case), seconds, seconds / previous])
        previous = seconds


def memory(run: Run) -> None:
    """At most half of scikit-learn's."""
    print_header("Peak memory that a fit adds, MB", "case", *LIBRARIES, "share of scikit-learn's")
    for case in run.chosen(cases.MEMORY):
        data, added = case.data(), [np.nan] * len(LIBRARIES)
        for library in ("ours", *run.peers):
            parameters = case.parameters(library, run.threads)
            added[LIBRARIES.index(library)] = call(library, added_bytes, library, data, parameters) / 1e6
        print_row([label(case), *added, added[0] / added[2]])


def compile_time(run: Run) -> None:
    """At most 20 s on the first run, and none on the second."""
    print_header("Compiling for a fit, predictions and importances, seconds", "case", "first run", "second run")
    for case in run.chosen(cases.COMPILE):
        print_row([label(case), *processes.compile_seconds(case)])


def importance(run: Run) -> None:
    """All importances together take at most twice the fit."""
    print_header("All four importances with standard errors, seconds", "case", "fit", "importances", "ratio")
    for case in run.chosen(cases.IMPORTANCE):
        data = case.data()
        dataset = forest.Dataset.encode(data.values, data.target, n_classes=data.n_classes)
        settings = forest.Settings(numvars=int(np.sqrt(dataset.n_columns)))
        trees = forest.fit(dataset, settings, case.trees, run.threads)
        forest.importances(trees.head(2), dataset, settings)  # compiles
        fit = run.our_fit(case, data)
        seconds = run.seconds(partial(forest.importances, trees, dataset, settings, forest.MEASURES, run.threads))
        print_row([label(case), fit, seconds, seconds / fit])


SECTIONS = {
    "fit": fit_and_predict,
    "sweep": sweep,
    "entropy": entropy,
    "kinds": column_kinds,
    "threads": threads,
    "rows": rows,
    "memory": memory,
    "compile": compile_time,
    "importance": importance,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--cases", nargs="+", default=[""], help="only cases whose name holds one of these texts")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS, help="name none to time us alone")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; best with --threads 1")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    run = Run(
        options.cases, options.peers, options.threads, time.process_time if options.cpu_time else time.perf_counter
    )
    for case in cases.COMPILE:  # so that no timing includes compiling, and a missing peer shows at once
        data = case.data()
        for library in ("ours", *run.peers):
            measure(run, replace(case, trees=10), data, library)
    for name in options.sections or SECTIONS:
        SECTIONS[name](run)
        print(f"\nTarget. {SECTIONS[name].__doc__}")


if __name__ == "__main__":
    main()
