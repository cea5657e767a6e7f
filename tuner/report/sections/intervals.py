"""How well the prediction intervals held, on the rows that give the headline."""

from typing import Any

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, TextTable
from tuner.presentation.wording import digits_for, sentences
from tuner.words import number, percent


def intervals(run: RunFolder) -> PageSection | None:
    if not (reached := run.summary.get("coverage")):
        return None
    level, fifths = reached["level"], reached["fifths"]
    is_short = reached["high"] is not None and reached["high"] < level
    lead = sentences(
        f"With --interval {level}, tuner predict gives each row a range that should hold {percent(level, 0)} of "
        "actual values.",
        f"Of the {run.scored_rows}{', which are the latest,' * run.data['is_by_time']} "
        f"such ranges held {percent(reached['value'])}"
        + f" (95% interval {_span(reached)})" * (reached["low"] is not None)
        + ".",
        "That is clearly too few: these rows miss by more than those that set the widths." * is_short,
    )
    digits = digits_for([fifth[end] for fifth in fifths for end in ("from", "to")])
    rows = [
        [
            f"{number(fifth['from'], digits)} to {number(fifth['to'], digits)}",
            percent(fifth["value"]),
            _span(fifth),
            number(fifth["width"]),
        ]
        for fifth in fifths
    ]
    reading = f"The ranges should hold as often for low predictions as for high ones. Units are those of {run.target}."
    header = ["Prediction", "Held", "95% interval", "Mean width"]
    table = TextTable("Coverage in each fifth of the predictions", reading, header, rows)
    return PageSection("intervals", "Prediction intervals", lead, [table])


def _span(reached: dict[str, Any]) -> str:
    return "" if reached["low"] is None else f"{percent(reached['low'])} to {percent(reached['high'])}"
