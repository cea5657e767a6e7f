from dataclasses import replace

import numpy as np
import pytest

from forest import Settings, grow
from forest.settings import for_kernels
from tests.forest.plain_forest import mixed_table


@pytest.mark.parametrize(
    "wrong",
    [
        {"numvars": 0},
        {"variance": float("nan")},
        {"criterion": "twoing"},
        {"min_weight_fraction_leaf": 0.6},
        {"class_weight": (1.0, -1.0)},
        {"sample_fraction": 1.5, "replace": False},
    ],
    ids=str,
)
def test_a_value_out_of_range_is_refused_by_name(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must be"):
        replace(Settings(1), **wrong)


@pytest.mark.parametrize(
    ("n_classes", "setting"),
    [(0, {"criterion": "gini"}), (0, {"combine": "vote"}), (2, {"criterion": "squared_error"}), (2, {"variance": 0.1})],
)
def test_a_setting_of_the_other_task_is_refused_by_name(n_classes, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} .* is for"):
        grow(mixed_table(n_classes), Settings(1, **setting), range(1))


def test_kernels_get_the_same_types_however_a_value_is_given():
    given = for_kernels(Settings(1, min_leaf=np.int8(3), max_leaves=10**30, min_gain=0, criterion=np.str_("entropy")))
    assert list(map(type, given)) == list(map(type, for_kernels(Settings(1))))
    assert (given.min_leaf, given.max_leaves, given.criterion_entropy, given.criterion_gini) == (3, 2**31 - 1, 1, 0)
