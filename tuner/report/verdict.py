"""The first screen: whether the model is fit for use, how well it predicts, what each step gained, and what is next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tuner.presentation.fitness import Fitness, fitness
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import chosen_model, gains, predicted
from tuner.presentation.warnings import TitledWarning, minor_warnings, serious_warnings
from tuner.presentation.wording import count, quote, sentences
from tuner.report.axes import score_axis
from tuner.report.findings import Finding, findings
from tuner.report.plots import BLUE, GREY, Chart, RowPlot, Series
from tuner.words import PART_NAMES, capital, is_defined, listing, percent


@dataclass(frozen=True)
class Headline:
    question: str
    value: str
    interval: str


@dataclass(frozen=True)
class Verdict:
    title: str
    subject: str
    fitness: Fitness
    headlines: list[Headline]
    optimistic: bool
    gains: str
    chart: Chart | None
    warnings: list[TitledWarning]
    # The rest is below the first screen.
    minor_warnings: list[TitledWarning]
    meaning: str
    provenance: str
    findings: list[Finding]


def verdict(run: RunFolder) -> Verdict:
    return Verdict(
        title=run.details.get("title") or run.details["name"],
        subject=f"{capital(chosen_model(run))} predicts {predicted(run)}.",
        fitness=fitness(run),
        headlines=_headlines(run),
        optimistic=run.summary["headline"]["optimistic"],
        gains=gains(run),
        chart=_all_models(run),
        warnings=serious_warnings(run),
        minor_warnings=minor_warnings(run),
        meaning=_meaning(run),
        provenance=sentences(_rows(run), _provenance(run), _weights(run), _refit(run)),
        findings=findings(run),
    )


def _headlines(run: RunFolder) -> list[Headline]:
    def headline(question: str, estimate: Mapping[str, Any], is_approximate: bool = False) -> Headline:
        show, interval = run.metric.show, "No interval can be given"
        if is_defined(estimate["low"]) and is_defined(estimate["high"]):
            interval = (
                f"{'Approximate ' * is_approximate}95% interval {show(estimate['low'])} to {show(estimate['high'])}"
            )
        return Headline(question, show(estimate["value"]), interval)

    ours, label, is_oob = run.summary["headline"], run.metric.label, run.part == "oob"
    if not (later := run.summary.get("later_rows")):
        return [headline(f"{capital(PART_NAMES[run.part])} {label}", ours, is_oob)]
    return [
        headline(f"{capital(label)} on other rows of the same period", ours, is_oob),
        headline(f"On later rows, as with data.time: {run.later_time}", later),
    ]


def _all_models(run: RunFolder) -> Chart | None:
    models = [model for model in ("model", *run.rivals) if run.details["headlines"][model]["value"] is not None]
    if not models:
        return None
    numbers = pd.DataFrame([run.details["headlines"][model] for model in models], columns=["value", "low", "high"])
    numbers = numbers.astype(float).rename(columns={"value": run.metric.name})
    numbers.insert(0, "model", [run.name_of(model) for model in models])
    value, low, high = numbers[run.metric.name], numbers["low"], numbers["high"]
    series = [
        Series("", "dots", colour, value.where(rows), low=low.where(rows), high=high.where(rows))
        for colour, rows in ((GREY, numbers.index > 0), (BLUE, numbers.index == 0))
    ]
    plot = RowPlot(list(numbers["model"]), score_axis(run), series, row_height=17)
    reading = f"with 95% intervals, on {run.scored_rows}"
    return Chart("models", "All models", reading, numbers, plot)


def _meaning(run: RunFolder) -> str:
    metric = run.metric
    is_summed = metric.name == "brier" and len(run.classes) > 2
    scale = ", summed over the classes" * is_summed if run.classes else f", in units of {run.target}"
    best = "1 is perfect" if metric.higher_is_better else "0 is perfect"
    undefined = "It is undefined here, for want of rows to score it on." * (run.summary["headline"]["value"] is None)
    return sentences(f"The {metric.label} is {metric.meaning}{scale}; {best}.", undefined, _aside(run))


def _aside(run: RunFolder) -> str:
    """The figure that a reader who does not know the metric would ask for."""
    wrong, guessed = run.score("model", "error_rate"), run.score("constant", "error_rate")
    if run.metric.name == "error_rate":
        return ""
    if wrong is not None and guessed is not None:
        return (
            f"The model puts {percent(1 - wrong)} of rows in the right class; "
            f"ignoring the predictors gets {percent(1 - guessed)}."
        )
    explained = run.score("model", "r_squared")
    if explained is None:
        return ""
    return f"The model explains {percent(explained, 0) if explained > 0 else 'none'} of the variance."


def _rows(run: RunFolder) -> str:
    rows, uses = run.summary["rows"], {"train": "to train", "validation": "to validate", "test": "to test"}
    parts = [f"{rows[part]:,} {use}" for part, use in uses.items() if rows[part]]
    if run.part == "cross_validation" or len(parts) == 1:
        return ""
    return f"The run uses {count(run.rows_used, 'row')}: {listing(parts)}."


def _provenance(run: RunFolder) -> str:
    is_optimistic = run.summary["headline"]["optimistic"]
    if outer := run.details["outer"]:
        return (
            f"The whole search was repeated in {outer['folds']} outer folds × {count(outer['repeats'], 'repeat')}, so "
            f"each of the {count(run.rows_used, 'row')} is scored by a model that was fitted and chosen without it. "
            "The figure and its interval are for that procedure, whose choice may differ from fold to fold."
        )
    if run.part == "cross_validation":
        chose = ", which also chose the model" * is_optimistic
        return f"The figure is pooled over the {run.search['folds']} folds of split.folds{chose}."
    if is_optimistic:
        return f"The figure is from the {run.scored_rows} that chose the model."
    if run.part == "oob":
        return f"The figure is from {run.scored_rows}, each predicted by a model that never saw it."
    latest = f", the latest by {quote(run.data['time'])}," if run.data["is_by_time"] else ""
    return f"The figure is from {run.scored_rows}{latest} that took no part in fitting or choosing the model."


def _weights(run: RunFolder) -> str:
    return f"Rows are weighted by {quote(run.data['weight'])}." if run.data.get("weight") else ""


def _refit(run: RunFolder) -> str:
    return "The saved model was then fitted again on every row." * run.is_refitted
