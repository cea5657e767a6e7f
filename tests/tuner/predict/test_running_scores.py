import numpy as np
import pytest

from tuner.metrics import scores
from tuner.predict.running_scores import RunningScores
from tuner.stats import Sample
from tuner.table import Chunk
from tuner.task import task_of


def gathered(n_classes, target, weight, predictions):
    running = RunningScores(task_of(n_classes))
    for rows in np.array_split(np.argsort(target), 7):  # most chunks hold one class
        running.add(Chunk(None, rows, None, target[rows], weight[rows], None, {}), predictions[rows])
    return running


@pytest.mark.parametrize(("n_classes", "binned"), [(0, False), (2, False), (5, False), (2, True), (5, True)])
def test_chunks_give_the_scores_of_the_whole_file(n_classes, binned, monkeypatch):
    if binned:
        monkeypatch.setattr("tuner.predict.running_scores.MOST_KEPT", 2000)
    rng = np.random.default_rng(n_classes)
    weight = rng.random(2000)
    if n_classes:
        predictions = rng.dirichlet(np.ones(n_classes), 2000)
        target = (predictions.cumsum(axis=1) < rng.random((2000, 1))).sum(axis=1)
    else:
        predictions = 1e9 + rng.normal(size=2000)
        target = predictions + rng.normal(size=2000)
    expected = scores(Sample(target[20:], task_of(n_classes), weight[20:]), predictions[20:])
    target[:10], weight[10:20] = -1 if n_classes else np.nan, np.nan
    running = gathered(n_classes, target, weight, predictions)
    assert running.rows == 1980
    assert running.scores() == pytest.approx(expected, abs=1e-4 if binned else 1e-7)


def test_undefined_scores_are_none():
    assert gathered(2, np.ones(9, int), np.ones(9), np.full((9, 2), 0.5)).scores()["auc"] is None
    assert gathered(0, np.full(9, 0.1), np.ones(9), np.zeros(9)).scores()["r_squared"] is None
