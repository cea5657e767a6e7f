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
    blocks = [*_differences(run), _intervals(run), _table(run, parts)]
    return PageSection("scores", "Scores", lead, blocks, unfolded=len(blocks) - 1)


def _intervals(run: RunFolder) -> TextTable:
    estimates = {METRICS[name]: each for name, each in run.details["intervals"].items() if each["value"] is not None}
    rows = [
        [
            capital(metric.label),
            metric.show(each["value"], 4),
            f"{metric.show(each['low'], 4)} to {metric.show(each['high'], 4)}",
        ]
        for metric, each in estimates.items()
    ]
    reading = sentences(
        f"On {run.scored_rows}.",
        "The intervals are approximate." * (run.part == "oob"),
        "R squared also rests on the target's variance, so its interval is not that of the RMSE converted."
        * (not run.classes),
    )
    return TextTable("The chosen model, by every metric", reading, ["Metric", "Score", "95% interval"], rows)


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
    higher = [METRICS[name].label for name in metrics if METRICS[name].higher_is_better]
    reading = sentences(
        "" if run.classes else f"Errors are in units of {run.target}.",
        f"Lower is better, except for {listing(higher)}." if higher else "Lower is better.",
        "Only a forest has out-of-bag rows; for the other models, folds of the training rows stand in.",
    )
    return TextTable(
        "Every score of every model",
        reading,
        ["Model", *(capital(METRICS[name].label) for name in metrics)],
        rows,
        wide=True,
    )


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
        f"The chosen model is {'; it is '.join(clauses)}. "
        "Lines are 95% intervals of the row-by-row difference."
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
        row_height=26,
    )
    return [Chart("baselines", "Lead over each other model", reading, numbers, plot)]
