"""Whether the chosen model is fit for use, as far as the run can show, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.warnings import serious_warnings
from tuner.presentation.wording import quote
from tuner.words import is_defined, percent

type Grade = Literal["unfit", "doubtful", "sound"]

NOTABLE_GAP = 0.05  # of a baseline's loss
ONE_SIDED = 0.85  # of rows
NOTABLE_BIAS = 0.5  # of the RMSE. A target that is mostly 0 is overestimated in most rows, without any bias
MORE_SIGNAL = "Add predictors that bear on the target, or more rows. More tuning will not help."


@dataclass(frozen=True)
class Fault:
    grade: Grade
    reason: str
    remedy: str


@dataclass(frozen=True)
class Fitness:
    grade: Grade
    answer: str
    reasons: list[str]
    next_steps: list[str]


def fitness(run: RunFolder) -> Fitness:
    faults = [*_against_constant(run), *_against_naive(run), *_against_mean(run), *_bias(run), *_against_rivals(run)]
    faults.sort(key=lambda fault: fault.grade != "unfit")
    warnings = serious_warnings(run)
    reasons = [fault.reason for fault in faults]
    steps = [*(warning.remedy for warning in warnings), *(fault.remedy for fault in faults)]
    steps = list(dict.fromkeys(filter(None, steps)))
    if faults and faults[0].grade == "unfit":
        return Fitness("unfit", "Not fit for use", reasons, steps)
    if run.summary["headline"]["optimistic"]:
        reasons.append("The rows that score it also chose it, so new rows may fare worse.")
        steps.append(f"Hold rows out with {'split.validation' if run.part == 'oob' else 'split.test'}, and tune again.")
    if warnings:
        return Fitness("doubtful", f"Settle the warning{'s' * (len(warnings) > 1)} before use", reasons, steps)
    if reasons:
        return Fitness("doubtful", "Use with care", reasons, steps)
    step = "If its score is good enough for your purpose, score new rows with tuner predict."
    return Fitness("sound", "Clearly better than guessing", [], [step])


def trails(run: RunFolder, model: str, metric: str | None = None, part: str | None = None) -> bool:
    """Whether a model's loss is notably above the chosen model's, whatever the interval says."""
    ours, theirs = run.score("model", metric, part), run.score(model, metric, part)
    if ours is None or theirs is None:
        return False
    as_loss = METRICS[metric or run.metric.name].as_loss
    return as_loss(theirs) - as_loss(ours) > NOTABLE_GAP * as_loss(theirs)


def _against_constant(run: RunFolder) -> Iterator[Fault]:
    outcome, auc = run.outcome_against("constant"), run.details["intervals"].get("auc", {}).get("low")
    if outcome == "better":
        return
    if outcome == "unknown" or trails(run, "constant"):
        reason = "These rows are too few to show that it beats ignoring the predictors."
        yield Fault("doubtful", reason, "Score it on more rows before relying on it.")
    elif is_defined(auc) and auc > 0.5:
        reason = f"It ranks rows better than chance, but its {run.metric.label} does not clearly beat a constant's."
        yield Fault("doubtful", reason, "Use its probabilities to rank rows, with a threshold that suits your costs.")
    else:
        relation = "worse than" if outcome == "worse" else "not clearly better than"
        yield Fault("unfit", f"It is {relation} ignoring the predictors.", _remedy_for_no_skill(run))


def _against_naive(run: RunFolder) -> Iterator[Fault]:
    outcome = run.outcome_against("naive")
    remedy = "Use the naive forecast, or add the target's earlier values as predictors."
    if outcome == "worse":
        yield Fault("unfit", "It loses to the naive forecast.", remedy)
    elif outcome == "level":
        yield Fault("doubtful", "It does not clearly beat the naive forecast.", remedy)


def _against_mean(run: RunFolder) -> Iterator[Fault]:
    """Later rows' own mean is not known beforehand, so a forecast that beats the naive one may lose to it."""
    explained = run.score("model", "r_squared")
    if explained is not None and explained < 0 and run.metric.name != "mae":  # the MAE does not aim at the mean
        reason = f"Its R squared is {METRICS['r_squared'].show(explained)}: it errs more than these rows' own mean."
        yield Fault(
            "doubtful" if run.outcome_against("naive") == "better" else "unfit", reason, _remedy_for_no_skill(run)
        )


def _bias(run: RunFolder) -> Iterator[Fault]:
    if run.classes or not len(run.scored.actual):
        return
    residual, weight = run.scored.actual - run.scored.predicted, run.scored.weight
    bias = np.average(residual, weights=weight)
    share = np.average(np.sign(residual) == np.sign(bias), weights=weight)
    if share >= ONE_SIDED and abs(bias) > NOTABLE_BIAS * (run.score("model", "rmse") or np.inf):
        reason = f"It predicts too {'low' if bias > 0 else 'high'} for {percent(share, 0)} of rows."
        yield Fault("doubtful", reason, _remedy_for_drift(run))


def _against_rivals(run: RunFolder) -> Iterator[Fault]:
    if "linear" in run.rivals and run.outcome_against("linear") == "worse":
        yield Fault("doubtful", "It loses to the linear model.", "Try tuning.models: [linear], and compare the runs.")
    if run.outcome_against("default_forest") == "worse":
        yield Fault("doubtful", "It loses to an untuned forest.", "Leave the forest's settings on auto, and compare.")


def _remedy_for_no_skill(run: RunFolder) -> str:
    return _remedy_for_drift(run) if any(_bias(run)) else MORE_SIGNAL


def _remedy_for_drift(run: RunFolder) -> str:
    if not run.data["is_by_time"]:
        return "Find out how the held-out rows differ from the training rows."
    return f"The level moves with {quote(run.data['time'])}: predict the change from an earlier value instead."
