"""A figure as the contents of its files, and the regions in which the page shows its values."""

import io
import re
from dataclasses import dataclass

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from tuner.report.drawing.figures import figure_of
from tuner.report.drawing.style import POINTS_PER_INCH, house_style
from tuner.report.drawing.units import in_handy_units
from tuner.report.plots import Heatmap, Plot, RowPlot, TreeNode, XYPlot

PNG_DPI = 216  # 300 dpi when set in a column of 88 mm


@dataclass(frozen=True)
class Drawing:
    """Lengths are in points, from the top left corner."""

    svg: str
    png: bytes
    pdf: bytes
    width: float
    height: float
    hover: list[list[float]]  # left, top, width and height of the region of each row of the chart's table


def draw(plot: Plot, name: str) -> Drawing:
    """`name` keeps the ids inside this SVG apart from those of the others on a page."""
    plot = in_handy_units(plot)
    figure = figure_of(plot)
    width, height = (figure.get_size_inches() * POINTS_PER_INCH).round(2).tolist()
    with house_style():
        return Drawing(_svg(figure, name), _png(figure), _pdf(figure), width, height, _hover(plot, figure))


def _svg(figure: Figure, name: str) -> str:
    buffer = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = buffer.getvalue()
    # A page can hold neither an XML prologue nor the groups' ids, which every figure repeats and nothing refers to.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def _png(figure: Figure) -> bytes:
    """Without savefig's alpha channel and full compression, which would take longer than the drawing."""
    figure.set_dpi(PNG_DPI)
    canvas, buffer = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(buffer, "png", compress_level=1, dpi=(PNG_DPI, PNG_DPI))
    return buffer.getvalue()


def _pdf(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def _hover(plot: Plot, figure: Figure) -> list[list[float]]:
    axes = figure.axes[0]
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    match plot:
        case XYPlot() if len(plot.hover_y):
            boxes = np.broadcast_arrays(plot.hover, plot.hover_y, plot.hover, plot.hover_y)
        case XYPlot() if len(plot.hover):
            scale = axes.xaxis.get_transform()
            places = scale.transform(np.asarray(plot.hover, float))
            edges = np.r_[left, scale.inverted().transform((places[1:] + places[:-1]) / 2), right]
            boxes = np.broadcast_arrays(edges[:-1], bottom, edges[1:], top)
        case RowPlot():
            rows = np.arange(len(plot.names))
            boxes = np.broadcast_arrays(left, rows - 0.5, right, rows + 0.5)
        case Heatmap():
            boxes = plot.boxes
        case TreeNode():
            boxes = tuple(np.array([node.get_bbox().extents for node in axes.patches if isinstance(node, Rectangle)]).T)
        case XYPlot():
            return []
    pixels = axes.transData.transform(np.column_stack(boxes).reshape(-1, 2))
    pixels[:, 1] = figure.bbox.height - pixels[:, 1]
    corners = pixels.reshape(-1, 2, 2) * POINTS_PER_INCH / figure.dpi
    return np.nan_to_num(np.c_[corners.min(axis=1), np.ptp(corners, axis=1)]).round(1).tolist()
