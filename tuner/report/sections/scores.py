"""The forest beside its baselines."""

import pandas as pd

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import RELATIONS
from tuner.presentation.page import Block, PageSection, TextTable
from tuner.presentation.wording import count, sentences
from tuner.report.plots import BLUE, INK, Axis, Chart, RowPlot, Series
from tuner.words import PART_NAMES, capital, listing, model_name


def scores(run: RunFolder) -> PageSection:
    described = {
        "default_forest": f"an untuned forest of {count(run.untuned_trees, 'tree')}",
        "linear": f"{'logistic' if run.classes else 'linear'} regression",
        "constant": "a constant that ignores the predictors",
    }
    rivals = [described.get(model, _in_sentence(model)) for model in run.rivals]
    lead = f"The same training rows were used to fit {listing(rivals, 10)}."
    parts = sorted((part for part in PART_NAMES if run.summary["scores"]["forest"].get(part)), key=run.part.__ne__)
    return PageSection("scores", "Scores", lead, [_table(run, parts), *_differences(run)])


def _table(run: RunFolder, parts: list[str]) -> TextTable:
    by_model = run.summary["scores"]
    metrics = [name for name in METRICS if any(by_model["forest"][part].get(name) is not None for part in parts)]
    rows = []
    for part in parts:
        rows.append([f"{capital(PART_NAMES[part])} rows"])
        for model, by_part in by_model.items():
            if figures := (by_part or {}).get(part):
                rows.append([model_name(model), *(METRICS[metric].show(figures.get(metric), 4) for metric in metrics)])
            if (model, part) == ("forest", run.part):
                for end in ("low", "high"):
                    ends = (METRICS[metric].show(run.details["intervals"][metric][end], 4) for metric in metrics)
                    rows.append([f"· 95% {end}", *ends])
    higher = [METRICS[name].label for name in metrics if METRICS[name].higher_is_better]
    reading = sentences(
        "" if run.classes else f"Errors are in units of {run.target}.",
        f"Lower is better, except for {listing(higher)}." if higher else "Lower is better.",
        f"Low and high are the ends of the forest's {'approximate ' * (run.part == 'oob')}95% interval.",
        "The linear model has no out-of-bag rows, so 5-fold cross-validation stands in."
        * bool((by_model.get("linear") or {}).get("oob")),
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
            "baseline": [model_name(model) for model in gaps.index],
            "lead": 0 - gaps["value"],
            "low": 0 - gaps["high"],
            "high": 0 - gaps["low"],
        }
    )
    clauses = [
        f"{relation} {listing([_in_sentence(model) for model in outcomes if outcomes[model] == outcome])}"
        for outcome, relation in RELATIONS.items()
        if outcome in outcomes.values()
    ]
    reading = (
        f"On {run.scored_rows}, the forest is {'; it is '.join(clauses)}. "
        "Lines are 95% intervals of the row-by-row difference; one that touches zero could be chance."
        + " The constant is too far behind to draw." * bool(is_far)
        + " These rows chose the settings, which flatters the forest." * run.summary["headline"]["optimistic"]
    )
    plot = RowPlot(
        list(numbers["baseline"]),
        Axis(f"The forest's lead in {run.metric.label} (right is better)", percent=run.metric.is_share),
        [
            Series("", "rule", INK, [0]),
            Series("", "dots", BLUE, numbers["lead"], low=numbers["low"], high=numbers["high"]),
        ],
    )
    return [Chart("baselines", "Lead over each baseline", reading, numbers, plot)]


def _in_sentence(model: str) -> str:
    return f"the {model_name(model).lower()}"
