"""A run's summary in a few lines, for the terminal and for a notebook."""

from html import escape
from pathlib import Path
from typing import Any

from tuner.words import METRIC_NAMES, MODEL_NAMES, PART_NAMES, capital, figure

_BASELINES = ("default_forest", "linear", "constant")


def as_text(summary: dict[str, Any], report: Path) -> str:
    lines = _lines(summary, report)
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def as_html(summary: dict[str, Any], report: Path) -> str:
    lines = _lines(summary, report) + [("Warning", warning["message"]) for warning in summary["warnings"]]
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table>{rows}</table>"


def _lines(summary: dict[str, Any], report: Path) -> list[tuple[str, str]]:
    metric, headline = summary["metric"], summary["headline"]
    part = headline["part"]
    score = figure(headline["value"])
    if headline["low"] is not None:
        score += f" (95% interval {figure(headline['low'])} to {figure(headline['high'])})"
    score += f" on {summary['rows']['train' if part == 'oob' else part]:,} {PART_NAMES[part]} rows"
    if headline["optimistic"]:
        score += "; optimistic, as they also chose the settings"
    lines = [
        ("Target", f"{summary['target']} ({summary['task']})"),
        ("Chosen", ", ".join(f"{key} {value}" for key, value in summary["chosen"].items())),
        (capital(METRIC_NAMES[metric]), score),
    ]
    for model in _BASELINES:
        value = summary["scores"][model][part][metric]
        lines.append((MODEL_NAMES[model], figure(value) + _verdict(summary["differences"][model])))
    return [*lines, ("Report", str(report))]


def _verdict(gap: dict[str, float | None]) -> str:
    if gap["low"] is None or gap["high"] is None:
        return ""
    if gap["high"] < 0:
        return ", worse than the tuned forest"
    return ", better than the tuned forest" if gap["low"] > 0 else ", no clear difference"
