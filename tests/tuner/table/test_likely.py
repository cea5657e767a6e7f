import numpy as np
import pandas as pd
import pytest

ROWS = 48
MONTHS = pd.date_range("2020-01-01", periods=ROWS, freq="MS") + pd.to_timedelta(np.arange(ROWS) % 20, "D")
EARLY, LATE = MONTHS - pd.DateOffset(years=30), MONTHS + pd.DateOffset(years=3)


@pytest.mark.parametrize(
    ("columns", "keys", "expected"),
    [
        ({"birth_date": EARLY, "order_date": MONTHS, "card_expiry": LATE}, {}, ("order_date",)),
        ({"a": EARLY, "b": MONTHS}, {}, ("b",)),
        ({"DOB": EARLY}, {}, None),
        ({"when": MONTHS.astype(str)}, {"exclude": ["when"]}, ("when",)),
        ({"when": MONTHS.where(np.arange(ROWS) > 2)}, {}, ("when",)),
        ({"when": MONTHS.where(np.arange(ROWS) > 20)}, {}, None),
        ({"sale_date": MONTHS.strftime("%Y%m%d").astype(int)}, {}, ("sale_date",)),
        ({"Year Built": EARLY.year, "Mo Sold": MONTHS.month, "Yr Sold": MONTHS.year}, {}, ("Yr Sold", "Mo Sold")),
        (
            {"Year": MONTHS.year, "Month": MONTHS.month_name(), "DayofMonth": MONTHS.day, "DayOfWeek": 1},
            {},
            ("Year", "Month", "DayofMonth"),
        ),
        ({"year": np.arange(ROWS) % 5, "month": MONTHS.month}, {}, None),
        ({"when": MONTHS}, {"time": "when"}, None),
    ],
)
def test_the_likeliest_time(read, columns, keys, expected):
    x, y = np.random.default_rng(0).normal(size=(2, ROWS))
    time = read(pd.DataFrame(columns | {"x": x, "y": y}), **keys).likely_time
    assert (time and time.columns) == expected
