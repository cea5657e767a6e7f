"""One ridge fit, least-squares or logistic, by L-BFGS."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize

from forest import StopFlag, Stopped
from tuner.learners.linear.design import Design

MAX_STEPS = 500
NO_PENALTY = 1e-9  # stands in for none, so that terms which no fitted row has stay at 0


@dataclass(frozen=True)
class Ridge:
    """Minimises the weighted sum of half the squared error, or of log loss, plus penalty / 2 x squared coefficients."""

    design: Design
    variances: np.ndarray  # of each term
    target: np.ndarray  # standardised, or class indices
    n_classes: int
    stop: StopFlag = field(default_factory=StopFlag)  # so that Ctrl-C need not wait for fits on other threads

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    def fit(self, weight: np.ndarray, penalty: float, tolerance: float, start: np.ndarray | None = None) -> np.ndarray:
        """The coefficients. A row of weight 0 takes no part, which is how folds are left out without a copy."""
        shares = weight / weight.sum()
        penalties = np.full(len(self.variances), max(penalty, NO_PENALTY) / weight.sum())
        penalties[0] = 0
        intercepts, curvature = self._without_predictors(shares)
        if start is None:
            start = np.zeros((self.n_outputs, len(self.variances)))
            start[:, 0] = intercepts
        # The terms are nearly uncorrelated, so in these units the loss is nearly round and few steps are needed.
        unit = 1 / np.sqrt(curvature[:, None] * np.maximum(self.variances, 1e-12) + penalties)
        of_actual = self.target * len(shares) + np.arange(len(shares)) if self.n_classes > 2 else None

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            if self.stop.is_set():
                raise Stopped
            coefficients = scaled.reshape(unit.shape) * unit
            loss, residuals = self._loss(self.design.times(coefficients), shares, of_actual)
            pull = penalties * coefficients
            gradient = (self.design.gather(residuals) + pull) * unit
            return loss + float((pull * coefficients).sum()) / 2, gradient.ravel()

        options = {"maxiter": MAX_STEPS, "ftol": tolerance * float(curvature.sum()), "gtol": 1e-9}
        found = minimize(objective, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=options)
        return found.x.reshape(unit.shape) * unit

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """Linear scores [outputs, rows] as float[rows], or probabilities [rows, classes]."""
        if not self.n_classes:
            return scores[0]
        if self.n_classes == 2:
            scores = np.vstack([np.zeros_like(scores), scores])
        odds = np.exp(scores - scores.max(axis=0))
        return (odds / odds.sum(axis=0)).T

    def _without_predictors(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best intercepts alone, and the loss's curvature there."""
        if not self.n_classes:
            return np.array([shares @ self.target]), np.ones(1)
        prior = np.clip(np.bincount(self.target, shares, minlength=self.n_classes), 1e-9, 1 - 1e-9)
        if self.n_classes == 2:
            return np.log(prior[1:] / prior[0]), prior[1:] * prior[0]
        return np.log(prior), prior * (1 - prior)

    def _loss(self, scores: np.ndarray, shares: np.ndarray, of_actual: np.ndarray | None) -> tuple[float, np.ndarray]:
        """The mean loss and its slope in each score. Overwrites the scores."""
        if not self.n_classes:
            errors = scores[0] - self.target
            slopes = shares * errors
            return float(slopes @ errors) / 2, slopes[None]
        if of_actual is None:
            odds = np.exp(-np.abs(scores[0]))
            losses = np.log1p(odds) + np.maximum(scores[0], 0) - self.target * scores[0]
            probability = np.where(scores[0] > 0, 1.0, odds) / (1 + odds)
            return float(shares @ losses), (shares * (probability - self.target))[None]
        scores -= scores.max(axis=0)
        actual = scores.ravel()[of_actual]
        slopes = np.exp(scores, out=scores)
        totals = slopes.sum(axis=0)
        slopes *= shares / totals
        slopes.ravel()[of_actual] -= shares
        return float(shares @ (np.log(totals) - actual)), slopes
