"""With a `decision`: the rule that the saved model applies, and what it comes to on the headline's rows."""

from collections.abc import Callable
from typing import Any

from tuner.metrics import METRICS
from tuner.presentation.decision import flagging, purpose
from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, TextTable
from tuner.presentation.wording import sentences
from tuner.words import capital, percent

RATES = frozendict(
    flagged="Share of rows flagged", recall="Recall", precision="Precision", false_positive_rate="False positive rate"
)


def decision(run: RunFolder) -> PageSection | None:
    if not run.decision:
        return None
    lead = f"The saved model flags {flagging(run)}, {purpose(run)}."
    return PageSection("decision", "The decision", lead, [_figures(run)])


def _figures(run: RunFolder) -> TextTable:
    lines: list[tuple[str, dict[str, Any], Callable[[float], str]]]
    lines = [(label, run.decision[key], percent) for key, label in RATES.items()]
    if "cost" in run.decision:
        lines.append((capital(METRICS["cost"].label), run.decision["cost"], METRICS["cost"].show))
    rows = [
        [label, show(each["value"]), "" if each["low"] is None else f"{show(each['low'])} to {show(each['high'])}"]
        for label, each, show in lines
    ]
    counts = {name: f"{rows:,.0f}" for name, rows in run.decision["counts"].items()}
    reading = sentences(
        f"Among the {run.scored_rows}, {counts['true_positive']} events are caught and {counts['false_negative']} "
        f"missed; of the rest, {counts['false_positive']} are flagged and {counts['true_negative']} passed.",
        "Counts are weighted." * bool(run.data.get("weight")),
        "Each outer fold applied the rule afresh." * (run.part == "cross_validation" and bool(run.details["outer"])),
        "These rows helped to choose, which flatters the figures." * run.summary["headline"]["optimistic"],
    )
    return TextTable("What it comes to", reading, ["Figure", "Value", "95% interval"], rows)
