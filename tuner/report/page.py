"""Fills the HTML template. Jinja escapes every text; only the SVG, which is escaped already, goes in as is."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, render
from tuner.presentation.wording import digits_for, plain, shorten
from tuner.report.glossary import glossary
from tuner.report.plots import Chart
from tuner.report.verdict import Verdict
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
        table = sum(len(text.encode()) + 9 for row in self.rows for text in row)
        return len(self.svg.encode()) + table + sum(len(tip.encode()) + 80 for _, tip in self.hover)


def charts_in(verdict: Verdict, sections: list[PageSection]) -> list[Chart]:
    blocks = [verdict.chart, *(block for section in sections for block in section.blocks)]
    return [block for block in blocks if isinstance(block, Chart)]


def render_page(run: RunFolder, verdict: Verdict, sections: list[PageSection], drawings: dict[str, Drawing]) -> str:
    inline, room = {}, CHART_BYTES
    for chart in charts_in(verdict, sections):
        shown = _inline(chart, drawings[chart.name])
        if shown.size <= room:
            inline[chart.name], room = shown, room - shown.size
    return render(
        "tuner.report",
        "report.html.j2",
        verdict=verdict,
        sections=sections,
        inline=inline,
        glossary=glossary(run),
        version=run.details["versions"]["forest-tuner"],
    )


def _inline(chart: Chart, drawing: Drawing) -> Inline:
    header = [shorten(name, 40) for name in chart.numbers.columns]
    rows = [list(row) for row in zip(*(_texts(column) for _, column in chart.numbers.items()), strict=True)]
    tips = ["\n".join(f"{name}: {text}" for name, text in zip(header[:10], row, strict=False) if text) for row in rows]
    hover = list(zip(drawing.hover, tips, strict=True)) if drawing.hover else []
    return Inline(Markup(drawing.svg), drawing.width, drawing.height, header, rows[:MOST_TABLE_ROWS], hover)


def _texts(column: pd.Series) -> list[str]:
    digits = digits_for(column, 4)
    return ["" if pd.isna(value) else shorten(plain(value, digits), 200) for value in column]
