"""Scales, ticks, labels and the legend, and the margins that they need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import axis as mpl
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tuner.presentation.wording import plain
from tuner.report.drawing.style import LINE, MARGIN, POINTS_PER_INCH, SMALL, WIDTH, fit, width
from tuner.report.plots import Axis

RIGHT = 14.0  # room for half of the last tick's label
TICK_ROOM = 7.0  # between the axes and the ticks' labels
NAME_ROOM = 72.0
LEGEND_KEY = 3 * SMALL  # the width that an entry takes beside its label
STEPS = (1, 2, 5, 10)


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> float:
    """Put the labelled entries across the top, in as few lines as they fit. Return the height that they take."""
    labelled = [(artist, fit(label, 200, SMALL)) for artist, label in entries if label]
    if not labelled:
        return 0
    artists, labels = zip(*labelled, strict=True)
    widths = np.array([LEGEND_KEY + width(label, SMALL) for label in labels])
    columns = max(n for n in range(1, len(labels) + 1) if sum(map(max, np.array_split(widths, n))) <= WIDTH)
    figure.legend(artists, labels, ncols=columns, loc="upper center")
    return LINE * math.ceil(len(labels) / columns) + MARGIN


def frame(figure: Figure, x: Axis, y: Axis, height: float, above: float, name_room: float = NAME_ROOM) -> None:
    """Dress the figure's axes once their marks are drawn, and size it so that they are `height` points high.

    The margins come from the labels' widths. Drawing already takes nearly a tenth of a default run, and constrained
    layout, which measures every artist again for each file saved, would add a third to that.
    """
    axes = figure.axes[0]
    if x.log:
        axes.set_xscale("log")
    axes.set(xlim=_limits(x, axes.dataLim.intervalx), ylim=_limits(y, axes.dataLim.intervaly))
    if y.names:
        _name(axes.yaxis, y.names, math.ceil(SMALL * len(y.names) / height), name_room)
    else:
        _number(axes.yaxis, y)
    left = MARGIN + LINE * bool(y.label) + _label_width(axes.yaxis) + TICK_ROOM
    room = WIDTH - left - RIGHT
    below = _fit_names(axes, x.names, left, room) if x.names else _fit_numbers(axes, x, room)
    bottom = MARGIN + LINE + below + TICK_ROOM
    total = math.ceil(bottom + height + above + 2 * MARGIN)

    figure.set_size_inches(WIDTH / POINTS_PER_INCH, total / POINTS_PER_INCH)
    axes.set_position((left / WIDTH, bottom / total, room / WIDTH, height / total))
    x_label = fit(x.label, WIDTH - 3 * MARGIN)
    axes.set_xlabel(x_label, va="bottom")
    axes.set_ylabel(fit(y.label, height + 20), va="top")
    middle = min(left + room / 2, WIDTH - 1.5 * MARGIN - width(x_label) / 2)
    axes.xaxis.set_label_coords(middle / WIDTH, MARGIN / total, figure.transFigure)
    axes.yaxis.set_label_coords(MARGIN / WIDTH, (bottom + height / 2) / total, figure.transFigure)


def _limits(spec: Axis, seen: np.ndarray) -> tuple[float, float] | None:
    """None leaves them to matplotlib. `seen` is the range of the marks."""
    if spec.names:
        return -0.5, len(spec.names) - 0.5
    if spec.from_zero and 0 <= seen[0] <= seen[1] and not spec.limits:
        return 0, 1.04 * seen[1] or 1
    return spec.limits


def _number(axis: mpl.Axis, spec: Axis) -> None:
    low, high = axis.get_view_interval()
    largest = max(abs(low), abs(high))
    if spec.log:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 600 * low else (1,)))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        axis.set_major_locator(ticker.MaxNLocator(7, steps=STEPS, integer=spec.whole, min_n_ticks=1))
    if spec.percent:
        axis.set_major_formatter(lambda share, _: f"{plain(round(100 * share, 12), 10)}%")
    elif spec.log:
        axis.set_major_formatter(lambda value, _: plain(value))
    elif largest >= 1e4 and high - low > largest / 1000:
        axis.set_major_formatter(ticker.EngFormatter(sep=""))


def _ticks(axis: mpl.Axis) -> np.ndarray:
    """The ticks in view. A locator offers one more at each end, and making a tick is slow."""
    low, high = sorted(axis.get_view_interval())
    offered, slack = np.asarray(axis.get_majorticklocs()), 1e-9 * (high - low)
    return offered[(offered >= low - slack) & (offered <= high + slack)]


def _label_width(axis: mpl.Axis) -> float:
    labels = axis.get_major_formatter().format_ticks(_ticks(axis).tolist())
    return max((width(label, SMALL) for label in labels), default=0)


def _name(axis: mpl.Axis, names: Sequence[str], every: int, room: float, **text: Any) -> None:
    axis.set_ticks(range(0, len(names), every), [fit(name, room, SMALL) for name in names[::every]], **text)


def _fit_numbers(axes: Axes, spec: Axis, room: float) -> float:
    """Drop ticks until their labels fit along the x axis. Return the labels' height."""
    _number(axes.xaxis, spec)
    ticks, needed = _ticks(axes.xaxis), _label_width(axes.xaxis) + MARGIN
    places = room * (axes.transScale + axes.transLimits).transform(np.c_[ticks, ticks])[:, 0]
    every = math.ceil(needed / np.diff(places).min(initial=room))
    kept = ticks[places + needed / 2 <= room + RIGHT + MARGIN / 2][::every]
    if len(kept) < len(ticks):
        axes.set_xticks(kept)
    return SMALL


def _fit_names(axes: Axes, names: Sequence[str], left: float, room: float) -> float:
    """Crowded numbers can skip some labels, but every word is needed, so words turn. Return the labels' height."""
    pitch, widest = room / len(names), max(width(fit(name, NAME_ROOM, SMALL), SMALL) for name in names)
    if widest + 2 <= pitch or all(name.replace(",", "").isdigit() for name in names):
        _name(axes.xaxis, names, math.ceil((widest + 2) / pitch), NAME_ROOM)
        return SMALL
    angle = 45 if pitch >= 1.6 * SMALL else 90
    longest = min(widest, 1.3 * (left + pitch / 2)) if angle == 45 else widest  # the first must not leave the figure
    _name(axes.xaxis, names, math.ceil((SMALL - 1) / pitch), longest, rotation=angle, rotation_mode="xtick")
    return longest * math.sin(math.radians(angle)) + SMALL / 2
