import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from forest import RandomForestRegressor
from forest.schema import Column

STEPS = range(12)
ORDERED = {
    "ordered": pd.Categorical(list("lkjihgfedcba"), list("lkjihgfedcba"), ordered=True),
    "ordered numbers": pd.Categorical(STEPS[::-1], STEPS[::-1], ordered=True),
    "period": pd.period_range("2023Q1", periods=12, freq="Q"),
    "period objects": pd.period_range("2023-01", periods=12, freq="M").astype(object),
    "time": [datetime.time(step, 30) for step in STEPS],
    "timedelta": [datetime.timedelta(hours=5 * step) for step in STEPS],
    "decimal": [Decimal(step) / 4 for step in STEPS],
    "decimal and whole": [Decimal(step) if step % 2 else step for step in STEPS],
}
ORDERED |= {
    f"arrow {name}": pd.arrays.ArrowExtensionArray(pa.array(ORDERED[name])) for name in ("time", "timedelta", "decimal")
}


@pytest.mark.parametrize("name", ORDERED)
def test_a_value_that_no_row_had_is_scored_as_its_neighbours_are(name):
    X, y = pd.DataFrame({"x": ORDERED[name]}), np.repeat([0.0, 1.0], 6)
    rows = np.tile(np.arange(2, 10), 10)
    model = RandomForestRegressor(10, random_state=0).fit(X.iloc[rows], y[rows])
    assert model.predict(X).tolist() == y.tolist()
    with_gap = X["x"].where(X.index > 0)
    assert np.isnan(Column.read("x", with_gap)[1]).tolist() == [True] + [False] * 11


@pytest.mark.parametrize(("fitted", "scored"), [("Asia/Tokyo", None), (None, "UTC")])
def test_times_have_a_zone_in_both_tables_or_in_neither(fitted, scored):
    times = pd.Series(pd.date_range("2024-03-01", periods=6, freq="h"))
    model = RandomForestRegressor(2).fit(times.dt.tz_localize(fitted).to_frame("x"), np.arange(6))
    with pytest.raises(ValueError, match=r"'x' had (a|no) time zone"):
        model.predict(times.dt.tz_localize(scored).to_frame("x"))


def test_a_column_is_saved_whole():
    column = Column("x", "date", zoned=False, timezone="Asia/Tokyo", missing=("1900-01-01",))
    assert Column.from_json(column.as_json()) == column
