"""The HTML report: run folder -> verdict and sections (numbers and words) -> drawings -> page."""

from pathlib import Path

from tuner.presentation.folder import RunFolder
from tuner.report.page import charts_in, render_page
from tuner.report.sections import sections
from tuner.report.verdict import verdict
from tuner.storage import atomic_path, write_table, write_text
lazy from tuner.report.drawing import draw

__all__ = ["write_report"]


def write_report(folder: Path, out: Path | None = None) -> Path:
    """Write report.html and figures/ from the run folder's other files, there or in `out`. Return the report."""
    out = out or folder
    run = RunFolder(folder)
    opening, body = verdict(run), sections(run)

    charts = charts_in(opening, body)
    drawings = {chart.name: draw(chart.plot, chart.name) for chart in charts}
    for chart in charts:
        stem = out / "figures" / chart.name
        write_table(chart.numbers, stem.with_suffix(".csv"))
        drawing = drawings[chart.name]
        for suffix, content in ((".svg", drawing.svg.encode()), (".png", drawing.png)):
            with atomic_path(stem.with_suffix(suffix), durable=False) as scratch:  # `tuner report` can remake it
                scratch.write_bytes(content)
    report = out / "report.html"
    write_text(report, render_page(run, opening, body, drawings))
    return report
