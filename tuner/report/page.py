"""Fills the HTML template. Jinja escapes every text, but for our script and the SVG, which is escaped already."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import quote

from markupsafe import Markup

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, render
from tuner.report.glossary import glossary
from tuner.report.numbers import as_texts
from tuner.report.plots import DARK_COLOURS, Chart
from tuner.report.verdict import Verdict
lazy from tuner.report.drawing import Drawing

# The page must stay under 2 MB, to go by email. Charts past this many bytes are left to figures/.
CHART_BYTES = 1_400_000


@dataclass(frozen=True)
class Inline:
    """A chart as the page shows it."""

    svg: Markup
    width: float
    header: list[str]
    rows: list[list[str]]
    regions: str  # in JSON, where each row is drawn
    csv: str  # its file, as a data: address

    @property
    def size(self) -> int:
        """Roughly the bytes that it adds to the page."""
        table = sum(len(text.encode()) + 14 for row in self.rows for text in row)
        return len(self.svg.encode()) + table + len(self.regions) + len(self.csv)


def inline(run: RunFolder, chart: Chart, drawing: Drawing, csv: bytes) -> Inline:
    regions = json.dumps(drawing.hover, separators=(",", ":")) if drawing.hover else ""
    address = f"data:text/csv;charset=utf-8,{quote(csv, safe=',')}"
    return Inline(Markup(drawing.svg), drawing.width, *as_texts(run, chart), regions, address)


def render_page(run: RunFolder, verdict: Verdict, sections: list[PageSection], charts: Mapping[str, Inline]) -> str:
    shown, room = {}, CHART_BYTES
    for name, chart in charts.items():
        if chart.size <= room:
            shown[name], room = chart, room - chart.size
    script = files("tuner.report").joinpath("templates/report.js").read_text(encoding="utf-8")
    return render(
        "tuner.report",
        "report.html.j2",
        verdict=verdict,
        sections=sections,
        inline=shown,
        glossary=glossary(run),
        version=run.details["versions"]["forest-tuner"],
        dark_colours=DARK_COLOURS,
        script=Markup(script),
        # The page's policy lets this script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
