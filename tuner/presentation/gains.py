"""What is predicted, by which model, and what each step gained. Pages and the terminal say it in the same words."""

from collections.abc import Mapping

from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import outcome_of
from tuner.presentation.wording import count, quote
from tuner.words import is_defined, listing, percent

KINDS = frozendict(forest="a random forest", boosting="gradient boosting", linear="a linear model")
MEMBERS = frozendict(forest="forest", boosting="boosting", linear="linear model")


def predicted(run: RunFolder) -> str:
    """What is predicted, and from how many predictors."""
    target = quote(run.summary["target"])
    if run.event is not None:
        what = f"whether {target} is {quote(run.classes[run.event])}"
    elif run.classes:
        what = f"{target}, one of {len(run.classes):,} classes,"
    else:
        what = {"log": f"the log of {target}", "log1p": f"the log of 1 + {target}"}.get(run.data["transform"], target)
    return f"{what} from {count(len(run.summary['predictors']), 'predictor')}"


def chosen_model(run: RunFolder) -> str:
    """Such as 'a random forest', or 'a blend of 60% boosting and 40% forest'."""
    if run.kind in KINDS:
        return KINDS[run.kind]
    weights = sorted(run.summary["model"]["weights"].items(), key=lambda member: -member[1])
    return "a blend of " + listing([f"{percent(weight, 0)} {MEMBERS[name]}" for name, weight in weights])


def gains(run: RunFolder) -> str:
    """One sentence, from the untuned forest to the chosen model."""
    untuned, tuned, chosen = (run.score(model) for model in ("default_forest", "forest", "model"))
    if untuned is None or tuned is None or chosen is None:
        return ""
    show = run.metric.show
    opening = f"An untuned forest scores {show(untuned)}"
    tuning = f"the tuned forest {show(tuned)} ({gain(run, untuned, run.details['tuning_gain'])})"
    if run.is_chosen("forest"):
        return f"{opening}, and {tuning}, which is the chosen model."
    choosing = gain(run, tuned, run.summary["differences"]["forest"])
    return f"{opening}, {tuning}, and the chosen model {show(chosen)} ({choosing})."


def gain(run: RunFolder, before: float, gap: Mapping[str, float | None]) -> str:
    """A step from a model that scored `before`. `gap` is the change in loss, with its interval."""
    change, metric = gap["value"], run.metric
    if not is_defined(change):
        return "no comparison"
    if change == 0:
        return "the same"
    if metric.higher_is_better or metric.is_share or abs(change) >= before:
        size = metric.show_gap(abs(change)) + " points" * metric.is_share
    else:
        size = percent(abs(change) / before)
    is_clear = outcome_of(gap["low"], gap["high"]) in ("better", "worse")
    return f"{size} {'better' if change < 0 else 'worse'}" + ", could be chance" * (not is_clear)
