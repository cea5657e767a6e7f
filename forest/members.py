"""The kinds of member that a model adds up: a forest, boosted trees and a linear model.

Each reads the matrix that `Schema` makes, and gives numbers, or probabilities[rows, classes]. A row's result is the
same alone and in any batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from forest.prediction import predict, sum_leaves
from forest.trees import Trees, level_slots, level_starts, output_count, require_columns

type Link = Literal["identity", "log", "logistic", "softmax"]

_TERMS_AT_A_TIME = 2**18  # bounds the memory of a linear member's prediction
_LARGEST_EXPONENT = 709.0  # exp overflows soon after


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


_INVERSE_LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda scores: scores[:, 0],
    "log": lambda scores: np.exp(np.minimum(scores[:, 0], _LARGEST_EXPONENT)),
    "logistic": lambda scores: _softmax(np.hstack([np.zeros_like(scores), scores])),
    "softmax": _softmax,
}


def inverse_link(link: Link, scores: np.ndarray) -> np.ndarray:
    """Turn raw scores into predictions.

    Parameters
    ----------
    link : {"identity", "log", "logistic", "softmax"}
        The first two are for a number, "logistic" is for two classes, and "softmax" for more.
    scores : ndarray of shape (rows, outputs)
        There is an output per class for "softmax", and otherwise one.

    Returns
    -------
    ndarray of shape (rows,) or (rows, classes)
        Numbers, or probabilities.
    """
    return _INVERSE_LINKS[link](scores)


@dataclass(frozen=True, eq=False)
class ForestMember:
    """Trees whose predictions are averaged.

    Parameters
    ----------
    trees : Trees
        As `fit` returns them.
    weight : float, default=1.0
        The member's share of the model.
    """

    kind: ClassVar[str] = "forest"
    trees: Trees
    weight: float = field(default=1.0, kw_only=True)

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 for a numeric target."""
        return self.trees.n_classes

    @property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each column, or -1 where it is not categorical."""
        return self.trees.level_counts

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Means, or probabilities of shape (rows, classes), for a matrix of shape (rows, columns)."""
        return predict(self.trees, values, threads)


@dataclass(frozen=True, eq=False, kw_only=True)
class _AdditiveMember:
    """A member whose raw score is a base plus terms, and whose prediction is the inverse link of that score."""

    base: np.ndarray
    link: Link
    weight: float = 1.0

    def __post_init__(self) -> None:
        if self.link not in _INVERSE_LINKS:
            raise ValueError(f"the link must be one of {', '.join(_INVERSE_LINKS)}, not {self.link!r}")
        if self.base.ndim != 1 or len(self.base) != output_count(self.n_classes):
            raise ValueError(f"the {self.link} link does not take a base score of shape {self.base.shape}")
        never_predicted = np.isneginf(self.base) & (self.n_classes > 0)
        if not (np.isfinite(self.base) | never_predicted).all() or (self.link == "softmax" and never_predicted.all()):
            raise ValueError("a base score is impossible")

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 for a numeric target."""
        return {"logistic": 2, "softmax": max(len(self.base), 3)}.get(self.link, 0)

    def raw_scores(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        raise NotImplementedError

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Numbers, or probabilities of shape (rows, classes), for a matrix of shape (rows, columns)."""
        return inverse_link(self.link, self.raw_scores(values, threads))


@dataclass(frozen=True, eq=False)
class BoostedMember(_AdditiveMember):
    """Trees whose leaves are added, output by output, to a base score.

    Parameters
    ----------
    trees : Trees
        As `Trees.of` makes them. A leaf's value includes the learning rate.
    base : ndarray of shape (outputs,)
        The raw score before any tree. Minus infinity gives a class no probability.
    link : {"identity", "log", "logistic", "softmax"}
        See `inverse_link`.
    weight : float, default=1.0
        The member's share of the model.
    """

    kind: ClassVar[str] = "boosting"
    trees: Trees

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trees.n_classes or self.trees.n_outputs != len(self.base):
            raise ValueError(f"the trees do not give scores to {len(self.base)} outputs")

    @property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each column, or -1 where it is not categorical."""
        return self.trees.level_counts

    def raw_scores(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """The scores before the link, of shape (rows, outputs), for a matrix of shape (rows, columns)."""
        return sum_leaves(self.trees, values, self.base, threads)


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearMember(_AdditiveMember):
    """A base score plus one term for each column.

    A numeric column's term is ``slope * (value - centre) / scale``, and a categorical one's is looked up by level.
    A categorical column's entries in the arrays for numbers are not used, but must be valid.

    Parameters
    ----------
    base : ndarray of shape (outputs,)
        The intercept. Minus infinity gives a class no probability.
    link : {"identity", "log", "logistic", "softmax"}
        See `inverse_link`.
    level_counts : ndarray of shape (columns,)
        The number of levels of each column, or -1 where it is not categorical.
    infinities : ndarray of shape (columns, 2)
        The values that minus and plus infinity stand for.
    bounds : ndarray of shape (columns, 2)
        Values are then clipped to these, which may be infinite.
    centres, scales : ndarray of shape (columns,)
        What standardises a value. Scales are positive.
    slopes : ndarray of shape (columns, outputs)
        The coefficients of the standardised values.
    missing : ndarray of shape (columns, outputs)
        A numeric column's whole term where its value is missing.
    levels : ndarray of shape (slots, outputs)
        For each categorical column in turn, the term of a missing value, of each level, then of a level never seen.
    means : ndarray of shape (columns, outputs)
        Each column's mean term over the training rows, from which its contribution is measured.
    weight : float, default=1.0
        The member's share of the model.
    """

    kind: ClassVar[str] = "linear"
    level_counts: np.ndarray
    infinities: np.ndarray
    bounds: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    slopes: np.ndarray
    missing: np.ndarray
    levels: np.ndarray
    means: np.ndarray

    @staticmethod
    def shapes(level_counts: np.ndarray, outputs: int) -> dict[str, tuple[int, ...]]:
        """The shape of each array that describes the terms, by name."""
        columns = len(level_counts)
        return {
            "infinities": (columns, 2),
            "bounds": (columns, 2),
            "centres": (columns,),
            "scales": (columns,),
            "slopes": (columns, outputs),
            "missing": (columns, outputs),
            "levels": (int(level_starts(level_counts)[-1]), outputs),
            "means": (columns, outputs),
        }

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, shape in self.shapes(self.level_counts, len(self.base)).items():
            if (array := getattr(self, name)).shape != shape:
                raise ValueError(f"a linear member's {name} must have the shape {shape}, not {array.shape}")
            if name != "bounds" and not np.isfinite(array).all():
                raise ValueError(f"a linear member's {name} must be finite")
        low, high = self.bounds.T
        if not ((self.scales > 0) & (low <= high) & (low < np.inf) & (high > -np.inf)).all():
            raise ValueError("a linear member's scales must be positive, and its bounds in order")

    def terms(self, values: np.ndarray) -> np.ndarray:
        """Each column's part of the raw score, of shape (rows, columns, outputs), for a matrix (rows, columns)."""
        values = np.ascontiguousarray(values, np.float64)
        finite = np.where(np.isinf(values), np.where(values < 0, *self.infinities.T), values)
        # Dividing first keeps the difference of two huge values from overflowing.
        standard = np.clip(finite, *self.bounds.T) / self.scales - self.centres / self.scales
        terms = np.where(np.isnan(values)[:, :, np.newaxis], self.missing, standard[:, :, np.newaxis] * self.slopes)
        categorical = np.flatnonzero(self.level_counts >= 0)
        terms[:, categorical] = self.levels[level_slots(values[:, categorical], self.level_counts, categorical)]
        return terms

    def raw_scores(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """The scores before the link, of shape (rows, outputs), for a matrix of shape (rows, columns)."""
        require_columns(values, self.level_counts)
        scores, step = np.empty((len(values), len(self.base))), 1 + _TERMS_AT_A_TIME // self.slopes.size
        for first in range(0, len(values), step):
            scores[first : first + step] = self.base + self.terms(values[first : first + step]).sum(axis=1)
        return scores


type Member = ForestMember | BoostedMember | LinearMember


def check_members(members: Sequence[Member], level_counts: np.ndarray, n_classes: int) -> None:
    """Refuse members that do not make one model of these columns and classes."""
    weights = [member.weight for member in members]
    if not (abs(sum(weights) - 1) < 1e-9 and min(weights) >= 0):
        raise ValueError(f"the members' weights must be at least 0 and add up to 1, not {weights}")
    for member in members:
        if member.n_classes != n_classes:
            raise ValueError(f"the {member.kind} member knows {member.n_classes} classes, but {n_classes} are named")
        if not np.array_equal(member.level_counts, level_counts):
            raise ValueError(f"the {member.kind} member was fitted on other columns or levels than the schema's")
