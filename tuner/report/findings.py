"""Three questions under the verdict: which forest was best, whether tuning paid, and whether simpler would do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tuner.metrics import METRICS
from tuner.presentation.fitness import trails
from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import Outcome, outcome_of
from tuner.presentation.wording import count, plain
from tuner.words import PART_NAMES


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    detail: str
    outcome: Outcome = "unknown"


def findings(run: RunFolder) -> list[Finding]:
    return [_settings(run), _tuning(run), _linear(run)]


def _settings(run: RunFolder) -> Finding:
    shown = dict.fromkeys(["numvars", "lsize", *run.swept])
    answer = ", ".join([count(run.final["iterations"], "tree"), *(f"{key} {plain(run.final[key])}" for key in shown)])
    if not run.swept:
        return Finding("The forest's settings", answer, "No others were tried.")
    others, trees = max(0, len(run.summary["ties"]) - 1), run.settings["trees"]
    ties = {0: "no other ties", 1: "1 other ties"}.get(others, f"{others:,} others tie")
    how = "The cheapest that ties with the best" if run.search["rule"] == "simplest" else "The best"
    tried, finished = count(len(trees), "setting"), (trees == trees.max()).sum()
    among = tried if finished == len(trees) else f"the {finished:,} that raced to the end, out of {tried},"
    choice = f"{how} of {among} on {PART_NAMES[run.search['choose_on']]} rows. Of all that were tried, {ties} with it."
    return Finding("The tuned forest's settings", answer, choice)


def _tuning(run: RunFolder) -> Finding:
    gap = run.details["tuning_gain"]
    outcome = outcome_of(gap["low"], gap["high"])
    if run.swept:
        question = "Did tuning the forest matter?"
        answers = {"better": "Yes, it helped", "worse": "No, untuned is better", "level": "No clear gain"}
        if outcome == "better" and run.summary["headline"]["optimistic"]:
            answers["better"] = "Perhaps: it helped on these rows"
    else:
        question = "Only one setting was tried. Is it better than the default?"
        answers = {"better": "Yes", "worse": "No, it is worse", "level": "No clear difference"}
    name = f"An untuned forest of {count(run.untuned_trees, 'tree')}"
    detail = _comparison(run, name, run.score("default_forest"), "the tuned forest", gap)
    return Finding(question, answers.get(outcome, "Cannot tell"), detail, outcome)


def _linear(run: RunFolder) -> Finding:
    question, name = "Would a linear model do as well?", "Logistic regression" if run.classes else "Linear regression"
    if run.is_chosen("linear"):
        return Finding(question, "Yes, it is the chosen model", "No other model added enough to it.")
    outcome = run.outcome_against("linear")
    answers = {
        "better": "No, the chosen model is better",
        "worse": "Yes, the linear model is better",
        "level": "Yes, as far as these rows show",
    }
    detail = _comparison(run, name, run.score("linear"), "the chosen model", run.summary["differences"].get("linear"))
    squared = run.task.squared_metric  # choosing settings by the error rate flatters it too much
    # Neither a wide interval nor a lucky draw of held-out rows may pass off a far worse model as an equal.
    if outcome == "level" and trails(run, "linear"):
        answers["level"] = "Too uncertain to tell"
    elif outcome == "level" and not run.data["is_by_time"] and trails(run, "linear", squared, "oob"):
        answers["level"] = "On these rows only"
        theirs, ours = (METRICS[squared].show(run.score(model, squared, "oob")) for model in ("linear", "model"))
        detail += (
            f" On the training rows its {METRICS[squared].label} is {theirs}, against {ours} for the chosen model."
        )
    return Finding(question, answers.get(outcome, "Cannot tell"), detail, outcome)


def _comparison(run: RunFolder, name: str, theirs: float | None, ours: str, gap: Mapping[str, Any] | None) -> str:
    """`gap` is our loss minus that of the model called `name`."""
    if theirs is None or gap is None:
        return f"{name} has no score on these rows."
    metric, outcome = run.metric, outcome_of(gap["low"], gap["high"])
    opening = f"{name} scores {metric.show(theirs)}"
    if outcome == "unknown":
        return f"{opening}; there are too few rows for an interval on the difference."
    if gap["low"] == gap["high"] == 0:
        return f"{opening}, exactly as {ours} does."
    # Spoken as a lead, so that the figure is positive whichever model has it.
    sign = -1 if gap["value"] <= 0 else 1
    low, high = (metric.show_gap(end) for end in sorted([sign * gap["low"], sign * gap["high"]]))
    size = f"{metric.show_gap(abs(gap['value']))}{' points' * metric.is_share} (95% interval {low} to {high})"
    chance = ", which could be chance" * (outcome == "level")
    return f"{opening}; {ours} is {'ahead' if sign < 0 else 'behind'} by {size}{chance}."
