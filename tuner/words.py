"""Wording that warnings, messages and the report share."""

import math
from collections.abc import Sequence
from typing import TypeGuard

UNDEFINED = "undefined"
PART_NAMES = {"oob": "out-of-bag", "validation": "validation", "test": "test", "cross_validation": "cross-validated"}
MODEL_NAMES = {
    "model": "Chosen model",
    "forest": "Tuned forest",
    "default_forest": "Untuned forest",
    "linear": "Linear model",
    "naive": "Naive forecast",
    "constant": "Constant",
}


def model_name(model: str) -> str:
    """A model's key in a run's files, in words."""
    return MODEL_NAMES.get(model) or capital(model.replace("_", " "))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Sequence[object], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = [*map(str, items if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def figure(value: float | None) -> str:
    """A score for the terminal: four digits, and a price in full."""
    return UNDEFINED if value is None else f"{value:,.0f}" if 999.95 <= abs(value) < 1e12 else f"{value:.4g}"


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
