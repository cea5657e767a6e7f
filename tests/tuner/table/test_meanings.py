"""Ids, codes, orders and gaps, from the table to the saved model."""

import numpy as np
import pandas as pd
import pytest

import forest
from tuner.errors import UserError

SIZES = pd.CategoricalDtype(["small", "medium", "large", "huge"], ordered=True)


def test_a_name_alone_leaves_out_no_measurement(read):
    random = np.random.default_rng(0)
    used = [
        "ref_price",
        "price_ref",
        "key_rate",
        "serialCost",
        "id_amount",
        "cell_number",
        "lines_of_code",
        "sum_per_id",
    ]
    frame = pd.DataFrame({name: 100_000 + random.choice(800_000, 60, replace=False) for name in [*used, "user_id"]})
    table = read(frame.assign(account_no=frame["user_id"] + 40_000_000, y=frame["ref_price"] / 7))
    assert list(table.predictors) == used
    assert [column.name for column in table.left_out] == ["user_id", "account_no"]


def test_codes_that_differ_in_their_zeros_stay_apart(read_column, score):
    table = read_column(["250", "250.0", "250.00", "3", "4.0"], categorical="x")
    assert table.predictors["x"].tolist() == ["250", "250.0", "250.00", "3", "4"]
    later = score(table, "x,z\n250.00,1\n250.0,1\n3.0,1\n3,1\n4,1\n")
    assert later.predictors["x"].tolist() == ["250.00", "250.0", "3", "3", "4"]
    assert read_column(["250", "250.0", "250.0"], categorical="x", where={"x": ["250.0"]}).row_numbers.tolist() == [
        2,
        3,
    ]


def test_a_numeric_target_has_one_class_for_each_number(read):
    assert read("x,y\n1,0\n2,1\n3,1.0\n").task.classes == ("0", "1")


@pytest.mark.parametrize("kind", ["frame", "parquet"])
@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(["large", "small", "medium"], dtype=SIZES),
        pd.Series(pd.Categorical([1, 10, 5], [10, 5, 1, 0], ordered=True)),
        pd.Series(pd.cut([11, 1, 5], [0, 2, 10, 20, 30])),
    ],
    ids=["words", "numbers", "intervals"],
)
def test_an_ordered_categorical_keeps_its_order(read, tmp_path, cells, kind):
    frame = pd.DataFrame({"x": cells, "y": ["a", "b", "a"]})
    if kind == "parquet":
        frame.astype({"x": cells.dtype}).assign(x=cells.cat.rename_categories(str)).to_parquet(tmp_path / "t.parquet")
    table = read(frame if kind == "frame" else tmp_path / "t.parquet")
    schema = forest.Schema.infer(table.predictors)
    assert schema.level_counts.tolist() == [-1]
    assert schema.matrix(table.predictors)[:, 0].tolist() == schema.matrix(frame)[:, 0].tolist() == [2, 0, 1]
    assert not read(frame, categorical="x").predictors["x"].cat.ordered


def test_a_run_uses_the_order_for_a_level_that_no_row_had(quick_tune):
    sizes = pd.Series(["small", "medium", "large"] * 30, dtype=SIZES)
    run = quick_tune(pd.DataFrame({"size": sizes, "y": 10.5 * sizes.cat.codes}))
    scored = run.predict(pd.DataFrame({"size": ["small", "large", "huge", "odd"]}))
    assert scored["prediction"][:3].tolist() == pytest.approx([0, 21, 21])
    assert "unseen" in scored["flags"][3]


def test_rows_dropped_for_a_class_named_na_are_a_warning(quick_tune, read):
    frame = pd.DataFrame({"x": np.arange(90) % 7, "y": ["NA", "low", "high"] * 30})
    (warning,) = [found for found in quick_tune(frame).summary["warnings"] if found["code"] == "dropped_class"]
    assert "30 of 90 rows were dropped" in warning["message"]
    assert "data.categorical" in warning["message"]
    kept = read(frame.to_csv(index=False), categorical="y")
    assert (kept.task.classes, len(kept), kept.target_warning) == (("NA", "high", "low"), 90, "")
    assert not read(frame, missing=["NA"]).target_warning
    with pytest.raises(UserError, match=r"only one class.*data\.categorical"):
        read(frame[frame["y"] != "high"])


def test_the_saved_model_reads_missing_codes_and_zones_as_the_run_does(quick_tune):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "n": random.choice([-9, 1, 2, 3], 200),
            "t": random.choice(["?", "1.5", "2.5", "-9.0"], 200),
            "c": random.choice(["?", "a", "b", "-9"], 200),
            "d": pd.to_datetime(random.choice(["1900-01-01", "2024-01-01", "2024-02-01"], 200)),
            "zoned": pd.date_range("2024-01-01", periods=200, freq="h", tz="Asia/Tokyo"),
        }
    )
    gaps = frame["n"].eq(-9) * 1 + frame["t"].eq("?") + frame["c"].eq("?") + frame["d"].dt.year.eq(1900)
    frame["y"] = 10 * gaps + frame["n"] + np.arange(200) / 10
    run = quick_tune(frame, data={"missing": [-9, "?", "1900-01-01"]})
    model = forest.Model.load(run.folder / "model.npz")
    np.testing.assert_array_equal(model.predict(frame), run.predict(frame)["prediction"])
    with pytest.raises(ValueError, match="'zoned' had a time zone"):
        model.predict(frame.assign(zoned=frame["zoned"].dt.tz_localize(None)))
