import numpy as np
import pytest

from forest.encoding import Codes

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "few whole numbers": lambda rows: RANDOM.integers(-3, 4, rows) * 2.0,
    "all the whole numbers that fit": lambda rows: RANDOM.permutation(rows) - 5.0,
    "wide whole numbers": lambda rows: RANDOM.integers(0, 10**9, rows) * 1.0,
    "huge neighbours": lambda rows: 2.0**54 + 4 * RANDOM.integers(0, 9, rows),
    "neighbours in the last bits": lambda rows: 1 + RANDOM.integers(0, 99, rows) * 2.0**-52,
    "whole but for the last": lambda rows: np.append(RANDOM.integers(0, 3, rows - 1), 0.5),
    "signed zeros and gaps": lambda rows: RANDOM.choice([0.0, -0.0, 1, np.nan, -np.nan], rows),
    "infinities": lambda rows: RANDOM.choice([np.inf, -np.inf, 1, -2.5, np.nan, -np.nan], rows),
    "only infinity": lambda rows: np.full(rows, np.inf),
    "blank": lambda rows: np.full(rows, np.nan),
    "continuous": lambda rows: RANDOM.normal(size=rows),
}


@pytest.mark.parametrize("rows", [1, 255, 256, 3000, 65_536])
def test_codes_are_ranks_among_the_distinct_values(rows):
    values = np.column_stack([make(rows) for make in COLUMNS.values()])
    codes = Codes.of(values, np.full(len(COLUMNS), -1), threads=2)
    for name, column, found, start, size in zip(
        COLUMNS, values.T, codes.matrix, codes.value_starts, codes.sizes, strict=True
    ):
        distinct = np.unique(column[~np.isnan(column)])
        np.testing.assert_array_equal(codes.values[start : start + size], [np.nan, *distinct], name)
        np.testing.assert_array_equal(found, np.where(np.isnan(column), 0, distinct.searchsorted(column) + 1), name)


def test_a_levels_code_does_not_depend_on_which_levels_are_present():
    values = np.array([[0, 4], [1, np.nan], [2, 1], [np.nan, 5]])
    assert Codes.of(values, np.array([3, 5]), threads=1).matrix.tolist() == [[1, 2, 3, 0], [5, 0, 2, 6]]


@pytest.mark.parametrize("wrong", [-1, 0.5, 4, np.inf])
def test_what_is_not_a_levels_index_is_refused(wrong):
    with pytest.raises(ValueError, match="whole numbers from 0 to 3"):
        Codes.of(np.array([[0.0], [wrong]]), np.array([3]), threads=1)
