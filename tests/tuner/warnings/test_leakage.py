import numpy as np
import pytest
from sklearn import datasets

from benchmarks.tables import load
from forest import Schema
from tuner.config import make_config
from tuner.stats import Sample
from tuner.table import load_table
from tuner.task import task_of
from tuner.warnings import leak_warnings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def leaks(column, whole, levels=-1, held_share=0.25):
    random = np.random.default_rng(99)
    values = np.column_stack([random.normal(size=len(whole)), column])
    held_out = random.random(len(whole)) < held_share
    return leak_warnings(values, np.array([-1, levels]), ["noise", "suspect"], whole, ~held_out, held_out)


def named(warnings):
    return [name for warning in warnings for name in warning.columns]


@pytest.mark.parametrize("held_share", [0, 0.25])
def test_an_amount_filled_in_only_for_defaulters(held_share):
    random = np.random.default_rng(1)
    target = np.sort(random.random(600) < 0.2).astype(int)
    (warning,) = leaks(
        np.where(target, random.exponential(size=600), np.nan), Sample(target, task_of(2)), held_share=held_share
    )
    assert (warning.code, warning.columns) == ("leakage", ("suspect",))
    assert "whether it is missing removes 100%" in warning.message


def test_a_threshold_that_makes_a_very_rare_class():
    column = np.random.default_rng(2).normal(size=300_000)
    assert named(leaks(column, Sample((column > 3.3).astype(int), task_of(2)))) == ["suspect"]


def test_a_category_that_codes_one_of_many_classes():
    level = np.random.default_rng(3).integers(200, size=4000)
    assert named(leaks(level, Sample(level % 26, task_of(26)), levels=200)) == ["suspect"]


@pytest.mark.parametrize("shape", [lambda x: x, np.square, np.cos, lambda x: 1e9 + x])
def test_any_function_of_one_number(shape):
    column = np.random.default_rng(4).normal(size=1000)
    assert named(leaks(column, Sample(shape(column)))) == ["suspect"]


def test_a_copy_of_a_target_with_a_long_tail():
    target = np.random.default_rng(5).lognormal(0, 3, 1000)
    assert named(leaks(target / 12, Sample(target))) == ["suspect"]


@pytest.mark.parametrize(("explained", "expected"), [(0.81, []), (0.89, ["suspect"])])
def test_the_line_is_drawn_at_85_percent(explained, expected):
    column, noise = np.random.default_rng(6).normal(size=(2, 5000))
    assert named(leaks(column, Sample(column * explained**0.5 + noise * (1 - explained) ** 0.5))) == expected


def test_ids_blanks_and_constants_in_a_sorted_file_are_no_leak():
    whole = Sample(np.arange(400) // 200, task_of(2))
    assert leaks(np.arange(400), whole, levels=400) == []
    assert leaks(np.full(400, np.nan), whole) == leaks(np.ones(400), whole) == []


def test_many_leaks_share_one_warning():
    target = np.arange(200.0)
    train = np.arange(200) % 4 > 0
    (warning,) = leak_warnings(np.tile(target, (9, 1)).T, np.full(9, -1), "abcdefghi", Sample(target), train, ~train)
    assert len(warning.columns) == 9
    assert "4 more" in warning.message


def assert_no_leak(values, target, n_classes, seeds):
    names, level_counts = list(map(str, range(values.shape[1]))), np.full(values.shape[1], -1)
    for seed in range(seeds):
        train = np.random.default_rng(seed).random(len(target)) < 0.75
        assert leak_warnings(values, level_counts, names, Sample(target, task_of(n_classes)), train, ~train, seed) == []


@pytest.mark.parametrize(("name", "n_classes"), [("breast_cancer", 2), ("wine", 3), ("digits", 10), ("diabetes", 0)])
def test_the_bundled_examples_raise_no_alarm(name, n_classes):
    assert_no_leak(*getattr(datasets, f"load_{name}")(return_X_y=True), n_classes, seeds=15)


@pytest.mark.parametrize("name", ["credit", "news"])
def test_the_study_tables_raise_no_alarm(name, data_folder):
    table = load(name)
    assert_no_leak(table.plain_matrix(), table.target, table.n_classes, seeds=1)


def test_the_titanics_recovered_bodies(data_folder):
    table = load_table(
        make_config({"data": {"path": data_folder / "titanic3.xls", "target": "survived", "exclude": ["boat"]}})
    )
    schema, values = Schema.read(table.predictors)
    train = np.arange(len(table)) % 4 > 0
    assert named(leak_warnings(values, schema.level_counts, schema.names, table.sample, train, ~train)) == ["body"]


def test_weights_too_far_apart_to_add_hide_no_leak():
    random = np.random.default_rng(1)
    target, weight = random.normal(size=300), 10.0 ** random.integers(-12, 12, 300)
    assert named(leaks(target.round(2), Sample(target, task_of(0), weight))) == ["suspect"]


def test_a_column_filled_for_only_some_of_one_class():
    random = np.random.default_rng(7)
    died, is_found = random.random(1300) < 0.62, random.random(1300) < 0.15
    whole = Sample(died.astype(int), task_of(("lived", "died")))
    (warning,) = leaks(np.where(died & is_found, random.random(1300), np.nan), whole)
    assert "“suspect” may give the target away: it is filled only in rows of class “died”" in warning.message
    assert leaks(np.where(is_found, random.random(1300), np.nan), whole) == []
    assert leaks(np.where(died & (np.arange(1300) < 20), 1.0, np.nan), whole) == []  # so few could be chance


@pytest.mark.parametrize("columns", [5, 3000])
@pytest.mark.parametrize(
    ("operation", "formula"),
    [
        ("difference", lambda a, b: a - b),
        ("difference", lambda a, b: (a - b) / 86_400),
        ("sum", lambda a, b: a + b),
        ("product", lambda a, b: (a * b).round(2)),
        ("ratio", lambda a, b: (100 * a / b).round(1)),
    ],
)
def test_a_target_made_of_two_columns(columns, operation, formula):
    random = np.random.default_rng(8)
    values, train = random.uniform(5, 20, (200, columns)).round(2), np.arange(200) % 4 > 0
    values[:, 2] = values[:, 0]

    def found(target):
        return leak_warnings(
            values, np.full(columns, -1), list(map(str, range(columns))), Sample(target), train, ~train
        )

    target = formula(values[:, 4], values[:, 1])
    (warning,) = found(target)
    assert sorted(warning.columns) == ["1", "4"]
    assert f"it is their {operation}" in warning.message
    assert found(target + random.normal(0, 0.2 * target.std(), 200)) == []
