import json

import numpy as np
import pandas as pd
import pytest

from forest import Column, Schema
from tuner.stats import Sample
from tuner.stats.diagnostics import correlated, distribution, many_valued, partial_dependence, profiles
from tuner.task import task_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NUMBER = Column("x", "numeric")


def test_profiles_give_ranges_dates_and_the_commonest_levels():
    frame = pd.DataFrame(
        {
            "age": [30, np.nan, 21, np.inf],
            "day": pd.to_datetime(["2020-03-01", None, "1969-12-31", "2020-03-01"]),
            "town": ["b", "b", None, "a"],
            "blank": np.nan,
        }
    )
    schema = Schema.infer(frame)
    assert profiles(schema.matrix(frame), schema.columns) == [
        {"name": "age", "distinct": 3, "low": 21, "high": 30, "levels": []},
        {"name": "day", "distinct": 2, "low": "1969-12-31", "high": "2020-03-01", "levels": []},
        {"name": "town", "distinct": 2, "levels": ["b", "a"]},
        {"name": "blank", "distinct": 0, "levels": []},
    ]


def test_histograms_by_class_match_numpy_and_leave_out_a_far_value():
    random = np.random.default_rng(1)
    values = np.append(random.normal(size=998), [1e9, np.nan])
    sample = Sample(random.integers(2, size=1000), task_of(2), weight=np.tile([0.5, 1.5], 500))
    found = distribution(values, NUMBER, sample)
    assert (found["missing"], found["beyond"]) == (1, 1)
    for index, counts in enumerate(found["counts"]):
        rows = sample.target == index
        np.testing.assert_allclose(counts, np.histogram(values[rows], found["edges"], weights=sample.weight[rows])[0])


def test_the_target_by_level_is_weighted_and_gaps_are_a_level():
    sample = Sample(np.array([1.0, 5, 7, 9]), weight=np.array([3.0, 1, 1, 1]))
    found = distribution(np.array([0, 0, 1, np.nan]), NUMBER, sample)
    assert found["levels"] == ["0", "1", "(missing)"]
    assert found["mean"] == pytest.approx([2, 7, 9])
    assert found["quantiles"][0][2] == 1


def awkward_columns():
    random = np.random.default_rng(2)
    normal, levels = random.normal(size=500), tuple(f"level {index}" for index in range(40))
    yield from (
        (values, NUMBER)
        for values in (
            np.full(500, np.nan),
            np.ones(500),
            np.where(normal > 1.8, normal, 0),
            np.where(normal < -1.8, normal, 0),
            np.where(normal > 1, np.inf, normal),
            normal / 4 * 1e308,
            1 + np.arange(500) % 20 * 2.0**-52,
            16777216.5 + np.arange(500) % 3,
        )
    )
    yield np.where(normal > 1, np.nan, np.round(1.6e9 + normal * 1e7)), Column("x", "date")
    yield np.where(normal > 1, np.nan, random.integers(40, size=500)), Column("x", "categorical", levels)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize(("values", "column"), list(awkward_columns()))
def test_awkward_columns_account_for_every_row_in_plain_json(values, column, n_classes):
    sample = Sample(np.arange(500) % 2 if n_classes else np.arange(500.0), task_of(n_classes))
    found = distribution(values, column, sample)
    curve = partial_dependence(lambda rows: np.ones(len(rows)), values[:, None], 0, column, sample, np.ones(500, bool))
    json.dumps([found, curve], allow_nan=False)
    assert sum(found["rows"]) + found["missing"] + found["beyond"] == 500
    assert len(found["rows"]) == len(set(found["levels"] or found["edges"][1:])) <= 30


def test_partial_dependence_finds_the_weighted_curve_from_few_rows():
    random = np.random.default_rng(3)
    values = random.normal(size=(50_000, 2))
    whole = Sample(values[:, 1], weight=np.where(values[:, 1] > 0, 9.0, 1.0))
    asked = []

    def predict(rows):
        asked.append(len(rows))
        return rows[:, 0] ** 2 + rows[:, 1]

    found = partial_dependence(predict, values, 0, NUMBER, whole, np.ones(50_000, bool))
    expected = np.square(found["values"]) + whole.mean(values[:, 1])
    np.testing.assert_allclose(np.ravel(found["predictions"]), expected, atol=0.01)
    assert sum(asked) <= 4000


def test_partial_dependence_shows_the_effect_of_being_missing():
    values, whole, train = np.array([[0.0], [1], [np.nan]]), Sample(np.zeros(3)), np.ones(3, bool)
    numeric, categorical = (
        partial_dependence(lambda rows: np.isnan(rows[:, 0]) * 3.0, values, 0, column, whole, train)
        for column in (NUMBER, Column("x", "categorical", ("a", "b")))
    )
    assert numeric == {"values": [0, 1], "levels": None, "predictions": [[0], [0]], "missing": [3]}
    assert categorical == {"values": None, "levels": ["a", "b", "(missing)"], "predictions": [[0], [0], [3]]}


def test_many_valued_names_only_what_impurity_flatters():
    records = [{"name": name, "distinct": count} for name, count in [("sex", 2), ("zip", 900), ("income", 900)]]
    impurity = np.array([0.2, 0.8, 1.0])
    assert many_valued(records, {"impurity": impurity, "corrected": np.array([3.0, -0.1, 5.0])}) == ["zip"]
    assert many_valued(records, {"impurity": impurity}) == ["income", "zip"]


def test_correlated_groups_lead_with_the_most_important():
    first, second = np.random.default_rng(4).normal(size=(2, 500))
    gappy = np.where(second > 1.5, np.nan, -first)
    values = np.column_stack([first, second, np.exp(3 * first), gappy, np.ones(500), np.round(first) + 5])
    found = correlated(values, np.array([-1] * 5 + [10]), {"b": 1, "f": 5, "c": 2, "a": 0, "d": 3, "e": 4})
    assert found == [["c", "a", "d"]]
    chain = np.column_stack([np.cos(turn) * first + np.sin(turn) * second for turn in (0, 1.5, 1, 0.5)])
    assert correlated(chain, np.full(4, -1), dict(zip("abcd", range(4), strict=True))) == [["a", "b", "c", "d"]]
    assert correlated(values, np.full(6, 10), dict(zip("abcdef", range(6), strict=True))) == []
