"""A run's summary in a few lines, for the terminal and for a notebook."""

from html import escape
from pathlib import Path
from typing import Any

from tuner.metrics import METRICS
from tuner.presentation.outcome import RELATIONS, outcome_of
from tuner.words import PART_NAMES, capital, figure, model_name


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
    part, weights = headline["part"], summary.get("model", {"weights": {"forest": 1}})["weights"]
    score = figure(headline["value"])
    if headline["low"] is not None:
        score += f" (95% interval {figure(headline['low'])} to {figure(headline['high'])})"
    rows = summary["rows"]
    score += (
        f" on {rows.get(part, rows['train']):,} {PART_NAMES[part]} rows"
        if part != "cross_validation"
        else ", cross-validated"
    )
    if headline["optimistic"]:
        score += "; optimistic, as they also chose the settings"
    lines = [
        ("Target", f"{summary['target']} ({summary['task']})"),
        ("Best forest", ", ".join(f"{key} {value}" for key, value in summary["chosen"].items())),
        (model_name("model"), ", ".join(f"{weight:.0%} {model}" for model, weight in weights.items())),
        (capital(METRICS[metric].label), score),
    ]
    for model, gap in summary["differences"].items():
        if [model] == list(weights) and not gap["value"]:
            continue  # it is the chosen model
        relation = RELATIONS.get(outcome_of(gap["low"], gap["high"]))
        verdict = f"; the chosen model is {relation} this" if relation else ""
        lines.append((model_name(model), figure(summary["scores"][model][part][metric]) + verdict))
    return [*lines, ("Report", str(report))]
