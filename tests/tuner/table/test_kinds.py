import datetime
import decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tuner.errors import UserError

AMOUNTS = [str(round(1.37 * number**2, 2)) for number in range(40)]


def values(table, name="x"):
    return [None if pd.isna(value) else value for value in table.predictors[name]]


def test_na_is_a_level_among_words_and_a_gap_among_numbers(read):
    table = read("region,x,y\nNA,3,a\nEU,NA,b\nNA,.,a\n,4,b\n")
    assert values(table, "region") == ["NA", "EU", "NA", None]
    assert values(table) == [3, None, None, 4]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "12", "1,234,567.5"], ",", [1234, 12, 1234567.5]),
        (["1.234", "12", "0,5"], ";", [1234, 12, 0.5]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["1.234", "2.125"], "\t", [1.234, 2.125]),
        (["1'234.50", "CHF 12"], ";", [1234.5, 12]),
        (["12,34,567", "1,000"], ",", [1234567, 1000]),
        (["-$5", "$-6", "($7.50)", "−8", "+9"], ",", [-5, -6, -7.5, -8, 9]),
        (["12.3%", "0", "100 %"], ",", [0.123, 0, 1]),
        (["TRUE", "false", "NA"], ",", [1, 0, None]),
        (["inf", "-Infinity", "$1", "#DIV/0!", ".a"], ",", [np.inf, -np.inf, 1, None, None]),
        (["12:30", "0:00:05"], ",", [45000, 5]),
        (["16777217", "0.1000000000000001"], ",", [16777217, 0.1000000000000001]),
    ],
)
def test_numbers_as_people_write_them(read_column, cells, separator, expected):
    assert values(read_column(cells, separator)) == expected


@pytest.mark.parametrize(("cell", "separator"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_a_mark_that_reads_both_ways_needs_the_key(read_column, cell, separator):
    with pytest.raises(UserError, match=rf"'x'.*'{cell}'.*data\.decimal"):
        read_column([cell, "12"], separator)
    other = "," if "." in cell else "."
    assert values(read_column([cell, "12"], separator, decimal=cell[1])) == [1.234, 12]
    assert values(read_column([cell, "12"], separator, decimal=other)) == [1234, 12]


def test_another_column_settles_the_mark(read):
    assert values(read("x;rate;y\n1.234;0,5;a\n12;1,25;b\n")) == [1234, 12]


@pytest.mark.parametrize("slip", ["1O5", "12,5", "about 7", "1.2.3", "5%", "?", "10²"])
@pytest.mark.parametrize("row", [1, 17, 40])
def test_a_typing_slip_is_named(read_column, slip, row):
    cells = [*AMOUNTS[: row - 1], slip, *AMOUNTS[row:]]
    with pytest.raises(UserError, match=f"data row {row}, column 'x'") as caught:
        read_column(cells)
    assert repr(slip) in str(caught.value)
    assert values(read_column(cells, missing=[slip]))[row - 1] is None


def test_a_frequent_unknown_code_among_amounts_is_named(read_column):
    with pytest.raises(UserError, match=r"'unknown' is not a number.*data\.missing"):
        read_column(AMOUNTS + ["unknown"] * 60)


def test_two_currencies_are_not_one_amount(read_column):
    with pytest.raises(UserError, match="'€7'"):
        read_column(["$5", "$6", "€7", "$8"])


def test_codes_that_mix_numbers_and_text_are_categories_with_a_note(read_column):
    table = read_column(["0", "1", "2", "3+"] * 10)
    assert table.predictors["x"].cat.categories.tolist() == ["0", "1", "2", "3+"]
    assert "'3+'" in table.notes[0]


def test_levels_that_differ_in_case_stay_apart_with_a_note(read_column):
    table = read_column(["web", "Web ", "shop"])
    assert values(table) == ["web", "Web", "shop"]
    assert "both 'Web' and 'web'" in table.notes[0]


def test_all_unreadable_columns_are_reported_together(read):
    with pytest.raises(UserError, match=r"(?s)2 problems.*'1x'.*'2x'"):
        read("a,b,y\n1,1,u\n1x,2,v\n3,2x,u\n4,4,v\n")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024/1/31", "2024-01-31"),
        ("01.02.2024", "2024-02-01"),
        ("31-Jan-99", "1999-01-31"),
        ("3. März 2024", "2024-03-03"),
        ("Wed, 31 Jan 2024 1:05 pm", "2024-01-31 13:05"),
        ("2024-01-31T23:30:00.25-02:00", "2024-02-01 01:30:00.25"),
        ("31JAN2024:10:00:00", "2024-01-31 10:00"),
        ("2024m3", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("1583-01-01", "1583-01-01"),
    ],
)
def test_dates_as_people_write_them(read_column, cell, expected):
    assert values(read_column([cell, "2020-05-06", "NA"])) == [pd.Timestamp(expected), pd.Timestamp("2020-05-06"), None]


def test_dates_that_read_both_ways_need_the_key(read_column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(UserError, match=r"'01/02/2024'.*data\.dayfirst"):
        read_column(cells)
    assert values(read_column(cells, dayfirst=True))[0] == pd.Timestamp("2024-02-01")
    assert values(read_column(cells, dayfirst=False))[0] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("slip", ["30/02/2024", "01/13/2024", "soon"])
def test_a_date_that_cannot_be_is_named(read_column, slip):
    with pytest.raises(UserError, match=f"data row 3, column 'x': '{slip}' is not a date"):
        read_column(["13/01/2024", "14/01/2024", slip, "01/02/2024"])


def test_version_numbers_and_month_names_are_not_dates(read_column):
    assert values(read_column(["1.2.10", "1.3.11"])) == ["1.2.10", "1.3.11"]
    assert values(read_column(["may", "jun"])) == ["may", "jun"]


def test_stata_codes_are_modelled_and_labels_shown(read, tmp_path):
    frame = pd.DataFrame({"job": [1, 7, 8, "a", 1], "age": [30, 99, "z", 41, 52], "y": [0, 1, 0, 1, 0]})
    pyreadstat.write_dta(
        frame,
        tmp_path / "t.dta",
        column_labels={"age": "Age in years"},
        variable_value_labels={
            "job": {1: "Clerk", 7: "Other", 8: "Other"},
            "age": {99: "Refused"},
            "y": {0: "B", 1: "A"},
        },
        missing_user_values={"job": ["a"], "age": ["z"]},
    )
    table = read(tmp_path / "t.dta")
    assert values(table, "job") == ["Clerk", "Other (7)", "Other (8)", None, "Clerk"]
    assert values(table, "age") == [30, 99, None, 41, 52]
    assert (table.variable_labels, table.value_labels["age"]) == ({"age": "Age in years"}, {"99": "Refused"})
    assert table.task.classes[table.task.event] == "A" == table.task.classes[table.task.class_index("1")]
    assert values(read(tmp_path / "t.dta", missing={"age": "Refused"}), "age")[1] is None
    for job in ("1", "clerk"):
        assert read(tmp_path / "t.dta", where={"job": [job, "7"]}).row_numbers.tolist() == [1, 2, 5]


def test_the_many_types_of_a_dataframe(read):
    columns = {
        "flag": ([True, False], [1, 0]),
        "coded": (pd.Categorical([10, 2]), ["10", "2"]),
        "bands": (pd.cut([1, 5], [0, 2, 9]), ["(0, 2]", "(2, 9]"]),
        "mixed": (np.array([1, "2.5"], object), [1, 2.5]),
        "money": ([decimal.Decimal("1.10"), None], [1.1, None]),
        "wait": (pd.to_timedelta([90, None], "s"), [90, None]),
        "clock": ([datetime.time(0, 1), datetime.time(1)], [60, 3600]),
        "sparse": (pd.arrays.SparseArray([0.0, 2.0]), [0, 2]),
        "half": (np.array([0.5, 2], "float16"), [0.5, 2]),
        "unsigned": (np.array([1, 2], "uint64"), [1, 2]),
        "month": (pd.period_range("2024-01", periods=2, freq="M"), list(pd.to_datetime(["2024-01", "2024-02"]))),
        "zoned": (pd.to_datetime(["2024-01-01 01:00+01:00", None]), [pd.Timestamp("2024-01-01"), None]),
        7: ([1, 2], [1, 2]),
    }
    frame = pd.DataFrame({name: cells for name, (cells, _) in columns.items()} | {"lists": [[1], [2]], "y": ["a", "b"]})
    before = frame.copy()
    table = read(frame, missing=[-1])
    assert {name: values(table, str(name)) for name in columns} == {name: read for name, (_, read) in columns.items()}
    assert [(column.name, column.reason) for column in table.left_out] == [("lists", "lists or bytes")]
    pd.testing.assert_frame_equal(frame, before)


def test_a_column_of_words_is_not_taken_for_slips(read_column):
    with pytest.raises(UserError, match=r"check that this is the right column, since data\.time needs dates"):
        read_column(["may", "june", "july"] * 10, time="x")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3777.91-", "12.50", "1,200.00-"], [-3777.91, 12.5, -1200]),
        (["3.777,91- €", "12,50 €", "7,25 €-"], [-3777.91, 12.5, -7.25]),
    ],
)
def test_a_trailing_minus(read_column, cells, expected):
    assert read_column(cells).predictors["x"].tolist() == expected


@pytest.mark.parametrize("first", ["inf", "1e30"])
def test_a_huge_first_value_does_not_make_an_id(read_column, first):
    assert "x" in read_column([first, *(f"{number}.5" for number in range(30))]).predictors


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_numbers_are_screened_without_overflow(read):
    extreme = np.linspace(1e308, 1.7e308, 20) * np.tile([1, -1], 10)
    assert "x" in read(pd.DataFrame({"x": extreme, "y": ["a", "b"] * 10})).predictors


@pytest.mark.parametrize("order", [1, -1])
def test_timestamps_with_and_without_a_zone_do_not_mix_unasked(read, order):
    times = [pd.Timestamp("2024-01-01 09:00", tz="Asia/Tokyo"), pd.Timestamp("2024-01-02 10:00")][::order]
    frame = pd.DataFrame({"x": pd.Series(times, dtype=object), "y": ["a", "b"]})
    with pytest.raises(UserError, match=r"data\.timezone"):
        read(frame)
    assert read(frame, timezone="Asia/Tokyo").predictors["x"].dt.hour.tolist() == [9, 10][::order]
