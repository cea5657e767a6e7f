"""95% intervals for scores and for paired differences between two models.

Every figure is first written as a weighted mean of one number per row. Adding those up by group and allowing for the
strata gives independent terms, whose second, third and fourth powers set the interval's width, lean and degrees of
freedom. benchmarks/simulations.py measures the coverage.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import stdtrit

from tuner.stats.metrics import SMALLEST_PROBABILITY, as_loss, defined, loss_terms, row_losses, spread_of_target
from tuner.stats.sample import Sample, where_known

TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. NaN is undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def as_json(self) -> dict[str, float | None]:
        return {"value": defined(self.value), "low": defined(self.low), "high": defined(self.high)}

    def root(self) -> Estimate:
        return Estimate(*np.sqrt(np.maximum([self.value, self.low, self.high], 0)).tolist())


@dataclass(frozen=True)
class _Spread:
    """How a figure would vary from one sample to the next."""

    error: float  # its standard error
    skew: float  # between -1 and 1
    freedom: float  # degrees of freedom, from the number of independent units
    tail_freedom: float  # fewer, when a handful of units make most of the variance (Satterthwaite's rule)

    def reach(self, errors: float) -> float:
        """The distance that so many (signed) standard errors cover, given that the error grows along the skew."""
        if abs(self.skew) < 1e-9:
            return self.error * errors
        return self.error * math.expm1(min(self.skew * errors, 50)) / self.skew


def estimate(metric: str, sample: Sample, predictions: np.ndarray) -> Estimate:
    """A model's score, with an interval for what it would score on all rows drawn like these."""
    sample, (predictions,) = where_known(sample, predictions)
    if metric == "log_loss" and not sample.is_empty:
        # A probability of 0 for the true class is rare but costs 36, so allow for one more row as bad as can be.
        found = loss_estimate(metric, sample, row_losses(metric, sample, predictions))
        worst = -math.log(max(float(predictions.min()), SMALLEST_PROBABILITY))
        return replace(found, high=found.value + math.hypot(found.high - found.value, worst / sample.effective_size))
    if metric == "r_squared":
        return _r_squared(sample, predictions)
    if metric not in ("auc", "error_rate"):
        return loss_estimate(metric, sample, row_losses(metric, sample, predictions))
    loss, spread = _mean_and_spread(sample, loss_terms(metric, sample, predictions))
    value = min(as_loss(metric, loss), 1.0)
    if spread is None:
        return Estimate(value)
    if metric == "error_rate":
        return _wilson(value, spread.error, spread.freedom, sample.effective_size)
    rarest = np.bincount(sample.target).min() / len(sample)
    return _wilson(max(value, 0.0), spread.error, spread.tail_freedom, rarest * sample.effective_size)


def loss_estimate(metric: str, sample: Sample, losses: np.ndarray) -> Estimate:
    """The metric that these row losses make. A sample of skewed losses tends to lack the worst, so it leans upwards."""
    sample, (losses,) = where_known(sample, losses)
    value, spread = _mean_and_spread(sample, losses)
    found = Estimate(value)
    if spread is not None:
        t = _t_quantile(spread.tail_freedom)
        upper = spread if metric == "brier" else replace(spread, skew=_upper_skew(sample, spread.skew))
        low, high = max(value + spread.reach(-t), 0.0), value + upper.reach(t)
        if sample.n_classes:
            # No sample rules out confident mistakes that are too rare to have turned up in it.
            high = max(high, 1 - TAIL ** (1 / sample.effective_size))
        if metric == "brier":
            high = min(high, 1.0 if sample.n_classes == 2 else 2.0)
        found = Estimate(value, low, high)
    return found.root() if metric == "rmse" else found


def difference(metric: str, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    """The first model's loss minus the second's, on the rows that both predict. Negative favours the first."""
    sample, (first, second) = where_known(sample, first, second)
    gaps = loss_terms(metric, sample, first) - loss_terms(metric, sample, second)
    # Few rows may tell two error rates apart, so half a disagreement is added each way (Agresti and Min).
    padding = 1 / (sample.effective_size or 1.0) if metric == "error_rate" else 0.0
    found = _paired(*_mean_and_spread(sample, gaps), padding)
    if metric == "rmse" and (found.low > 0 or found.high < 0):
        # The root shrinks a wild row's spread more than its effect, so a win must also hold for the squared errors.
        losses = row_losses(metric, sample, first), row_losses(metric, sample, second)
        squared = mean_estimate(sample, (losses[0] - losses[1]) / sum(math.sqrt(sample.mean(each)) for each in losses))
        if squared.low <= 0 <= squared.high:
            return Estimate(found.value, min(found.low, squared.low), max(found.high, squared.high))
    return found


def mean_estimate(sample: Sample, values: np.ndarray) -> Estimate:
    """The mean of one number per row, of either sign, such as a difference between two losses."""
    sample, (values,) = where_known(sample, values)
    return _paired(*_mean_and_spread(sample, values))


def share_estimate(sample: Sample, happened: np.ndarray) -> Estimate:
    """The share of rows in which something happened, with Wilson's interval."""
    share, spread = _mean_and_spread(sample, happened.astype(float))
    share = min(share, 1.0)
    return Estimate(share) if spread is None else _wilson(share, spread.error, spread.freedom, sample.effective_size)


def ties_with(metric: str, sample: Sample, predictions: np.ndarray, best: np.ndarray) -> bool:
    """Whether these rows fail to show that a setting is worse than the best one."""
    gap = difference(metric, sample, predictions, best)
    return not math.isnan(gap.value) and not gap.low > 0


def estimate_from_error(values: np.ndarray, errors: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper ends for figures that come with their own standard errors, as importances do."""
    t = _t_quantile(sample.effective_size - 1) if np.count_nonzero(sample.unit_shares) > 1 else math.nan
    return values - t * errors, values + t * errors


def _upper_skew(sample: Sample, skew: float) -> float:
    """The samples whose mean falls short are those that show least of an unbounded loss's skew, so it is enlarged.

    The factors are those that covered best in simulation.
    """
    if sample.n_classes:
        return max(skew, min(2 * skew, 0.8))
    beyond_exponential = max(skew - 2 / math.sqrt(sample.effective_size), 0.0)  # the sign of a long tail
    return max(skew, min(2 * (skew + beyond_exponential), 1.0))


def _r_squared(sample: Sample, predictions: np.ndarray) -> Estimate:
    """The interval is even on the log of the unexplained share, so that it never passes 1."""
    terms = loss_terms("r_squared", sample, predictions)
    loss = sample.mean(terms)
    if not math.isfinite(loss):
        return Estimate(math.nan)
    # Leaving out a unit also takes away its part of the target's variance, so it moves the ratio more than its term.
    parts = sample.by_unit(sample.row_shares * spread_of_target(sample))
    remaining = np.maximum(1 - parts / parts.sum(), 0.5)  # past that, the few degrees of freedom widen it enough
    remaining = remaining if sample.units is None else remaining[sample.units]
    spread = _spread(sample, sample.row_shares * (terms - loss) / remaining)
    if spread is None:
        return Estimate(min(1 - loss, 1.0))
    factor = math.exp(min(_t_quantile(spread.tail_freedom) * spread.error / (loss or 1.0), 50))
    return Estimate(min(1 - loss, 1.0), 1 - loss * factor, 1 - loss / factor)


def _mean_and_spread(sample: Sample, values: np.ndarray) -> tuple[float, _Spread | None]:
    mean = sample.mean(values)
    return mean, _spread(sample, sample.row_shares * (values - mean))


def _spread(sample: Sample, influence: np.ndarray) -> _Spread | None:
    """None where it cannot be told: from a single unit, or for an undefined figure."""
    n_units = int(np.count_nonzero(sample.unit_shares))
    if n_units < 2 or sample.unit_shares.max() >= 1:
        return None
    # A heavy unit pulls the mean towards itself, which hides that share of its variance.
    terms = sample.by_unit(influence) / np.sqrt(1 - sample.unit_shares)
    if sample.unit_strata is not None and sample.share < 1:
        terms = _stratified(terms, sample.unit_strata, sample.share)
    scale = float(np.abs(terms).max())
    freedom = max(sample.effective_size - 1, 1.0)
    if not math.isfinite(scale):
        return None
    if scale == 0:
        return _Spread(0.0, 0.0, freedom, freedom)
    terms /= scale
    squares = terms * terms
    variance = float(squares.sum())
    skew = float(np.einsum("i,i", squares, terms)) / variance**1.5
    unevenness = float(np.einsum("i,i", squares, squares)) / variance**2 - 1 / n_units
    return _Spread(scale * math.sqrt(variance), skew, freedom, min(freedom, 2 / max(unevenness, 1e-12)))


def _stratified(terms: np.ndarray, strata: np.ndarray, share: float) -> np.ndarray:
    """A stratified part has the class shares of the whole table, so they vary only as much as the table's do."""
    sizes = np.bincount(strata)
    means = np.where(sizes > 1, np.bincount(strata, terms) / np.maximum(sizes, 1), 0.0)
    stretch = np.sqrt(1 + (1 - share) / np.where(sizes > 1, sizes - 1, np.inf))
    return terms * stretch[strata] + (means * (math.sqrt(share) - stretch))[strata]


def _paired(value: float, spread: _Spread | None, padding: float = 0.0) -> Estimate:
    """Student's interval, lengthened on the side of the skew and never shortened: one odd row must not make a win."""
    if spread is None:
        return Estimate(value)
    t = _t_quantile(spread.freedom)
    plain = t * math.hypot(spread.error, padding)
    t = min(t, 2.5)  # the lean is exponential in t, which is vast for two or three units
    return Estimate(value, value + min(-plain, spread.reach(-t)), value + max(plain, spread.reach(t)))


def _wilson(share: float, error: float, freedom: float, size_at_the_ends: float) -> Estimate:
    """Wilson's interval, for the number of coin flips that would vary as much as this share does."""
    variance = share * (1 - share)
    size = variance / error**2 if variance > 1e-12 and error > 1e-12 else size_at_the_ends
    pull = _t_quantile(freedom) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(pull * variance, 0) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0))


def _t_quantile(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1.0), 1 - TAIL))
