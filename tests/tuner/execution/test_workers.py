import os
import signal
import threading
from dataclasses import replace

import pytest

import forest
from forest import Dataset, Grid, Settings, StopRule
from tuner.execution import Checkpoints, Workers, jobs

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
        for kind in (jobs.GrowJob, jobs.SweepJob):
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
        with pytest.raises(InterruptedError), Workers(1, checkpoints=Checkpoints(folder)) as workers:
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
    with Workers(3, checkpoints=Checkpoints(tmp_path / "saved")) as workers:
        found = CALLS[call](workers, dataset)
    assert all(same_bits(*pair) for pair in zip(found, plain[call], strict=True))
    assert min(spy.grown) > 5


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
    with Workers(2, checkpoints=Checkpoints(tmp_path)) as workers:
        settings = replace(SETTINGS, seed=SETTINGS.seed + (change == "seed"))
        CALLS["sweep"](workers, Dataset.encode(values, target, train=train), settings)
    assert sorted(spy.grown) == list(TREES)


def test_a_short_run_writes_nothing(tmp_path, dataset, plain):
    with Workers(2, checkpoints=Checkpoints(tmp_path / "saved")) as workers:
        workers.sweep(dataset, SETTINGS, GRID, range(4), spread=True)
        assert not (tmp_path / "saved").exists()


def test_ctrl_c_stops_the_running_kernels(dataset, plain, monkeypatch, hears_ctrl_c):
    stopped = threading.Event()

    def unending(job, dataset, block, stop, into):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(forest.Stopped):
            forest.sweep(dataset, SETTINGS, GRID, range(20_000), spread=True, stop=stop)
        stopped.set()

    monkeypatch.setattr(jobs.SweepJob, "run", unending)
    with pytest.raises(KeyboardInterrupt), Workers(1) as workers:
        workers.sweep(dataset, SETTINGS, GRID, range(1))
    assert stopped.wait(30)
