import pytest

ONE_SETTING = {"numvars": 2, "lsize": 1}


def test_auto_grows_until_the_curve_is_level(quick_tune, noisy_table):
    run = quick_tune(noisy_table(600), forest=ONE_SETTING)
    last = run.iterations.iloc[-1]
    assert 50 <= last["iterations"] < 1000
    # An out-of-bag row has 37% of the trees, so it is 1 / 0.37 times as far from the limit as the 0.75% allowed.
    assert 0 < last["oob"] / last["oob_endless"] - 1 < 0.0075 / 0.35
    assert run.summary["chosen"]["iterations"] >= last["iterations"]


def test_a_point_is_the_forest_of_that_size(quick_tune, noisy_table):
    frame = noisy_table()
    curve = quick_tune(frame, forest={"iterations": [3, 25, 60], **ONE_SETTING}).iterations.set_index("iterations")
    alone = quick_tune(frame, forest={"iterations": 25, **ONE_SETTING}).summary
    assert curve.loc[25, "oob"] == alone["scores"]["forest"]["oob"]["brier"]
    assert curve.loc[3, "oob_rows"] < curve.loc[60, "oob_rows"] == alone["rows"]["train"]


@pytest.mark.parametrize(
    ("keys", "swept", "final"),
    [({}, 14, 14), ({"tuning": {"keep_iterations": 6}}, 6, 14), ({"final": {"iterations": 9}}, 14, 9)],
)
def test_one_value_sizes_every_forest_that_has_no_size_of_its_own(quick_tune, noisy_table, keys, swept, final):
    run = quick_tune(noisy_table(), forest={"iterations": 14, "lsize": 5}, **keys)
    assert run.iterations["iterations"].max() == 14
    assert run.numvars["trees"].max() == swept
    assert run.summary["chosen"]["iterations"] == len(run.model.trees) == final


def test_the_untuned_forest_is_the_same_whether_or_not_it_continues_the_curve(quick_tune, noisy_table):
    runs = [quick_tune(noisy_table(), forest={"iterations": 10, "numvars": 2, "lsize": lsize}) for lsize in (1, 5)]
    assert runs[0].summary["scores"]["default_forest"] == runs[1].summary["scores"]["default_forest"]
