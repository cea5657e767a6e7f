"""A run's summary in a few lines, for the terminal and for a notebook."""

from html import escape
from pathlib import Path
from typing import Any

_METRICS = {"brier": "Brier score", "error_rate": "Error rate", "log_loss": "Log loss"}
_PARTS = {"oob": "out-of-bag", "validation": "validation", "test": "test"}
_BASELINES = {"default_forest": "Untuned forest", "linear": "Linear model", "constant": "Constant"}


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
    figure = _number(headline["value"])
    if headline["low"] is not None:
        figure += f" (95% interval {_number(headline['low'])} to {_number(headline['high'])})"
    figure += f" on {summary['rows']['train' if part == 'oob' else part]:,} {_PARTS[part]} rows"
    if headline["optimistic"]:
        figure += "; optimistic, as they also chose the settings"
    lines = [
        ("Target", f"{summary['target']} ({summary['task']})"),
        ("Chosen", ", ".join(f"{key} {value}" for key, value in summary["chosen"].items())),
        (_METRICS.get(metric, metric.upper()), figure),
    ]
    for model, label in _BASELINES.items():
        value = summary["scores"][model][part][metric]
        lines.append((label, _number(value) + _verdict(summary["differences"][model])))
    return [*lines, ("Report", str(report))]


def _verdict(gap: dict[str, float | None]) -> str:
    if gap["low"] is None or gap["high"] is None:
        return ""
    if gap["high"] < 0:
        return ", worse than the tuned forest"
    return ", better than the tuned forest" if gap["low"] > 0 else ", no clear difference"


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
