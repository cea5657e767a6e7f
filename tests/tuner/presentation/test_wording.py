import math

import pytest

from tuner.metrics import METRICS
from tuner.presentation.wording import count, digits_for, plain, quote, shorten
from tuner.words import figure, listing, number, percent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(0.13524), "0.135"),
        (number(0.09999), "0.100"),
        (number(-24512.3), "−24,512"),
        (number(1.234e-9), "1.23e−09"),
        (number(None), "undefined"),
        (number(math.nan), "undefined"),
        (number(12.0123, digits_for([12.0123, 12.08])), "12.01"),
        (number(1e9 + 0.5, digits_for([1e9, 1e9 + 1])), "1,000,000,000.5"),
        (METRICS["r_squared"].show(-0.00004), "0.000"),
        (plain(2010.0), "2010"),
        (plain(1500000), "1,500,000"),
        (plain(0.25), "0.25"),
        (plain(None), "none"),
        (plain({"yes": 3.0}), "{yes: 3}"),
        (plain(True), "true"),
        (percent(0.0001), "<0.1%"),
        (percent(0.9999), ">99.9%"),
        (percent(1.0, 0), "100%"),
        (count(1, "class"), "1 class"),
        (count(1200, "class"), "1,200 classes"),
        (listing(list("abc")), "a, b and c"),
        (listing(list("abcde"), most=2), "a, b and 3 more"),
        (quote("גיל"), "“\u2068גיל\u2069”"),
    ],
)
def test_spelling(text, expected):
    assert text == expected


def test_long_names_keep_the_ends_that_tell_them_apart():
    first, second = (shorten("measurement_" * 20 + end, 30) for end in ("2019", "2020"))
    assert len(first) == 30
    assert first.endswith("2019")
    assert second.endswith("2020")


def test_a_score_in_the_terminal_keeps_a_price_in_full():
    assert [*map(figure, (14153.2, 7871.4, 0.123456, None))] == ["14,153", "7,871", "0.1235", "undefined"]
