from types import SimpleNamespace

import numpy as np
import pytest

import forest
from tuner.execution import Checkpoints, Progress, checkpoints
from tuner.execution.resuming import remember, running_sums
from tuner.search.final import score_final

SETTINGS = forest.Settings(numvars=2)


def test_threads_recall_what_was_remembered_by_its_name(tmp_path, dataset, eager_checkpoints):
    def recall(names, offset):
        saved = Checkpoints(tmp_path)

        def one(number):
            return remember(saved, dataset, number, lambda: {"value": np.array(number + offset)})["value"]

        return list(forest.in_order(one, range(names), threads=4))

    recall(12, 0)
    assert recall(13, 100) == [*range(12), 112]


def test_running_sums_come_back_as_last_saved(tmp_path, dataset, eager_checkpoints, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", 0.0)
    resume, on_block = running_sums(Checkpoints(tmp_path), dataset, "importance", 10, lambda *_, **__: None)
    assert resume is None
    for done in (2, 4):
        on_block(done, {"done": np.array(done)})
    assert len(list(tmp_path.iterdir())) == 1
    assert running_sums(Checkpoints(tmp_path), dataset, "importance", 10, lambda *_, **__: None)[0] == {"done": 4}


def test_scoring_a_grown_forest_resumes_to_the_sweep_s_bits(tmp_path, dataset, same_bits, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", 0.0)
    monkeypatch.setattr("tuner.search.final.ROW_TREES_IN_A_STEP", 1)
    trees, starts = forest.grow(dataset, SETTINGS, range(30)), []

    def failing_once(*arguments, start):
        starts.append(start)
        if starts == [0, 8, 16]:
            raise InterruptedError
        return forest.staged_predictions(*arguments, start=start)

    def score(threads):
        resources = SimpleNamespace(threads=threads, checkpoints=Checkpoints(tmp_path), progress=Progress(quiet=True))
        return score_final(dataset, SETTINGS, trees, resources)

    monkeypatch.setattr("tuner.search.final.staged_predictions", failing_once)
    with pytest.raises(InterruptedError):
        score(1)
    assert same_bits(score(2), forest.sweep(dataset, SETTINGS, SETTINGS.grid, range(30), spread=True))
    assert starts == [0, 8, 16, 16, 24]
