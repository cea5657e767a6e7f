"""A drawing surface addressed in points from its top left corner, which makes an SVG and a PNG side by side.

Each mark goes straight to matplotlib's rasteriser and to one SVG element. Matplotlib's figures, axes and SVG writer
would take three times as long, and the report is the slowest stage of a small run.
"""

import io
import math
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image

from tuner.report.drawing.lettering import SANS_SERIF, SIZE, font_for, width
from tuner.report.plots import INK

WIDTH = 345.0  # two fit side by side on a desk, and one is still legible on a phone
PNG_DPI = 216  # 300 dpi when set in a column of 88 mm
ZOOM = PNG_DPI / 72
DASHES = (3.2, 1.8)  # in line weights
ALIGNMENTS = {"left": ("start", 0.0), "center": ("middle", 0.5), "right": ("end", 1.0)}
TRIANGLE = np.array([[0, -1.1], [1.1, 1], [-1.1, 1]])


@dataclass(frozen=True)
class Drawing:
    svg: str
    png: bytes
    width: float
    height: float
    hover: list[list[float]]  # left, top, width and height of the region of each row of the chart's table


class Canvas:
    """Marks are painted in the order given. One with a NaN coordinate is left out."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.width, self.height = width, math.ceil(height)
        self._raster = RendererAgg(round(width * ZOOM), round(self.height * ZOOM), PNG_DPI)
        self._to_pixels = Affine2D().scale(ZOOM, -ZOOM).translate(0, self._raster.height)
        self._svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
        self._svg.attrib |= {
            "width": f"{width:g}pt",
            "height": f"{self.height}pt",
            "viewBox": f"0 0 {width:g} {self.height}",
            "font-family": ", ".join([*SANS_SERIF, "sans-serif"]),
            "stroke-linejoin": "round",
        }
        self._hover: list[list[float]] = []
        self.boxes(-1, -1, width + 1, self.height + 1, "white")

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Literal["left", "center", "right"] = "left",
        colour: str = INK,
        size: float = SIZE,
        bold: bool = False,
        angle: float = 0,
    ) -> None:
        """Literal text, with the middle of its capitals at the given point."""
        anchor, share = ALIGNMENTS[align]
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        x, y = x + 0.36 * size * sin, y + 0.36 * size * cos
        style = {
            "x": f"{x:.1f}",
            "y": f"{y:.1f}",
            "font-size": f"{size:g}",
            "font-weight": "bold" * bold,
            "text-anchor": anchor,
            "fill": colour,
            "transform": f"rotate({-angle:g} {x:.1f} {y:.1f})" if angle else "",
        }
        self._element("text", style).text = text
        if text.strip():
            back = share and share * width(text, size, bold)
            start = ZOOM * (x - back * cos), ZOOM * (y + back * sin)
            self._raster.draw_text(self._pen(colour), *start, text, font_for(text, size, bold), angle, ismath=False)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, weight: float = 1.5, dashed: bool = False) -> None:
        points = _rows([x, y])
        known = np.isfinite(points).all(axis=1)
        starts = ~np.r_[False, known[:-1]]
        self._path(points[known], starts[known], stroke=colour, weight=weight, dashed=dashed)

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str, weight: float = 0.6
    ) -> None:
        self._path(*_shapes([x0, y0, x1, y1]), stroke=colour, weight=weight)

    def boxes(
        self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike, colour: str, alpha: float = 1
    ) -> None:
        self._path(*_shapes([left, top, right, top, right, bottom, left, bottom]), fill=colour, alpha=alpha)

    def triangles(self, x: np.ndarray | float, y: float, colour: str, size: float = 2.1) -> None:
        corners = [coordinate for across, down in TRIANGLE * size for coordinate in (x + across, y + down)]
        self._path(*_shapes(corners), fill=colour)

    def band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str, alpha: float = 0.11) -> None:
        outline = _finite(_rows([np.r_[x, x[::-1]], np.r_[low, high[::-1]]]))
        self._path(outline, np.arange(len(outline)) == 0, fill=colour, alpha=alpha)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 4, fill: str = "") -> None:
        """Discs, or with another `fill` rings."""
        centres, fill = _finite(_rows([x, y])), fill or colour
        if not len(centres):
            return
        group = self._element("g", {"stroke": colour, "fill": fill})
        for across, down in centres.tolist():
            ElementTree.SubElement(group, "circle", cx=f"{across:g}", cy=f"{down:g}", r=f"{size / 2:g}")
        disc = Path.unit_circle(), Affine2D().scale(ZOOM * size / 2)
        self._raster.draw_markers(self._pen(colour, 1), *disc, Path(centres), self._to_pixels, to_rgba(fill))

    def hover(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike) -> None:
        x0, y0, x1, y1 = _rows([left, top, right, bottom]).T
        regions = _rows([np.minimum(x0, x1), np.minimum(y0, y1), abs(x1 - x0), abs(y1 - y0)])
        self._hover = np.nan_to_num(regions).round(1).tolist()

    def export(self) -> Drawing:
        png = io.BytesIO()
        image = Image.fromarray(np.asarray(self._raster.buffer_rgba())).convert("RGB")
        image.save(png, "png", compress_level=1, dpi=(PNG_DPI, PNG_DPI))
        return Drawing(ElementTree.tostring(self._svg, "unicode"), png.getvalue(), self.width, self.height, self._hover)

    def _path(
        self,
        points: np.ndarray,
        starts: np.ndarray,
        stroke: str = "none",
        weight: float = 0,
        dashed: bool = False,
        fill: str = "none",
        alpha: float = 1,
    ) -> None:
        """`starts` marks the points at which the pen is lifted."""
        if not len(points):
            return
        steps = (f"{'M' if start else 'L'}{x:g} {y:g}" for start, (x, y) in zip(starts, points.tolist(), strict=True))
        dashes = [weight * length for length in DASHES] if dashed else None
        style = {
            "d": "".join(steps),
            "fill": fill,
            "fill-opacity": f"{alpha:g}",
            "stroke": stroke,
            "stroke-width": f"{weight:g}",
            "stroke-dasharray": " ".join(f"{length:g}" for length in dashes or []),
        }
        self._element("path", style)
        pen = self._pen(stroke, weight)
        pen.set_dashes(0, dashes)
        path = Path(points, np.where(starts, Path.MOVETO, Path.LINETO))
        self._raster.draw_path(pen, path, self._to_pixels, None if fill == "none" else to_rgba(fill, alpha))

    def _element(self, tag: str, style: dict[str, str]) -> ElementTree.Element:
        return ElementTree.SubElement(self._svg, tag, {name: value for name, value in style.items() if value})

    def _pen(self, colour: str, weight: float = 0) -> GraphicsContextBase:
        pen = self._raster.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(weight)
        return pen


def _rows(columns: list[ArrayLike]) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, columns))).astype(float).round(2)


def _finite(rows: np.ndarray) -> np.ndarray:
    return rows[np.isfinite(rows).all(axis=1)]


def _shapes(corners: list[ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
    """The points and starts of one path that holds many shapes, from the x, y, x, y... of their corners."""
    points = _finite(_rows(corners)).reshape(-1, 2)
    return points, np.arange(len(points)) % (len(corners) // 2) == 0
