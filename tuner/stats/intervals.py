"""95% intervals for means, of which the metrics make theirs.

Every figure is first written as a weighted mean of one number per row. Adding those up by group and allowing for the
strata gives independent terms, whose second, third and fourth powers set the interval's width, lean and degrees of
freedom. benchmarks/simulations.py measures the coverage.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import stdtrit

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
    upper = spread if most < math.inf else replace(spread, skew=_upper_skew(sample, spread.skew))
    low, high = max(value + spread.reach(-t), 0.0), value + upper.reach(t)
    if sample.task.classes:
        # No sample rules out confident mistakes that are too rare to have turned up in it.
        high = max(high, 1 - TAIL ** (1 / sample.effective_size))
    return Estimate(value, low, min(high, most))


def mean_estimate(sample: Sample, values: np.ndarray, step: float = 0.0) -> Estimate:
    """The mean of one number per row, of either sign, such as a difference between two losses.

    Few rows may tell two counts apart. If one row moves the mean by `step`, half a disagreement is added each way
    (Agresti and Min).
    """
    sample, (values,) = where_known(sample, values)
    return _paired(*mean_and_spread(sample, values), step)


def share_estimate(sample: Sample, happened: np.ndarray) -> Estimate:
    """The share of rows in which something happened, with Wilson's interval."""
    share, spread = mean_and_spread(sample, happened.astype(float))
    share = min(share, 1.0)
    return Estimate(share) if spread is None else wilson(share, spread.error, spread.freedom, sample.effective_size)


def estimate_from_error(values: np.ndarray, errors: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper ends for figures that come with their own standard errors, as importances do."""
    t = t_quantile(sample.effective_size - 1) if np.count_nonzero(sample.unit_shares) > 1 else math.nan
    return values - t * errors, values + t * errors


def _upper_skew(sample: Sample, skew: float) -> float:
    """The samples whose mean falls short are those that show least of an unbounded loss's skew, so it is enlarged.

    The factors are those that covered best in simulation.
    """
    if sample.task.classes:
        return max(skew, min(2 * skew, 0.8))
    beyond_exponential = max(skew - 2 / math.sqrt(sample.effective_size), 0.0)  # the sign of a long tail
    return max(skew, min(2 * (skew + beyond_exponential), 1.0))


def mean_and_spread(sample: Sample, values: np.ndarray) -> tuple[float, Spread | None]:
    mean = sample.mean(values)
    return mean, spread_of(sample, sample.row_shares * (values - mean))


def spread_of(sample: Sample, influence: np.ndarray) -> Spread | None:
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
        return Spread(0.0, 0.0, freedom, freedom)
    terms /= scale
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
