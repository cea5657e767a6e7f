import math
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as reference

from tuner.metrics import METRICS, metrics_for, scores
from tuner.stats import Sample
from tuner.task import task_of


def random_case(n_classes, weighted, rows=300):
    random = np.random.default_rng(n_classes)
    weight = random.integers(0, 5, rows) / 3 if weighted else None
    if not n_classes:
        target = random.poisson(2, rows).astype(float)
        return Sample(target, weight=weight), target / 2 + random.exponential(size=rows)
    # Shares of ten votes, so that there are ties and probabilities of 0.
    probabilities = random.multinomial(10, random.dirichlet(np.ones(n_classes), rows)) / 10
    target = np.where(random.random(rows) < 0.5, probabilities.argmax(axis=1), random.integers(n_classes, size=rows))
    return Sample(target, task_of(n_classes), weight), probabilities


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_class_metrics_match_scikit_learn(n_classes, weighted):
    sample, probabilities = random_case(n_classes, weighted)
    target, options = sample.target, {"sample_weight": sample.weight}
    predicted = probabilities.argmax(axis=1)
    ranked = probabilities[:, 1] if n_classes == 2 else probabilities
    assert scores(sample, probabilities) == pytest.approx(
        {
            "brier": reference.brier_score_loss(target, ranked, **options),
            "error_rate": 1 - reference.accuracy_score(target, predicted, **options),
            "log_loss": reference.log_loss(target, probabilities, **options),
            "auc": reference.roc_auc_score(target, ranked, multi_class="ovr", **options),
            "average_precision": reference.average_precision_score(target, ranked, **options),
            "balanced_accuracy": reference.balanced_accuracy_score(target, predicted, **options),
            "f1": reference.f1_score(target, predicted, average="binary" if n_classes == 2 else "macro", **options),
        }
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_regression_metrics_match_scikit_learn(weighted):
    sample, predictions = random_case(0, weighted)
    arguments, options = (sample.target, predictions), {"sample_weight": sample.weight}
    assert scores(sample, predictions) == pytest.approx(
        {
            "rmse": reference.root_mean_squared_error(*arguments, **options),
            "mae": reference.mean_absolute_error(*arguments, **options),
            "poisson_deviance": reference.mean_poisson_deviance(*arguments, **options),
            "r_squared": reference.r2_score(*arguments, **options),
        }
    )


def test_poisson_deviance_is_finite_for_any_prediction_and_undefined_for_a_negative_target():
    metric, counts = METRICS["poisson_deviance"], Sample(np.array([0.0, 0, 1, 2]))
    assert metric.loss_terms(counts, np.array([0.0, -1, 0, -1])) == pytest.approx([0, 0, 70.1, 140.2], abs=0.1)
    signed, ones = Sample(np.arange(-1.0, 40)), np.ones(41)
    assert scores(signed, ones)["poisson_deviance"] is None
    assert set(metric.estimate(signed, ones).as_json().values()) == {None}
    assert math.isnan(metric.difference(signed, ones, 2 * ones).value)


def test_the_event_is_the_class_that_f1_and_average_precision_score():
    sample, probabilities = random_case(2, weighted=False)
    found = scores(Sample(sample.target, task_of(2, event=0)), probabilities)
    assert found["f1"] == pytest.approx(reference.f1_score(sample.target, probabilities.argmax(axis=1), pos_label=0))
    expected = reference.average_precision_score(sample.target == 0, probabilities[:, 0])
    assert found["average_precision"] == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_a_row_s_term_says_how_its_weight_moves_every_metric(n_classes):
    sample, predictions = random_case(n_classes, weighted=False)
    for metric in metrics_for(sample.task):
        terms, loss = metric.loss_terms(sample, predictions), metric.as_loss(metric.score(sample, predictions))
        for row in range(0, len(sample), 37):
            heavier = Sample(sample.target, sample.task, 1 + 1e-4 * (np.arange(len(sample)) == row))
            slope = (metric.as_loss(metric.score(heavier, predictions)) - loss) * len(sample) / 1e-4
            assert slope == pytest.approx(terms[row] - loss, abs=1e-4), metric.name


def test_heavy_wrong_rows_dominate_the_error_rate():
    sample = Sample(np.array([0, 0, 1, 1]), task_of(2), weight=np.array([1.0, 1, 9, 9]))
    assert METRICS["error_rate"].score(sample, np.tile([1.0, 0.0], (4, 1))) == pytest.approx(0.9)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_rows_without_a_prediction_count_on_neither_side(n_classes):
    sample, predictions = random_case(n_classes, weighted=True)
    kept = np.arange(len(sample)) % 3 > 0
    expected = scores(sample.take(kept), predictions[kept])
    predictions[~kept] = np.nan
    assert scores(sample, predictions) == expected
    for metric in metrics_for(task_of(n_classes)):
        terms = metric.loss_terms(sample, predictions)
        assert np.isnan(terms[~kept]).all()
        assert sample.take(kept).mean(terms[kept]) == pytest.approx(metric.as_loss(expected[metric.name]))


def test_undefined_metrics_are_none():
    lacking_a_class = scores(Sample(np.array([0, 1, 1]), task_of(3)), np.full((3, 3), 1 / 3))
    assert lacking_a_class["auc"] is None
    assert lacking_a_class["log_loss"] == pytest.approx(math.log(3))
    assert scores(Sample(np.full(7, 0.1)), np.zeros(7))["r_squared"] is None
    assert set(scores(Sample(np.arange(3.0)), np.full(3, np.nan)).values()) == {None}
    assert set(scores(Sample(np.array([0, 1]), task_of(2), weight=np.zeros(2)), np.eye(2)).values()) == {None}


def test_importing_the_statistics_loads_neither_scikit_learn_nor_scipy():
    code = (
        "import sys, tuner.stats, tuner.metrics; print([name for name in ('sklearn', 'scipy') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
