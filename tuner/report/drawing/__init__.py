"""Turns a plot's record into a matplotlib figure, and that into SVG, PNG and PDF. Nothing else draws."""

from tuner.report.drawing.export import Drawing, draw
from tuner.report.drawing.figures import figure_of

__all__ = ["Drawing", "draw", "figure_of"]
