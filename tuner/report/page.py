"""Fills the HTML template. Jinja escapes every text; only the SVG, which is escaped already, goes in as is."""

from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuner.report.content import Block, Chart, Listing, Section, Table
from tuner.report.folder import RunFolder
from tuner.report.glossary import glossary
from tuner.report.verdict import Verdict
from tuner.report.wording import digits_for, plain, shorten
lazy from tuner.report.drawing import Drawing

# The page must stay under 2 MB, to go by email. Charts past this many bytes are left to figures/.
CHART_BYTES = 1_400_000
MOST_TABLE_ROWS = 150


@dataclass(frozen=True)
class Inline:
    """A chart as the page shows it."""

    svg: Markup
    width: float
    height: float
    header: list[str]
    rows: list[list[str]]
    hover: list[tuple[list[float], str]]

    @property
    def size(self) -> int:
        """Roughly the bytes that it adds to the page."""
        table = sum(len(cell.encode()) + 9 for row in self.rows for cell in row)
        return len(self.svg.encode()) + table + sum(len(tip.encode()) + 80 for _, tip in self.hover)


def render_page(run: RunFolder, verdict: Verdict, sections: list[Section], drawings: dict[str, Drawing]) -> str:
    charts = [block for section in sections for block in section.blocks if isinstance(block, Chart)]
    inline, room = {}, CHART_BYTES
    for chart in charts:
        shown = _inline(chart, drawings[chart.name])
        if shown.size <= room:
            inline[chart.name], room = shown, room - shown.size
    environment = Environment(
        loader=PackageLoader("tuner.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("report.html.j2").render(
        verdict=verdict,
        sections=sections,
        inline=inline,
        kind=_kind,
        glossary=glossary(run),
        version=run.details["versions"]["forest-tuner"],
    )


def _kind(block: Block) -> str:
    return {Chart: "chart", Table: "table", Listing: "listing"}[type(block)]


def _inline(chart: Chart, drawing: Drawing) -> Inline:
    header = [shorten(name, 40) for name in chart.numbers.columns]
    rows = [list(row) for row in zip(*(_cells(column) for _, column in chart.numbers.items()), strict=True)]
    tips = ["\n".join(f"{name}: {cell}" for name, cell in zip(header[:10], row, strict=False) if cell) for row in rows]
    hover = list(zip(drawing.hover, tips, strict=True)) if drawing.hover else []
    return Inline(Markup(drawing.svg), drawing.width, drawing.height, header, rows[:MOST_TABLE_ROWS], hover)


def _cells(column: pd.Series) -> list[str]:
    digits = digits_for(column, 4)
    return ["" if pd.isna(value) else shorten(plain(value, digits), 200) for value in column]
