"""The look of every figure, fonts for any script, and text cut to the room that it has."""

import logging
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from tuner.presentation.wording import shorten
from tuner.report.plots import GREY, GRID, INK, TICK_INK

POINTS_PER_INCH = 72  # every length here is in points
WIDTH = 345.0  # two fit side by side on a desk, and one is still legible on a phone
MARGIN = 4.0
LINE = 13.0  # the height of a line of text
SIZE, SMALL = 9.0, 8.5
# The first three share their widths, so text measured in one fits when a browser shows another.
SANS_SERIF = ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"]
LONGEST = 120
STYLE = {
    "font.sans-serif": SANS_SERIF,
    "font.size": SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-99, 99),
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # or each draw searches for a place for the title
    "axes.xmargin": 0.04,
    "axes.ymargin": 0.04,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "legend.borderaxespad": 0.2,
    "legend.columnspacing": 1.0,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.4,
    "pdf.fonttype": 42,  # TrueType, as journals refuse the default, Type 3
    "xtick.color": GREY,
    "xtick.labelcolor": TICK_INK,
    "xtick.labelsize": SMALL,
    "xtick.major.size": 3,
    "xtick.major.width": 0.6,
    "ytick.labelcolor": TICK_INK,
    "ytick.labelsize": SMALL,
    "ytick.left": False,
    "ytick.major.pad": 1.5,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Set aside the user's matplotlib settings, and keep quiet about glyphs that no installed font has."""
    font_log = logging.getLogger("matplotlib.font_manager")
    level = font_log.level
    font_log.setLevel(logging.ERROR)
    try:
        with style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        font_log.setLevel(level)


def printable(text: str) -> str:
    """One line of text without the control characters that XML forbids."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text)


def families_for(text: str) -> list[str]:
    """The house font, then installed fonts for the characters that it lacks, then whatever a browser has."""
    extra = [] if text.isascii() else [_family_with(character) for character in text]
    return list(dict.fromkeys([_house_font().family_name, *filter(None, extra), "sans-serif"]))


def set_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        text.set_fontfamily(families_for(text.get_text()))


@lru_cache(maxsize=4096)
def width(text: str, size: float = SIZE, bold: bool = False) -> float:
    font = FontProperties(family=families_for(text), size=size, weight="bold" if bold else "normal")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def fit(text: str, room: float, size: float = SIZE, bold: bool = False) -> str:
    text = printable(text)
    fitted = shorten(text, LONGEST)
    while len(fitted) > 3 and (taken := width(fitted, size, bold)) > room:
        fitted = shorten(text, max(3, min(len(fitted) - 1, int(len(fitted) * room / taken) + 1)))
    return fitted


def wrap(text: str, room: float, most: int, size: float = SIZE, bold: bool = False) -> list[str]:
    """Lines that fit the room. Only what overflows the last of `most` lines is cut."""
    text = printable(text)
    for length in range(min(len(text), LONGEST), 0, -1):
        lines = textwrap.wrap(text, length)
        if all(width(line, size, bold) <= room for line in lines[:most]):
            rest = " ".join(lines[most - 1 :])
            return [*lines[: most - 1], *[fit(rest, room, size, bold)] * bool(rest)]
    return []


@cache
def _house_font() -> FT2Font:
    return get_font(findfont(FontProperties(family=SANS_SERIF)))


@cache
def _family_with(character: str) -> str | None:
    if _house_font().get_char_index(ord(character)):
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
