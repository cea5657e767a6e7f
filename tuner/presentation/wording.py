"""How pages spell numbers and lists."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from tuner.words import is_defined, listing, number


def plain(value: Any, digits: int = 6) -> str:
    """A value from the data or the config: no padding zeros, and no comma in a year."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{shorten(key, 20)}: {plain(item)}" for key, item in value.items()) + "}"
    text = number(value, digits)
    if "." in text and "e" not in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace(",", "") if is_defined(value) and abs(value) < 10_000 else text


def digits_for(values: Iterable[Any], digits: int = 3) -> int:
    """Significant digits enough for figures that differ little beside their size, such as 12.01 and 12.08."""
    figures = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    spread = max(figures) - min(figures) if figures else 0
    if not 0 < spread < math.inf:
        return digits
    return min(15, max(digits, digits - 1 + math.floor(math.log10(max(map(abs, figures)) / spread))))


def digits_apart(values: Iterable[float], digits: int = 3) -> int:
    """The fewest significant digits, from `digits` on, that spell no two different values alike."""
    distinct = set(values)
    return next((n for n in range(digits, 17) if len({plain(value, n) for value in distinct}) == len(distinct)), 17)


def count(amount: float, noun: str) -> str:
    plural = "es" if noun.endswith("ss") else "s"
    return f"{amount:,.0f} {noun}{'' if round(amount) == 1 else plural}"


def shorten(text: str, length: int = 60) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    if len(text) <= length:
        return text
    tail = (length - 1) * 2 // 5
    return f"{text[: length - 1 - tail]}…{text[len(text) - tail :]}"


def quote(name: str) -> str:
    name = shorten(name)
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in name):
        # Otherwise a right-to-left name reorders the figures beside it.
        name = f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
    return f"“{name}”"


def names(items: Sequence[str], most: int = 5) -> str:
    return listing([quote(item) for item in items], most)


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
