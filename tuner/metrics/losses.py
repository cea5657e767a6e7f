"""Metrics that are made of one loss per row."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

lazy import numpy as np

from tuner.metrics.metric import Metric
from tuner.task import Regression, Task
lazy from tuner.stats import Estimate, Sample, intervals

type RowLosses = Callable[[Sample, np.ndarray], np.ndarray]

SMALLEST_PROBABILITY = sys.float_info.epsilon  # scikit-learn's, so that its log_loss gives our figure


def _squared_errors(sample: Sample, predictions: np.ndarray) -> np.ndarray:
    return sample.squared_errors(predictions)


def _errors(sample: Sample, predictions: np.ndarray) -> np.ndarray:
    return (sample.predicted_classes(predictions) != sample.target).astype(np.float64)


def _costs(sample: Sample, predictions: np.ndarray) -> np.ndarray:
    costs = sample.task.costs
    assert costs is not None
    if_wrong = np.where(sample.target == sample.task.event, costs["false_negative"], costs["false_positive"])
    return if_wrong * _errors(sample, predictions)


def _log_losses(sample: Sample, predictions: np.ndarray) -> np.ndarray:
    of_actual = predictions[np.arange(len(sample)), sample.target]
    return -np.log(np.clip(of_actual, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _poisson_deviances(sample: Sample, predictions: np.ndarray) -> np.ndarray:
    """NaN for a negative target. A prediction of 0 or less costs 70 times the target, in place of infinity."""
    target = sample.target
    expected = np.maximum(predictions, SMALLEST_PROBABILITY * target)
    ratio = np.divide(target, expected, out=np.ones(len(target)), where=(target > 0) & (expected > 0))
    return np.where(target < 0, np.nan, np.maximum(2 * (target * np.log(ratio) - target + expected), 0))


@dataclass(frozen=True, kw_only=True)
class MeanLoss(Metric):
    """The weighted mean of a loss per row, which is never negative."""

    row_losses: RowLosses

    def from_losses(self, sample: Sample, losses: np.ndarray) -> Estimate:
        """The metric that these row losses make, with its interval."""
        return intervals.loss_estimate(sample, losses)

    def add_totals(self, totals: np.ndarray | None, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        more = np.array([(sample.weights * self.row_losses(sample, predictions)).sum(), sample.weights.sum()])
        return more if totals is None else totals + more

    def from_totals(self, totals: np.ndarray, task: Task) -> float:
        return float(totals[0] / totals[1])

    def _score(self, sample: Sample, predictions: np.ndarray) -> float:
        return sample.mean(self.row_losses(sample, predictions))

    def _loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        return self.row_losses(sample, predictions)

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        return self.from_losses(sample, self.row_losses(sample, predictions))


@dataclass(frozen=True, kw_only=True)
class BrierScore(MeanLoss):
    row_losses: RowLosses = _squared_errors

    def from_losses(self, sample: Sample, losses: np.ndarray) -> Estimate:
        return intervals.loss_estimate(sample, losses, most=1.0 if sample.task.n_classes == 2 else 2.0)


@dataclass(frozen=True, kw_only=True)
class ErrorRate(MeanLoss):
    row_losses: RowLosses = _errors
    is_share = counts_classes = True

    def from_losses(self, sample: Sample, losses: np.ndarray) -> Estimate:
        return intervals.share_estimate(sample, losses)

    def _step(self, sample: Sample, predictions: np.ndarray) -> float:
        return sample.row_step


@dataclass(frozen=True, kw_only=True)
class Cost(MeanLoss):
    row_losses: RowLosses = _costs
    counts_classes = True

    def suits(self, task: Task) -> bool:
        return task.costs is not None

    def from_losses(self, sample: Sample, losses: np.ndarray) -> Estimate:
        """Where the dearer mistake has not turned up, allow for as many as so few rows could hide."""
        unit = self._dearest(sample)
        found = intervals.loss_estimate(sample, losses / unit, most=1.0)
        hidden = 0.0 if losses.max() == unit else intervals.unseen_share(sample.effective_size)
        high = float(np.minimum(found.value + np.hypot(found.high - found.value, hidden), 1.0))
        return Estimate(sample.mean(losses), unit * found.low, unit * high)

    def _step(self, sample: Sample, predictions: np.ndarray) -> float:
        return self._dearest(sample) * sample.row_step

    @staticmethod
    def _dearest(sample: Sample) -> float:
        assert sample.task.costs is not None
        return max(sample.task.costs.values())


@dataclass(frozen=True, kw_only=True)
class LogLoss(MeanLoss):
    row_losses: RowLosses = _log_losses

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        """A probability of 0 for the true class is rare but costs 36, so allow for one more row as bad as can be."""
        found = super()._estimate(sample, predictions)
        worst = -math.log(max(float(predictions.min()), SMALLEST_PROBABILITY))
        unseen = worst / (sample.effective_size * sample.repeats)
        return replace(found, high=found.value + math.hypot(found.high - found.value, unseen))

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        """Likewise for each model, as far as another class would have set it further behind than any row did."""
        found = super()._difference(sample, first, second)
        gaps = np.log(np.maximum(second, SMALLEST_PROBABILITY) / np.maximum(first, SMALLEST_PROBABILITY))
        seen = gaps[np.arange(len(sample)), sample.target]
        step = 1.5 * sample.row_step / sample.repeats
        below = math.hypot(found.value - found.low, step * (seen.min() - gaps.min()))
        above = math.hypot(found.high - found.value, step * (gaps.max() - seen.max()))
        return Estimate(found.value, found.value - below, found.value + above)


@dataclass(frozen=True, kw_only=True)
class RootMeanSquare(MeanLoss):
    row_losses: RowLosses = _squared_errors
    task: type[Task] = Regression

    def from_losses(self, sample: Sample, losses: np.ndarray) -> Estimate:
        return super().from_losses(sample, losses).root()

    def from_totals(self, totals: np.ndarray, task: Task) -> float:
        return math.sqrt(super().from_totals(totals, task))

    def _score(self, sample: Sample, predictions: np.ndarray) -> float:
        return math.sqrt(super()._score(sample, predictions))

    def _loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        return _rmse_terms(sample, self.row_losses(sample, predictions))

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        return _rmse_difference(sample, first, second)


def _rmse_terms(sample: Sample, squared_errors: np.ndarray) -> np.ndarray:
    root = math.sqrt(sample.mean(squared_errors))
    return (root + squared_errors / (root or 1.0)) / 2


def _sum_of_rmses(sample: Sample, first: np.ndarray, second: np.ndarray) -> float:
    """A difference in RMSE, times this, is the difference in mean squared error."""
    return sum(math.sqrt(sample.mean(sample.squared_errors(each))) for each in (first, second))


def _rmse_difference(sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    """The root shrinks a wild row's spread more than its effect, so a win must also hold for the squared errors."""
    of_first, of_second = sample.squared_errors(first), sample.squared_errors(second)
    found = intervals.mean_estimate(sample, _rmse_terms(sample, of_first) - _rmse_terms(sample, of_second))
    found = intervals.allowing_for_tail(found, sample, first, second)
    if found.low > 0 or found.high < 0:
        squared = intervals.mean_estimate(sample, (of_first - of_second) / _sum_of_rmses(sample, first, second))
        if squared.low <= 0 <= squared.high:
            return Estimate(found.value, min(found.low, squared.low), max(found.high, squared.high))
    return found


@dataclass(frozen=True, kw_only=True)
class PoissonDeviance(MeanLoss):
    row_losses: RowLosses = _poisson_deviances
    task: type[Task] = Regression
    is_in_curves = False

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        return Estimate(math.nan) if sample.target.min() < 0 else super()._estimate(sample, predictions)

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        if sample.target.min() < 0:
            return Estimate(math.nan)
        return intervals.allowing_for_tail(super()._difference(sample, first, second), sample, first, second)


@dataclass(frozen=True, kw_only=True)
class RSquared(Metric):
    task: type[Task] = Regression
    higher_is_better = True

    def add_totals(self, totals: np.ndarray | None, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        """Deviations are taken from the first target, so that a large mean costs them no precision."""
        totals = np.array([sample.target[0], 0, 0, 0, 0], np.float64) if totals is None else totals
        deviations = sample.target - totals[0]
        terms = (1, deviations, np.square(deviations), sample.squared_errors(predictions))
        return totals + np.array([0, *((sample.weights * term).sum() for term in terms)])

    def from_totals(self, totals: np.ndarray, task: Task) -> float:
        _, weight, deviations, squares, errors = totals.tolist()
        return 1 - errors / (squares - deviations**2 / weight or math.nan)

    def _score(self, sample: Sample, predictions: np.ndarray) -> float:
        return 1 - sample.mean(sample.squared_errors(predictions)) / (
            sample.mean(sample.squared_deviations) or math.nan
        )

    def _loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        losses, variance = sample.squared_errors(predictions), sample.mean(sample.squared_deviations) or math.nan
        unexplained = sample.mean(losses) / variance
        return unexplained + (losses - unexplained * sample.squared_deviations) / variance

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        """The interval is even on the log of the unexplained share, so that it never passes 1."""
        terms = self._loss_terms(sample, predictions)
        loss = sample.mean(terms)
        if not math.isfinite(loss):
            return Estimate(math.nan)
        spread = self._spread(sample, terms - loss)
        if spread is None:
            return Estimate(min(1 - loss, 1.0))
        factor = math.exp(min(intervals.t_quantile(spread.tail_freedom) * spread.error / (loss or 1.0), 50))
        low, high = loss / factor, loss * factor
        # No end may need a mean squared error that the RMSE's interval rules out, whatever the target's variance is.
        errors = intervals.loss_estimate(sample, sample.squared_errors(predictions))
        variance = intervals.loss_estimate(sample, sample.squared_deviations)
        low, high = (
            max(low, errors.low / variance.high),
            min(high, errors.high / variance.low if variance.low else high),
        )
        return Estimate(min(1 - loss, 1.0), 1 - max(high, loss), min(1 - min(low, loss), 1.0))

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        """It has the sign of the difference in RMSE, so that one's interval says whether it may be zero."""
        gaps = self._loss_terms(sample, first) - self._loss_terms(sample, second)
        gap = sample.mean(gaps)
        spread = self._spread(sample, gaps - gap) if math.isfinite(gap) else None
        if spread is None:
            return Estimate(gap)
        half = intervals.t_quantile(spread.tail_freedom) * spread.error
        of_rmse = _rmse_difference(sample, first, second)
        scale = _sum_of_rmses(sample, first, second) / sample.mean(sample.squared_deviations)
        low = gap - half if (gap - half > 0) == (of_rmse.low > 0) else min(scale * of_rmse.low, gap)
        high = gap + half if (gap + half < 0) == (of_rmse.high < 0) else max(scale * of_rmse.high, gap)
        return Estimate(gap, low, high)

    @staticmethod
    def _spread(sample: Sample, deviations: np.ndarray) -> intervals.Spread | None:
        """Leaving out a unit also removes its part of the target's variance, which moves the ratio further."""
        parts = sample.by_unit(sample.row_shares * sample.squared_deviations)
        remaining = np.maximum(1 - parts / parts.sum(), 0.5)  # past that, the few degrees of freedom widen it enough
        remaining = remaining if sample.units is None else remaining[sample.units]
        return intervals.spread_of(
            sample, intervals.tail_allowance(sample) * sample.row_shares * deviations / remaining
        )
