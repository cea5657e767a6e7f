"""Bring every stored type down to a few, and work on text."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_SPACES = " \t\r\n\0\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def simplified(values: Any) -> Any:
    """The same values as float64, int64, timestamp[us] or trimmed text; None for lists and the like."""
    kind = values.type
    if kind == pa.float64():
        return values
    if pa.types.is_dictionary(kind):
        return simplified(values.cast(kind.value_type))
    if isinstance(kind, pa.BaseExtensionType):
        return simplified(pa.array([None if value is None else str(value) for value in values.to_pylist()], "string"))
    if pa.types.is_nested(kind):
        return None
    if pa.types.is_floating(kind):
        # Through its shortest spelling, a stored 5.1 becomes the 5.1 of a CSV and not 5.0999999.
        wide = values.cast(pa.float64())
        return pc.if_else(pc.equal(pc.floor(wide), wide), wide, values.cast(pa.string()).cast(pa.float64()))
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return values.cast(pa.int64())
    if pa.types.is_boolean(kind):
        return pc.if_else(values, "True", "False")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return values.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        ticks = values.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(_TICKS_PER_SECOND[kind.unit]))
    try:
        return trimmed(values.cast(pa.string()))
    except pa.ArrowException:
        return None  # bytes that are not text


def trimmed(text: Any) -> Any:
    """Text without outer spaces, and null where nothing is left."""
    text = pc.utf8_trim(text, _SPACES)
    return blanked(text, pc.equal(text, ""))


def blanked(values: Any, where: Any) -> Any:
    return pc.if_else(where, pa.scalar(None, values.type), values) if pc.any(where).as_py() else values


def without(text: Any, codes: Any) -> Any:
    """Text with null in place of the given codes."""
    return blanked(text, pc.is_in(text, pa.array(codes, pa.string()))) if codes else text


def as_text(values: Any) -> Any:
    """Simplified values as a clean CSV would spell them: 7 and not 7.0, a date without its midnight."""
    if values.type == pa.float64():
        values = blanked(values, pc.is_nan(values))
        is_whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        whole = pc.if_else(is_whole, values, 0.0).cast(pa.int64(), safe=False)
        return pc.if_else(is_whole, whole.cast(pa.string()), values.cast(pa.string()))
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"( 00:00:00)?\.0+$", "")
    return values.cast(pa.string())


def distinct(values: Any) -> tuple[np.ndarray, pa.Array]:
    """Each row's index into the distinct values, -1 for null; and those values, in order of appearance."""
    encoded = pc.dictionary_encode(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary


def matches(text: Any, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def parts(text: pa.Array, pattern: str) -> tuple[np.ndarray, dict[str, pa.Array]]:
    """Which texts match, and each named group; empty where there is no match."""
    found = pc.extract_regex(text, pattern)
    groups = {group.name: pc.struct_field(found, group.name).fill_null("") for group in found.type}
    return np.asarray(found.is_valid()), groups


def spread(text: Any, skip: list[str]) -> set[str]:
    """The distinct values among about a thousand from all over a column."""
    sample = text.take(np.arange(0, len(text), max(len(text) // 1000, 1))).to_pylist()
    skipped = set(skip)
    found = [value for value in sample if value is not None and value not in skipped]
    if 2 * len(found) < len(sample):  # mostly gaps, so look among the others
        return spread(without(text, skip).drop_null(), skip)
    return set(found)
