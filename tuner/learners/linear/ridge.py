"""One ridge fit, least-squares or logistic. Coefficients are [1 + terms, outputs], intercept first."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgWarning
from scipy.special import expit
from sklearn.callback import FitCallback
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from forest import StopFlag, Stopped
from tuner.stats import Sample
from tuner.stats.numerics import one_blas_thread

MAX_STEPS = 500
NO_PENALTY = 1e-9  # stands in for none, so that collinear terms have one solution
CERTAIN = 1000.0  # log odds at which the other class's probability is exactly 0


@contextmanager
def solving() -> Iterator[None]:
    """The same bits on any machine's threads, and no word of a fit that stopped early: it is scored like any other."""
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        yield


@dataclass(frozen=True)
class Solver:
    is_direct: bool  # whether to factorise the terms' products, which is exact but cannot be interrupted
    stop: StopFlag = field(default_factory=StopFlag)

    def fit(self, terms: Any, sample: Sample, penalty: float, start: np.ndarray | None) -> np.ndarray:
        """`start` may be the coefficients of the same rows at another penalty."""
        weight, alpha = sample.row_shares * len(sample), max(penalty, NO_PENALTY)
        if self.is_direct and sparse.issparse(terms):
            terms = terms.toarray()
        if self.is_direct and sample.task.n_classes == 2 and np.ptp(sample.target):
            return _newton(terms, sample.target, weight, alpha, start)
        if sample.task.classes:
            return self._logistic(terms, sample, weight, alpha, start)
        mean, deviation = sample.mean(sample.target), math.sqrt(sample.mean(sample.squared_deviations)) or 1.0
        model = Ridge(alpha, solver="cholesky" if self.is_direct else "sparse_cg", tol=1e-7, max_iter=MAX_STEPS)
        model.fit(terms, (sample.target - mean) / deviation, weight)
        return np.append(mean + deviation * model.intercept_, deviation * model.coef_)[:, None]

    def _logistic(
        self, terms: Any, sample: Sample, weight: np.ndarray, alpha: float, start: np.ndarray | None
    ) -> np.ndarray:
        # scikit-learn knows only the classes that these rows have, and of two it scores the second against the first.
        present = np.unique(sample.target)
        scored = present if len(present) > 2 else present[1:]
        by_class = np.zeros((1 + terms.shape[1], sample.task.n_classes))
        by_class[0] = -np.inf
        by_class[0, present] = 0
        if len(scored):
            # The tolerance is on the mean gradient, in which a rare level or class counts for less as rows grow.
            tolerance = 1e-6 if self.is_direct else min(1e-4, 1 / len(sample))
            solver = "newton-cholesky" if self.is_direct else "lbfgs"
            model = LogisticRegression(alpha=alpha, solver=solver, tol=tolerance, max_iter=MAX_STEPS, warm_start=True)
            if start is not None:
                start = start if sample.task.n_classes == 2 else start[:, scored]
                model.intercept_, model.coef_ = start[0], start[1:].T
            if not self.is_direct:
                model.set_callbacks(_StopCallback(self.stop))
            model.fit(terms, sample.target, weight)
            by_class[:, scored] = np.vstack([model.intercept_, model.coef_.T])
        if sample.task.n_classes == 2:
            return np.minimum(by_class[:, 1:] - by_class[:, :1], CERTAIN) if len(present) == 1 else by_class[:, 1:]
        return by_class


def _newton(
    terms: np.ndarray, target: np.ndarray, weight: np.ndarray, alpha: float, start: np.ndarray | None
) -> np.ndarray:
    """Logistic regression of two classes by Newton's method.

    With its outer folds a small table takes some 700 fits. scikit-learn's would then cost over a tenth of the run, as
    it spends longer on checking and setting up each than this takes in all.
    """
    terms = np.column_stack([np.ones(len(terms)), terms])
    penalties = np.append(NO_PENALTY, np.full(terms.shape[1] - 1, alpha))

    def loss(coefficients: np.ndarray) -> float:
        scores = terms @ coefficients
        return weight @ (np.logaddexp(0, scores) - target * scores) + penalties @ np.square(coefficients) / 2

    coefficients = np.zeros(len(penalties)) if start is None else start[:, 0]
    for _ in range(MAX_STEPS):
        fitted, before = expit(terms @ coefficients), loss(coefficients)
        gradient = (weight * (fitted - target)) @ terms + penalties * coefficients
        hessian = (terms.T * (weight * fitted * (1 - fitted))) @ terms + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        while loss(coefficients - step) > before:
            step /= 2
        coefficients = coefficients - step
        if gradient @ step < 1e-4:  # about twice what the step gained; the next would gain its square
            break
    return coefficients[:, None]


@dataclass
class _StopCallback(FitCallback):
    """So that Ctrl-C need not wait for fits on other threads."""

    stop: StopFlag

    def on_fit_task_end(self, estimator: Any, context: Any) -> None:
        if self.stop.is_set():
            raise Stopped
