"""How pages spell numbers, lists and metrics."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from tuner.words import METRIC_NAMES, listing

UNDEFINED = "undefined"


def is_defined(value: float | None) -> TypeGuard[float]:
    return value is not None and not math.isnan(value)


def number(value: float | None, digits: int = 3) -> str:
    """A measured figure to `digits` significant digits; a whole part is never rounded away."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if 1e-6 <= abs(value) < 1e15:
        magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
        text = f"{value:,.{max(0, digits - 1 - magnitude)}f}"
    else:
        text = f"{value:.{digits}g}"
    return text.replace("-", "−")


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


def percent(share: float | None, decimals: int = 1) -> str:
    """A share as a percentage that never rounds to none or all unless it is."""
    if share is None or math.isnan(share):
        return UNDEFINED
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    if 1e-9 < 100 - 100 * share < step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{100 * share:,.{decimals}f}%".replace("-", "−")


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


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    is_share: bool = False
    higher_is_better: bool = False

    def show(self, value: float | None, digits: int = 3) -> str:
        if self.higher_is_better and value is not None:  # a scale that ends at 1, where tiny figures mean nothing
            return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−") if is_defined(value) else UNDEFINED
        return percent(value, digits - 2) if self.is_share else number(value, digits)

    def show_gap(self, value: float) -> str:
        """A difference of two figures; that of two percentages is in points."""
        return number(100 * value if self.is_share else value, 2)


METRICS = {
    "brier": Metric(METRIC_NAMES["brier"], "the mean squared gap between predicted probabilities and what happened"),
    "error_rate": Metric(METRIC_NAMES["error_rate"], "the share of rows put in the wrong class", is_share=True),
    "log_loss": Metric(
        METRIC_NAMES["log_loss"], "the mean of minus the log of the probability given to the true class"
    ),
    "auc": Metric(
        METRIC_NAMES["auc"], "the chance that a row of a class outranks a row outside it", higher_is_better=True
    ),
    "rmse": Metric(METRIC_NAMES["rmse"], "the typical size of a miss, with large misses counting extra"),
    "mae": Metric(METRIC_NAMES["mae"], "the average size of a miss"),
    "r_squared": Metric(
        METRIC_NAMES["r_squared"], "the share of the target's variance that is explained", higher_is_better=True
    ),
}
