"""Turns the picture of a chart into SVG and PNG. Only this package imports matplotlib."""

from tuner.report.content import Branch, Cells, Curves, Picture, Rows
from tuner.report.drawing.canvas import Drawing
from tuner.report.drawing.lettering import house_style
from tuner.report.drawing.pictures import draw_branches, draw_cells, draw_curves, draw_rows

__all__ = ["Drawing", "draw", "house_style"]


def draw(picture: Picture) -> Drawing:
    """Call this inside `house_style()`."""
    match picture:
        case Curves():
            canvas = draw_curves(picture)
        case Rows():
            canvas = draw_rows(picture)
        case Cells():
            canvas = draw_cells(picture)
        case Branch():
            canvas = draw_branches(picture)
    return canvas.export()
