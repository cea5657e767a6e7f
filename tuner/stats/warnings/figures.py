"""Warnings that follow from a run's own figures."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any

import numpy as np

from tuner.stats.intervals import Estimate
from tuner.stats.metrics import as_loss, row_losses
from tuner.stats.sample import Sample, where_known
from tuner.stats.warnings.record import RunWarning
from tuner.words import METRIC_NAMES, figure, listing

RARE_CLASS_ROWS = 5
PLATEAU_TOLERANCE = 0.01  # of the Brier score or MSE
FAR_APART = 0.1  # of the smaller loss
MOST_ROWS_NAMED = 10
WILD_MISS, WILD_SHARE = 10, 0.2  # rows that miss by so many RMSEs are named once they make this share of the error
_ZERO_IS_UNLIMITED = ("depth", "max_leaves")
_BOUNDS = {
    "lsize": (1, inf),
    "depth": (1, inf),
    "variance": (0, 1),
    "min_leaf": (1, inf),
    "max_leaves": (2, inf),
    "sample_fraction": (0, 1),
}


def rare_class_warnings(whole: Sample, classes: Sequence[str], scored: np.ndarray) -> list[RunWarning]:
    """Classes with too few of the rows that the headline is scored on."""
    if not whole.n_classes:
        return []
    sizes = np.bincount(whole.target[scored & (whole.row_shares > 0)], minlength=whole.n_classes)
    rare = [index for index in np.argsort(sizes, kind="stable").tolist() if sizes[index] < RARE_CLASS_ROWS]
    if not rare:
        return []
    named = listing([f"“{classes[index]}” ({sizes[index]} {'row' if sizes[index] == 1 else 'rows'})" for index in rare])
    subject, them = ("Class", "it") if len(rare) == 1 else ("Classes", "them")
    message = (
        f"{subject} {named} {'is' if len(rare) == 1 else 'are'} too rare among the scored rows to say how well the "
        f"forest finds {them}{', and AUC is undefined' if not sizes.all() else ''}. Merge rare classes or add rows."
    )
    return [RunWarning("rare_class", message)]


def edge_warnings(chosen: Mapping[str, Any], tried: Mapping[str, Iterable[Any]], n_predictors: int) -> list[RunWarning]:
    """Settings chosen at an end of their range, beyond which there are values left to try."""
    found = []
    for setting, (least, most) in {"numvars": (1, n_predictors), **_BOUNDS}.items():
        if setting not in chosen or setting not in tried:
            continue
        zero = inf if setting in _ZERO_IS_UNLIMITED else 0
        value, values = chosen[setting] or zero, {each or zero for each in tried[setting]}
        if len(values) < 2:
            continue
        if value == max(values) < most:
            end, beyond = "largest", "larger"
        elif value == min(values) > least:
            end, beyond = "smallest", "smaller"
        else:
            continue
        message = (
            f"The chosen {setting}, {value:g}, is the {end} that was tried, so a {beyond} one may do better. "
            f"Widen the range of forest.{setting} to find out."
        )
        found.append(RunWarning("edge", message))
    return found


def plateau_warnings(trees: int, noise: float, loss: float) -> list[RunWarning]:
    """Whether more trees would still pay. `noise` is from `tree_noise`; `loss` is this forest's Brier score or MSE."""
    if not loss > 0 or not noise / trees > PLATEAU_TOLERANCE * loss:
        return []
    message = (
        f"The error has not levelled off at {trees:,} {'tree' if trees == 1 else 'trees'}: more trees would lower the "
        f"squared error by up to {min(noise / trees / loss, 1):.1%}. Raise the number of iterations."
    )
    return [RunWarning("not_levelled", message)]


def gap_warnings(metric: str, oob: Estimate, validation: Estimate, time_ordered: bool = False) -> list[RunWarning]:
    """Out-of-bag and validation figures that differ by much, and by more than chance allows."""
    oob_loss, validation_loss = as_loss(metric, oob.value), as_loss(metric, validation.value)
    apart = oob.high < validation.low or validation.high < oob.low
    if not apart or abs(oob_loss - validation_loss) <= FAR_APART * min(oob_loss, validation_loss):
        return []
    if time_ordered:
        cause = "The latest rows behave differently from the earlier ones, so go by the held-out figure."
    elif validation_loss > oob_loss:
        cause = "Training rows may repeat or be related (see data.group), or the two parts may differ in kind."
    else:
        cause = "The two parts may differ in kind, or the forest may be too small: out-of-bag figures use few trees."
    if metric in ("rmse", "mae"):
        cause += " With a long-tailed target, a few extreme rows in one part are enough to do this."
    message = (
        f"The {METRIC_NAMES[metric]} is {figure(oob.value)} out of bag but {figure(validation.value)} "
        "on the validation rows, "
        f"and their intervals do not overlap. {cause}"
    )
    return [RunWarning("oob_gap", message)]


def few_rows_warnings(model: str, sample: Sample, predictions: np.ndarray, row_numbers: np.ndarray) -> list[RunWarning]:
    """A regression whose squared error is largely that of a few rows. A row's Brier score is bounded, so never is."""
    if sample.n_classes:
        return []
    sample, (predictions, row_numbers) = where_known(sample, predictions, np.asarray(row_numbers))
    if len(sample) < 30:
        return []
    losses = sample.row_shares * row_losses("rmse", sample, predictions)
    worst = np.argsort(-losses, kind="stable")[: np.clip(len(sample) // 100, 1, MOST_ROWS_NAMED)]
    running, total = np.cumsum(losses[worst]), losses.sum()
    rounding = 1e-18 * sample.mean(np.square(sample.target - sample.mean(sample.target)))
    wild = worst[losses[worst] > WILD_MISS**2 * total * sample.row_shares[worst]]
    if total <= rounding:
        return []
    if running[-1] > total / 2:
        worst = worst[: np.argmax(running > total / 2) + 1]
    elif losses[wild].sum() > WILD_SHARE * total:
        worst = wild
    else:
        return []
    rest = np.delete(losses, worst).sum() / np.delete(sample.row_shares, worst).sum()
    rows, share = tuple(sorted(row_numbers[worst].tolist())), losses[worst].sum() / total
    subject, verb, them = ("Row", "makes", "it") if len(rows) == 1 else ("Rows", "make", "them")
    name = {"linear": "linear model", "default_forest": "untuned forest"}.get(model, model)
    message = (
        f"{subject} {listing(rows, MOST_ROWS_NAMED)} {verb} {share:.0%} of the {name}'s squared "
        f"error: its RMSE is {figure(np.sqrt(total))} with {them} and {figure(np.sqrt(rest))} without. "
        f"Check {them} for faulty values before comparing models."
    )
    return [RunWarning("few_rows", message, rows=rows)]
