"""Which predictors the model leans on, by each measure."""

from dataclasses import dataclass

import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, names, quote, sentences
from tuner.report.plots import BLUE, GREY, INK, Axis, Chart, RowPlot, Series
from tuner.words import percent

MOST_PREDICTORS = 30
LEADING_PREDICTORS = 20  # charted when there are more than that
MOST_WITH_FLOOR = 60


@dataclass(frozen=True)
class MeasureWording:
    title: str
    meaning: str


MEASURES = {
    "permutation": MeasureWording(
        "Permutation importance",
        "How much the model's squared error, on rows that it did not learn from, rises when the predictor is shuffled. "
        "It counts for no more than it and its close correlates do together.",
    ),
    "corrected": MeasureWording(
        "Corrected importance", "The gain from its splits in the forest, checked on out-of-bag rows; noise averages 0."
    ),
    "impurity": MeasureWording(
        "Impurity importance", "The gain from its splits in the forest, on the training rows; even noise earns some."
    ),
    "mean_gain": MeasureWording(
        "Mean gain per split (Stata rforest's measure)",
        "Given to compare with rforest. It can rank a rarely used predictor first, even pure noise.",
    ),
}
TREE_BY_TREE = "How much a single tree's out-of-bag loss rises when the predictor is shuffled."


def importance(run: RunFolder) -> PageSection:
    measures, floor = run.measures, run.details["importance"]["floor"]
    if not measures:
        return PageSection("importance", "Importance", "", [])
    charts = [_chart(run, measure, floor) for measure in measures]
    charted = {name for chart in charts for name in chart.numbers["predictor"]}
    lead = sentences(
        "Importance says what this model leans on, not what causes the outcome.",
        "Each chart puts its top predictor at 100%",
        f"and leaves out those under {percent(floor, 0)}." if floor else "and ranks the rest against it.",
        f"All {len(run.importance):,} predictors are in importance.csv."
        * any(len(chart.numbers) < len(run.importance) for chart in charts),
    )
    return PageSection("importance", "Importance", lead, charts, _pitfalls(run, charted, measures), unfolded=2)


def _chart(run: RunFolder, measure: str, floor: float) -> Chart:
    table = run.ranked_by(measure).dropna(subset=measure)
    top, ends = table[measure].iloc[0], [f"{measure}_low", f"{measure}_high"]
    has_interval = all(end in table and table[end].notna().any() for end in ends)
    is_scaled = bool(top > 0)
    above_floor = table[table[measure] >= floor * top] if floor and is_scaled else table
    most = MOST_WITH_FLOOR if floor else MOST_PREDICTORS if len(table) <= MOST_PREDICTORS else LEADING_PREDICTORS
    shown = above_floor.head(most)
    numbers = shown.filter(["predictor", measure, *ends * has_interval, f"{measure}_scaled"])
    unit = top if is_scaled else 1.0
    if is_scaled:
        numbers.insert(1, "share_of_top", shown[measure] / top)

    low, high = (shown[end] / unit if has_interval else () for end in ends)
    series = [
        Series("", "bars", GREY if measure == "mean_gain" else BLUE, shown[measure] / unit, low=low, high=high),
        Series("", "rule", INK, [0]),
    ]
    label = MEASURES[measure].title.split(" (")[0] + ", as a share of the top" * is_scaled
    reading = sentences(
        TREE_BY_TREE if measure == "permutation" and not run.permutes_whole_model else MEASURES[measure].meaning,
        _leaders(table, measure) if is_scaled else "No predictor scores above zero.",
        f"Lines are 95% intervals. Clearly above zero: {(table[ends[0]] > 0).sum():,} of {len(table):,}."
        if has_interval
        else "",
        f"The top {len(shown)} are shown." * (len(shown) < len(above_floor)),
    )
    plot = RowPlot(list(shown["predictor"]), Axis(label, percent=is_scaled, from_zero=True), series)
    return Chart(f"importance_{measure}", MEASURES[measure].title, reading, numbers, plot)


def _leaders(table: pd.DataFrame, measure: str) -> str:
    name, value = table["predictor"].iloc, table[measure].iloc
    second = f", then {quote(name[1])} at {percent(value[1] / value[0], 0)}" if (table[measure] > 0).sum() > 1 else ""
    return f"{quote(name[0])} leads{second}."


def _pitfalls(run: RunFolder, charted: set[str], measures: list[str]) -> list[str]:
    found, remarks = run.details["importance"], []
    flattered = [name for name in found.get("many_valued") or [] if name in charted]
    if flattered and "impurity" in measures:
        fair = " or ".join(name for name in measures if name in ("permutation", "corrected"))
        advice = f"Go by {fair} importance instead." if fair else "Add corrected to report.importance to check."
        remarks.append(f"Impurity importance favours predictors with many values, here {names(flattered)}. {advice}")
    groups = [group for group in found.get("correlated") or [] if charted.intersection(group)]
    if groups:
        more = f"; and {count(len(groups) - 3, 'more group')}" * (len(groups) > 3)
        remarks.append(
            "Correlated predictors stand in for each other and share the credit, so each can look weaker than "
            f"its group is. These move together: {'; '.join(names(group, 4) for group in groups[:3])}{more}."
        )
    if dates := [name for name in found.get("sources", {}) if name in charted]:
        remarks.append(f"A date counts as one predictor here, together with its calendar parts: {names(dates)}.")
    return remarks
