"""Warnings that follow from a run's own figures."""

from collections.abc import Mapping

import numpy as np

from tuner.metrics import Metric
from tuner.stats.intervals import Estimate
from tuner.stats.sample import Sample, where_known
from tuner.task import Regression
from tuner.warnings.record import RunWarning
from tuner.words import PART_NAMES, figure, listing, model_name

RARE_CLASS_ROWS = 5
FAR_APART = 0.1  # of the smaller loss
MOST_ROWS_NAMED = 10
WILD_MISS, WILD_SHARE = 10, 0.2  # rows that miss by so many RMSEs are named once they make this share of the error


def rare_class_warnings(scored: Sample) -> list[RunWarning]:
    """Classes with too few of the rows that the headline is scored on."""
    if not (classes := scored.task.classes):
        return []
    sizes = np.bincount(scored.target[scored.row_shares > 0], minlength=scored.task.n_classes)
    rare = [index for index in np.argsort(sizes, kind="stable").tolist() if sizes[index] < RARE_CLASS_ROWS]
    if not rare:
        return []
    named = listing([f"“{classes[index]}” ({sizes[index]} {'row' if sizes[index] == 1 else 'rows'})" for index in rare])
    subject, them = ("Class", "it") if len(rare) == 1 else ("Classes", "them")
    message = (
        f"{subject} {named} {'is' if len(rare) == 1 else 'are'} too rare among the scored rows to say how well the "
        f"model finds {them}{', and AUC is undefined' if not sizes.all() else ''}. Merge rare classes or add rows."
    )
    return [RunWarning("rare_class", message)]


def gap_warnings(metric: Metric, figures: Mapping[str, Estimate], time_ordered: bool = False) -> list[RunWarning]:
    """Two parts' figures, the headline's last, that differ by much and by more than chance allows."""
    (first_part, first), (part, headline) = figures.items()
    first_loss, loss = metric.as_loss(first.value), metric.as_loss(headline.value)
    apart = first.high < headline.low or headline.high < first.low
    if not apart or abs(first_loss - loss) <= FAR_APART * min(first_loss, loss):
        return []
    if time_ordered:
        cause = "The latest rows behave differently from the earlier ones, so go by the held-out figure."
    elif loss > first_loss:
        cause = "Training rows may repeat or be related (see data.group), or the two parts may differ in kind."
    else:
        cause = "The two parts may differ in kind, or the forest may be too small: out-of-bag figures use few trees."
    if metric.task is Regression:
        cause += " With a long-tailed target, a few extreme rows in one part are enough to do this."
    message = (
        f"The {metric.label} is {figure(first.value)} on the {PART_NAMES[first_part]} rows but "
        f"{figure(headline.value)} on the {PART_NAMES[part]} rows, and their intervals do not overlap. {cause}"
    )
    return [RunWarning("oob_gap", message)]


def few_rows_warnings(model: str, sample: Sample, predictions: np.ndarray, row_numbers: np.ndarray) -> list[RunWarning]:
    """A regression whose squared error is largely that of a few rows. A row's Brier score is bounded, so never is."""
    if sample.task.classes:
        return []
    sample, (predictions, row_numbers) = where_known(sample, predictions, np.asarray(row_numbers))
    if len(sample) < 30:
        return []
    losses = sample.row_shares * sample.squared_errors(predictions)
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
    name = model_name(model).lower()
    message = (
        f"{subject} {listing(rows, MOST_ROWS_NAMED)} {verb} {share:.0%} of the {name}'s squared "
        f"error: its RMSE is {figure(np.sqrt(total))} with {them} and {figure(np.sqrt(rest))} without. "
        f"Check {them} for faulty values before comparing models."
    )
    return [RunWarning("few_rows", message, rows=rows)]
