import numpy as np
import pytest

from forest import BinnedTable, Dataset

RANDOM = np.random.default_rng(0)
LARGEST = np.finfo(float).max
COLUMNS = {
    "continuous": RANDOM.lognormal(size=4000),
    "mostly zeros": RANDOM.lognormal(size=4000) * (RANDOM.random(4000) < 0.2),
    "adjacent floats": 1 + RANDOM.integers(100, size=4000) * np.finfo(float).eps,
    "extremes": RANDOM.choice([-np.inf, -LARGEST, 0, 5e-324, LARGEST, np.inf, np.nan], 4000),
    "only infinities": RANDOM.choice([-np.inf, np.inf], 4000),
    "constant": np.ones(4000),
    "empty": np.full(4000, np.nan),
}


def binned(values, max_bins=255, **options):
    return BinnedTable.of(Dataset.encode(values[:, np.newaxis], np.zeros(len(values)), **options), max_bins)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("max_bins", [2, 16, 255])
def test_cuts_send_values_to_their_bins(name, max_bins):
    values = COLUMNS[name]
    table = binned(values, max_bins, train=np.arange(4000) < 3000)
    expected = np.where(np.isnan(values), 0, 1 + (values[:, np.newaxis] > table.cuts[0, 1:]).sum(axis=1))
    assert (table.bins[0] == expected).all()
    assert table.bins.max() < table.n_bins[0] <= max_bins + 1
    if (distinct := len(np.unique(values[:3000]))) <= max_bins:
        assert len(np.unique(table.bins[0, :3000])) == distinct


def test_a_common_value_leaves_the_bins_to_the_others():
    assert binned(COLUMNS["mostly zeros"]).n_bins[0] > 220


def test_rows_of_no_weight_place_no_cut():
    values, weight = COLUMNS["continuous"], np.arange(4000) % 2
    assert (binned(values, weight=weight).cuts == binned(values[1::2]).cuts).all()
