import signal
from itertools import count

import numpy as np
import pandas as pd
import pytest

import tuner


@pytest.fixture
def hears_ctrl_c():
    """A suite that runs as a background job ignores Ctrl-C, and so would the processes that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the charts takes longer than all the rest of a small run, and has tests of its own."""
    monkeypatch.setattr("tuner.pipeline.write_report", lambda folder: (folder / "report.html").write_text(""))


@pytest.fixture
def short_defaults(monkeypatch):
    """For tests of commands as users type them: every stage of a default run on a small table, but less of each."""
    monkeypatch.setattr("tuner.evaluation.outer.AUTO_FOLDS", 2)
    monkeypatch.setattr("tuner.evaluation.outer.MOST_REPEATS", 1)
    monkeypatch.setattr("tuner.learners.boosting.space.MOST_AUTO_ROUNDS", 65)


@pytest.fixture
def quick_tune(no_report, tmp_path):
    """`tuner.tune` of column y, into a new folder. Unless told otherwise, it saves the very forest that it scored."""
    numbers = count()
    quick = {"split": {"outer": 0}, "tuning": {"models": ["forest"]}, "final": {"rows": "train"}}

    def tune(source, **keys):
        keys = {"out": tmp_path / f"run-{next(numbers)}", "baseline": {"iterations": 20}, "jobs": 1} | keys
        keys |= {section: usual | keys.get(section, {}) for section, usual in quick.items()}
        return tuner.tune(source, "y", quiet=True, **keys)

    return tune


@pytest.fixture(scope="session")
def noisy_table():
    """Makes a table whose target, two classes or a number, follows x0 and x1 through much noise."""

    def make(rows=300, columns=5, classes=True, seed=0):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")
        y = frame["x0"] + frame["x1"].abs() + random.normal(size=rows)
        return frame.assign(y=np.where(y > 1, "yes", "no") if classes else y.round(3))

    return make


@pytest.fixture(scope="session")
def run_numbers():
    """Reads every number of a run but its timings."""

    def read(run):
        tables = {file.name: file.read_bytes() for file in run.folder.glob("*.csv")}
        tables["models.csv"] = run.models.drop(columns="seconds").to_csv()
        return tables | {key: value for key, value in run.summary.items() if key != "seconds"}

    return read
