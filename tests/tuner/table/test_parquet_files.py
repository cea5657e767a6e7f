import datetime

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

FRAME = pd.DataFrame(
    {
        "code": pd.Categorical([30, 10, None, 20, 10, 30]),
        "grade": pd.Categorical([3, 1, 2, 2, 1, 3], ordered=True),
        "size": pd.Categorical(list("SLMSLM"), list("SML"), ordered=True),
        "month": pd.PeriodIndex(["2024-01", None, "2024-03", "2023-01", "2024-01", "2022-07"], freq="M"),
        "quarter": pd.period_range("2020Q1", periods=6, freq="Q-MAR"),
        "band": pd.arrays.IntervalArray.from_tuples([(0, 1), (1, 2)] * 3),
        "y": list("ababab"),
    }
)
INDEXES = [
    pd.Index([7, 3, 9, 1, 4, 2], name="key"),
    pd.RangeIndex(10, 22, 2, name="key"),
    pd.MultiIndex.from_arrays([list("uvwxyz"), [5, 5, 6, 6, 8, 8]], names=["key", "wave"]),
]


@pytest.mark.parametrize("index", INDEXES, ids=["numbers", "range", "two levels"])
def test_a_file_saved_by_pandas_reads_as_its_frame(read, score, tmp_path, index):
    frame, path = FRAME.set_axis(index), tmp_path / "t.parquet"
    frame.to_parquet(path)
    expected, table = read(frame), read(path)
    assert not {"key", "wave"} & set(table.predictors)
    assert table.predictors["code"].dtype == "category"
    pd.testing.assert_frame_equal(table.predictors, expected.predictors)
    pd.testing.assert_frame_equal(score(expected, path).predictors, score(expected, frame).predictors)

    named = read(path, id="key")
    assert named.ids.tolist() == score(named, path).ids.tolist() == index.get_level_values("key").astype(str).tolist()


def test_int96_stamps_far_from_today(read, score, tmp_path):
    stamps = [datetime.datetime(9999, 12, 31, 23, 59, 59), datetime.datetime(1, 1, 1), datetime.datetime(2024, 3, 1)]
    path = tmp_path / "t.parquet"
    columns = pa.table({"x": stamps, "y": list("aba")})
    parquet.write_table(columns, path, use_deprecated_int96_timestamps=True, store_schema=False)
    table = read(path)
    assert table.predictors["x"].tolist() == score(table, path).predictors["x"].tolist() == stamps
