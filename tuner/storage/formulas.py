"""Keeping users' text from running as a formula when a spreadsheet opens a CSV file.

Such text gets a leading apostrophe. So does text that already looks escaped, which makes the escape reversible.
"""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"\s*[=+\-@]"
# Class labels such as -1 and +1 begin like formulas, but can only ever be numbers.
_HARMLESS = r"[+-](\d+\.?\d*([eE][+-]?\d+)?)?"


def escape(texts: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(texts, f"^'*{_FORMULA}")
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, f"^{_HARMLESS}$"))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def unescape(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^'('*{_FORMULA})", r"\1")
