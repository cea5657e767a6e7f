"""Fonts for any script, and text cut to the room that it has."""

import logging
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from tuner.presentation.wording import shorten

SIZE = 9.0
# The first three share their widths, so text measured in one fits when a browser shows another.
SANS_SERIF = ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"]
LONGEST = 120


@contextmanager
def house_style() -> Iterator[None]:
    """Set aside the user's matplotlib settings, and keep quiet about glyphs that no installed font has."""
    font_log = logging.getLogger("matplotlib.font_manager")
    level = font_log.level
    font_log.setLevel(logging.ERROR)
    try:
        with matplotlib.rc_context(), warnings.catch_warnings():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update({"font.sans-serif": SANS_SERIF, "text.hinting": "no_hinting"})
            warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        font_log.setLevel(level)


def printable(text: str) -> str:
    """One line of text without the control characters that XML forbids."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text)


def font_for(text: str, size: float = SIZE, bold: bool = False) -> FontProperties:
    """The house font, followed by installed fonts for the characters that it lacks."""
    extra = [] if text.isascii() else [_family_with(character) for character in text]
    families = dict.fromkeys(["sans-serif", *filter(None, extra)])
    return _font(tuple(families), size, bold)


@lru_cache(maxsize=4096)
def width(text: str, size: float = SIZE, bold: bool = False) -> float:
    return text_to_path.get_text_width_height_descent(text, font_for(text, size, bold), ismath=False)[0]


def fit(text: str, room: float, size: float = SIZE, bold: bool = False) -> str:
    text = printable(text)
    fitted = shorten(text, LONGEST)
    while len(fitted) > 3 and (taken := width(fitted, size, bold)) > room:
        fitted = shorten(text, max(3, min(len(fitted) - 1, int(len(fitted) * room / taken) + 1)))
    return fitted


@cache
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    return FontProperties(family=list(families), size=size, weight="bold" if bold else "normal")


@cache
def _family_with(character: str) -> str | None:
    if get_font(findfont(_font(("sans-serif",), SIZE, False))).get_char_index(ord(character)):
        return None
    return next((family for family, codes in map(_coverage, _installed()) if ord(character) in codes), None)


@cache
def _installed() -> list[str]:
    """Upright families, sans-serif first. Last Resort claims every character, but draws only placeholders."""
    families = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    usable = [family for family in families if "lastresort" not in family.lower().replace(" ", "")]
    return sorted(usable, key=lambda family: ("Sans" not in family, "Mono" in family, family))


@cache
def _coverage(family: str) -> tuple[str, frozenset[int]]:
    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except OSError, RuntimeError, ValueError:  # removed since matplotlib listed it, or unreadable
        return family, frozenset()
    return family, frozenset(font.get_charmap() if font.scalable else ())
