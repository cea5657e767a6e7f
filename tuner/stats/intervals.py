"""95% intervals for means, of which the metrics make theirs.

Every figure is first written as a weighted mean of one number per row. Adding those up by group and allowing for the
strata gives independent terms, whose second, third and fourth powers set the interval's width, lean and degrees of
freedom. Terms in time order are not independent, and serial.py gives their width. Factors that no theory gives are
those that covered best in simulation: benchmarks/simulations.py measures the coverage.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import stdtrit

from tuner.stats.sample import Sample, where_known
from tuner.stats.serial import variance_of_sum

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
class Spread:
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


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def loss_estimate(sample: Sample, losses: np.ndarray, most: float = math.inf) -> Estimate:
    """The mean of losses from 0 to `most`. A sample of skewed losses tends to lack the worst, so it leans upwards."""
    sample, (losses,) = where_known(sample, losses)
    value, spread = mean_and_spread(sample, losses)
    if spread is None:
        return Estimate(value)
    t = t_quantile(spread.tail_freedom)
    if sample.is_cross_validated:  # the other rows sway a loss less than they do a gap between two
        spread = replace(spread, error=0.9 * spread.error)
    upper = spread if most < math.inf else replace(spread, skew=_upper_skew(sample, value, spread))
    # The models of outer folds learn from fewer rows and so lose a little more, which offsets the lean at the low end.
    lower = replace(spread, skew=spread.skew / 2) if sample.is_cross_validated else spread
    low, high = max(value + lower.reach(-t), 0.0), value + upper.reach(t)
    if sample.task.classes:
        # No sample rules out confident mistakes that are too rare to have turned up in it.
        high = max(high, unseen_share(sample.effective_size))
    return Estimate(value, low, min(high, most))


def mean_estimate(sample: Sample, values: np.ndarray, step: float = 0.0) -> Estimate:
    """The mean of one number per row, of either sign, such as a difference between two losses.

    Few rows may tell two counts apart. If one row moves the mean by `step`, half a disagreement is added each way
    (Agresti and Min).
    """
    sample, (values,) = where_known(sample, values)
    return _paired(*mean_and_spread(sample, values), step)


def tail_allowance(sample: Sample) -> float:
    """A factor for the error of a gap or ratio of squared errors, too small in samples that lack the worst rows."""
    return 1 + 0.1 * _lopsidedness(sample)


def allowing_for_tail(gap: Estimate, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    """Widen a gap in a loss that a numeric target's farthest rows dominate, given the two models' predictions.

    The rows that the sample lacks would favour the model that follows the target further, so that side grows most.
    """
    if not (lopsidedness := _lopsidedness(sample)):
        return gap
    apart = first - second - sample.mean(first - second)
    scale = math.sqrt(sample.mean(apart * apart)) * math.sqrt(sample.mean(sample.squared_deviations))
    correlation = sample.mean(apart * (sample.target - sample.mean(sample.target))) / (scale or 1.0)
    lean = 8 * correlation * lopsidedness / math.sqrt(sample.effective_size)
    below, above = tail_allowance(sample) + max(lean, 0.0), tail_allowance(sample) + max(-lean, 0.0)
    return Estimate(gap.value, gap.value + below * (gap.low - gap.value), gap.value + above * (gap.high - gap.value))


def unseen_share(size: float) -> float:
    """The largest share of something that so many units could plausibly all lack."""
    return 1 - TAIL ** (1 / size)


def share_estimate(sample: Sample, happened: np.ndarray) -> Estimate:
    """The share of rows in which something happened, with Wilson's interval."""
    share, spread = mean_and_spread(sample, happened.astype(float))
    share = min(share, 1.0)
    return Estimate(share) if spread is None else wilson(share, spread.error, spread.freedom, sample.effective_size)


def _upper_skew(sample: Sample, mean: float, spread: Spread) -> float:
    """The samples whose mean falls short are those that show least of an unbounded loss's skew, so it is enlarged."""
    skew = spread.skew
    if sample.task.classes:
        return max(skew, min(2 * skew, 0.8))
    beyond_exponential = max(skew - 2 / math.sqrt(sample.effective_size), 0.0)  # the sign of a long tail
    of_gamma = 2 * spread.error / mean if mean > 0 else 0.0  # what is left to go by when there are few terms
    of_target = _lopsidedness(sample) / math.sqrt(sample.effective_size)
    enlarged = max(2 * (skew + beyond_exponential) + 4 * of_target, of_gamma)
    return max(skew, min(enlarged, 1 + of_target))


def _lopsidedness(sample: Sample) -> float:
    """From 0 to 1, how lopsided a numeric target is. That shows even in a sample which lacks the worst rows."""
    return min(max(abs(sample.target_skew) - 0.5, 0.0), 1.0)


def mean_and_spread(sample: Sample, values: np.ndarray) -> tuple[float, Spread | None]:
    mean = sample.mean(values)
    return mean, spread_of(sample, sample.row_shares * (values - mean))


def spread_of(sample: Sample, influence: np.ndarray) -> Spread | None:
    """None where it cannot be told: from a single unit or time, or for an undefined figure."""
    if sample.periods is not None:
        return _spread_over_time(sample.periods, sample.row_shares, influence)
    n_units = int(np.count_nonzero(sample.unit_shares))
    if n_units < 2 or sample.unit_shares.max() >= 1:
        return None
    # A heavy unit pulls the mean towards itself, which hides that share of its variance.
    terms = sample.by_unit(influence) / np.sqrt(1 - sample.unit_shares)
    if sample.unit_strata is not None and sample.share < 1:
        terms = _stratified(terms, sample.unit_strata, sample.share)
    if sample.is_cross_validated:
        terms *= _training_allowance(sample)
    return _spread_of_sum(terms, n_units, max(sample.effective_size - 1, 1.0))


def _training_allowance(sample: Sample) -> float:
    """Each unit also trains the models that score the others, which its own term does not show."""
    return 1.1 + 1.3 / math.sqrt(sample.effective_size)


def _spread_over_time(periods: np.ndarray, row_shares: np.ndarray, influence: np.ndarray) -> Spread | None:
    """Rows of one time may share a shock, so they make one term."""
    shares = np.bincount(periods, row_shares)
    shares, terms = shares[shares > 0], np.bincount(periods, influence)[shares > 0]
    if len(terms) < 2 or shares.max() >= 1:
        return None
    terms *= np.sqrt((1 - 1 / len(terms)) / (1 - shares))  # a heavy time hides variance as a heavy unit does
    independent = _spread_of_sum(terms, len(terms), math.inf)
    if independent is None:
        return None
    scale = independent.error or 1.0
    variance, freedom = variance_of_sum(terms / scale)
    return Spread(scale * math.sqrt(variance), independent.skew, freedom, min(freedom, independent.tail_freedom))


def _spread_of_sum(terms: np.ndarray, n_units: int, freedom: float) -> Spread | None:
    scale = float(np.abs(terms).max())
    if not math.isfinite(scale):
        return None
    if scale == 0:
        return Spread(0.0, 0.0, freedom, freedom)
    terms = terms / scale
    squares = terms * terms
    variance = float(squares.sum())
    skew = float(np.einsum("i,i", squares, terms)) / variance**1.5
    unevenness = float(np.einsum("i,i", squares, squares)) / variance**2 - 1 / n_units
    return Spread(scale * math.sqrt(variance), skew, freedom, min(freedom, 2 / max(unevenness, 1e-12)))


def _stratified(terms: np.ndarray, strata: np.ndarray, share: float) -> np.ndarray:
    """A stratified part has the class shares of the whole table, so they vary only as much as the table's do."""
    sizes = np.bincount(strata)
    means = np.where(sizes > 1, np.bincount(strata, terms) / np.maximum(sizes, 1), 0.0)
    stretch = np.sqrt(1 + (1 - share) / np.where(sizes > 1, sizes - 1, np.inf))
    return terms * stretch[strata] + (means * (math.sqrt(share) - stretch))[strata]


def _paired(value: float, spread: Spread | None, padding: float) -> Estimate:
    """Student's interval, lengthened on the side of the skew and never shortened: one odd row must not make a win."""
    if spread is None:
        return Estimate(value)
    t = t_quantile(spread.freedom)
    plain = t * math.hypot(spread.error, padding)
    t = min(t, 2.5)  # the lean is exponential in t, which is vast for two or three units
    return Estimate(value, value + min(-plain, spread.reach(-t)), value + max(plain, spread.reach(t)))


def wilson(share: float, error: float, freedom: float, size_at_the_ends: float) -> Estimate:
    """Wilson's interval, for the number of coin flips that would vary as much as this share does."""
    variance = share * (1 - share)
    size = variance / error**2 if variance > 1e-12 and error > 1e-12 else size_at_the_ends
    pull = t_quantile(freedom) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(pull * variance, 0) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0))


def t_quantile(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1.0), 1 - TAIL))
