import json

import numpy as np
import pytest

from forest import Column, Schema
from tuner.predict import training_profile
from tuner.predict.profile import TrainingProfile
from tuner.predict.shift import ShiftCounter, stability_index

SCHEMA = Schema(
    (
        Column("size", "numeric"),
        Column("mostly_one", "numeric"),
        Column("shop", "categorical", tuple(map(str, range(40)))),
    )
)


def draw(rng, rows, mean=0.0, ones=0.95, shops=40):
    return np.column_stack([rng.normal(mean, 1, rows), rng.random(rows) < ones, rng.integers(shops, size=rows)])


def profile_of(values, rows=None, **named):
    rows = np.ones(len(values), bool) if rows is None else rows
    return TrainingProfile.from_json(
        json.loads(json.dumps(training_profile(SCHEMA, values, rows, **named), allow_nan=False))
    )


def shifted(profile, values):
    counter = ShiftCounter(SCHEMA, profile)
    for chunk in np.array_split(values, 3):
        counter.add(chunk)
    return counter.shifted()


def test_only_training_rows_count_and_infinities_survive_json():
    values = np.array([[1, np.nan, 0], [np.inf, np.nan, 1], [-5, 1, np.nan]])
    profile = profile_of(values, np.array([True, True, False]))
    assert (profile.low[0], profile.high[0]) == (1, np.inf)
    assert profile.had_gaps.tolist() == [False, True, False]


def test_the_profile_does_not_grow_with_the_rows_or_link_their_cells():
    rng = np.random.default_rng(0)
    values, rows = draw(rng, 5000), np.ones(5000, bool)
    profile = training_profile(SCHEMA, values, rows)
    assert profile == training_profile(SCHEMA, rng.permuted(values, axis=0), rows)
    assert len(json.dumps(profile)) < 1000


def test_smearing_is_the_weighted_mean_of_the_exponentiated_residuals():
    values = np.zeros((3, 3))
    profile = profile_of(values, residuals=np.log([1, 5, np.nan]), weight=np.array([3.0, 1, 1]))
    assert np.exp(profile.log_smearing) == pytest.approx(2)
    assert np.isfinite(profile_of(values, residuals=np.array([1e9, 0, -1e9])).log_smearing)
    assert np.isnan(profile_of(values, residuals=np.full(3, np.nan)).log_smearing)


def test_the_stability_index_of_a_worked_example():
    assert stability_index(np.array([50, 50]), np.array([20, 80])) == pytest.approx(0.3 * np.log(4))


@pytest.mark.parametrize(
    ("change", "name"), [({"mean": 0.7}, "size"), ({"ones": 0.6}, "mostly_one"), ({"shops": 10}, "shop")]
)
def test_only_the_shifted_column_is_named(change, name):
    rng = np.random.default_rng(1)
    assert list(shifted(profile_of(draw(rng, 2000)), draw(rng, 1000, **change))) == [name]


def test_new_gaps_are_a_shift():
    rng = np.random.default_rng(2)
    values = draw(rng, 1000)
    values[:200, 0] = np.nan
    assert list(shifted(profile_of(draw(rng, 2000)), values)) == ["size"]


def test_small_files_raise_few_false_alarms():
    rng = np.random.default_rng(3)
    profile = profile_of(draw(rng, 300))
    assert sum(bool(shifted(profile, draw(rng, 60))) for _ in range(300)) <= 3
    assert shifted(profile, draw(rng, 10, mean=5)) is None
