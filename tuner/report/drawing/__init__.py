"""Turns the plot of a chart into SVG and PNG. Only this package imports matplotlib."""

from tuner.report.drawing.canvas import Drawing
from tuner.report.drawing.lettering import house_style
from tuner.report.drawing.pictures import draw_branches, draw_cells, draw_curves, draw_rows
from tuner.report.plots import Heatmap, Plot, RowPlot, TreeNode, XYPlot

__all__ = ["Drawing", "draw", "house_style"]


def draw(plot: Plot) -> Drawing:
    """Call this inside `house_style()`."""
    match plot:
        case XYPlot():
            canvas = draw_curves(plot)
        case RowPlot():
            canvas = draw_rows(plot)
        case Heatmap():
            canvas = draw_cells(plot)
        case TreeNode():
            canvas = draw_branches(plot)
    return canvas.export()
