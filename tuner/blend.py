"""The chosen model: a weighted mean of the candidates, with weights fitted on the plan's choosing rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
lazy from scipy.optimize import nnls

from forest import Dataset, Member
from tuner.config.model import MemberConfig
from tuner.learners import Fit
from tuner.metrics import Metric
from tuner.stats import Sample, where_known

LEAST_GAIN = 0.001  # of the Brier score or MSE: a member that adds less is not worth its size and time


@dataclass(frozen=True, eq=False)
class Blend:
    parts: Sequence[tuple[float, Fit]]  # the weights are above 0, and add up to 1

    @property
    def weights(self) -> dict[str, float]:
        """By learner."""
        names = dict.fromkeys(fit.name for _, fit in self.parts)
        return {name: sum(weight for weight, fit in self.parts if fit.name == name) for name in names}

    @property
    def kind(self) -> str:
        return "blend" if len(self.weights) > 1 else self.parts[0][1].name

    def as_config(self) -> list[dict[str, Any]]:
        """As `final.members`. Only boosters can be several, so only they carry settings of their own."""
        return [
            {"model": fit.name, "weight": weight} | ({"boosting": dict(fit.settings)} if fit.name == "boosting" else {})
            for weight, fit in self.parts
        ]

    def as_fit(self, name: str) -> Fit:
        def refit(dataset: Dataset) -> tuple[Member, ...]:
            return self._members(lambda fit: fit.refit(dataset) if fit.refit else ())

        has_folds = any(fit.fold_predictions is not None for _, fit in self.parts)
        return Fit(
            name=name,
            predictions=self._mean(lambda fit: fit.predictions),
            fold_predictions=self._mean(lambda fit: fit.choosing) if has_folds else None,
            members=self._members(lambda fit: fit.members),
            refit=refit,
            seconds=sum(fit.seconds for _, fit in self.parts),
        )

    def _mean(self, predictions: Callable[[Fit], np.ndarray]) -> np.ndarray:
        return reduce(np.add, (weight * predictions(fit) for weight, fit in self.parts))

    def _members(self, members: Callable[[Fit], Iterable[Member]]) -> tuple[Member, ...]:
        return tuple(replace(each, weight=weight * each.weight) for weight, fit in self.parts for each in members(fit))


def choose_blend(candidates: Sequence[Fit], whole: Sample, choosing: np.ndarray, metric: Metric) -> Blend:
    """The weights minimise the Brier score or MSE. Under another metric, a candidate that is clearly better wins."""
    sample, predictions = where_known(whole.take(choosing), *(fit.choosing[choosing] for fit in candidates))
    if len(candidates) == 1 or sample.is_empty:
        return Blend([(1.0, candidates[0])])
    weights = sparse_weights(error_products(sample, predictions))
    blend = Blend([(float(weight), fit) for weight, fit in zip(weights, candidates, strict=True) if weight > 0])
    best = int(
        np.argmin([np.nan_to_num(metric.as_loss(metric.score(sample, each)), nan=np.inf) for each in predictions])
    )
    blended = reduce(np.add, map(np.multiply, weights, predictions, strict=True))
    return Blend([(1.0, candidates[best])]) if metric.difference(sample, predictions[best], blended).high < 0 else blend


def given_blend(fits: Sequence[Fit], members: Sequence[MemberConfig], otherwise: Fit) -> Blend:
    """Each member is the next fit of its name. The weight of one that could not be fitted goes to the others."""
    by_name = {each.model: iter([fit for fit in fits if fit.name == each.model and fit.members]) for each in members}
    parts = [(each.weight, fit) for each in members if (fit := next(by_name[each.model], None))] or [(1.0, otherwise)]
    total = math.fsum(weight for weight, _ in parts)
    return Blend(parts if math.isclose(total, 1, rel_tol=1e-12) else [(weight / total, fit) for weight, fit in parts])


def error_products(sample: Sample, predictions: Sequence[np.ndarray]) -> np.ndarray:
    """The matrix P for which a blend with weights w has a squared error of w'Pw, up to a common factor."""
    outcomes, roots = sample.task.outcomes(sample.target), np.sqrt(sample.row_shares)
    errors = [((each - outcomes).T * roots).ravel() for each in predictions]
    scale = min(np.abs(each).max() for each in errors) or 1.0
    errors = [np.clip(each / scale, -1e50, 1e50) for each in errors]  # a wild candidate must not overflow
    return np.array([[np.einsum("i,i", first, second) for second in errors] for first in errors])  # not BLAS: threads


def sparse_weights(products: np.ndarray) -> np.ndarray:
    """The best weights, after dropping in turn each member whose loss would cost next to nothing."""
    weights = _best_weights(products, np.ones(len(products), bool))
    most = (1 + LEAST_GAIN) * (weights @ products @ weights)
    while np.count_nonzero(weights) > 1:
        others = [(weights > 0) & (np.arange(len(weights)) != index) for index in np.flatnonzero(weights)]
        fewer = min((_best_weights(products, kept) for kept in others), key=lambda each: each @ products @ each)
        if fewer @ products @ fewer > most:
            break
        weights = fewer
    return weights


def _best_weights(products: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Minimise w'Pw over weights of at least 0 that add up to 1.

    w'Pw + (sum(w) - 1)^2 is least at a multiple of that solution, and is a non-negative least-squares problem.
    """
    own = products[np.ix_(kept, kept)]
    sizes = np.sqrt(np.maximum(np.diag(own), 1e-30))  # in units of these, no candidate's errors swamp the others'
    variances, axes = np.linalg.eigh(own / np.outer(sizes, sizes))
    terms = np.vstack([np.sqrt(np.maximum(variances, 0))[:, None] * axes.T, sizes.min() / sizes])
    weights = np.zeros(len(products))
    weights[kept] = nnls(terms, np.append(np.zeros(len(sizes)), 1.0))[0] / sizes
    return weights / weights.sum()
