"""The HTML report: run folder -> verdict and sections (numbers and words) -> drawings -> page."""

from pathlib import Path

lazy from matplotlib.figure import Figure

from tuner.errors import UserError, listed
from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.report.page import Inline, inline, render_page
from tuner.report.plots import Chart
from tuner.report.sections import sections
from tuner.report.verdict import Verdict, verdict
from tuner.storage import atomic_path, write_table, write_text
lazy from tuner.report.drawing import draw, figure_of

__all__ = ["figure", "write_report"]


def write_report(folder: Path, out: Path | None = None) -> Path:
    """Write report.html, figures/ and the sections' own files, in the run folder or in `out`. Return the report."""
    out = out or folder
    run = RunFolder(folder)
    opening, body = verdict(run), sections(run)
    charts = {chart.name: _write_chart(run, chart, out / "figures") for chart in _charts(opening, body)}
    for name, content in (file for section in body for file in section.files.items()):
        if isinstance(content, str):
            write_text(out / name, content)
        else:
            write_table(content, out / name)
    report = out / "report.html"
    write_text(report, render_page(run, opening, body, charts))
    return report


def figure(folder: Path, name: str) -> Figure:
    """The chart that figures/ has under this name, drawn anew."""
    run = RunFolder(folder)
    charts = {chart.name: chart for chart in _charts(verdict(run), sections(run))}
    if name not in charts:
        raise UserError(f"This run has no figure named {name!r}. It has {listed(list(charts), len(charts))}.")
    return figure_of(charts[name].plot)


def _charts(opening: Verdict, body: list[PageSection]) -> list[Chart]:
    blocks = [opening.chart, *(block for section in body for block in section.blocks)]
    return [block for block in blocks if isinstance(block, Chart)]


def _write_chart(run: RunFolder, chart: Chart, figures: Path) -> Inline:
    drawing, table = draw(chart.plot, chart.name), figures / f"{chart.name}.csv"
    write_table(chart.numbers, table)
    for suffix, content in ((".svg", drawing.svg.encode()), (".png", drawing.png), (".pdf", drawing.pdf)):
        with atomic_path(table.with_suffix(suffix), durable=False) as scratch:  # `tuner report` can remake it
            scratch.write_bytes(content)
    return inline(run, chart, drawing, table.read_bytes())
