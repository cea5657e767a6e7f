"""Real runs, really killed. They are forked, so that each starts with its libraries and kernels loaded."""

import gc
import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.errors import UserError
from tuner.execution import checkpoints, cluster, jobs
from tuner.execution.checkpoints import CHECKPOINTS_NAME
from tuner.learners.linear.ridge import Solver

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

CONFIG = """
data: {path: table.csv, target: y}
final: {iterations: 150}
baseline: {iterations: 100}
tuning: {keep_iterations: 60, max_rounds: 60}
forest: {iterations: {from: 5, to: 60, by: 5}}
report: {predictors: []}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 6)).round(3), columns=[*"abcdey"])
    frame.assign(y=frame.y + frame.a * frame.b).to_csv(folder / "table.csv", index=False)
    (folder / "study.yaml").write_text(CONFIG)
    return folder / "study.yaml"


@pytest.fixture
def unbroken(study, no_report):
    return numbers(tuner.tune(study, out=study.parent / "unbroken", quiet=True).folder)


@pytest.fixture
def trees_grown(monkeypatch):
    """A count that forked runs share with this process."""
    count = multiprocessing.get_context("fork").RawValue("q")
    for kind in (jobs.GrowJob, jobs.SweepJob):

        def run(job, dataset, block, *rest, plain=kind.run, **named):
            count.value += len(block)
            return plain(job, dataset, block, *rest, **named)

        monkeypatch.setattr(kind, "run", run)
    return count


def numbers(folder):
    summary = json.loads((folder / "summary.json").read_text())
    tables = {path.name: pd.read_csv(path, dtype=str).filter(regex="^(?!seconds)") for path in folder.glob("*.csv")}
    with np.load(folder / "model.npz") as model:
        arrays = {name: array.tobytes() for name, array in model.items()}
    return summary | {"seconds": None}, {name: table.to_csv() for name, table in tables.items()}, arrays


def forked(work):
    def apart():
        gc.freeze()  # the finalizers of other tests' garbage would wait for threads that a fork does not have
        work()

    process = multiprocessing.get_context("fork").Process(target=apart)
    process.start()
    return process


def wait_until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.002)


def start_and_reach(study, out, trees_grown, trees):
    trees_grown.value = 0
    process = forked(lambda: tuner.tune(study, out=out, jobs=2, quiet=True))
    wait_until(lambda: trees_grown.value >= trees or not process.is_alive())
    return process


@pytest.mark.parametrize("seed", range(2))
def test_runs_killed_at_random_moments_end_with_the_same_numbers(
    study, unbroken, tmp_path, eager_checkpoints, trees_grown, seed
):
    rng, kills = np.random.default_rng(seed), 0
    for _ in range(5):
        process = start_and_reach(study, tmp_path, trees_grown, rng.integers(1, 150))
        time.sleep(rng.random() * 0.1)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        kills += process.exitcode != 0
    assert kills
    assert numbers(tuner.tune(study, out=tmp_path, jobs=3, quiet=True).folder) == unbroken
    assert {path.name for path in tmp_path.glob(".*")} <= {".lock", ".forest-tuner"}


@pytest.mark.parametrize("edited", [None, "cell", "code"])
def test_work_is_reused_unless_a_cell_or_the_code_was_edited(
    study, unbroken, tmp_path, eager_checkpoints, trees_grown, monkeypatch, edited
):
    process = start_and_reach(study, tmp_path / "run", trees_grown, 100)
    os.kill(process.pid, signal.SIGSTOP)
    try:
        with pytest.raises(UserError, match="Another process"):
            tuner.tune(study, out=tmp_path / "run", quiet=True)
    finally:
        process.kill()
        process.join()
    frame = pd.read_csv(study.with_name("table.csv"), dtype=str)
    if edited == "code":
        monkeypatch.setattr(checkpoints, "code_hash", lambda: "other")
    if edited == "cell":
        frame.loc[5, "e"] = "9.5"
    frame.to_csv(tmp_path / "table.csv", index=False)
    counts, results = [], []
    for name in ("run", "fresh"):
        trees_grown.value = 0
        run = tuner.tune(study, data=tmp_path / "table.csv", out=tmp_path / name, jobs=1, quiet=True)
        counts.append(trees_grown.value)
        results.append(numbers(run.folder))
    assert results[0] == results[1]
    assert counts[0] == counts[1] if edited else counts[0] < counts[1]


@pytest.mark.parametrize("at_risk", [0.02, 1000])
def test_a_run_stopped_by_a_full_disk_resumes(study, unbroken, tmp_path, eager_checkpoints, monkeypatch, at_risk):
    """A limit on file size stands in for the disk. It stops a checkpoint, or with none of those, a result file."""
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", at_risk)
    monkeypatch.setattr(checkpoints, "SECONDS_NEVER_SAVED", at_risk / 2)

    def on_a_small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
        with pytest.raises(UserError, match="disk is full"):
            tuner.tune(study, out=tmp_path, quiet=True)

    process = forked(on_a_small_disk)
    process.join()
    assert process.exitcode == 0
    assert not (tmp_path / "summary.json").exists()
    assert numbers(tuner.tune(study, out=tmp_path, quiet=True).folder) == unbroken


def test_the_linear_baseline_carries_on_from_its_last_fit(study, unbroken, tmp_path, eager_checkpoints, monkeypatch):
    started, fit = [], Solver.fit

    def interrupted_at_the_sixth(solver, terms, sample, penalty, start):
        started.append((terms.tobytes(), penalty, start is None))
        if len(started) == 6:
            raise KeyboardInterrupt
        return fit(solver, terms, sample, penalty, start)

    monkeypatch.setattr(Solver, "fit", interrupted_at_the_sixth)
    with pytest.raises(KeyboardInterrupt):
        tuner.tune(study, out=tmp_path, quiet=True)
    assert numbers(tuner.tune(study, out=tmp_path, quiet=True).folder) == unbroken
    assert started[6] == started[5]
    assert set(started[:5]).isdisjoint(started[5:])


def test_a_run_on_a_cluster_that_loses_a_worker_gives_the_same_numbers(study, unbroken, tmp_path, monkeypatch):
    results, victims = cluster.Cluster.results, []

    def losing_a_worker(runner, *arguments):
        for block, result in results(runner, *arguments):
            if block.start >= 20 and not victims:
                victims.append(next(iter(runner._client.run(os.getpid).values())))
                os.kill(victims[0], signal.SIGKILL)
            yield block, result

    monkeypatch.setattr(cluster.Cluster, "results", losing_a_worker)
    assert numbers(tuner.tune(study, out=tmp_path, cluster="local", jobs=2, quiet=True).folder) == unbroken
    assert victims


def test_ctrl_c_ends_the_command_with_status_130_and_advice(study, unbroken, tmp_path, hears_ctrl_c):
    config = study.with_name("long.yaml")
    config.write_text("data: {path: table.csv, target: y}\nforest: {iterations: [50000, 60000]}")
    command = [sys.executable, "-m", "tuner", "tune", config, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "iterations" in line.lower() or "trees" in line)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            said = process.stderr.read()
            assert process.wait() == 130
        finally:
            process.kill()
    assert "same command" in said and "Traceback" not in said
    assert {path.name for path in tmp_path.iterdir()} <= {".lock", ".forest-tuner", CHECKPOINTS_NAME}
