"""Where a classifier goes right and wrong, on the rows that give the headline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tuner.metrics import METRICS
from tuner.presentation.decision import calibrated
from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, names, quote, sentences, shorten
from tuner.report import counting
from tuner.report.axes import class_colour
from tuner.report.plots import GREY, INK, PALE, PALETTE, Axis, Chart, Heatmap, RowPlot, Series, XYPlot
from tuner.words import number, percent

MOST_CLASSES = 30


def classification(run: RunFolder) -> PageSection | None:
    scored = run.scored
    if not run.classes or not len(scored.actual):
        return None
    matrix = counting.confusion(scored.actual, scored.predicted, scored.weight, len(run.classes))
    sizes = matrix.sum(axis=1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    rankings = {
        int(index): counting.Ranking(scored.probabilities[:, index], scored.actual == index, scored.weight)
        for index in (shown if run.event is None else [run.event])
        if 0 < np.count_nonzero(scored.actual == index) < len(scored.actual)
    }
    curves = list(_ranking_curves(run, rankings)) if rankings else []
    blocks = [_confusion(run, matrix, shown), _calibration(run), *curves, _by_class(run, matrix, shown)]
    absent = [name for name, size in zip(run.classes, sizes, strict=True) if size == 0]
    lead = sentences(
        f"Measured on the {run.scored_rows}.",
        "Counts are averaged over the repeats." * (scored.repeated_row is not None),
        "Counts are weighted, and scaled to add up to that number." * bool(run.data.get("weight")),
        f"The charts show the {MOST_CLASSES} commonest classes." * (len(shown) < len(sizes)),
        f"None of these rows is {names(absent)}, so recall and AUC are undefined there." if absent else "",
    )
    return PageSection("errors", "Hits and misses", lead, blocks, unfolded=2)


def _confusion(run: RunFolder, matrix: np.ndarray, shown: np.ndarray) -> Chart:
    labels, counts = np.array(run.classes, dtype=object)[shown], matrix[np.ix_(shown, shown)]
    is_small = len(shown) <= 5
    row, column = np.nonzero((counts > 0) | is_small)
    shares = counting.ratio(counts[row, column], matrix.sum(axis=1)[shown][row])
    numbers = pd.DataFrame(
        {"actual": labels[row], "predicted": labels[column], "rows": counts[row, column], "share_of_actual": shares}
    )
    texts = [
        f"{rows:,.0f}" + f"\n{percent(share, 0)}" * bool(share >= 0)
        for rows, share in zip(numbers["rows"], shares, strict=True)
    ]
    slips = matrix - np.diag(np.diag(matrix))
    actual, predicted = np.unravel_index(slips.argmax(), slips.shape)
    reading = sentences(
        f"{percent(np.trace(matrix) / matrix.sum())} of all rows are put in the right class.",
        f"The commonest mistake is to say {quote(run.classes[predicted])} when the truth is "
        f"{quote(run.classes[actual])} ({count(slips.max(), 'row')})." * bool(slips.any()),
    )
    target = shorten(run.summary["target"], 30)
    plot = Heatmap(
        Axis(f"Predicted {target}", names=list(labels)),
        Axis(f"Actual {target}", names=list(labels)),
        column,
        row,
        # With many classes the mistakes are each a tiny share, and only a root makes them visible.
        shares if is_small else np.sqrt(shares),
        ("Share of the actual class" + " (root scale)" * (not is_small), "0%", "100%"),
        texts=texts if len(shown) <= 12 else (),
    )
    return Chart("confusion", "Confusion matrix", reading, numbers, plot)


def _by_class(run: RunFolder, matrix: np.ndarray, shown: np.ndarray) -> Chart:
    hits, sizes = np.diag(matrix), matrix.sum(axis=1)
    precision, recall = counting.ratio(hits, matrix.sum(axis=0)), counting.ratio(hits, sizes)
    numbers = pd.DataFrame({"class": run.classes, "rows": sizes, "precision": precision, "recall": recall}).iloc[shown]
    index = int(np.nanargmin(recall)) if run.event is None or not sizes[run.event] else run.event
    name = quote(run.classes[index])
    reading = sentences(
        f"Of all the classes, the hardest to find is {name}." * (run.event is None and bool(recall[index] < 1)),
        f"The model finds {percent(recall[index])} of the rows that are {name} (recall).",
        f"When it says {name}, it is right {percent(precision[index])} of the time (precision)."
        if precision[index] >= 0
        else f"It never says {name}, so that precision is undefined.",
    )
    few = len(shown) <= 6
    series = [
        Series("Precision", "bars" if few else "dots", INK, numbers["precision"]),
        Series("Recall", "bars" if few else "rings", GREY, numbers["recall"]),
    ]
    axis = Axis("Share of rows", (0, 1) if few else None, percent=True)
    return Chart(
        "classes", "Precision and recall by class", reading, numbers, RowPlot(list(numbers["class"]), axis, series)
    )


def _ranking_curves(run: RunFolder, rankings: dict[int, counting.Ranking]) -> Iterator[Chart]:
    points = max(30, 200 // len(rankings))
    curves = {
        index: ranking.curve(points).assign(**{"class": run.classes[index]}) for index, ranking in rankings.items()
    }
    table = pd.concat(curves.values(), ignore_index=True)
    recall = Axis("Recall (share of the class that is found)", (0, 1), percent=True)

    areas = {index: ranking.auc for index, ranking in rankings.items()}
    series = [Series("Chance", "dashed", GREY, [0, 1], [0, 1])]
    series += _class_lines(run, curves, areas, "false_positive_rate", "recall")
    numbers = table[["class", "threshold", "false_positive_rate", "recall"]]
    axes = Axis("False positive rate", (0, 1), percent=True), Axis("Recall (true positive rate)", (0, 1), percent=True)
    reading = sentences(
        _areas(run, areas, "The area under the curve (AUC)"), "Chance gives 0.5 and a perfect ranking 1."
    )
    plot = XYPlot(*axes, series, numbers["false_positive_rate"], numbers["recall"])
    yield Chart("roc", "ROC curve", reading, numbers, plot)

    areas = {index: ranking.average_precision for index, ranking in rankings.items()}
    series, reading = _class_lines(run, curves, areas, "recall", "precision"), _areas(run, areas, "Average precision")
    if run.event is not None:
        share = rankings[run.event].prevalence
        series.insert(0, Series("Chance", "level", GREY, y=[share]))
        reading += f" Chance gives {number(share)}, the share of rows in that class."
    numbers = table[["class", "threshold", "recall", "precision"]].dropna(subset="precision")
    plot = XYPlot(recall, Axis("Precision", (0, 1), percent=True), series, numbers["recall"], numbers["precision"])
    yield Chart("precision_recall", "Precision against recall", reading, numbers, plot)


def _class_lines(
    run: RunFolder, curves: dict[int, pd.DataFrame], areas: dict[int, float], x: str, y: str
) -> list[Series]:
    """Of many classes, only the three weakest are coloured."""
    named = list(curves) if len(curves) <= len(PALETTE) else sorted(areas, key=areas.__getitem__)[:3]
    rest = [index for index in curves if index not in named]
    series = []
    if rest:
        across, up = (np.concatenate([np.r_[curves[index][key], np.nan] for index in rest]) for key in (x, y))
        series.append(Series("Other classes", "line", PALE, across, up))
    for index in named:
        label = shorten(run.classes[index], 24) if run.event is None else run.class_label(index)
        series.append(Series(label, "line", class_colour(run, index), curves[index][x], curves[index][y]))
    return series


def _areas(run: RunFolder, areas: dict[int, float], name: str) -> str:
    show = METRICS["auc"].show
    worst, best = min(areas, key=areas.__getitem__), max(areas, key=areas.__getitem__)
    if run.event is not None:
        return f"{name} for {quote(run.classes[best])} is {show(areas[best])}."
    coloured = " The three weakest are coloured." * (len(areas) > len(PALETTE))
    which = (
        "Each class" if len(areas) == len(run.classes) else f"Each of {len(areas)} of the {len(run.classes):,} classes"
    )
    opening = f"{which} is set against the rest. {name}"
    if areas[worst] == areas[best]:
        return f"{opening} is {show(areas[best])} for each of them."
    ends = [f"{show(areas[index])} for {quote(run.classes[index])}" for index in (worst, best)]
    return f"{opening} runs among them from {ends[0]} to {ends[1]}.{coloured}"


def _calibration(run: RunFolder) -> Chart:
    scored = run.scored
    if run.event is None:
        stated = scored.probabilities[np.arange(len(scored.predicted)), scored.predicted]
        happened = scored.actual == scored.predicted
        labels = "Probability given to the predicted class", "Share of rows where it was right"
    else:
        stated, happened = scored.probabilities[:, run.event], scored.actual == run.event
        labels = f"Predicted probability of {run.class_label(run.event)}", "Share of rows where it happened"
    numbers = counting.calibration(stated, happened, scored.weight, scored.repeated_row)
    x, y = numbers["predicted"], numbers["observed"]
    gaps, colour = (y - x).abs(), INK if run.event is None else class_colour(run, run.event)
    widest = numbers.loc[gaps.idxmax()]
    reading = (
        f"The probabilities are {number(100 * np.average(gaps, weights=numbers['rows']), 2)} percentage points "
        "from the diagonal on average. "
        f"The widest gap: {count(widest['rows'], 'row')} given about {percent(widest['predicted'], 0)} "
        f"came true {percent(widest['observed'], 0)} of the time."
    )
    series = [
        Series("", "line", colour, x, y),
        Series("Groups of rows" + ", with 95% intervals" * (not run.data.get("group")), "dots", colour, x, y),
    ]
    if run.data.get("group"):  # the intervals take rows to be independent
        numbers = numbers.drop(columns=["low", "high"])
    else:
        series.append(Series("", "dots", colour, x, y, numbers["low"], numbers["high"]))
    # A rare event's probabilities are all small, and would huddle in a corner.
    limits = (0.0, min(1.0, 1.25 * numbers.drop(columns="rows").max(axis=None)) or 1.0)
    series.insert(0, Series("Perfect", "dashed", GREY, limits, limits))
    plot = XYPlot(Axis(labels[0], limits, percent=True), Axis(labels[1], limits, percent=True), series, x)
    return Chart("calibration", "Calibration", sentences(reading, calibrated(run)), numbers, plot)
