"""With `report.subgroups`: whether the model serves each level of a column as well as the others."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import pandas as pd

from tuner.limits import FEWEST_SUBGROUP_ROWS
from tuner.presentation.folder import RunFolder
from tuner.presentation.page import Block, PageSection, TextTable
from tuner.presentation.wording import names, quote, sentences, shorten
from tuner.report.plots import BLUE, GREY, Axis, Chart, RowPlot, Series
from tuner.words import is_defined, listing, number, percent

MOST_COLUMNS = 8
RATES = frozendict(
    flagged="Flagged", false_positive_rate="False positive rate", false_negative_rate="False negative rate"
)


def subgroups(run: RunFolder) -> PageSection | None:
    if not run.has("subgroups.csv"):
        return None
    columns = list(run.table("subgroups.csv", "column", "level").groupby("column", sort=False))
    blocks: list[Block] = []
    for place, (column, levels) in enumerate(columns[:MOST_COLUMNS], 1):
        if levels[run.metric.name].notna().any():
            blocks.append(_scores(run, f"subgroups_{place}", str(column), levels))
        blocks.append(_errors(run, str(column), levels))
    lead = sentences(
        f"The chosen model on the {run.scored_rows}, level by level, with 95% intervals.",
        f"A level of fewer than {FEWEST_SUBGROUP_ROWS} rows gets none.",
        "Among many levels, one in twenty stands out by chance.",
        "subgroups.csv has the other columns." * (len(columns) > MOST_COLUMNS),
    )
    return PageSection("subgroups", "By subgroup", lead, blocks)


def _scores(run: RunFolder, stem: str, column: str, levels: pd.DataFrame) -> Chart:
    metric, overall = run.metric, run.summary["headline"]["value"]
    ends = [metric.name, f"{metric.name}_low", f"{metric.name}_high"]
    numbers = levels[["level", "rows", *ends]].reset_index(drop=True)
    value, low, high = (numbers[key].astype(float) for key in ends)
    worse = list(numbers["level"][high < overall if metric.higher_is_better else low > overall])
    reading = (
        f"It is {metric.show(overall)} on all rows, and clearly worse for {names(worse) if worse else 'no level'}."
    )
    series = [
        Series("", "dots", BLUE, value.where(low.notna()), low=low, high=high),
        Series("All rows", "rule", GREY, [overall]),
    ]
    if (unsure := value.where(low.isna())).notna().any():
        series.append(Series("Too few to tell", "rings", GREY, unsure))
    plot = RowPlot(list(numbers["level"]), Axis(run.metric_label, percent=metric.is_share), series)
    return Chart(stem, f"{run.metric_label} by {shorten(column, 40)}", reading, numbers, plot)


def _errors(run: RunFolder, column: str, levels: pd.DataFrame) -> TextTable:
    show: Callable[[float], str] = percent if run.classes else number
    rates = RATES if run.event is not None else {}
    rows = [
        [
            shorten(level["level"], 40),
            f"{level['rows']:,}",
            show(level["mean_prediction"]),
            show(level["mean_actual"]),
            *(_with_interval(level, key, show) for key in ("bias", *rates)),
        ]
        for level in levels.to_dict("records")
    ]
    sides = {"high": levels["level"][levels["bias_low"] > 0], "low": levels["level"][levels["bias_high"] < 0]}
    found = [f"too {side} for {names(list(own))}" for side, own in sides.items() if len(own)]
    if run.event is not None:
        subject = f"The mean probability of {quote(run.data['event'])}"
    else:
        subject = "The mean probability of the predicted class" if run.classes else "The mean prediction"
    reading = f"{subject} is clearly {listing(found) or 'off for no level'}."
    header = [shorten(column, 40), "Rows", "Predicted", "Actual", "Difference", *rates.values()]
    return TextTable(f"Errors by {shorten(column, 40)}", reading, header, rows, wide=True)


def _with_interval(level: Mapping[Hashable, Any], key: str, show: Callable[[float], str]) -> str:
    low, high = level[f"{key}_low"], level[f"{key}_high"]
    return show(level[key]) + f" ({show(low)} to {show(high)})" * is_defined(low)
