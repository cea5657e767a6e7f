import re
import subprocess
import sys
import threading
from itertools import product

import numpy as np
import pandas as pd
import pytest

import forest
import tuner
from forest import Grid, Settings, StopRule
from tuner.errors import UserError
from tuner.execution import MemoryBudget, Workers, jobs
from tuner.execution.memory import LIBRARY_BYTES

SETTINGS = Settings(numvars=2)
GRID = Grid((1, 2, 3, 4, 6), tuple(StopRule(lsize) for lsize in range(1, 40)))


def budget(megabytes):
    return MemoryBudget(LIBRARY_BYTES + int(megabytes * 1e6))


@pytest.mark.parametrize("megabytes", [12, 30, 1000])
def test_passes_fit_and_cover_each_point_once_with_the_same_numbers(dataset, megabytes):
    memory, whole = budget(megabytes), forest.sweep(dataset, SETTINGS, GRID, range(2))
    passes, points = memory.passes(dataset, GRID, dataset.n_rows, False, threads=2), []
    for part in passes:
        assert 3 * forest.tally_bytes(dataset, part, dataset.n_rows) <= memory.spare(dataset)
        tally = forest.sweep(dataset, SETTINGS, part, range(2))
        same = whole.subset([GRID.numvars.index(n) for n in part.numvars], [GRID.rules.index(r) for r in part.rules])
        assert np.array_equal(tally.sums, same.sums)
        points += product(part.numvars, part.rules)
    assert sorted(points) == list(product(GRID.numvars, GRID.rules))
    assert (len(passes) == 1) == (megabytes == 1000)


def test_fewer_threads_run_when_their_tallies_would_not_fit(dataset, monkeypatch, same_bits):
    made, run = [], jobs.SweepJob.run

    def counted(job, dataset, block, stop, into):
        made.extend([threading.get_ident()] * (into is None))
        return run(job, dataset, block, stop, into)

    monkeypatch.setattr(jobs.SweepJob, "run", counted)
    with Workers(8, memory=budget(45)) as workers:
        found = workers.sweep(dataset, SETTINGS, GRID, range(24))
    assert 1 <= len(made) <= 2
    assert same_bits(found, forest.sweep(dataset, SETTINGS, GRID, range(24)))


def test_a_refusal_s_estimate_and_remedies_are_true(dataset):
    with pytest.raises(UserError, match="5,000 trees") as refusal:
        budget(30).check_forest(dataset, SETTINGS, 5000)
    needed, most = re.search(r"about ([\d.]+) GB .* at most (\d+) trees", str(refusal.value)).groups()
    MemoryBudget(round(float(needed) * 1e9)).check_forest(dataset, SETTINGS, 5000)
    budget(30).check_forest(dataset, SETTINGS, int(most))
    budget(30).check_forest(dataset, Settings(numvars=2, lsize=200), 5000)
    assert 8e6 < forest.grow(dataset, SETTINGS, range(int(most))).nbytes < 15e6


def test_a_table_that_cannot_fit_is_refused():
    budget(2000).check_table(1_000_000, 50)
    with pytest.raises(UserError, match=r"1,000,000 rows and 50 predictors needs about 2\.4 GB.*data\.rows"):
        budget(500).check_table(1_000_000, 50)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_budget_that_a_refusal_names_bounds_the_whole_process(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200_000, 24)).round(2)).add_prefix("x")
    frame.assign(y=frame.x0 + rng.normal(size=len(frame)) > 0).to_parquet(tmp_path / "table.parquet")
    keys = {"forest": {"iterations": 10, "numvars": 3, "lsize": 200}, "baseline": {"iterations": 10}}
    keys |= {"final": {"iterations": 10}, "target": "y", "out": str(tmp_path / "run"), "jobs": 8, "quiet": True}
    with pytest.raises(UserError) as refusal:
        tuner.tune(tmp_path / "table.parquet", **keys, tuning={"memory_budget": "600MB"})
    megabytes = int(re.search(r"about (\d+) MB", str(refusal.value))[1])
    keys["tuning"] = {"memory_budget": f"{megabytes}MB"}
    program = f"import tuner; tuner.tune('table.parquet', **{keys}); print(open('/proc/self/status').read())"
    status = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert int(re.search(r"VmHWM:\s+(\d+)", status.stdout)[1]) * 1024 < megabytes * 10**6


class TestWholeRuns:
    @pytest.fixture
    def frame(self):
        rng = np.random.default_rng(0)
        return pd.DataFrame(rng.normal(size=(4000, 4)), columns=[*"abcy"]).assign(y=lambda frame: frame.y + frame.a)

    @pytest.fixture
    def no_fitting(self, monkeypatch):
        monkeypatch.setattr(Workers, "__enter__", lambda workers: pytest.fail("fitting began"))

    @pytest.fixture
    def tune(self, frame, tmp_path, no_report):
        def tune(megabytes, **sections):
            tuning = {"models": ["forest"], "memory_budget": f"{LIBRARY_BYTES // 10**6 + megabytes}MB"}
            return tuner.tune(frame, "y", out=tmp_path / str(megabytes), tuning=tuning, quiet=True, **sections)

        return tune

    def test_5000_trees_past_the_budget_are_refused_before_fitting(self, tune, no_fitting, tmp_path):
        with pytest.raises(UserError, match=r"5,000 trees .* needs about .* at most [\d,]+ trees"):
            tune(100, forest={"iterations": 5000, "lsize": 1})
        assert not list(tmp_path.iterdir())

    def test_an_id_as_a_class_target_is_refused_before_fitting(self, frame, no_fitting, tmp_path):
        with pytest.raises(UserError, match="4,000"):
            tuner.tune(frame.assign(y=[f"c{row}" for row in range(4000)]), "y", out=tmp_path, quiet=True)

    def test_a_tight_budget_changes_no_number(self, tune, monkeypatch):
        counts, passes = [], MemoryBudget.passes
        monkeypatch.setattr(MemoryBudget, "passes", lambda *given: counts.append(len(passes(*given))) or passes(*given))
        forest = {"iterations": 20, "numvars": "sweep", "lsize": {"from": 1, "to": 40}}
        loose = tune(5000, forest=forest)
        assert set(counts) <= {1}
        tight = tune(25, forest=forest)
        assert max(counts) > 1
        for name in ("settings.csv", "predictions.csv"):
            assert (loose.folder / name).read_bytes() == (tight.folder / name).read_bytes()

    def test_the_automatic_search_keeps_to_forests_that_fit_and_says_so(self, tune):
        run = tune(22, final={"iterations": 300}, baseline={"iterations": 20})
        assert run.settings["lsize"].min() > 1
        assert "would not fit the memory budget" in (run.folder / "details.json").read_text()
