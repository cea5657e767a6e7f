"""For two classes: what is caught, missed and wrongly flagged at each threshold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, TextTable
from tuner.presentation.wording import digits_apart, plain, quote, sentences
from tuner.report import counting
from tuner.report.plots import Slider
from tuner.words import number, percent

MOST_IN_FILE, MOST_ON_SLIDER = 10_000, 400
RECALLS = np.array([0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1])  # the table shows the thresholds that reach these
COUNTS = frozendict(
    true_positives="Caught", false_negatives="Missed", false_positives="False alarms", true_negatives="Rightly passed"
)
RATES = frozendict(flagged="Flagged", precision="Precision", recall="Recall")


def thresholds(run: RunFolder) -> PageSection | None:
    scored = run.scored
    if run.event is None or len(np.unique(scored.actual)) < 2:
        return None
    ranking = counting.Ranking(scored.probabilities[:, run.event], scored.actual == run.event, scored.weight)
    start, costs = run.decision.get("threshold", 0.5), run.decision.get("costs")

    def at(values: np.ndarray) -> pd.DataFrame:
        return _with_cost(ranking.at(np.union1d(values, [start])), costs)

    lead = sentences(
        f"A row is flagged when its probability of {quote(run.data['event'])} is at least the threshold.",
        f"Counts are of the {run.scored_rows}{', weighted' * bool(run.data.get('weight'))}.",
        f"A false alarm costs {plain(costs['false_positive'])} and a miss {plain(costs['false_negative'])}."
        if costs
        else "",
    )
    stops, marks = at(ranking.thresholds(MOST_ON_SLIDER)), at(ranking.reaching(RECALLS))
    labels, texts = _texts(stops)
    reading = sentences(
        f"It starts at {'the threshold that the saved model uses' if run.decision else 'even odds'}.",
        "A threshold picked on these rows will do a little worse on new ones.",
    )
    slider = Slider(
        "threshold", "At one threshold", reading, labels, texts, int(np.searchsorted(stops["threshold"], start))
    )
    table = TextTable("From few flags to many", "thresholds.csv has the rest.", *_texts(marks[::-1]), wide=True)
    files = {"thresholds.csv": at(ranking.thresholds(MOST_IN_FILE))}
    return PageSection("thresholds", "Choosing a threshold", lead, [slider, table], files=files)


def _with_cost(table: pd.DataFrame, costs: Mapping[str, float] | None) -> pd.DataFrame:
    if not costs:
        return table
    total = costs["false_positive"] * table["false_positives"] + costs["false_negative"] * table["false_negatives"]
    return table.assign(cost=total, cost_per_row=total / table[list(COUNTS)].sum(axis=1))


def _texts(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    digits = min(digits_apart(table["threshold"]), 4)
    columns = {"Threshold": [plain(value, digits) for value in table["threshold"]]}
    columns |= {label: [f"{rows:,.0f}" for rows in table[key]] for key, label in COUNTS.items()}
    columns |= {label: list(map(percent, table[key])) for key, label in RATES.items()}
    if "cost" in table:
        columns |= {"Cost": list(map(number, table["cost"])), "Cost per row": list(map(number, table["cost_per_row"]))}
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]
