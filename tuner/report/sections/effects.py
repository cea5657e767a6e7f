"""One predictor at a time: how the target varies with it in the data, and how the model responds to it."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, digits_apart, digits_for, plain, quote, sentences, shorten
from tuner.report.axes import class_colour
from tuner.report.counting import middles, padded, ratio
from tuner.report.plots import BLUE, INK, RED, SKY, Axis, Chart, Plot, RowPlot, Series, XYPlot
from tuner.words import listing, number, percent

MOST_CLASSES = 4
NOT_VALUES = {"(missing)", "(all others)"}  # levels that details.json adds to a predictor's own
QUANTILES = ["p05", "p25", "median", "p75", "p95"]


def effects(run: RunFolder) -> PageSection:
    charts = []
    found = run.details.get("effects") or []
    limits = _shared_limits(run, [effect["dependence"] for effect in found if effect.get("dependence")])
    for place, effect in enumerate(found, 1):
        name = effect["name"]
        # The number keeps apart names that differ only in case, or in characters that a file name cannot hold.
        stem = "_".join([str(place), *re.findall(r"[a-z0-9]+", name.lower())])[:40]
        if distribution := effect.get("distribution"):
            chart = _by_class if run.classes else _target_by_band
            charts.append(chart(run, name, f"distribution_{stem}", distribution))
        if dependence := effect.get("dependence"):
            charts.append(_dependence(run, name, f"dependence_{stem}", dependence, limits, effect.get("part_of")))
    lead = (
        "The training rows as they are, beside the partial dependence: the model's average prediction when "
        "rows all get the same value of the predictor. Both show association, not cause."
    ) + (" The dependence charts share one scale." * (len(found) > 1))
    return PageSection("predictors", "Predictors up close", lead, charts, unfolded=4)


def _by_class(run: RunFolder, name: str, stem: str, distribution: dict[str, Any]) -> Chart:
    counts = np.array(distribution["counts"], float)
    sizes = counts.sum(axis=1)
    shares, bins = ratio(counts, sizes[:, None]), _bin_names(distribution)
    # Order the classes by where they lie along the predictor. With many, those at the two ends tell the most.
    centres = shares @ np.arange(len(bins))
    order = [int(index) for index in np.argsort(centres, kind="stable") if sizes[index] > 0]
    shown = sorted(order if len(order) <= MOST_CLASSES else order[:2] + order[-2:], key=lambda i: (i == run.event, i))
    columns = {f"share_of_{run.classes[index]}": shares[index] for index in range(len(sizes))}
    share_axis = Axis("Share of the class's rows", percent=True, from_zero=True)
    labels = [shorten(run.classes[index], 24) if run.event is None else run.class_label(index) for index in shown]
    layers = list(zip(labels, [class_colour(run, index) for index in shown], shares[shown], strict=True))

    plot: Plot
    if distribution.get("levels"):
        numbers = pd.DataFrame({"level": bins, **columns})
        plot = RowPlot(bins, share_axis, [Series(label, "bars", colour, x) for label, colour, x in layers], name)
    else:
        edges = np.array(distribution["edges"], float)
        numbers = pd.DataFrame({"from": edges[:-1], "to": edges[1:], **columns})
        series = [Series(label, "steps", colour, edges, y) for label, colour, y in layers]
        plot = XYPlot(Axis(name), share_axis, series, middles(edges))
    reading = sentences(
        _pooled(run, name, bins),
        _class_contrast(run, counts, bins, order, is_ordered=not distribution.get("levels")),
        f"Of {len(order)} classes, the {len(shown)} that lie furthest apart are drawn." * (len(shown) < len(order)),
        _not_drawn(distribution),
    )
    return Chart(stem, f"{shorten(name)}, by class", reading, numbers, plot)


def _class_contrast(run: RunFolder, counts: np.ndarray, bins: list[str], order: list[int], is_ordered: bool) -> str:
    if len(order) < 2:
        return "Fewer than two classes have values of this predictor."
    totals = counts.sum(axis=0)
    if run.event is None:
        peaks = [f"{quote(run.classes[index])} at {bins[counts[index].argmax()]}" for index in (order[0], order[-1])]
        return f"The longest bars: {peaks[0]}, and {peaks[1]}."
    event = quote(run.classes[run.event])
    if is_ordered and len(bins) > 1:
        half = 1 + int(np.abs(totals.cumsum()[:-1] - totals.sum() / 2).argmin())
        below, above = (
            percent(float(ratio(counts[run.event, side].sum(), totals[side].sum())), 0)
            for side in (slice(half), slice(half, None))
        )
        cut = bins[half].split(" to ")[0]
        return f"Below {cut}, {below} of the rows drawn are {event}; from there up, {above}."
    # A level with a handful of rows would otherwise give both extremes.
    rates = np.where(totals >= min(0.02 * totals.sum(), totals.max()), ratio(counts[run.event], totals), np.nan)
    if np.count_nonzero(rates >= 0) < 2:
        return "No two groups are large enough to compare."
    ends = [f"{percent(rates[at], 0)} at {quote(bins[at])}" for at in (np.nanargmin(rates), np.nanargmax(rates))]
    scope = "Among the groups drawn that hold 2% of the rows or more"
    return f"{scope}, the share that are {event} runs from {ends[0]} to {ends[1]}."


def _target_by_band(run: RunFolder, name: str, stem: str, distribution: dict[str, Any]) -> Chart:
    numbers = pd.DataFrame(np.array(distribution["quantiles"], float), columns=QUANTILES)
    numbers.insert(0, "level" if distribution.get("levels") else "band", bins := _bin_names(distribution))
    numbers = numbers.assign(mean=np.array(distribution["mean"], float), rows=distribution["rows"])
    series = [
        Series("Nine rows in ten", "line", INK, low=numbers["p05"], high=numbers["p95"]),
        Series("Middle half, and median", "boxes", SKY, numbers["median"], low=numbers["p25"], high=numbers["p75"]),
        Series("Mean", "dots", RED, numbers["mean"]),
    ]
    means = numbers["mean"]
    digits = digits_for(means)
    known = means.dropna()
    places, is_ordered = [quote(bins[at]) for at in known.index], not distribution.get("levels")
    course = _course(known.to_numpy(), places, partial(number, digits=digits), is_ordered)
    reading = sentences(
        _pooled(run, name, bins),
        f"Among the groups drawn, the mean of {run.target} {course}.",
        _not_drawn(distribution),
    )
    title = f"{shorten(run.target, 40)}, by {shorten(name)}"
    return Chart(stem, title, reading, numbers, RowPlot(bins, Axis(run.target), series, name))


def _movers(run: RunFolder, predictions: np.ndarray) -> list[int]:
    """The columns of a partial dependence that are drawn, the one that moves most first."""
    if run.event is not None:
        return [run.event]
    return np.argsort(-np.ptp(predictions, axis=0), kind="stable")[:MOST_CLASSES].tolist()


def _shared_limits(run: RunFolder, dependences: list[dict[str, Any]]) -> tuple[float, float] | None:
    """On a scale of its own, a negligible effect would look as steep as a strong one."""
    tables = [np.array(dependence["predictions"], float) for dependence in dependences]
    return padded(np.array([value for table in tables for value in table[:, _movers(run, table)].flat]))


def _dependence(
    run: RunFolder,
    name: str,
    stem: str,
    dependence: dict[str, Any],
    limits: tuple[float, float] | None,
    part_of: str | None,
) -> Chart:
    predictions, levels = np.array(dependence["predictions"], float), dependence.get("levels")
    points = levels or dependence["values"]
    shown = _movers(run, predictions)
    if run.classes:
        numbers = pd.DataFrame(predictions, columns=[f"p_{label}" for label in run.classes])
        what = f"probability of {quote(run.classes[shown[0]])}"
        axis = Axis("Average predicted probability", limits, percent=True)
        labels = [shorten(run.classes[index], 24) if run.event is None else run.class_label(index) for index in shown]
    else:
        numbers = pd.DataFrame({"prediction": predictions[:, 0]})
        label = f"Average predicted {run.target}" if len(run.target) <= 20 else "Average prediction"
        what, axis, labels = "prediction", Axis(label, limits), [""]
    numbers.insert(0, "value", points)
    colours = [class_colour(run, index) for index in shown] if run.classes else [BLUE]
    layers = list(zip(labels, colours, predictions.T[shown], strict=False))

    plot: Plot
    if levels:
        plot = RowPlot(levels, axis, [Series(label, "dots", colour, x) for label, colour, x in layers], name)
    else:
        series = [Series(label, "line", colour, points, y) for label, colour, y in layers]
        series += [Series("", "dots", colour, points, y) for _, colour, y in layers]
        plot = XYPlot(Axis(name, whole=all(float(point).is_integer() for point in points)), axis, series, points)

    lead = predictions[:, shown[0]]

    def show(value: float) -> str:
        return percent(value) if run.classes else number(value, digits_for(lead))

    digits = 0 if levels else digits_apart(points, 4)
    places = [quote(point) if levels else plain(point, digits) for point in points]
    reading = sentences(
        f"{_scope(run, name, points)} average {what} {_course(lead, places, show, is_ordered=not levels)}.",
        f"With the value missing, it is {show(missing[shown[0]])}." if (missing := dependence.get("missing")) else "",
        f"Of all that is drawn from {quote(part_of)}, this moves the prediction most; the rest is held as it is."
        if part_of
        else "",
        f"The {len(shown)} classes that move most are drawn." * (run.event is None and len(shown) < len(run.classes)),
    )
    return Chart(stem, f"Partial dependence on {shorten(name)}", reading, numbers, plot)


def _course(values: np.ndarray, places: list[str], show: Callable[[float], str], is_ordered: bool) -> str:
    """How the values move from their lowest to their highest or, along a predictor, whichever comes first."""
    low, high = int(values.argmin()), int(values.argmax())
    if show(values[low]) == show(values[high]):
        return f"stays at {show(values[low])}"
    first, last = sorted([low, high]) if is_ordered else (low, high)
    verb = "runs" if not is_ordered else "rises" if first == low else "falls"
    return f"{verb} from {show(values[first])} (at {places[first]}) to {show(values[last])} (at {places[last]})"


def _scope(run: RunFolder, name: str, points: list[Any]) -> str:
    """Opens a sentence on a partial dependence, which says nothing of the values that were not tried."""
    drawn, distinct = len(set(points) - NOT_VALUES), run.profiles[name]["distinct"]
    if drawn >= distinct:
        return "The"
    if run.profiles[name].get("levels"):
        return f"Among the {drawn} commonest of its {distinct:,} levels, the"
    return f"Over the {count(drawn, 'value')} drawn, the"


def _pooled(run: RunFolder, name: str, bins: list[str]) -> str:
    if "(all others)" not in bins:
        return ""
    drawn, distinct = len(set(bins) - NOT_VALUES), run.profiles[name]["distinct"]
    return f"The {drawn} commonest of its {distinct:,} levels are drawn, and the rest as one group."


def _bin_names(distribution: dict[str, Any]) -> list[str]:
    if distribution.get("levels"):
        return distribution["levels"]
    edges = distribution["edges"]
    digits = digits_apart(edges)
    return [f"{plain(low, digits)} to {plain(high, digits)}" for low, high in pairwise(edges)]


def _not_drawn(distribution: dict[str, Any]) -> str:
    reasons = {"missing": "with no value", "beyond": "far out in a tail"}
    left = [f"{count(distribution[key], 'row')} {reason}" for key, reason in reasons.items() if distribution.get(key)]
    return f"Not drawn: {listing(left)}." if left else ""
