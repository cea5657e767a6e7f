"""Which run predicts better, in words and as a table of paired differences."""

import math
from dataclasses import dataclass, field

import numpy as np

from tuner.compare.pairing import Pair
from tuner.metrics import METRICS, metrics_for
from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import outcome_of
from tuner.presentation.page import TextTable
from tuner.presentation.wording import count, sentences
from tuner.stats import Estimate, defined
from tuner.words import UNDEFINED, capital


@dataclass(frozen=True)
class PairedVerdict:
    answer: str
    detail: str
    cautions: list[str] = field(default_factory=list)
    differences: dict[str, Estimate] = field(default_factory=dict)  # B's figure minus A's, by metric
    table: TextTable | None = None


def no_verdict(reason: str) -> PairedVerdict:
    return PairedVerdict("These runs cannot be compared fairly", reason)


def paired_verdict(a: RunFolder, b: RunFolder, pair: Pair, cautions: list[str]) -> PairedVerdict:
    of_a, of_b, differences = {}, {}, {}
    decided = _decided(a, a.classes, pair.a), _decided(b, a.classes, pair.b)
    for each in metrics_for(pair.sample.task):
        sides = decided if each.counts_classes else (pair.a, pair.b)
        of_a[each.name], of_b[each.name] = (defined(each.score(pair.sample, side)) for side in sides)
        if of_a[each.name] is not None or each.name == pair.sample.task.squared_metric:
            differences[each.name] = each.difference(pair.sample, *(sides if each.higher_is_better else sides[::-1]))
    name = a.summary["metric"]
    if name != b.summary["metric"] or of_a[name] is None:
        name = pair.sample.task.squared_metric
    metric, gap = METRICS[name], differences[name]
    rows = f"{count(pair.rows, 'row')} {pair.where}"
    if math.isnan(gap.low):
        return no_verdict(f"The {rows} make fewer than two independent cases, too few to judge by.")

    cautions = [*cautions, *pair.cautions]
    winner = _winner(name, gap)
    if np.array_equal(pair.a, pair.b) and np.array_equal(*decided):
        answer, cautions = "The two models predict exactly the same", []
    elif winner is None:
        answer = "Neither model is clearly better"
    else:
        answer = (
            f"Run {winner} scores better, but the comparison is not fair"
            if cautions
            else f"Run {winner} predicts better"
        )
    detail = (
        f"On {rows}, the {metric.label} is {metric.show(of_a[name], 4)} for A and {metric.show(of_b[name], 4)} for B. "
        f"{'Higher' if metric.higher_is_better else 'Lower'} is better. "
        f"B minus A is {_gap(name, gap.value)} (95% interval {_interval(name, gap)})."
    )
    body = [
        [
            capital(METRICS[each].label),
            "higher" if METRICS[each].higher_is_better else "lower",
            *(METRICS[each].show(side[each], 4) for side in (of_a, of_b)),
            _gap(each, found.value),
            _interval(each, found),
            _winner(each, found) or "neither",
        ]
        for each, found in differences.items()
    ]
    reading = sentences(
        "Both chosen models on the same rows, compared row by row.",
        "Figures are weighted." * (pair.sample.weight is not None),
        "The intervals allow for groups." * pair.is_grouped,
        "The intervals allow for errors that persist over time." * (pair.sample.time is not None),
        *pair.notes,
    )
    header = ["Metric", "Better if", "A", "B", "B − A", "95% interval", "Clearly better"]
    return PairedVerdict(
        answer,
        detail,
        cautions,
        differences,
        TextTable("Paired differences", reading, header, body, text_columns=(0, 1), wide=True),
    )


def _decided(run: RunFolder, classes: list[str], predictions: np.ndarray) -> np.ndarray:
    """A probability of 1 for the class that this run predicts by its own class weights. Columns follow `classes`."""
    if not classes:
        return predictions
    own_order = np.array([classes.index(name) for name in run.classes])
    return np.eye(len(classes))[own_order[run.task.predicted_classes(predictions[:, own_order])]]


def _winner(name: str, gap: Estimate) -> str | None:
    """`gap` is B's figure minus A's: A's loss minus B's where higher is better, and otherwise the reverse."""
    first, second = "AB" if METRICS[name].higher_is_better else "BA"
    return {"better": first, "worse": second}.get(outcome_of(gap.low, gap.high))


def _gap(name: str, value: float, unit: bool = True) -> str:
    if math.isnan(value):
        return UNDEFINED
    return "+" * (value > 0) + METRICS[name].show_gap(value) + " points" * (unit and METRICS[name].is_share)


def _interval(name: str, gap: Estimate) -> str:
    return UNDEFINED if math.isnan(gap.low) else f"{_gap(name, gap.low, unit=False)} to {_gap(name, gap.high)}"
