import numpy as np
import pandas as pd
import pytest

from tuner.stats import Sample
from tuner.task import task_of
from tuner.warnings import repeat_warnings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CUSTOMER = np.repeat(np.arange(100), 12)


def repeats(values, whole, held_out=None, keys=None):
    if held_out is None:
        held_out = np.random.default_rng(99).random(len(whole)) < 0.25
    names, row_numbers = [f"x{index}" for index in range(values.shape[1])], np.arange(len(whole)) + 1
    return repeat_warnings(values, np.full(len(names), -1), names, whole, ~held_out, held_out, row_numbers, keys)


def customers(jitter, columns=5):
    random = np.random.default_rng(1)
    values = random.normal(size=(100, columns))[CUSTOMER] + random.normal(0, jitter, (1200, columns))
    return values, random.integers(2, size=100)[CUSTOMER]


@pytest.mark.parametrize(("jitter", "columns"), [(0, 5), (1e-6, 2), (0.01, 2), (0.01, 3), (0.1, 5), (0.2, 80)])
def test_customers_split_across_the_parts(jitter, columns):
    values, target = customers(jitter, columns)
    (warning,) = repeats(values, Sample(target, task_of(2)))
    assert warning.code == "repeated_rows"
    assert "data.group" in warning.message
    assert len(warning.rows) == 3


def test_customers_with_fixed_codes_and_drifting_amounts():
    values, target = customers(0.02, columns=3)
    codes = np.random.default_rng(2).integers(3, size=(100, 5))[CUSTOMER]
    assert len(repeats(np.hstack([values, codes]), Sample(target, task_of(2)))) == 1


def test_customers_flatter_out_of_bag_figures_too():
    values, target = customers(0.01)
    (warning,) = repeats(values, Sample(target, task_of(2)), held_out=np.zeros(1200, bool))
    assert "out-of-bag" in warning.message


@pytest.mark.parametrize("held_out", [CUSTOMER % 4 == 0, CUSTOMER < 0])
def test_customers_kept_together_raise_no_alarm(held_out):
    values, target = customers(0.01)
    assert (
        repeats(values, Sample(target, task_of(2), group=CUSTOMER), held_out, {"customer": pd.Series(CUSTOMER)}) == []
    )


def test_a_key_among_the_predictors_is_named():
    values, target = customers(0.01)
    (warning,) = repeats(np.column_stack([values, CUSTOMER]), Sample(target, task_of(2)))
    assert warning.columns == ("x5",)


def test_a_repeated_key_is_named_but_blank_keys_do_not_match():
    values, target = customers(5)
    keys = {"customer": pd.Series(CUSTOMER).astype(str), "note": pd.Series([None] * 1200)}
    (warning,) = repeats(values, Sample(target, task_of(2)), keys=keys)
    assert (warning.code, warning.columns) == ("repeated_keys", ("customer",))


def test_a_batch_pasted_twice_is_found_despite_gaps():
    random = np.random.default_rng(2)
    rows = np.append(np.arange(2000), np.arange(150))
    values = np.where(random.random((2000, 6)) < 0.2, np.nan, random.normal(size=(2000, 6)))
    (warning,) = repeats(values[rows], Sample(random.normal(size=2000)[rows]))
    assert "exactly" in warning.message
    assert all(rows[number - 1] < 150 for number in warning.rows)


@pytest.mark.parametrize("rows", [8, 60, 2000])
@pytest.mark.parametrize(("continuous", "discrete"), [(1, 0), (2, 0), (10, 0), (0, 3), (0, 8), (1, 4)])
def test_independent_rows_that_happen_to_be_alike_raise_no_alarm(rows, continuous, discrete):
    random = np.random.default_rng(3)
    values = np.hstack([random.normal(size=(rows, continuous)), random.integers(3, size=(rows, discrete))])
    values += np.round(values[:, :1])  # columns that go together coincide more often than shuffled ones
    signal = values.sum(axis=1) + random.normal(0, 0.5, rows)
    assert repeats(values, Sample(signal)) == []
    assert repeats(values, Sample((signal > np.median(signal)).astype(int), task_of(2))) == []
