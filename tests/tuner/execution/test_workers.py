import os
import signal
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

import forest
from forest import Dataset, Grid, Settings, StopRule
from tuner.execution import Workers, checkpoints, jobs

SETTINGS = Settings(numvars=2)
GRID = Grid((1, 3, 6), (StopRule(1), StopRule(10)))
TREES = range(5, 85)
STAGES = [range(start, start + 3) for start in range(0, 60, 3)]
CALLS = {
    "grow": lambda workers, dataset, settings=SETTINGS: [workers.grow(dataset, settings, TREES)],
    "sweep": lambda workers, dataset, settings=SETTINGS: [workers.sweep(dataset, settings, GRID, TREES, spread=True)],
    "stages": lambda workers, dataset, settings=SETTINGS: list(workers.stages(dataset, settings, GRID, STAGES)),
}


@pytest.fixture(scope="module")
def plain(dataset):
    return {
        "grow": [forest.grow(dataset, SETTINGS, TREES)],
        "sweep": [forest.sweep(dataset, SETTINGS, GRID, TREES, spread=True)],
        "stages": [forest.sweep(dataset, SETTINGS, GRID, trees) for trees in STAGES],
    }


class Spy:
    """Notes each tree that is grown, and fails on reaching a given one."""

    def __init__(self, monkeypatch):
        self.grown, self.fail_at = [], None
        for kind in (jobs.Grow, jobs.Sweep):
            monkeypatch.setattr(kind, "run", self.watching(kind.run))

    def watching(self, run):
        def watched(job, dataset, block, *rest, **named):
            if self.fail_at in block:
                raise InterruptedError
            self.grown += block
            return run(job, dataset, block, *rest, **named)

        return watched

    def interrupt(self, call, dataset, folder):
        self.fail_at = 55
        with pytest.raises(InterruptedError), Workers(1, checkpoints=folder) as workers:
            CALLS[call](workers, dataset)
        for thread in threading.enumerate():
            if thread.name.startswith("forest"):
                thread.join()
        self.grown, self.fail_at = [], None


@pytest.fixture
def spy(monkeypatch, plain, eager_checkpoints):
    return Spy(monkeypatch)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads_gives_the_plain_result(dataset, plain, same_bits, call, threads):
    with Workers(threads) as workers:
        found = CALLS[call](workers, dataset)
    assert all(same_bits(*pair) for pair in zip(found, plain[call], strict=True))


@pytest.mark.parametrize("call", CALLS)
def test_an_interrupted_call_resumes_to_the_same_bits(tmp_path, dataset, plain, same_bits, spy, call):
    spy.interrupt(call, dataset, tmp_path / "saved")
    with Workers(3, checkpoints=tmp_path / "saved") as workers:
        assert workers.resumed
        found = CALLS[call](workers, dataset)
    assert all(same_bits(*pair) for pair in zip(found, plain[call], strict=True))
    assert min(spy.grown) > 5
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize("change", ["cell", "target", "split", "seed", "damage"])
def test_nothing_is_reused_after_a_change(tmp_path, dataset, spy, change):
    spy.interrupt("sweep", dataset, tmp_path)
    values, target, train = dataset.values.copy(), dataset.target.copy(), dataset.train.copy()
    values[2999, 5] += 1e-9 * (change == "cell")
    target[0] += change == "target"
    train[0] = change != "split"
    if change == "damage":
        for path in tmp_path.glob("*.npz"):
            content = bytearray(path.read_bytes())
            content[len(content) // 2] ^= 1
            path.write_bytes(content)
    with Workers(2, checkpoints=tmp_path) as workers:
        settings = replace(SETTINGS, seed=SETTINGS.seed + (change == "seed"))
        CALLS["sweep"](workers, Dataset.encode(values, target, train=train), settings)
    assert sorted(spy.grown) == list(TREES)


def test_another_stage_is_remembered_by_its_name(tmp_path, dataset, eager_checkpoints):
    with pytest.raises(InterruptedError), Workers(1, checkpoints=tmp_path) as workers:
        workers.remember("linear", dataset, lambda: {"value": np.array(1)})
        raise InterruptedError
    with Workers(1, checkpoints=tmp_path) as workers:
        assert workers.remember("linear", dataset, lambda: {"value": np.array(2)})["value"] == 1
        assert workers.remember("ridge", dataset, lambda: {"value": np.array(3)})["value"] == 3


def test_threads_take_turns_to_read_what_was_remembered(tmp_path, dataset, eager_checkpoints, monkeypatch):
    def recall(workers, offset):
        def one(number):
            return workers.remember(str(number), dataset, lambda: {"value": np.array(number + offset)})["value"]

        return list(forest.in_order(one, range(12), threads=4))

    reading, readers, load = [], [], np.load

    def slow_load(*arguments, **named):
        reading.append(True)
        time.sleep(0.005)
        readers.append(len(reading))
        reading.pop()
        return load(*arguments, **named)

    with pytest.raises(InterruptedError), Workers(1, checkpoints=tmp_path) as workers:
        recall(workers, 0)
        raise InterruptedError
    monkeypatch.setattr(np, "load", slow_load)
    with Workers(1, checkpoints=tmp_path) as workers:
        assert recall(workers, 100) == list(range(12))
    assert readers == [1] * 12


def test_running_sums_come_back_as_last_saved(tmp_path, dataset, eager_checkpoints, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", 0.0)
    with (
        pytest.raises(InterruptedError),
        Workers(1, checkpoints=tmp_path) as workers,
        workers.running_sums("importance", dataset, 10) as (resume, on_block),
    ):
        assert resume is None
        for done in (2, 4):
            on_block(done, {"done": np.array(done)})
        raise InterruptedError
    assert len(list(tmp_path.iterdir())) == 1
    with Workers(1, checkpoints=tmp_path) as workers, workers.running_sums("importance", dataset, 10) as (resume, _):
        assert resume == {"done": 4}


def test_scoring_a_grown_forest_resumes_to_the_sweep_s_bits(tmp_path, dataset, same_bits, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", 0.0)
    monkeypatch.setattr("tuner.execution.workers.ROW_TREES_IN_A_STEP", 1)
    trees, starts = forest.grow(dataset, SETTINGS, range(30)), []

    def failing_once(*arguments, start):
        starts.append(start)
        if starts == [0, 8, 16]:
            raise InterruptedError
        return forest.staged_predictions(*arguments, start=start)

    monkeypatch.setattr("tuner.execution.workers.staged_predictions", failing_once)
    with pytest.raises(InterruptedError), Workers(1, checkpoints=tmp_path) as workers:
        workers.score(dataset, SETTINGS, trees)
    with Workers(2, checkpoints=tmp_path) as workers:
        found = workers.score(dataset, SETTINGS, trees)
    assert starts == [0, 8, 16, 16, 24]
    assert same_bits(found, forest.sweep(dataset, SETTINGS, SETTINGS.grid, range(30), spread=True))


def test_a_short_run_writes_nothing(tmp_path, dataset, plain):
    with Workers(2, checkpoints=tmp_path / "saved") as workers:
        workers.sweep(dataset, SETTINGS, GRID, range(4), spread=True)
        assert not (tmp_path / "saved").exists()


def test_ctrl_c_stops_the_running_kernels(dataset, plain, monkeypatch):
    stopped = threading.Event()

    def endless(job, dataset, block, stop, into):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(forest.Stopped):
            forest.sweep(dataset, SETTINGS, GRID, range(20_000), spread=True, stop=stop)
        stopped.set()

    monkeypatch.setattr(jobs.Sweep, "run", endless)
    with pytest.raises(KeyboardInterrupt), Workers(1) as workers:
        workers.sweep(dataset, SETTINGS, GRID, range(1))
    assert stopped.wait(30)
