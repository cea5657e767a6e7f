"""The chosen model beside the others."""

import pandas as pd

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import RELATIONS
from tuner.presentation.page import Block, PageSection, TextTable
from tuner.presentation.wording import sentences
from tuner.report.plots import BLUE, INK, Axis, Chart, RowPlot, Series
from tuner.words import PART_NAMES, capital, listing


def scores(run: RunFolder) -> PageSection:
    linear = "logistic" if run.classes else "least-squares"
    lead = f"The constant ignores the predictors, and the linear model is {linear} regression."
    parts = sorted((part for part in PART_NAMES if run.summary["scores"]["model"].get(part)), key=run.part.__ne__)
    return PageSection("scores", "Scores", lead, [*_differences(run), _table(run, parts)])


def _table(run: RunFolder, parts: list[str]) -> TextTable:
    by_model = run.summary["scores"]
    metrics = [name for name in METRICS if any(by_model["model"][part].get(name) is not None for part in parts)]
    rows = []
    for part in parts:
        rows.append([f"{capital(PART_NAMES[part])} rows"])
        for model in ("model", *run.rivals):
            figures = (by_model[model] or {}).get(part) or {}
            if any(value is not None for value in figures.values()):
                rows.append([run.name_of(model), *(METRICS[metric].show(figures.get(metric), 4) for metric in metrics)])
            if (model, part) == ("model", run.part):
                for end in ("low", "high"):
                    ends = (METRICS[metric].show(run.details["intervals"][metric][end], 4) for metric in metrics)
                    rows.append([f"· 95% {end}", *ends])
    higher = [METRICS[name].label for name in metrics if METRICS[name].higher_is_better]
    reading = sentences(
        "" if run.classes else f"Errors are in units of {run.target}.",
        f"Lower is better, except for {listing(higher)}." if higher else "Lower is better.",
        f"Low and high are the ends of the chosen model's {'approximate ' * (run.part == 'oob')}95% interval.",
        "Only a forest has out-of-bag rows; for the other models, folds of the training rows stand in.",
    )
    return TextTable("Every score", reading, ["Model", *(capital(METRICS[name].label) for name in metrics)], rows)


def _differences(run: RunFolder) -> list[Block]:
    outcomes = {model: outcome for model in run.rivals if (outcome := run.outcome_against(model)) != "unknown"}
    if not outcomes:
        return []
    gaps = pd.DataFrame([run.summary["differences"][model] for model in outcomes], index=list(outcomes))
    # A constant that is far behind would squeeze the close contests into a dot.
    reach = gaps[["low", "high"]].abs().max(axis=1)
    is_far = outcomes.get("constant") == "better" and reach["constant"] > 4 * reach.drop("constant").max() > 0
    gaps = gaps.drop("constant") if is_far else gaps
    numbers = pd.DataFrame(
        {
            "baseline": [run.name_of(model) for model in gaps.index],
            "lead": 0 - gaps["value"],
            "low": 0 - gaps["high"],
            "high": 0 - gaps["low"],
        }
    )
    spoken = {model: f"the {run.name_of(model).lower()}" for model in outcomes}
    clauses = [
        f"{relation} {listing([spoken[model] for model in outcomes if outcomes[model] == outcome])}"
        for outcome, relation in RELATIONS.items()
        if outcome in outcomes.values()
    ]
    reading = (
        f"On {run.scored_rows}, the chosen model is {'; it is '.join(clauses)}. "
        "Lines are 95% intervals of the row-by-row difference; one that touches zero could be chance."
        + " The constant is too far behind to draw." * bool(is_far)
        + " These rows chose it, which flatters it." * run.summary["headline"]["optimistic"]
    )
    plot = RowPlot(
        list(numbers["baseline"]),
        Axis(f"The chosen model's lead in {run.metric.label} (right is better)", percent=run.metric.is_share),
        [
            Series("", "rule", INK, [0]),
            Series("", "dots", BLUE, numbers["lead"], low=numbers["low"], high=numbers["high"]),
        ],
    )
    return [Chart("baselines", "Lead over each other model", reading, numbers, plot)]
