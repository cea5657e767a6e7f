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
        {"splitter": "worst"},
        {"monotone": (2, 0)},
        {"unweighted_leaves": True, "class_weight": "balanced_subsample"},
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


def test_the_optional_settings_share_one_version_of_the_grower_and_are_absent_from_the_other():
    optional = [{"splitter": "random"}, {"criterion": "poisson"}, {"monotone": (-1,)}]
    assert len({tuple(map(type, for_kernels(Settings(1, **each)))) for each in optional}) == 1
    assert for_kernels(Settings(1, monotone=(0, 0))).monotone is None


@pytest.mark.parametrize(
    ("n_classes", "setting", "message"),
    [
        (0, {"criterion": "poisson"}, "a target of at least 0, but it goes down to -"),
        (0, {"monotone": (1, 0)}, "each of 5 columns"),
        (0, {"monotone": (0, 0, 0, 1, 0)}, "column 3 is categorical"),
        (3, {"monotone": (1, 0, 0, 0, 0)}, "more than two classes"),
    ],
)
def test_a_setting_that_does_not_suit_the_table_is_refused(n_classes, setting, message):
    with pytest.raises(ValueError, match=message):
        grow(mixed_table(n_classes), Settings(1, **setting), range(1))
