"""A chart's numbers as people read them, under the chart and in its tips. Its CSV keeps the keys and all digits."""

import pandas as pd

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import digits_for, plain, quote, shorten
from tuner.report.plots import Chart, RowPlot, XYPlot
from tuner.words import MODEL_NAMES, PART_NAMES, capital, percent

# Any other key is its own heading, with spaces and a capital.
HEADINGS = frozendict(
    {key: capital(name) for key, name in PART_NAMES.items() if key != "test"}
    | {name: capital(metric.label) for name, metric in METRICS.items()}
    | {
        "iterations": "Trees",
        "oob_rows": "Rows out of bag",
        "tie": "Ties with the best",
        "low": "95% low",
        "high": "95% high",
        "p5": "5th percentile",
        "p05": "5th percentile",
        "p25": "25th percentile",
        "p75": "75th percentile",
        "p95": "95th percentile",
        "share": "Share of rows",
        "share_of_actual": "Share of the actual class",
        "share_of_top": "Share of the top",
        "share_of_rows": "Share of rows",
        "permutation_scaled": "Permutation, scaled",
    }
)
FLAGS = frozenset({"chosen", "tie", "dropped"})
SHARES = frozenset({"weight", "flagged", "precision", "recall", "false_positive_rate", "share"})
CONTRIBUTIONS = ("mean_absolute", "p5", "median", "p95", "at_low_values", "at_high_values")
# These are percentages where the chart's axis is.
ON_THE_AXIS = frozenset(
    {*PART_NAMES, *METRICS, "error", "lead", "low", "high", "predicted", "observed", *CONTRIBUTIONS}
)


def as_texts(run: RunFolder, chart: Chart) -> tuple[list[str], list[list[str]]]:
    """The headings, and the rows."""
    columns = [_texts(column, _is_share(chart, str(key))) for key, column in chart.numbers.items()]
    return [heading(run, key) for key in chart.numbers], [list(row) for row in zip(*columns, strict=True)]


def heading(run: RunFolder, key: str) -> str:
    first, _, rest = key.partition("_")
    if first == "p" and rest in run.classes:
        return f"Probability of {quote(shorten(rest, 30))}"
    if key.startswith("share_of_") and (name := key.removeprefix("share_of_")) in run.classes:
        return f"Share of {quote(shorten(name, 30))}"
    if key in HEADINGS:
        return HEADINGS[key]
    if first in MODEL_NAMES and rest in METRICS:
        return f"{MODEL_NAMES[first]}'s {METRICS[rest].label}"
    stem, _, end = key.rpartition("_")
    if end in ("low", "high"):
        return f"{heading(run, stem)}, 95% {end}"
    return key if key in run.final else capital(key.replace("_", " "))  # a setting is known by its key


def _is_share(chart: Chart, key: str) -> bool:
    if key in SHARES or key.startswith(("share_of_", "p_")):
        return True
    axis = {XYPlot: "y", RowPlot: "x"}.get(type(chart.plot))
    is_on_axis = key.removesuffix("_low").removesuffix("_high") in ON_THE_AXIS or key.endswith(tuple(METRICS))
    return is_on_axis and axis is not None and getattr(chart.plot, axis).percent


def _texts(column: pd.Series, is_share: bool) -> list[str]:
    if column.name in FLAGS:
        return ["yes" if flag else "no" for flag in column]
    digits = digits_for(column, 4)
    return [
        "" if pd.isna(value) else percent(value, 2) if is_share else shorten(plain(value, digits), 200)
        for value in column
    ]
