"""A run in a few lines, for the terminal and for a notebook."""

from html import escape
from pathlib import Path

from tuner.presentation.decision import flagging, purpose, result
from tuner.presentation.fitness import fitness
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import chosen_model, gain
from tuner.presentation.outcome import RELATIONS
from tuner.presentation.wording import sentences
from tuner.words import capital, figure, model_name


def as_text(folder: Path, report: Path) -> str:
    lines = _lines(RunFolder(folder), report)
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def as_html(folder: Path, report: Path) -> str:
    run = RunFolder(folder)
    lines = _lines(run, report) + [("Warning", warning["message"]) for warning in run.summary["warnings"]]
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table>{rows}</table>"


def _lines(run: RunFolder, report: Path) -> list[tuple[str, str]]:
    summary, judged = run.summary, fitness(run)
    lines = [
        ("Target", f"{summary['target']} ({summary['task']})"),
        ("Best forest", ", ".join(f"{key} {value}" for key, value in summary["chosen"].items())),
        ("Chosen model", chosen_model(run)),
        (capital(run.metric.label), _headline(run)),
    ]
    if later := summary.get("later_rows"):
        lines.append(("On later rows", f"{_with_interval(later)}, as with data.time: {run.later_time}"))
    if run.decision:
        lines.append(("Decision", f"flag {flagging(run)}, {purpose(run)}"))
        lines.append(("It comes to", result(run)))
    lines += _steps(run)
    for model in (model for model in ("linear", "naive", "constant") if model in run.rivals):
        relation = RELATIONS.get(run.outcome_against(model))
        lines.append(
            (model_name(model), figure(run.score(model)) + f"; the chosen model is {relation} this" * bool(relation))
        )
    return [*lines, ("Verdict", sentences(f"{judged.answer}.", *judged.reasons[:1])), ("Report", str(report))]


def _headline(run: RunFolder) -> str:
    headline = run.summary["headline"]
    caveat = "; optimistic, as they also chose the model" * headline["optimistic"]
    return f"{_with_interval(headline)} on {run.scored_rows}{caveat}"


def _with_interval(estimate: dict[str, float | None]) -> str:
    value, low, high = (estimate[key] for key in ("value", "low", "high"))
    return figure(value) + f" (95% interval {figure(low)} to {figure(high)})" * (None not in (low, high))


def _steps(run: RunFolder) -> list[tuple[str, str]]:
    """What tuning the forest gained, and then what choosing among the models did."""
    steps = [("Tuning", "default_forest", "forest", run.details["tuning_gain"])]
    if not run.is_chosen("forest"):
        steps.append(("Other models", "forest", "model", run.summary["differences"]["forest"]))
    lines = []
    for label, first, second, gap in steps:
        if (before := run.score(first)) is not None:
            start, end = (f"{model_name(model).lower()} {figure(run.score(model))}" for model in (first, second))
            lines.append((label, f"{start} to {end}: {gain(run, before, gap)}"))
    return lines
