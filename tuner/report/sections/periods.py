"""With a time column: when each part lies, and how the error moves from one period to the next."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import Block, PageSection, TextTable
from tuner.presentation.wording import count, plain, quote, sentences, shorten
from tuner.report import counting
from tuner.report.plots import BLUE, INK, RED, Axis, Chart, Series, XYPlot
from tuner.stats import Sample
from tuner.words import capital, model_name

MOST_PERIODS, FEWEST_ROWS = 6, 15  # of each held-out part, and in each period


def periods(run: RunFolder) -> PageSection | None:
    if "periods" not in run.summary:
        return None
    time, origins = quote(run.data["time"]), run.details["origins"]
    lead = sentences(
        f"The latest rows by {time} are held out."
        if run.data["is_by_time"]
        else f"The rows were not split by {time}, so the figures do not say how later rows would fare.",
        f"Settings were chosen on {count(origins, 'rolling origin')}: each span is predicted from the rows before it."
        * bool(origins),
        f"The naive forecast is {run.details['naive']['rule']}." if "naive" in run.details else "",
    )
    blocks: list[Block] = [*_by_period(run), _parts(run)]
    return PageSection("time", "Over time", lead, blocks)


def _parts(run: RunFolder) -> TextTable:
    rows = [
        [capital(part), _spelled(span["from"]), _spelled(span["to"]), f"{run.summary['rows'][part]:,}"]
        for part, span in run.summary["periods"].items()
    ]
    return TextTable("When each part lies", "", ["Part", "From", "To", "Rows"], rows)


def _by_period(run: RunFolder) -> Iterator[Chart]:
    if not run.data["is_by_time"]:
        return
    rival, name = ("naive" if "naive" in run.rivals else "constant"), run.metric.name
    rows = run.predictions(["model", rival], "time").query("part != 'train'")
    records = []
    for part, own in rows.groupby("part"):
        order = own["time"].rank(method="dense").to_numpy()
        for _, period in own.groupby(counting.equal_groups(order, MOST_PERIODS, FEWEST_ROWS)):
            sample = Sample(period["actual"].to_numpy(), run.task, period["weight"].to_numpy())
            scores = [run.metric.score(sample, run.predictions_in(period, model)) for model in ("model", rival)]
            records.append([period["time"].min(), period["time"].max(), part, len(period), *scores])
    theirs = f"{rival}_{name}"
    numbers = pd.DataFrame(records, columns=["from", "to", "part", "rows", name, theirs])
    numbers = numbers.sort_values("from", ignore_index=True)
    if numbers[name].isna().all():
        return
    for end in ("from", "to"):
        numbers[end] = numbers[end].map(_spelled)

    x = np.arange(len(numbers))
    series = [
        Series(model_name("model"), "line", BLUE, x, numbers[name]),
        Series("", "dots", BLUE, x, numbers[name]),
        Series(model_name(rival), "dashed", RED, x, numbers[theirs]),
    ]
    if numbers["part"].nunique() > 1:
        series.append(Series("Test starts", "rule", INK, [(numbers["part"] == "test").argmax() - 0.5]))
    known = numbers.dropna(subset=name)
    first, last = (
        f"{run.metric.show(row[name])} in the period from {row['from']}"
        for row in known.iloc[[0, -1]].to_dict("records")
    )
    wins = np.sum(run.metric.as_loss(known[name]) < run.metric.as_loss(known[theirs]))
    reading = (
        f"It is {first}, and {last}. The model beats the {model_name(rival).lower()} in {wins} of "
        f"{count(len(known), 'period')}."
    )
    axes = (
        Axis(f"Period, by its first {shorten(run.data['time'], 30)}", names=list(numbers["from"])),
        Axis(run.metric_label, percent=run.metric.is_share, from_zero=not run.metric.higher_is_better),
    )
    yield Chart("periods", f"{capital(run.metric.label)} by period", reading, numbers, XYPlot(*axes, series, x))


def _spelled(moment: Any) -> str:
    """A number, or a date to no more precision than it has."""
    if isinstance(moment, pd.Timestamp):
        moment = str(np.datetime_as_string(moment.to_datetime64(), "auto"))
    return moment.replace("T", " ") if isinstance(moment, str) else plain(moment, 15)
