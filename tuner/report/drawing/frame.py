"""Scales, ticks, labels and the legend. Matplotlib's constrained layout finds the margins that they need."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import axis as mpl
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tuner.presentation.wording import plain
from tuner.report.drawing.style import LINE, MARGIN, POINTS_PER_INCH, SMALL, WIDTH, fit, set_fonts, width
from tuner.report.plots import Axis

NAME_ROOM = 72.0
LEGEND_KEY = 3 * SMALL  # the width that an entry takes beside its label


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> float:
    """Put the labelled entries across the top, in as few lines as they fit. Return the height that they take."""
    labelled = [(artist, fit(label, 200, SMALL)) for artist, label in entries if label]
    if not labelled:
        return 0
    artists, labels = zip(*labelled, strict=True)
    widths = np.array([LEGEND_KEY + width(label, SMALL) for label in labels])
    columns = max(n for n in range(1, len(labels) + 1) if sum(map(max, np.array_split(widths, n))) <= WIDTH)
    figure.legend(artists, labels, ncols=columns, loc="outside upper center")
    return LINE * math.ceil(len(labels) / columns) + MARGIN


def frame(figure: Figure, x: Axis, y: Axis, height: float, above: float, name_room: float = NAME_ROOM) -> None:
    """Dress the figure's axes once their marks are drawn, and lay it out so that they are about `height` high."""
    axes = figure.axes[0]
    if x.log:
        axes.set_xscale("log")
    axes.set(xlim=_limits(x, axes.dataLim.intervalx), ylim=_limits(y, axes.dataLim.intervaly))
    axes.set(xlabel=fit(x.label, WIDTH - 3 * MARGIN), ylabel=fit(y.label, height + 20))
    y_names = [fit(name, name_room, SMALL) for name in y.names]
    room = WIDTH - 3 * LINE - max((width(name, SMALL) for name in y_names), default=2 * LINE)  # at least, for the axes
    if y.names:
        _name(axes.yaxis, y_names, math.ceil(SMALL * len(y.names) / height))
    else:
        _number(axes.yaxis, y)
    below = 3 * LINE
    if x.names:
        below += _name_across(axes, [fit(name, NAME_ROOM, SMALL) for name in x.names], room)
    else:
        _number(axes.xaxis, x, room)

    figure.set_size_inches(WIDTH / POINTS_PER_INCH, math.ceil(above + height + below) / POINTS_PER_INCH)
    set_fonts(figure)
    for mark in (*axes.lines, *axes.collections, *axes.patches):  # they lie within the axes, and are slow to measure
        mark.set_in_layout(False)
    # A figure that kept the engine would run it again for each file saved.
    ConstrainedLayoutEngine(w_pad=MARGIN / POINTS_PER_INCH).execute(figure)
    place = axes.get_position()
    if width(axes.get_xlabel()) > place.width * WIDTH:  # the engine would let it leave the figure
        axes.xaxis.label.set_x((0.5 - place.x0) / place.width)


def _limits(spec: Axis, seen: np.ndarray) -> tuple[float, float] | None:
    """None leaves them to matplotlib. `seen` is the range of the marks."""
    if spec.names:
        return -0.5, len(spec.names) - 0.5
    if spec.from_zero and 0 <= seen[0] <= seen[1] and not spec.limits:
        return 0, 1.04 * seen[1] or 1
    return spec.limits


def _number(axis: mpl.Axis, spec: Axis, room: float = math.inf) -> None:
    """`room` is the width that the labels share, if they stand side by side."""
    low, high = axis.get_view_interval()
    largest = max(abs(low), abs(high))
    if spec.log:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 600 * low else (1,)))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        axis.set_major_locator(ticker.MaxNLocator(7, steps=(1, 2, 5, 10), integer=spec.whole, min_n_ticks=1))
    if spec.percent:
        axis.set_major_formatter(lambda share, _: f"{plain(round(100 * share, 12), 10)}%")
    elif spec.log:
        axis.set_major_formatter(lambda value, _: plain(value))
    elif largest >= 1e4 and high - low > largest / 1000:
        axis.set_major_formatter(ticker.EngFormatter(sep=""))
    if isinstance(locator := axis.get_major_locator(), ticker.MaxNLocator):  # it ignores how long its labels are
        widest = max(width(label, SMALL) for label in axis.get_major_formatter().format_ticks(list(locator())))
        locator.set_params(nbins=int(np.clip(room / (widest + MARGIN), 1, 7)))


def _name(axis: mpl.Axis, names: Sequence[str], every: int) -> None:
    axis.set_ticks(range(0, len(names), every), names[::every])


def _name_across(axes: Axes, names: Sequence[str], room: float) -> float:
    """Crowded numbers can skip some labels, but every word is needed, so words turn. Return the height that adds."""
    pitch, widest = room / len(names), max(width(name, SMALL) for name in names)
    if widest + 2 <= pitch or all(name.replace(",", "").isdigit() for name in names):
        _name(axes.xaxis, names, math.ceil((widest + 2) / pitch))
        return 0
    angle = 45 if pitch >= 1.6 * SMALL else 90
    _name(axes.xaxis, names, math.ceil((SMALL - 1) / pitch))
    axes.tick_params("x", labelrotation=angle, labelrotation_mode="xtick")
    return widest * math.sin(math.radians(angle))
