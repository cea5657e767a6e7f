import numpy as np
import pytest

from tuner.config import make_config
from tuner.errors import UserError
from tuner.resampling import plan_for
from tuner.table import load_table


def split_of(frame, data=None, **sections):
    config = make_config({"data": {"target": "y", **(data or {})}, **sections})
    return plan_for(load_table(config, frame), config)


def test_each_class_is_shared_out_alike(noisy_table):
    frame = noisy_table(1000).assign(y=["a"] * 900 + ["b"] * 100)
    split = split_of(frame, split={"validation": 0.3, "test": 0.1})
    assert np.bincount(split.part[:900]).tolist() == [540, 270, 90]
    assert np.bincount(split.part[900:]).tolist() == [60, 30, 10]


def test_the_seed_alone_decides(noisy_table):
    frame = noisy_table()
    assert np.array_equal(split_of(frame).part, split_of(frame).part)
    assert not np.array_equal(split_of(frame).part, split_of(frame, seed=2).part)


def test_a_class_of_one_row_trains_however_much_is_held_out(noisy_table):
    frame = noisy_table(100).assign(y=["a"] * 50 + ["b"] * 49 + ["c"])
    assert split_of(frame, split={"validation": 0.8}).train[-1]


def test_test_rows_are_held_out_only_when_validation_chooses(noisy_table):
    frame = noisy_table(200, classes=False)
    assert np.bincount(split_of(frame).part).tolist() == [150, 50]
    assert np.bincount(split_of(frame, tuning={"choose_on": "validation"}).part).tolist() == [120, 50, 30]


def test_groups_stay_whole_in_parts_and_folds(noisy_table):
    frame = noisy_table(600).assign(firm=np.random.default_rng(0).integers(0, 60, 600))
    split = split_of(frame, {"group": "firm"}, split={"folds": 4})
    assert frame.assign(part=split.part, fold=split.fold).groupby("firm")[["part", "fold"]].nunique().max().max() == 1
    assert split.test.mean() == pytest.approx(0.15, abs=0.04)


def test_folds_cover_the_training_rows_once(noisy_table):
    split = split_of(noisy_table(200), split={"folds": 5})
    assert np.array_equal(sum(held.astype(int) for _, held in split.folds), split.train)
    assert all(np.array_equal(train ^ held, split.train) for train, held in split.folds)
    assert np.ptp(np.bincount(split.fold)[1:]) <= 1


def test_held_out_rows_are_the_latest_and_no_time_is_divided(noisy_table):
    month = np.random.default_rng(0).integers(0, 24, 500)
    split = split_of(noisy_table(500).assign(month=month), {"time": "month"})
    assert month[split.train].max() < month[split.validation].min()
    assert month[split.validation].max() < month[split.test].min()


def test_folds_by_time_train_only_on_the_past(noisy_table):
    month = np.random.default_rng(0).integers(0, 24, 500)
    rotations = split_of(noisy_table(500).assign(month=month), {"time": "month"}, split={"folds": 3}).folds
    assert len(rotations) == 3
    assert all(month[train].max() < month[held].min() for train, held in rotations)


def test_a_column_can_say_the_parts(noisy_table):
    frame = noisy_table(90).assign(use=["train", "test", "validation"] * 30)
    assert split_of(frame, split={"column": "use"}).part.tolist() == [0, 2, 1] * 30


@pytest.mark.parametrize(
    ("data", "sections", "message"),
    [
        ({}, {"split": {"validation": 0.001}}, "split.validation of 0.001 holds out no row"),
        ({}, {"split": {"folds": 100}}, "split.folds is too many"),
        ({"time": "year"}, {}, "too few distinct times"),
        ({"time": "day"}, {}, "fewer than two values of 'y'"),
        ({}, {"split": {"column": "use"}, "tuning": {"choose_on": "validation"}}, "marks no row as validation"),
        ({"group": "year"}, {"split": {"column": "use"}}, "parts rows 1 and 2 of one group"),
    ],
)
def test_an_unusable_split_is_refused(noisy_table, data, sections, message):
    frame = noisy_table(40).assign(
        y=["a"] * 30 + ["b"] * 10, day=range(40), year=[1] * 20 + [2] * 20, use=["train", "test"] * 20
    )
    with pytest.raises(UserError, match=message):
        split_of(frame, data, **sections)
