"""A matplotlib figure addressed in points from its top left corner.

Marks go straight on the figure. Axes, with five artists to a tick, would take most of a report's time.
"""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image

from tuner.report.content import INK
from tuner.report.drawing.lettering import SANS_SERIF, SIZE, font_for

WIDTH = 345.0  # a journal's text column, and still legible when a phone shrinks it
PNG_DPI = 300
POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Drawing:
    svg: str
    png: bytes
    width: float
    hover: list[list[float]]  # left, top, width and height of the region of each row of the chart's table


@contextmanager
def house_style() -> Iterator[None]:
    """Set aside the user's matplotlib settings, and keep quiet about glyphs that no installed font has."""
    font_log = logging.getLogger("matplotlib.font_manager")
    level = font_log.level
    font_log.setLevel(logging.ERROR)
    try:
        with matplotlib.rc_context(), warnings.catch_warnings():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update({"svg.fonttype": "none", "font.sans-serif": SANS_SERIF})
            warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        font_log.setLevel(level)


class Canvas:
    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.width, self.height = width, height
        self._figure = Figure(figsize=(width / POINTS_PER_INCH, height / POINTS_PER_INCH), dpi=PNG_DPI)
        self._points = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + self._figure.transFigure
        self._hover: list[list[float]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Any = "left",
        colour: str = INK,
        size: float = SIZE,
        bold: bool = False,
        angle: float = 0,
    ) -> None:
        """Literal text, with the middle of its capitals at the given point."""
        drop, turn = 0.36 * size, np.radians(angle)
        place = (x + drop * np.sin(turn), y + drop * np.cos(turn))
        font = font_for(text, size, bold)
        style: dict[str, Any] = {"rotation": angle, "rotation_mode": "anchor", "parse_math": False}
        self._add(Text(*place, text, color=colour, horizontalalignment=align, fontproperties=font, **style))

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, weight: float = 1.5, dashed: bool = False) -> None:
        self._add(Line2D(x, y, color=colour, linewidth=weight, linestyle=(0, (3.2, 1.8)) if dashed else "-"))

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str, weight: float = 0.6
    ) -> None:
        self._shapes([x0, y0, x1, y1], fill=False, edgecolor=colour, linewidth=weight)

    def boxes(
        self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike, colour: str, alpha: float = 1
    ) -> None:
        self._shapes([left, top, right, top, right, bottom, left, bottom], facecolor=colour, alpha=alpha, linewidth=0)

    def band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str, alpha: float = 0.13) -> None:
        outline = np.column_stack([np.r_[x, x[::-1]], np.r_[low, high[::-1]]])
        outline = outline[np.isfinite(outline).all(axis=1)]
        if len(outline):
            self._add(PathPatch(Path(outline), facecolor=colour, alpha=alpha, linewidth=0))

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 4, shape: str = "o", fill: str = "") -> None:
        self._add(Line2D(x, y, linestyle="", marker=shape, markersize=size, color=colour, mfc=fill or colour))

    def hover(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike) -> None:
        x0, y0, x1, y1 = np.broadcast_arrays(left, top, right, bottom)
        regions = [np.minimum(x0, x1), np.minimum(y0, y1), abs(x1 - x0), abs(y1 - y0)]
        self._hover = np.nan_to_num(np.column_stack(regions)).round(1).tolist()

    def export(self, name: str) -> Drawing:
        raster = FigureCanvasAgg(self._figure)
        raster.draw()
        png = io.BytesIO()
        image = Image.fromarray(np.asarray(raster.buffer_rgba())).convert("RGB")
        image.save(png, "png", compress_level=1, dpi=(PNG_DPI, PNG_DPI))

        # The salt makes the ids in an SVG repeatable, and different from those of the other charts on the page.
        matplotlib.rcParams["svg.hashsalt"] = name
        svg = io.StringIO()
        FigureCanvasSVG(self._figure).print_svg(svg, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        return Drawing(svg.getvalue(), png.getvalue(), self.width, self._hover)

    def _shapes(self, coordinates: list[ArrayLike], **style: Any) -> None:
        """Many shapes of one style as one path. `coordinates` is x, y, x, y... of their corners."""
        corners = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, coordinates))).astype(float)
        corners = corners[np.isfinite(corners).all(axis=1)].round(2)
        if len(corners):
            codes = [Path.MOVETO] + [Path.LINETO] * (len(coordinates) // 2 - 1)
            self._add(PathPatch(Path(corners.reshape(-1, 2), np.tile(codes, len(corners))), **style))

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(1)  # painted in the order added
        self._figure.add_artist(artist)
