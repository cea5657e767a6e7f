"""The four kinds of plot as matplotlib figures: marks on two axes, named rows, a heatmap and a tree."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from tuner.report.drawing.frame import add_legend, frame
from tuner.report.drawing.style import (
    LINE,
    MARGIN,
    POINTS_PER_INCH,
    SIZE,
    SMALL,
    WIDTH,
    fit,
    house_style,
    set_fonts,
    width,
    wrap,
)
from tuner.report.drawing.units import in_handy_units
from tuner.report.plots import GREY, INK, PALE, TICK_INK, Axis, Heatmap, Plot, RowPlot, Series, TreeNode, Values, XYPlot

HEIGHT = 165.0
NODE_LINE, NODE_PADDING, NODE_GAP = 11.0, 5.0, 7.0  # in a tree's boxes, and between them
# One hue that darkens evenly, so it survives colour blindness and grey print.
SHADES = ListedColormap(
    ["#eef4fa", "#dbe9f5", "#c3dbee", "#a5cae5", "#82b4d9", "#5d9bca", "#3a80b8", "#1f66a1", "#114e85", "#0a3866"]
)


def figure_of(plot: Plot) -> Figure:
    """A figure that pyplot knows nothing of, and that keeps its look whatever matplotlib's settings are."""
    with house_style():
        figure = Figure()
        axes = figure.add_subplot()
        match plot := in_handy_units(plot):
            case XYPlot():
                _draw_xy(figure, axes, plot)
            case RowPlot():
                _draw_rows(figure, axes, plot)
            case Heatmap():
                _draw_heatmap(figure, axes, plot)
            case TreeNode():
                _draw_tree(figure, axes, plot)
        set_fonts(figure)
    return figure


def _draw_xy(figure: Figure, axes: Axes, plot: XYPlot) -> None:
    for series in plot.series:
        if len(series.low) and series.style in ("line", "dashed"):
            axes.fill_between(series.x, series.low, series.high, color=series.colour, alpha=0.11, linewidth=0)
        elif len(series.low):
            axes.vlines(series.x, series.low, series.high, series.colour, linewidth=0.9)
    above = add_legend(figure, [(_marks(axes, series), series.label) for series in plot.series])
    axes.grid(axis="y")
    frame(figure, plot.x, plot.y, HEIGHT, above)


def _marks(axes: Axes, series: Series) -> Artist:
    x, y, colour, is_sparse = series.x, series.y, series.colour, len(series.x) < 30
    match series.style:
        case "dots":
            return _points(axes, x, y, colour, 3.6 if is_sparse else 2.2, colour)
        case "rings":
            return _points(axes, x, y, colour, 4.4 if is_sparse else 3, "white")
        case "steps":
            return axes.stairs(y, x, fill=True, facecolor=to_rgba(colour, 0.22), edgecolor=colour, linewidth=1.2)
        case "rug":
            return axes.plot(x, np.full(len(x), 0.02), "^", color=colour, ms=3.6, transform=axes.get_xaxis_transform())[
                0
            ]
        case "rule":
            return _rule(axes, series)
        case "level":
            return axes.axhline(np.asarray(y)[0], color=colour, linewidth=0.9, linestyle="--")
    weight = 0.9 if colour in (GREY, PALE) else 1.6
    return axes.plot(x, y, "--" if series.style == "dashed" else "-", color=colour, linewidth=weight, clip_on=False)[0]


def _points(axes: Axes, x: Values, y: Values, edge: str, size: float, fill: str) -> Artist:
    return axes.plot(x, y, "o", markeredgecolor=edge, markerfacecolor=fill, markersize=size, clip_on=False)[0]


def _rule(axes: Axes, series: Series) -> Artist:
    """An upright line. The legend gets an upright stroke, where matplotlib would show a level one."""
    axes.axvline(np.asarray(series.x)[0], color=series.colour, linewidth=0.9, clip_on=False)
    return Line2D([], [], color=series.colour, linestyle="", marker="|", markersize=10)


def _draw_rows(figure: Figure, axes: Axes, plot: RowPlot) -> None:
    rows, bars = np.arange(len(plot.names)), [series for series in plot.series if series.style == "bars"]
    pitch = float(np.clip(HEIGHT / len(rows), max(11.5, 5 * len(bars) + 4), plot.row_height))
    thickness = min(0.7 / max(1, len(bars)), 15 / pitch)  # in rows
    offsets = iter(thickness * (np.arange(len(bars)) - len(bars) / 2))
    entries = []
    for series in plot.series:
        x, colour = series.x, series.colour
        if len(series.low) and series.style != "boxes":
            mark: Artist = axes.hlines(rows, series.low, series.high, INK if series.style == "bars" else colour, lw=1)
        match series.style:
            case "rule":
                mark = _rule(axes, series)
            case "bars":
                start = rows + next(offsets)
                mark = _boxes(axes, 0, start, x, start + thickness, facecolor=colour, alpha=0.8)
            case "boxes":
                start, end = rows - thickness / 2, rows + thickness / 2
                mark = _boxes(axes, series.low, start, series.high, end, facecolor=colour, zorder=2)
                axes.vlines(x, start, end, INK, linewidth=1.2)
            case "dots":
                mark = _points(axes, x, rows, colour, 4, colour)
            case "rings":
                mark = _points(axes, x, rows, colour, 6, "none")
        entries.append((mark, series.label))
    axes.grid(axis="x" if bars else "both")
    axes.tick_params("y", labelcolor=INK)
    heading = axes.set_title(fit(plot.heading, WIDTH - 2 * MARGIN), size=SIZE, pad=MARGIN)
    above = add_legend(figure, entries) + LINE * bool(plot.heading)
    frame(figure, plot.x, Axis("", names=plot.names), pitch * len(rows), above, name_room=135)
    axes.invert_yaxis()
    place = axes.get_position()
    heading.set(x=(MARGIN / WIDTH - place.x0) / place.width, ha="left")  # above the names


def _boxes(axes: Axes, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, **look: Any) -> PolyCollection:
    """Rectangles as one artist. `barh` makes one for each, which is several times slower."""
    corners = np.stack(np.broadcast_arrays(x0, y0, x1, y0, x1, y1, x0, y1), axis=-1).reshape(-1, 4, 2)
    boxes = PolyCollection(list(corners), **look)
    axes.add_collection(boxes)
    return boxes


def _draw_heatmap(figure: Figure, axes: Axes, plot: Heatmap) -> None:
    shades = np.nan_to_num(plot.shade)
    gap = 0.6 if plot.x.names else 0
    tiles = _boxes(axes, *plot.boxes, array=shades, cmap=SHADES, clim=(0, 1), edgecolor="white", linewidth=gap)
    entries = []
    for series in plot.series:
        if series.style == "dots":  # a white edge shows on any shade
            size = float(np.clip(180 / max(len(plot.x.names), 1), 5, 9))
            entries.append((_points(axes, series.x, series.y, "white", size, series.colour), series.label))
        else:
            entries.append((_marks(axes, series), series.label))
    meaning, pale, dark = plot.key
    key = figure.colorbar(tiles, location="top", shrink=0.22, aspect=9, pad=0.03, anchor=(0.8, 0), use_gridspec=False)
    key.ax.set_axis_off()
    for text, x, align in ((f"{meaning}:  {pale}", -0.06, "right"), (dark, 1.06, "left")):
        key.ax.text(x, 0.5, text, color=TICK_INK, size=SMALL, ha=align, va="center_baseline")
    height = max(HEIGHT - LINE, (22.0 if plot.texts else 10.0) * min(30, len(plot.y.names)))
    frame(figure, plot.x, plot.y, height, add_legend(figure, entries) + LINE)
    if plot.y.names:
        axes.invert_yaxis()
    else:
        axes.grid(axis="y")

    room = axes.get_position().width * WIDTH / max(len(plot.x.names), 1)
    size = 10.0 if room > 60 else 8.0 if room > 30 else 7.0
    for text, x, y, shade in zip(plot.texts, plot.column, plot.row, shades, strict=False):
        if lines := [line for line in text.splitlines() if width(line, size) < room]:
            axes.text(x, y, "\n".join(lines), color=_ink_on(shade), size=size, ha="center", va="center")


def _ink_on(shade: float) -> str:
    return "white" if shade >= 0.6 else "#111820"  # not INK, which the dark theme turns pale


def _draw_tree(figure: Figure, axes: Axes, root: TreeNode) -> None:
    """Left to right, which leaves each node room for a long name. The axes count points from the top left."""
    full_width, gap, root_width = 2 * WIDTH + 20, 18.0, 105.0
    box_width = min(240.0, (full_width - 2 * MARGIN - root_width) / max(1, _depth(root)) - gap)

    def lines(node: TreeNode) -> tuple[list[str], list[str]]:
        """Those of its test, and those of its outcome."""
        room = (root_width if node is root else box_width) - 2 * NODE_PADDING
        test = wrap(f"{node.subject} {node.condition}", room, 4, bold=True)
        return test, wrap(node.outcome, room, 3, size=8)

    def height(node: TreeNode) -> float:
        return NODE_LINE * sum(map(len, lines(node))) + 2 * NODE_PADDING

    pitch = max(map(height, _nodes(root))) + NODE_GAP
    full_height = _leaves(root) * pitch + 2 * MARGIN
    figure.set_size_inches(full_width / POINTS_PER_INCH, full_height / POINTS_PER_INCH)
    axes.set(position=(0, 0, 1, 1), xlim=(0, full_width), ylim=(full_height, 0))
    axes.set_axis_off()

    def place(node: TreeNode, left: float, top: float, room: float) -> float:
        """Draw the node and all below it, and return the height of its middle."""
        box = Rectangle((left, 0), room, height(node), facecolor=SHADES(float(node.shade)))
        axes.add_artist(box)  # before its children's, as in the chart's table
        middles = []
        for child in node.children:
            middles.append(place(child, left + room + gap, top, box_width))
            top += _leaves(child) * pitch
        middle = float(np.mean(middles)) if middles else top + pitch / 2
        for end in middles:
            across = left + room + np.array([0, gap / 2, gap / 2, gap])
            axes.plot(across, [middle, middle, end, end], color=GREY, linewidth=0.8)
        box.set_y(middle - box.get_height() / 2)
        test, outcome = lines(node)
        for index, line in enumerate([*test, *outcome]):
            look: dict[str, Any] = {"weight": "bold"} if index < len(test) else {"size": 8}
            y = box.get_y() + NODE_PADDING + NODE_LINE * (index + 0.75)
            axes.text(left + NODE_PADDING, y, line, color=_ink_on(node.shade), **look)
        return middle

    place(root, MARGIN, MARGIN, root_width)


def _nodes(node: TreeNode) -> Iterator[TreeNode]:
    yield node
    for child in node.children:
        yield from _nodes(child)


def _leaves(node: TreeNode) -> int:
    return sum(map(_leaves, node.children)) or 1


def _depth(node: TreeNode) -> int:
    return max((1 + _depth(child) for child in node.children), default=0)
