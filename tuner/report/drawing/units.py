"""Vast or tiny values are drawn in a power of ten that the axis names. Matplotlib overflows near float64's limits."""

import math
from dataclasses import replace

import numpy as np

from tuner.presentation.wording import shorten
from tuner.report.plots import Axis, Heatmap, Plot, RowPlot, Series, Values, XYPlot

HANDY_POWERS = range(-5, 9)
SMALLEST_POWER = -320  # smaller units would lose digits themselves


def in_handy_units(plot: Plot) -> Plot:
    match plot:
        case XYPlot():
            x, x_unit = _rescaled(plot.x, [series.x for series in plot.series])
            y, y_unit = _rescaled(plot.y, [part for one in plot.series for part in (one.y, one.low, one.high)])
            series = [_divided(one, x_unit, y_unit, y_unit) for one in plot.series]
            return XYPlot(x, y, series, np.divide(plot.hover, x_unit), np.divide(plot.hover_y, y_unit))
        case RowPlot():
            x, unit = _rescaled(plot.x, [part for one in plot.series for part in (one.x, one.low, one.high)])
            return replace(plot, x=x, series=[_divided(one, unit, 1, unit) for one in plot.series])
        case Heatmap():
            (x, x_unit), (y, y_unit) = _rescaled(plot.x, [plot.column]), _rescaled(plot.y, [plot.row])
            return replace(
                plot,
                x=x,
                y=y,
                column=np.divide(plot.column, x_unit),
                row=np.divide(plot.row, y_unit),
                size=(plot.size[0] / x_unit, plot.size[1] / y_unit),
                series=[_divided(one, x_unit, y_unit, y_unit) for one in plot.series],
            )
    return plot


def _rescaled(axis: Axis, values: list[Values]) -> tuple[Axis, float]:
    """The axis in its new unit, and that unit."""
    sizes = np.abs(np.concatenate([*values, axis.limits or ()]))
    power = max(math.floor(math.log10(sizes.max(initial=0, where=np.isfinite(sizes)) or 1)), SMALLEST_POWER)
    if power in HANDY_POWERS:
        return axis, 1.0
    unit = 10.0**power
    limits = axis.limits and (axis.limits[0] / unit, axis.limits[1] / unit)
    return replace(axis, label=f"{shorten(axis.label, 40)} (× {unit:.0e})", limits=limits), unit


def _divided(series: Series, x_unit: float, y_unit: float, interval_unit: float) -> Series:
    low, high = np.divide(series.low, interval_unit), np.divide(series.high, interval_unit)
    return replace(series, x=np.divide(series.x, x_unit), y=np.divide(series.y, y_unit), low=low, high=high)
