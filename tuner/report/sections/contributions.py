"""How far each predictor moves the predictions, and a few rows explained."""

from typing import Any

import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection, TextTable
from tuner.presentation.wording import count, digits_for, plain, quote, sentences, shorten
from tuner.report.plots import BLUE, GREY, PALE, RED, Axis, Chart, RowPlot, Series
from tuner.words import number

POINTS = 100  # a probability is shown as a percentage, and its changes in points


def contributions(run: RunFolder) -> PageSection | None:
    if not (found := run.details.get("contributions")):
        return None
    lead = sentences(
        f"A predictor's contribution (its SHAP value) is how far it moves a row's {_explained(run)} from the base,",
        "which is the prediction when nothing is known of the row. It describes the model, not a cause.",
        "The command tuner explain gives them for any rows.",
    )
    blocks = [_summary(run, found), _examples(run, found)]
    return PageSection("contributions", "Why these predictions", lead, blocks, unfolded=1)


def _explained(run: RunFolder) -> str:
    if run.event is not None:
        return f"probability of {run.class_label(run.event)}"
    return "probability of its predicted class" if run.classes else f"predicted {run.target}"


def _summary(run: RunFolder, found: dict[str, Any]) -> Chart:
    numbers = pd.DataFrame(found["columns"]).set_index("name").astype(float).rename_axis("predictor").reset_index()
    series = [
        Series("Middle 90% of rows", "boxes", PALE, numbers["median"], low=numbers["p5"], high=numbers["p95"]),
        Series("", "rule", GREY, [0]),
    ]
    if numbers[["at_low_values", "at_high_values"]].notna().any(axis=None):
        series.append(Series("Low values", "rings", BLUE, numbers["at_low_values"]))
        series.append(Series("High values", "dots", RED, numbers["at_high_values"]))
    top, size = numbers["predictor"].iloc[0], numbers["mean_absolute"].iloc[0]
    amount = f"{number(POINTS * size, 2)} points" if run.classes else number(size)
    reading = sentences(
        f"On a sample of {count(found['rows'], 'held-out row' if found['held_out'] else 'training row')},",
        f"{quote(top)} moves the prediction most, by {amount} on average." if size > 0 else "no predictor moves it.",
        "Ticks are medians.",
        "Circles are the means in the lower and the upper half of a predictor's values." * (len(series) > 2),
        f"The top {len(numbers)} are shown; importance.csv has all." * (len(numbers) < len(run.importance)),
    )
    axis = Axis(f"Contribution to the {'probability' if run.classes else 'prediction'}", percent=bool(run.classes))
    plot = RowPlot(list(numbers["predictor"]), axis, series)
    return Chart("contributions", "Contributions to the predictions", reading, numbers, plot)


def _examples(run: RunFolder, found: dict[str, Any]) -> TextTable:
    examples = found["examples"]
    digits = digits_for(example[key] for example in examples for key in ("prediction", "base"))

    def level(value: float) -> str:
        return f"{abs(POINTS * value):.1f}%" if run.classes else number(value, digits)

    def change(value: float) -> str:
        return "+" * (value > 0) + (f"{POINTS * value:.1f}".replace("-", "−") if run.classes else number(value))

    def reason(name: str, value: float | str | None, effect: float) -> str:
        shown = "is missing" if value is None else f"= {shorten(plain(value), 30)}"
        return f"{change(effect)}: {quote(name)} {shown}"

    rows = [
        [
            f"{example['row']:,}" + ("" if example["class"] is None else f": {run.class_label(example['class'])}"),
            level(example["base"]),
            *(reason(**each) for each in example["reasons"]),
            change(example["others"]),
            level(example["prediction"]),
        ]
        for example in examples
    ]
    reasons = range(1, len(examples[0]["reasons"]) + 1)
    reading = sentences(
        "Rows of the sample, from its highest prediction to its lowest.",
        f"The base and the contributions{', in percentage points,' * bool(run.classes)} add up to the prediction.",
    )
    header = ["Data row", "Base", *(f"Reason {rank}" for rank in reasons), "All others", "Prediction"]
    return TextTable("Some rows explained", reading, header, rows, (0, *(rank + 1 for rank in reasons)), wide=True)
