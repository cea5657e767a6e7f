"""Each predictor's contribution to a prediction: its Shapley value (SHAP).

Contributions are exact on each member's raw score. Behind a link, they are carried to the prediction by the link's
mean slope along the straight path from the base score to the row's. They then still add up, but are approximate.
A calibration is one more such link.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from forest.calibration import Calibration
from forest.members import ForestMember, LinearMember, Link, Member, inverse_link
from forest.tree_shap import TreeShap
from forest.trees import require_columns

_SOFTMAX_STEPS = 16  # the path is taken in so many pieces. Any number adds up, and two classes need only one


class Explainer:
    """Divides a model's predictions among its predictors.

    Parameters
    ----------
    members : sequence of ForestMember, BoostedMember or LinearMember
        A model's `members`. Their contributions are added up with their weights.
    calibration : Calibration, optional
        The model's `calibration`.

    Attributes
    ----------
    base : ndarray of shape () or (classes,)
        The prediction when no predictor is known.
    work : int
        Roughly the arithmetic steps that one row takes, for choosing how many to explain.

    Raises
    ------
    ValueError
        If the members come from a model file of format 1, which holds no training weights.
    """

    def __init__(self, members: Sequence[Member], calibration: Calibration | None = None) -> None:
        self._parts = [(member.weight, MemberExplainer(member)) for member in members]
        self._calibration = calibration
        self._blended_base = np.asarray(sum(weight * part.base for weight, part in self._parts))
        self.base = calibration.apply(self._blended_base[np.newaxis])[0] if calibration else self._blended_base
        self.work = sum(part.work for _, part in self._parts)

    def contributions(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Explain rows. A row's result is the same alone and in any batch.

        Parameters
        ----------
        values : ndarray of shape (rows, columns)
            As `Schema.matrix` gives them.
        threads : int, default=1
            The result is the same on any number.

        Returns
        -------
        ndarray of shape (rows, columns) or (rows, columns, classes)
            With `base`, a row's columns add up to its predicted number or probabilities.
        """
        blended = reduce(np.add, (weight * part.contributions(values, threads) for weight, part in self._parts))
        return _through_calibration(self._calibration, self._blended_base, blended) if self._calibration else blended


class MemberExplainer:
    """One member's contributions: raw, by output, or on the scale of its predictions."""

    def __init__(self, member: Member) -> None:
        self._member = member
        if isinstance(member, LinearMember):
            self.raw_base, self.work = member.base + member.means.sum(axis=0), member.slopes.size
        else:
            is_forest = isinstance(member, ForestMember)
            self._trees = TreeShap(member.trees, divisor=len(member.trees) if is_forest else 1)
            self.raw_base, self.work = self._trees.expected + getattr(member, "base", 0), self._trees.work

    @property
    def base(self) -> np.ndarray:
        if isinstance(self._member, ForestMember):
            return _by_class(self.raw_base, self._member.n_classes, total=1)
        return inverse_link(self._member.link, self.raw_base[np.newaxis])[0]

    def raw_contributions(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Of shape (rows, columns, outputs)."""
        require_columns(values, self._member.level_counts)
        if isinstance(self._member, LinearMember):
            return self._member.terms(values) - self._member.means
        return self._trees.contributions(values, threads)

    def contributions(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        raw = self.raw_contributions(values, threads)
        if isinstance(self._member, ForestMember):
            return _by_class(raw, self._member.n_classes, total=0)
        return _through_link(self._member.link, self.raw_base, raw)


def _by_class(outputs: np.ndarray, n_classes: int, total: int) -> np.ndarray:
    """A forest's outputs, on the last axis, as a number or one for each class. The classes add up to `total`."""
    if n_classes == 2:
        return np.concatenate([total - outputs, outputs], axis=-1)
    return outputs if n_classes else outputs[..., 0]


def _through_link(link: Link, base: np.ndarray, raw: np.ndarray) -> np.ndarray:
    match link:
        case "identity":
            return raw[:, :, 0]
        case "log":
            move = raw.sum(axis=1)
            highest = inverse_link(link, base + np.maximum(move, 0))
            return raw[:, :, 0] * _logarithmic_mean(highest[:, np.newaxis], move)
        case "logistic":
            return _through_softmax(np.append(0.0, base), np.concatenate([np.zeros_like(raw), raw], axis=2), steps=1)
        case "softmax":
            return _through_softmax(base, raw, _SOFTMAX_STEPS)


def _through_calibration(calibration: Calibration, base: np.ndarray, blended: np.ndarray) -> np.ndarray:
    """A logarithm's mean slope between two numbers is 1 over their logarithmic mean."""
    start, end = base + calibration.offset, np.maximum(base + blended.sum(axis=1), 0) + calibration.offset
    slopes = calibration.slope / _logarithmic_mean(np.maximum(start, end), np.log(end / start))
    steps = 1 if len(base) == 2 else _SOFTMAX_STEPS
    return _through_softmax(calibration.scores(base), blended * slopes[:, np.newaxis], steps)


def _through_softmax(base: np.ndarray, raw: np.ndarray, steps: int) -> np.ndarray:
    """Softmax's slope is diag(p) - p p' / sum(p).

    With p as the logarithmic mean of the probabilities at the two ends of a piece, that slope times the piece is
    exactly the change in the probabilities, however long the piece is.
    """
    piece, result = raw.sum(axis=1) / steps, np.zeros_like(raw)
    before, log_total_before = _probabilities_and_log_total(base + 0 * piece)
    for step in range(1, steps + 1):
        after, log_total = _probabilities_and_log_total(base + step * piece)
        mean = _logarithmic_mean(np.maximum(before, after), piece - (log_total - log_total_before))[:, np.newaxis]
        result += mean * (raw - (raw * mean).sum(axis=2, keepdims=True) / mean.sum(axis=2, keepdims=True))
        before, log_total_before = after, log_total
    return result / steps


def _probabilities_and_log_total(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, top + np.log(total)


def _logarithmic_mean(larger: np.ndarray, log_ratio: np.ndarray) -> np.ndarray:
    """(a - b) / (log a - log b), in a form that holds when a and b are equal or the smaller has underflowed."""
    gap = np.maximum(np.abs(log_ratio), np.finfo(np.float64).tiny)
    return larger * (-np.expm1(-gap) / gap)
