"""The four kinds of plot: curves, named rows, shaded cells and a tree."""

import numpy as np

from tuner.report.drawing.canvas import WIDTH, Canvas
from tuner.report.drawing.frame import (
    GRID,
    LINE,
    MARGIN,
    RIGHT,
    TICK_INK,
    TICK_SIZE,
    Legend,
    Scale,
    draw_x_axis,
    frame,
)
from tuner.report.drawing.lettering import fit, printable, width
from tuner.report.plots import GREY, INK, PALE, Heatmap, RowPlot, Series, TreeNode, XYPlot

PLOT_HEIGHT = 165.0
# One hue that darkens evenly, so it survives colour blindness and grey print.
SHADES = ("#eef4fa", "#dbe9f5", "#c3dbee", "#a5cae5", "#82b4d9", "#5d9bca", "#3a80b8", "#1f66a1", "#114e85", "#0a3866")
DARK = 6  # white lettering from this shade on


def draw_curves(plot: XYPlot) -> Canvas:
    x = Scale(plot.x, [series.x for series in plot.series])
    y = Scale(plot.y, [part for series in plot.series for part in (series.y, series.low, series.high)])
    canvas = frame(x, y, plot.series, PLOT_HEIGHT)
    for series in plot.series:
        if len(series.low):
            _draw_interval(canvas, series, x, y)
    for series in plot.series:
        _draw_series(canvas, series, x, y)
    if len(plot.hover):
        places = x(plot.hover)
        edges = np.r_[x.start, (places[1:] + places[:-1]) / 2, x.end]
        canvas.hover(edges[:-1], y.end, edges[1:], y.start)
    return canvas


def _draw_interval(canvas: Canvas, series: Series, x: Scale, y: Scale) -> None:
    if series.style in ("line", "dashed"):
        canvas.band(x(series.x), y(series.low), y(series.high), series.colour)
    else:
        canvas.segments(x(series.x), y(series.low), x(series.x), y(series.high), series.colour, 0.9)


def _draw_series(canvas: Canvas, series: Series, x: Scale, y: Scale) -> None:
    across, up = x(series.x), y(series.y)
    match series.style:
        case "line" | "dashed":
            weight = 0.9 if series.colour in (GREY, PALE) else 1.6
            canvas.line(across, up, series.colour, weight, dashed=series.style == "dashed")
        case "dots":
            canvas.dots(across, up, series.colour, 3.6 if len(across) < 30 else 2.2)
        case "rings":
            canvas.dots(across, up, series.colour, 4.4 if len(across) < 30 else 3, fill="white")
        case "steps":
            across, up = np.repeat(across, 2), np.r_[y.start, np.repeat(up, 2), y.start]
            canvas.band(across, np.full(len(up), y.start), up, series.colour, 0.22)
            canvas.line(across, up, series.colour, 1.2)
        case "rug":
            canvas.triangles(across, y.start - 3.5, series.colour)
        case "rule":
            canvas.segments(across, y.start, across, y.end, series.colour, 0.9)
        case "level":
            canvas.line([x.start, x.end], [up[0], up[0]], series.colour, 0.9, dashed=True)


def draw_rows(plot: RowPlot) -> Canvas:
    names = [fit(name, 135, TICK_SIZE) for name in plot.names]
    x = Scale(plot.x, [part for series in plot.series for part in (series.x, series.low, series.high)])
    x.start, x.end = MARGIN + 8 + max(width(name, TICK_SIZE) for name in names), RIGHT
    legend = Legend(plot.series, x.start)
    top = legend.bottom + LINE * bool(plot.heading)
    bars = [series for series in plot.series if series.style == "bars"]
    pitch = float(np.clip(PLOT_HEIGHT / len(names), max(11.5, 5 * len(bars) + 4), 34))
    middles, bottom = top + pitch * (np.arange(len(names)) + 0.5), top + pitch * len(names)

    canvas = Canvas(bottom + 2 * LINE + 10)
    legend.draw(canvas)
    if plot.heading:
        canvas.text(MARGIN, top - 7, fit(plot.heading, WIDTH - 2 * MARGIN))
    canvas.segments(x(x.ticks), top, x(x.ticks), bottom, GRID)
    if not bars:
        canvas.segments(x.start, middles, x.end, middles, GRID)
    for middle, name in zip(middles, names, strict=True):
        canvas.text(x.start - 6, middle, name, "right", INK, TICK_SIZE)

    thickness = min(0.7 * pitch / max(1, len(bars)), 15)
    bar_tops = iter(middles + thickness * (place - len(bars) / 2) for place in range(len(bars)))
    for series in plot.series:
        if series.style == "rule":
            canvas.segments(x(series.x), top, x(series.x), bottom, series.colour, 0.8)
            continue
        if series.style == "boxes":
            canvas.boxes(x(series.low), middles - thickness / 2, x(series.high), middles + thickness / 2, series.colour)
            canvas.segments(x(series.x), middles - thickness / 2, x(series.x), middles + thickness / 2, INK, 1.2)
            continue
        if series.style == "bars":
            bar_top = next(bar_tops)
            canvas.boxes(x(0), bar_top, x(series.x), bar_top + thickness, series.colour, 0.8)
        if len(series.low):
            colour = INK if series.style == "bars" else series.colour
            canvas.segments(x(series.low), middles, x(series.high), middles, colour, 1)
        if series.style in ("dots", "rings"):
            is_ring = series.style == "rings"
            canvas.dots(x(series.x), middles, series.colour, 6 if is_ring else 4, fill="none" if is_ring else "")
    draw_x_axis(canvas, x, bottom)
    canvas.hover(0, middles - pitch / 2, WIDTH, middles + pitch / 2)
    return canvas


def draw_cells(plot: Heatmap) -> Canvas:
    x, y = Scale(plot.x, []), Scale(plot.y, [])
    height = max(PLOT_HEIGHT - LINE, 10.0 * min(30, len(plot.y.names)))
    canvas = frame(x, y, plot.series, height, top_room=LINE + 3)
    _draw_key(canvas, plot.key, x.start, min(y.start, y.end) - 11)

    column, row = np.asarray(plot.column, float), np.asarray(plot.row, float)
    half_x, half_y = plot.size[0] / 2, plot.size[1] / 2
    left, right, top, bottom = x(column - half_x), x(column + half_x), y(row - half_y), y(row + half_y)
    top, bottom = np.minimum(top, bottom), np.maximum(top, bottom)
    shades = _shade_index(np.asarray(plot.shade, float))
    gap = 0.3 if plot.x.names else 0
    for shade in np.unique(shades):
        own = shades == shade
        canvas.boxes(left[own] + gap, top[own] + gap, right[own] - gap, bottom[own] - gap, SHADES[shade])
    for text, at_x, at_y, room, shade in zip(plot.texts, x(column), y(row), right - left, shades, strict=False):
        size = 10.0 if room > 60 else 8.0
        if width(text, size) < room:
            canvas.text(at_x, at_y, text, "center", "white" if shade >= DARK else INK, size)
    for series in plot.series:
        if series.style == "dots":  # a white edge shows on any shade
            size = float(np.clip(0.6 * (right - left).min(), 3, 7.5))
            canvas.dots(x(series.x), y(series.y), "white", size + 1.5, fill=series.colour)
        else:
            _draw_series(canvas, series, x, y)
    canvas.hover(left, top, right, bottom)
    return canvas


def _draw_key(canvas: Canvas, key: tuple[str, str, str], left: float, y: float) -> None:
    meaning, pale, dark = key
    opening = f"{meaning}:  {pale}"
    taken = width(opening, TICK_SIZE) + 4
    left = max(MARGIN, min(left, RIGHT - taken - 6 * len(SHADES) - width(dark, TICK_SIZE)))
    canvas.text(left + taken - 4, y, opening, "right", TICK_INK, TICK_SIZE)
    for place, shade in enumerate(SHADES):
        canvas.boxes(left + taken + 6 * place, y - 3.5, left + taken + 6 * (place + 1), y + 3.5, shade)
    canvas.text(left + taken + 6 * len(SHADES) + 4, y, dark, "left", TICK_INK, TICK_SIZE)


def _shade_index(shade: np.ndarray | float) -> np.ndarray:
    return np.clip(np.nan_to_num(shade) * len(SHADES), 0, len(SHADES) - 1).astype(int)


def draw_branches(root: TreeNode) -> Canvas:
    """Left to right, which leaves each node room for a long name."""
    pitch, box_height, gap, full_width = 36.0, 29.0, 18.0, 2 * WIDTH + 20
    root_width = 105.0
    box_width = min(240.0, (full_width - 2 * MARGIN - root_width) / max(1, _depth(root)) - gap)
    canvas = Canvas(_tips(root) * pitch + 2 * MARGIN, full_width)

    def place(node: TreeNode, left: float, top: float, room: float) -> float:
        """Draw the node and all below it, and return the height of its middle."""
        middles = []
        for child in node.children:
            middles.append(place(child, left + room + gap, top, box_width))
            top += _tips(child) * pitch
        middle = float(np.mean(middles)) if middles else top + pitch / 2
        for end in middles:
            across = left + room + np.array([0, gap / 2, gap / 2, gap])
            canvas.line(across, [middle, middle, end, end], GREY, 0.8)
        shade = int(_shade_index(node.shade))
        ink = "white" if shade >= DARK else INK
        canvas.boxes(left, middle - box_height / 2, left + room, middle + box_height / 2, SHADES[shade])
        # A long name gives way to its condition, down to a third of the room.
        subject = fit(node.subject, max(room / 3, room - 15 - width(printable(node.condition), bold=True)), bold=True)
        condition = fit(node.condition, room - 15 - width(subject, bold=True), bold=True)
        canvas.text(left + 6, middle - 6, f"{subject} {condition}".strip(), colour=ink, bold=True)
        canvas.text(left + 6, middle + 6, fit(node.outcome, room - 12, 8), colour=ink, size=8)
        return middle

    place(root, MARGIN, MARGIN, root_width)
    return canvas


def _tips(node: TreeNode) -> int:
    return sum(map(_tips, node.children)) or 1


def _depth(node: TreeNode) -> int:
    return max((1 + _depth(child) for child in node.children), default=0)
