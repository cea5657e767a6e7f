"""Which predictors the forest leans on, by each measure."""

from dataclasses import dataclass

import pandas as pd

from tuner.report.content import BLUE, GREY, INK, Axis, Chart, Rows, Section, Series
from tuner.report.folder import RunFolder
from tuner.report.wording import count, names, percent, quote, sentences

MOST_PREDICTORS = 30
LEADING_PREDICTORS = 20  # charted when there are more than that
MOST_WITH_FLOOR = 60


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str


# The most trustworthy first.
MEASURES = {
    "permutation": Measure("Permutation importance", "How much out-of-bag loss rises when the predictor is shuffled."),
    "corrected": Measure(
        "Corrected importance", "The gain from its splits, checked on out-of-bag rows; noise averages 0."
    ),
    "impurity": Measure("Impurity importance", "The gain from its splits on the training rows; even noise earns some."),
    "mean_gain": Measure(
        "Mean gain per split (Stata rforest's measure)",
        "Given to compare with rforest. It can rank a rarely used predictor first, even pure noise.",
    ),
}


def measures_of(run: RunFolder) -> list[str]:
    return [name for name in MEASURES if name in run.importance and run.importance[name].notna().any()]


def ranked_predictors(run: RunFolder) -> list[str]:
    """Every predictor, the most important first."""
    return list(run.importance.sort_values(measures_of(run)[:1], ascending=False, kind="stable")["predictor"])


def importance(run: RunFolder) -> Section:
    measures, floor = measures_of(run), run.details["importance"]["floor"]
    if not measures:
        return Section("importance", "Importance", "", [])
    charts = [_chart(run, measure, floor) for measure in measures]
    charted = {name for chart in charts for name in chart.numbers["predictor"]}
    lead = sentences(
        "Importance says what this forest leans on, not what causes the outcome.",
        "Each chart puts its top predictor at 100%",
        f"and leaves out those under {percent(floor, 0)}." if floor else "and ranks the rest against it.",
        f"All {len(run.importance):,} predictors are in importance.csv."
        * any(len(chart.numbers) < len(run.importance) for chart in charts),
    )
    return Section("importance", "Importance", lead, charts, _pitfalls(run, charted, measures))


def _chart(run: RunFolder, measure: str, floor: float) -> Chart:
    table = run.importance.dropna(subset=measure).sort_values(measure, ascending=False, kind="stable")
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
        MEASURES[measure].meaning,
        _leaders(table, measure) if is_scaled else "No predictor scores above zero.",
        f"Lines are 95% intervals. Clearly above zero: {(table[ends[0]] > 0).sum():,} of {len(table):,}."
        if has_interval
        else "",
        f"The top {len(shown)} are shown." * (len(shown) < len(above_floor)),
    )
    picture = Rows(list(shown["predictor"]), Axis(label, percent=is_scaled, from_zero=True), series)
    return Chart(f"importance_{measure}", MEASURES[measure].title, reading, numbers, picture)


def _leaders(table: pd.DataFrame, measure: str) -> str:
    name, value = table["predictor"].iloc, table[measure].iloc
    second = f", then {quote(name[1])} at {percent(value[1] / value[0], 0)}" if (table[measure] > 0).sum() > 1 else ""
    return f"{quote(name[0])} leads{second}."


def _pitfalls(run: RunFolder, charted: set[str], measures: list[str]) -> list[str]:
    found, remarks = run.details["importance"], []
    flattered = [name for name in found.get("many_valued") or [] if name in charted]
    if flattered and "impurity" in measures:
        fair = " or ".join(name for name in ("permutation", "corrected") if name in measures)
        advice = f"Go by {fair} importance instead." if fair else "Add corrected to report.importance to check."
        remarks.append(f"Impurity importance favours predictors with many values, here {names(flattered)}. {advice}")
    groups = [group for group in found.get("correlated") or [] if charted.intersection(group)]
    if groups:
        more = f"; and {count(len(groups) - 3, 'more group')}" * (len(groups) > 3)
        remarks.append(
            "Correlated predictors stand in for each other and share the credit, so each can look weaker than "
            f"its group is. These move together: {'; '.join(names(group, 4) for group in groups[:3])}{more}."
        )
    return remarks
