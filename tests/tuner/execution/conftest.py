import numpy as np
import pytest

from forest import Dataset
from tuner.execution import checkpoints


@pytest.fixture(scope="session")
def dataset():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 6))
    return Dataset.encode(values, values[:, 0] + rng.normal(size=3000), train=np.arange(3000) < 2000)


@pytest.fixture
def eager_checkpoints(monkeypatch):
    """Runs of a second then save as often as runs of minutes do."""
    monkeypatch.setattr(checkpoints, "SECONDS_AT_RISK", 0.02)
    monkeypatch.setattr(checkpoints, "SECONDS_NEVER_SAVED", 0.0)


@pytest.fixture(scope="session")
def same_bits():
    def same(one, other):
        ours, theirs = one.arrays(), other.arrays()
        return ours.keys() == theirs.keys() and all(ours[name].tobytes() == theirs[name].tobytes() for name in ours)

    return same
