"""The candidates beside the forest: boosting's rounds, and how the chosen model was made of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import chosen_model
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, plain, sentences
from tuner.report.axes import score_axis
from tuner.report.plots import BLUE, GREY, INK, PALE, PALETTE, Axis, Chart, RowPlot, Series, Style, XYPlot
from tuner.words import PART_NAMES, capital, model_name, percent

MOST_CANDIDATES = 24


def models(run: RunFolder) -> PageSection:
    charts = [*_rounds(run), *_blend(run)]
    lead = f"The chosen model is {chosen_model(run)}. It was picked on {run.choosing_rows}."
    return PageSection("models", "Boosting and the blend" if run.has("rounds.csv") else "The blend", lead, charts)


def _booster_names(settings: pd.DataFrame) -> pd.Series:
    """A booster is named by its shape, and by any setting that tells it from others of that shape."""
    swept = [key for key in settings if settings.groupby("shape")[key].nunique().max() > 1]
    return pd.Series(
        [
            ", ".join([row["shape"].replace("_", "-"), *(f"{key} {plain(row[key])}" for key in swept)])
            for row in settings.to_dict("records")
        ],
        settings.index,
    )


def _booster_keys(run: RunFolder) -> list[str]:
    figures = ("rounds", "chosen", "dropped", *PART_NAMES)
    return [key for key in run.table("rounds.csv") if key not in figures]


def _rounds(run: RunFolder) -> Iterator[Chart]:
    if not run.has("rounds.csv"):
        return
    table, metric, part = run.table("rounds.csv"), METRICS[run.details["boosting"]["metric"]], run.search["choose_on"]
    table["booster"] = _booster_names(table[_booster_keys(run)])
    stops = table[table["chosen"] == 1].sort_values(["dropped", part], kind="stable").head(MOST_CANDIDATES)
    numbers = table.loc[table["booster"].isin(stops["booster"]), ["booster", "rounds", part, "chosen", "dropped"]]
    curves = dict(list(numbers.groupby("booster")))
    named = list(stops["booster"][: len(PALETTE)])
    series = [Series("", "line", PALE, own["rounds"], own[part]) for name, own in curves.items() if name not in named]
    for name, colour in zip(named, PALETTE, strict=False):
        style: Style = "dashed" if curves[name]["dropped"].any() else "line"
        series.append(Series(name, style, colour, curves[name]["rounds"], curves[name][part]))
    series.append(Series("Rounds kept", "rings", INK, stops["rounds"], stops[part]))

    best = stops.iloc[0]
    first = curves[best["booster"]].iloc[0]
    reading = sentences(
        f"The best booster ({best['booster']}) goes from {metric.show(first[part])} at "
        f"{count(first['rounds'], 'round')} to {metric.show(best[part])} at {best['rounds']:,}.",
        "A dashed one fell behind and was dropped." * bool(stops["dropped"][: len(named)].any()),
        f"The best {len(stops)} are drawn." * (len(stops) < table["booster"].nunique()),
    )
    axes = Axis("Boosting rounds", log=True), Axis(run.label_of(metric))
    plot = XYPlot(*axes, series, numbers["rounds"], numbers[part])
    yield Chart("rounds", f"{capital(metric.label)} by rounds of boosting", reading, numbers, plot)


def _blend(run: RunFolder) -> Iterator[Chart]:
    if len(run.details["candidates"]) == 1 and not run.has("rounds.csv"):
        return
    table, part = run.table("models.csv"), run.search["choose_on"]
    table["name"] = table["model"].map(model_name)
    if run.has("rounds.csv"):
        boosters = table.loc[table["model"] == "boosting", _booster_keys(run)]
        table.loc[boosters.index, "name"] = "Boosting: " + _booster_names(boosters)
    ours = table.loc[table["model"] == "model", part].item()
    table = table[table["model"].isin(run.details["candidates"]) | (table["weight"] > 0)]
    table = table.assign(loss=run.metric.as_loss(table[part]))
    table = table.sort_values(["weight", "loss"], ascending=[False, True], kind="stable")
    numbers = table.head(MOST_CANDIDATES)[["name", "weight", part]].rename(columns={"name": "candidate"})
    if numbers[part].isna().all():
        return
    is_in, (chosen, single) = numbers["weight"] > 0, run.show_apart(ours, table.loc[table["loss"].idxmin(), part])
    series = [
        Series("Chosen model", "rule", INK, [ours]),
        Series("In it, with its weight", "dots", BLUE, numbers[part].where(is_in)),
        Series("Left out" * (not is_in.all()), "rings", GREY, numbers[part].where(~is_in)),
    ]
    labels = np.where(
        is_in, numbers["candidate"] + " · " + [percent(w, 0) for w in numbers["weight"]], numbers["candidate"]
    )
    reading = sentences(
        f"The chosen model scores {chosen} on these rows, and the best single candidate {single}."
        if is_in.sum() > 1
        else f"The chosen model is one candidate alone, which scores {chosen} on these rows.",
        "They made the choice, so they flatter it.",
        f"The first {len(numbers)} of {len(table):,} are drawn." * (len(numbers) < len(table)),
    )
    axis = score_axis(run)
    yield Chart("blend", "Each candidate's error and weight", reading, numbers, RowPlot(list(labels), axis, series))
