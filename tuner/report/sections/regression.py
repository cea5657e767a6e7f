"""How a regression's predictions miss, on the rows that give the headline."""

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, digits_for, quote, sentences, shorten
from tuner.report import counting
from tuner.report.plots import BLUE, GREY, INK, RED, Axis, Chart, Heatmap, Series, XYPlot
from tuner.words import number, percent


def regression(run: RunFolder) -> PageSection | None:
    if run.classes or not len(run.scored.actual):
        return None
    original = f", not in the original units of {quote(run.summary['target'])}" * (run.data["transform"] != "none")
    lead = (
        f"Measured on the {run.scored_rows}, in units of {run.target}{original}. "
        "A residual is the actual value minus the prediction."
    )
    return PageSection(
        "errors", "Hits and misses", lead, [_against_actual(run), _residuals(run), _residual_sizes(run)], unfolded=2
    )


def _against_actual(run: RunFolder) -> Chart:
    scored = run.scored
    edges = counting.even_edges(np.r_[scored.actual, scored.predicted], bins=40 if len(scored.actual) > 500 else 24)
    weights = np.histogram2d(scored.predicted, scored.actual, [edges, edges], weights=scored.weight)[0]
    column, row = np.nonzero(weights)
    middles, rows = counting.middles(edges), weights[column, row]
    numbers = pd.DataFrame({"predicted": middles[column], "actual": middles[row], "rows": rows})
    limits, side, target = (edges[0], edges[-1]), edges[1] - edges[0], shorten(run.target, 30)
    plot = Heatmap(
        Axis(f"Predicted {target}", limits),
        Axis(f"Actual {target}", limits),
        numbers["predicted"],
        numbers["actual"],
        0.2 + 0.8 * np.log(rows / rows.min()) / max(np.log(rows.max() / rows.min()), 1e-9),
        ("Rows in a bin (log scale)", f"{rows.min():,.0f}", f"{rows.max():,.0f}"),
        size=(side, side),
        series=[Series("Perfect", "dashed", RED, limits, limits)],
    )
    ranges = [counting.quantiles(values, scored.weight, [0.05, 0.95]) for values in (scored.predicted, scored.actual)]
    predicted, actual = (" to ".join(number(end, digits_for(ends)) for end in ends) for ends in ranges)
    reading = sentences(
        f"Nine in ten predictions lie from {predicted}, and nine in ten actual values from {actual}.",
        _outside(scored.weight.sum() - rows.sum()),
    )
    return Chart("predicted_actual", "Predicted against actual", reading, numbers, plot)


def _residuals(run: RunFolder) -> Chart:
    scored = run.scored
    residual, group = scored.actual - scored.predicted, counting.equal_groups(scored.predicted, most=15, smallest=20)
    records = []
    for own in (group == index for index in range(group.max() + 1)):
        weight = scored.weight[own]
        means = [np.average(values[own], weights=weight) for values in (scored.predicted, residual)]
        records.append([*means, *counting.quantiles(residual[own], weight, [0.05, 0.95]), round(weight.sum())])
    numbers = pd.DataFrame(records, columns=["predicted", "mean_residual", "p05", "p95", "rows"])
    x, mean = numbers["predicted"], numbers["mean_residual"]
    series = [
        Series("", "level", GREY, y=[0]),
        Series("Mean; the band holds nine rows in ten", "line", BLUE, x, mean, numbers["p05"], numbers["p95"]),
        Series("", "dots", BLUE, x, mean),
    ]
    widths = numbers["p95"] - numbers["p05"]
    reading = (
        f"The mean residual is {number(mean.iloc[0], 2)} for the lowest predictions "
        f"and {number(mean.iloc[-1], 2)} for the highest. The band is {number(widths.iloc[0], 2)} wide at the low end "
        f"and {number(widths.iloc[-1], 2)} at the high end."
    )
    plot = XYPlot(Axis(f"Predicted {shorten(run.target, 30)}"), Axis("Residual (actual − predicted)"), series, x)
    return Chart("residuals", "Residuals by prediction", reading, numbers, plot)


def _residual_sizes(run: RunFolder) -> Chart:
    residual, weight = run.scored.actual - run.scored.predicted, run.scored.weight
    edges = counting.even_edges(residual, bins=int(np.clip(2 * np.sqrt(len(residual)), 8, 40)))
    shares = np.histogram(residual, edges, weights=weight)[0] / weight.sum()
    numbers = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": shares})
    half, most = counting.quantiles(np.abs(residual), weight, [0.5, 0.9])
    reading = sentences(
        f"Half the predictions miss by {number(half)} or less, and nine in ten by {number(most)} or less.",
        f"The model predicts too high for {percent(np.average(residual < 0, weights=weight), 0)} of rows.",
        _outside(weight.sum() * (1 - shares.sum())),
    )
    series = [Series("", "steps", BLUE, edges, shares), Series("", "rule", INK, [0])]
    axes = Axis(f"Residual of {shorten(run.target, 30)}"), Axis("Share of rows", percent=True, from_zero=True)
    plot = XYPlot(*axes, series, counting.middles(edges))
    return Chart("residual_sizes", "Sizes of the residuals", reading, numbers, plot)


def _outside(rows: float) -> str:
    return f"The chart leaves out {count(rows, 'far outlier')}." if rows > 0.5 else ""
