import numpy as np
import pytest
from scipy.optimize import minimize

from tuner.blend import choose_blend, error_products, sparse_weights
from tuner.learners import Fit
from tuner.metrics import METRICS
from tuner.stats import Sample

EVERY_ROW = np.ones(4000, bool)


@pytest.fixture
def target():
    return np.random.default_rng(0).normal(size=4000)


def noisy(target, *sizes):
    random = np.random.default_rng(1)
    return [target + random.normal(0, size, len(target)) for size in sizes]


def fits_of(predictions):
    return [Fit(name=name, predictions=each) for name, each in zip("abc", predictions, strict=False)]


def test_the_weights_are_the_best_that_add_up_to_one(target):
    sample = Sample(target, weight=np.linspace(0.1, 2, len(target)))
    predictions = np.array(noisy(target, 1, 2, 3))
    best = minimize(
        lambda weights: sample.mean(sample.squared_errors(weights @ predictions)),
        np.full(3, 1 / 3),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(sparse_weights(error_products(sample, predictions)), best.x, atol=1e-5)


@pytest.mark.parametrize("useless", ["a copy", "far worse", "wild"])
def test_a_member_that_adds_nothing_is_dropped(target, useless):
    good, other, bad = noisy(target, 1, 1, 60)
    third = {"a copy": good + 1e-3, "far worse": bad, "wild": np.append(good[:-1], 1e150)}[useless]
    blend = choose_blend(fits_of([good, other, third]), Sample(target), EVERY_ROW, METRICS["rmse"])
    assert blend.kind == "blend"
    assert list(blend.weights.values()) == pytest.approx([0.5, 0.5], abs=0.03)


def test_only_the_choosing_rows_count(target):
    first, second = noisy(target, 0.1, 0.1)
    first[:2000] += 50
    second[2000:] += 50
    blend = choose_blend(fits_of([first, second]), Sample(target), np.arange(4000) < 2000, METRICS["rmse"])
    assert (blend.kind, blend.weights) == ("b", {"b": 1.0})


def test_a_model_that_is_clearly_better_by_the_run_s_metric_wins(target):
    mostly_right = target + 20 * (np.arange(len(target)) % 100 == 0)
    fits = fits_of([mostly_right, *noisy(target, 2)])
    assert choose_blend(fits, Sample(target), EVERY_ROW, METRICS["rmse"]).kind == "blend"
    assert choose_blend(fits, Sample(target), EVERY_ROW, METRICS["mae"]).kind == "a"


def test_the_forest_alone_is_saved_when_asked_and_the_baselines_remain(quick_tune, noisy_table):
    frame = noisy_table(classes=False).assign(y=lambda table: 3 * table["x0"] + table["y"] / 10)
    alone, blended = (
        quick_tune(frame, forest={"iterations": 20}, tuning={"models": models}).summary
        for models in (["forest"], ["forest", "linear"])
    )
    assert alone["model"] == {"kind": "forest", "weights": {"forest": 1}}
    assert alone["scores"]["model"] == alone["scores"]["forest"] == blended["scores"]["forest"]
    assert set(alone["scores"]) == {"model", "forest", "default_forest", "linear", "constant"}
    assert blended["model"]["weights"]["linear"] > 0.9
