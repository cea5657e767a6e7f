"""The furniture around a chart's marks: scales, ticks, axis labels and the legend."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from tuner.presentation.wording import plain
from tuner.report.drawing.canvas import WIDTH, Canvas
from tuner.report.drawing.lettering import fit, width
from tuner.report.plots import GREY, INK, PALE, Axis, Series, Values

GRID = "#e6e9ed"
TICK_INK = "#48525e"
TICK_SIZE = 8.5
LINE = 13.0  # the height of a line of text
MARGIN = 4.0
RIGHT = WIDTH - 14
NAME_ROOM = 72.0


class Scale:
    """Maps an axis's values to points between `start` and `end`, which are set once the margins are known."""

    def __init__(self, axis: Axis, values: Sequence[Values]) -> None:
        self.axis = axis
        self.start, self.end = 0.0, 1.0
        self.low, self.high = self._limits(values)
        self.ticks = self._ticks()
        self.labels = [fit(name, NAME_ROOM, TICK_SIZE) for name in axis.names] or self._labels()
        self.label_width = max((width(label, TICK_SIZE) for label in self.labels), default=0.0)

    def __call__(self, values: Values | float) -> np.ndarray:
        shares = (self._warp(values) - self._warp(self.low)) / (self._warp(self.high) - self._warp(self.low))
        return (self.start + np.clip(shares, 0, 1) * (self.end - self.start)).round(2)

    def every(self, room: float) -> int:
        """Label every nth tick, so that each label has `room` points."""
        gaps = np.abs(np.diff(self(self.ticks)))
        return max(1, math.ceil(room / gaps.min())) if len(gaps) and gaps.min() > 0 else 1

    def _warp(self, values: Values | float) -> np.ndarray:
        floats = np.asarray(values, float)
        return np.log(floats) if self.axis.log else floats

    def _limits(self, values: Sequence[Values]) -> tuple[float, float]:
        if self.axis.names:
            return -0.5, len(self.axis.names) - 0.5
        if self.axis.limits:
            return self.axis.limits
        seen = np.concatenate([np.asarray(part, float) for part in [*values, [0] * self.axis.from_zero]])
        seen = seen[np.isfinite(seen)]
        low, high = (seen.min(), seen.max()) if len(seen) else (0.0, 1.0)
        if self.axis.log:
            return low / 1.15, high * 1.15
        pad = 0.04 * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1.0
        return (0.0 if self.axis.from_zero and low == 0 else low - pad), high + pad

    def _ticks(self) -> np.ndarray:
        if self.axis.names:
            return np.arange(len(self.axis.names))
        if self.axis.log:
            decades = math.log10(self.high / self.low)
            subs = (1.0, 2.0, 5.0) if decades < 2.8 else (1.0,)
            offered = LogLocator(subs=subs, numticks=12).tick_values(self.low, self.high)
        else:
            locator = MaxNLocator(7, steps=[1, 2, 5, 10], integer=self.axis.whole, min_n_ticks=1)
            with np.errstate(over="ignore"):  # it tries steps beyond the largest float
                offered = locator.tick_values(self.low, self.high)
        slack = 1e-9 * (self.high - self.low)
        ticks = np.asarray(offered)
        return ticks[(ticks >= self.low - slack) & (ticks <= self.high + slack)]

    def _labels(self) -> list[str]:
        ticks = self.ticks * (100 if self.axis.percent else 1)
        if self.axis.log or len(ticks) < 2:
            return [plain(round(tick, 10)) + "%" * self.axis.percent for tick in ticks]
        step, largest = ticks[1] - ticks[0], np.abs(ticks).max()
        ticks = np.round(ticks / step) * step + 0.0  # adding 0 drops the sign of a negative zero
        decimals = max(0, -math.floor(math.log10(step) + 1e-6))
        for unit, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
            if 1e5 <= largest < 1e13 and largest >= unit and step >= unit / 100:
                return [plain(tick / unit) + suffix * bool(tick) for tick in ticks]
        if decimals > 6 or largest >= 1e13:
            return [f"{tick:.6g}".replace("-", "−") for tick in ticks]
        comma = "," * bool(largest >= 1e4)
        return [f"{tick:{comma}.{decimals}f}".replace("-", "−") + "%" * self.axis.percent for tick in ticks]


class Legend:
    """The labelled series, in lines across the top."""

    SAMPLE, GAP = 18.0, 9.0

    def __init__(self, series: Sequence[Series], left: float) -> None:
        labelled = [(one, fit(one.label, 200, TICK_SIZE)) for one in series if one.label]
        widths = [self.SAMPLE + width(label, TICK_SIZE) + self.GAP for _, label in labelled]
        left = max(0, min(left, WIDTH - sum(widths)))  # reach into the margin sooner than start a second line
        self._entries = []
        x, line = left, 0
        for (one, label), taken in zip(labelled, widths, strict=True):
            if x + taken > WIDTH + 1:
                x, line = left, line + 1
            self._entries.append((one, label, x, MARGIN + 5 + line * LINE))
            x += taken
        self.bottom = self._entries[-1][3] + 12 if self._entries else MARGIN + 5

    def draw(self, canvas: Canvas) -> None:
        for series, label, x, y in self._entries:
            if series.style in ("line", "dashed", "level"):
                canvas.line([x, x + 14], [y, y], series.colour, dashed=series.style != "line")
            elif series.style == "rule":
                canvas.segments(x + 9, y - 5, x + 9, y + 5, series.colour, 1)
            elif series.style in ("steps", "bars", "boxes"):
                canvas.boxes(x + 4, y - 4, x + 14, y + 4, series.colour, 0.8)
            elif series.style == "rug":
                canvas.triangles(x + 9, y, series.colour)
            else:
                canvas.dots(x + 9, y, series.colour, 4.5, "white" if series.style == "rings" else "")
            canvas.text(x + self.SAMPLE, y, label, size=TICK_SIZE)


def frame(x: Scale, y: Scale, series: Sequence[Series], height: float, top_room: float = 0) -> Canvas:
    """A canvas with both axes and the legend drawn, and the scales fitted to the plotting area."""
    x.start, x.end = MARGIN + LINE + y.label_width + 8, RIGHT
    legend = Legend(series, x.start)
    top = legend.bottom + top_room
    angle = _label_angle(x)
    bottom = top + height
    # Names read downwards and numbers upwards.
    y.start, y.end = (top, bottom) if y.axis.names else (bottom, top)
    canvas = Canvas(bottom + 2 * LINE + 10 + (math.sin(math.radians(angle)) * x.label_width if angle else 0))
    legend.draw(canvas)

    if not y.axis.names:
        canvas.segments(x.start, y(y.ticks), x.end, y(y.ticks), GRID)
    step = y.every(TICK_SIZE)
    for place, label in zip(y(y.ticks)[::step], y.labels[::step], strict=True):
        canvas.text(x.start - 5, place, label, "right", TICK_INK, TICK_SIZE)
    canvas.text(MARGIN + 5, top + height / 2, fit(y.axis.label, height + 20), "center", angle=90)
    draw_x_axis(canvas, x, bottom, angle)
    return canvas


def _label_angle(x: Scale) -> float:
    """Crowded numbers can skip some labels, but every name is needed, so names turn until they fit."""
    if all(name.replace(",", "").isdigit() for name in x.axis.names) or x.every(x.label_width + 2) == 1:
        return 0
    return 45 if x.every(1.6 * TICK_SIZE) == 1 else 90


def draw_x_axis(canvas: Canvas, x: Scale, bottom: float, angle: float = 0) -> None:
    step = x.every(TICK_SIZE - 1 if angle else x.label_width + 2)
    places = x(x.ticks)[::step]
    canvas.segments(x.start, bottom, x.end, bottom, GREY)
    canvas.segments(places, bottom, places, bottom + 3, PALE if x.axis.names else GREY)
    for place, label in zip(places, x.labels[::step], strict=True):
        if angle:
            canvas.text(
                place, bottom + 6, fit(label, 1.35 * place, TICK_SIZE), "right", TICK_INK, TICK_SIZE, angle=angle
            )
        else:
            inside = min(place, WIDTH - 1 - x.label_width / 2)
            canvas.text(inside, bottom + 10, label, "center", TICK_INK, TICK_SIZE)
    label = fit(x.axis.label, WIDTH - 3 * MARGIN)
    middle = min((x.start + x.end) / 2, WIDTH - 1.5 * MARGIN - width(label) / 2)
    canvas.text(middle, canvas.height - MARGIN - 6, label, "center", INK)
