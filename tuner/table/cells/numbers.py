"""Numbers as people write them: 1,234.5 and 1.234,5, with currency and percent signs; also times of day."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuner.table.cells.clock import CLOCK, clock_seconds, to_numbers
from tuner.table.cells.text import matches, parts, without

SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"]
# Among numbers and dates these mean a gap. Among words, NA can be a region and None an answer.
GAP_MARKERS = [
    *["", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "NaT", "<NA>"],
    *["NULL", "null", "Null", "None", "\\N", "."],
    *(f".{letter}" for letter in string.ascii_lowercase),
    *SPREADSHEET_ERRORS,
]

_SPACE = " \xa0\u2009\u202f"
_CURRENCY = r"[$€£¥₹₩₽₺₪฿]|(?:US|R|A|C|NZ|HK)\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_NUMBER = (
    rf"^(?P<open>\(?)(?P<sign>[-+−–]?)(?P<before>{_CURRENCY})?[{_SPACE}]*(?P<inner>[-−(]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,'’{_SPACE}]*\d)?\.?)(?:[eE](?P<exponent>[-+]?\d{{1,3}}))?"
    rf"(?P<trailing>[-−]?)[{_SPACE}]*(?P<after>%|{_CURRENCY})?(?P<last>[-−]?)(?P<close>\)?)$"
)
_LOOKS_RIGHT = re.compile(rf"(?i)(true|false|-?inf(inity)?|{CLOCK})$|{_NUMBER}")


def _spelled_with(mark: str) -> str:
    """Digits with this decimal mark, grouped in threes or, as in India, in twos before the last three."""
    other = "," if mark == "." else "."
    return rf"^(\d*|[1-9]\d{{0,2}}([{other}'’{_SPACE}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})([{mark}]\d*)?$"


_WITH_POINT, _WITH_COMMA = (re.compile(_spelled_with(mark)) for mark in ".,")


@dataclass(frozen=True)
class Numbers:
    """A reading of distinct texts."""

    values: np.ndarray  # NaN where the text is no number
    is_bad: np.ndarray
    decimal: str | None = None  # the mark, if any value depended on it
    doubtful: str | None = None  # a value that reads both ways, when nothing settles the mark
    is_clock: bool = False  # the values are the seconds of times of day or durations


def looks_like_number(text: str) -> bool:
    return bool(_LOOKS_RIGHT.match(text))


def plain_numbers(text: Any, mark: str | None) -> Any:
    """The fast path: trimmed text as float64, or None unless all are plain numbers (whole ones, without a mark)."""
    text = without(text, GAP_MARKERS)
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    try:
        text.slice(0, 100).cast(pa.float64())  # a cast that fails is slow, so fail early
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def shown_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that a few cells prove, if they are all numbers."""
    digits = {cell.strip(f"-+−()%$€£¥{_SPACE}") for cell in set(cells).difference(GAP_MARKERS)}
    point, comma = all(map(_WITH_POINT.match, digits)), all(map(_WITH_COMMA.match, digits))
    return None if point == comma else "." if point else ","


def parse_numbers(
    text: pa.Array, counts: np.ndarray, *, forced: str | None, usual: str | None, points_may_group: bool
) -> Numbers:
    """Read distinct texts, which occur `counts` times. Unless one is forced, they choose their own decimal mark."""
    is_true, is_false = matches(text, "(?i)^true$"), matches(text, "(?i)^false$")
    if (is_true | is_false).all():
        return Numbers(is_true.astype(float), np.zeros(len(text), bool))

    seconds = clock_seconds(text)
    if not np.isnan(seconds).any():
        return Numbers(seconds, np.zeros(len(text), bool), is_clock=True)

    is_number, part = parts(text, _NUMBER)
    opens = matches(part["open"], r"\(") | matches(part["inner"], r"\(")
    leads = opens | matches(part["sign"], "[-−–]") | matches(part["inner"], "[-−]")
    trails = matches(part["trailing"], ".") | matches(part["last"], ".")  # as accounting programs write: 3777.91-
    is_number = is_number & (opens == matches(part["close"], r"\)")) & ~(trails & (leads | matches(part["sign"], ".")))
    point, comma = (is_number & matches(part["digits"], spelling.pattern) for spelling in (_WITH_POINT, _WITH_COMMA))
    has_mark = matches(part["digits"], "[.,]")
    for_point, for_comma = counts[point & ~comma].sum(), counts[comma & ~point].sum()
    mark = forced or ("." if for_point > for_comma else "," if for_comma > for_point else usual)
    doubts = point & comma & matches(part["digits"], "[.,]" if points_may_group else ",")
    doubtful = text[int(doubts.argmax())].as_py() if mark is None and doubts.any() else None
    mark = mark or "."

    is_number = point if mark == "." else comma
    values = np.where(is_number, _magnitudes(part, is_number, mark), np.nan)
    values[leads | trails] *= -1
    values[_in_another_unit(part, is_number & (values != 0), counts)] = np.nan
    values[matches(text, r"(?i)^\+?inf(inity)?$")] = np.inf
    values[matches(text, "(?i)^-inf(inity)?$")] = -np.inf

    if counts[~np.isnan(seconds)].sum() > counts[~np.isnan(values)].sum():
        return Numbers(seconds, np.isnan(seconds), is_clock=True)
    return Numbers(values, np.isnan(values), mark if (is_number & has_mark).any() else None, doubtful)


def _magnitudes(part: dict[str, pa.Array], is_number: np.ndarray, mark: str) -> np.ndarray:
    digits = pc.replace_substring(pc.replace_substring_regex(part["digits"], f"[^0-9{mark}]", ""), ",", ".")
    # A percent sign lowers the exponent, so that 12.3% is exactly the number 0.123.
    exponent = to_numbers(part["exponent"]).astype(int) - 2 * matches(part["after"], "%")
    spelled = pc.binary_join_element_wise(pc.if_else(is_number, digits, "0"), pa.array(exponent).cast("string"), "e")
    return np.asarray(spelled.cast(pa.float64()))


def _in_another_unit(part: dict[str, pa.Array], is_amount: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Amounts in a second currency, and the rarer side in a mix of percentages and bare numbers."""
    encoded = pc.binary_join_element_wise(part["before"], part["after"], "").dictionary_encode()
    units, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    if "%" not in units and "" in units:
        is_amount = is_amount & (codes != units.index(""))
    commonest = np.bincount(codes[is_amount], counts[is_amount], minlength=1).argmax()
    return is_amount & (codes != commonest)
