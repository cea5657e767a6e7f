"""Turn predictors into the linear model's terms, learning only from the rows that it is fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tuner.stats.numerics import blocks

RARE_LEVEL_ROWS = 5  # levels with fewer rows share one indicator
MAX_ROTATED = 1500  # the rotation costs the cube of this
FARTHEST = 1e12  # standard deviations; keeps a held-out 1e308 from overflowing the loss


@dataclass(frozen=True)
class Design:
    """Terms for some rows, all centred on the fitted rows. Coefficients are [outputs, terms], the intercept first."""

    dense: np.ndarray  # [rows, 1 + numeric terms]
    indicators: sparse.csr_array  # [rows, levels]; centring would fill it in, so that is done on the fly
    indicator_means: np.ndarray

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """The linear scores, [outputs, rows]."""
        of_dense, of_levels = np.split(coefficients, [self.dense.shape[1]], axis=1)
        scores = of_dense @ self.dense.T
        if of_levels.size:
            scores += (self.indicators @ of_levels.T).T - (of_levels @ self.indicator_means)[:, None]
        return scores

    def gather(self, residuals: np.ndarray) -> np.ndarray:
        """The transpose of `times`: residuals [outputs, rows] summed against each term."""
        of_dense = residuals @ self.dense
        if not self.indicator_means.size:
            return of_dense
        return np.hstack([of_dense, (self.indicators.T @ residuals.T).T - of_dense[:, :1] * self.indicator_means])


class Encoder:
    """Standardised numbers with gaps filled and flagged, and one indicator per common level.

    The numbers are turned to their principal axes. A ridge fit is the same in any such axes, but in these it takes few
    steps, and a wide table shrinks to one term per row.
    """

    def __init__(
        self, values: np.ndarray, level_counts: np.ndarray, rows: np.ndarray, shares: np.ndarray, max_levels: int
    ) -> None:
        self._values = values
        self._numeric = np.flatnonzero(level_counts < 0)
        self._learn_scales(rows, shares)
        self._learn_levels(level_counts, rows, shares, max_levels)
        self._axes: np.ndarray | None = None
        dense_variances = self._learn_axes(rows, shares)
        self.variances = np.concatenate([[1.0], dense_variances, self._level_means * (1 - self._level_means)])
        self._n_dense = 1 + len(dense_variances)

    def design(self, rows: np.ndarray) -> Design:
        dense = np.ones((len(rows), self._n_dense))
        for block in blocks(len(rows), len(self._numeric)):
            standard = self._standardised(rows[block])
            dense[block, 1:] = standard if self._axes is None else standard @ self._axes
        terms = np.empty((len(rows), len(self._level_terms)), dtype=np.int32)
        for position, (column, term_of_slot) in enumerate(self._level_terms.items()):
            terms[:, position] = term_of_slot[_slots(self._values[rows, column], len(term_of_slot))]
        starts = np.arange(len(rows) + 1, dtype=np.int32) * terms.shape[1]
        indicators = sparse.csr_array(
            (np.ones(terms.size), terms.ravel(), starts), shape=(len(rows), len(self._level_means))
        )
        return Design(dense, indicators, self._level_means)

    def _learn_scales(self, rows: np.ndarray, shares: np.ndarray) -> None:
        learned = np.zeros((7, len(self._numeric)))
        for block in blocks(len(self._numeric), len(rows)):
            learned[:, block] = _describe(self._values[np.ix_(rows, self._numeric[block])].T, shares)
        self._low, self._high, self._median, self._size, self._mean, self._deviation, gap_share = learned
        self._flagged = np.flatnonzero((gap_share > 0) & (gap_share < 1 - 1e-12))
        self._gap_share = gap_share[self._flagged]

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        numbers = np.asarray(self._values[rows][:, self._numeric], dtype=np.float64)
        flags = np.isnan(numbers[:, self._flagged]) - self._gap_share
        with np.errstate(over="ignore"):
            standard = _filled(numbers, self._low, self._high, self._median) / self._size - self._mean
            standard = np.clip(standard, -1e300, 1e300, out=standard) / self._deviation
        np.clip(standard, -FARTHEST, FARTHEST, out=standard)
        return np.hstack([standard, flags]) if flags.size else standard

    def _learn_levels(self, level_counts: np.ndarray, rows: np.ndarray, shares: np.ndarray, max_levels: int) -> None:
        self._level_terms: dict[int, np.ndarray] = {}
        means: list[float] = []
        for column in np.flatnonzero(level_counts >= 0).tolist():
            n_slots = level_counts[column] + 2
            slots = _slots(self._values[rows, column], n_slots)
            sizes = np.bincount(slots, minlength=n_slots)
            common = np.argsort(-sizes, kind="stable")[: min(max_levels, np.count_nonzero(sizes >= RARE_LEVEL_ROWS))]
            term_of_slot = np.full(n_slots, len(common))  # the pool, which also takes levels never seen
            term_of_slot[common] = np.arange(len(common))
            self._level_terms[column] = term_of_slot + len(means)
            means.extend(np.bincount(term_of_slot[slots], shares, minlength=len(common) + 1))
        self._level_means = np.minimum(means, 1.0)

    def _learn_axes(self, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Choose the axes and return the variance along each."""
        width = len(self._numeric) + len(self._flagged)
        if not 0 < min(width, len(rows)) <= MAX_ROTATED:
            return np.concatenate([np.ones(len(self._numeric)), self._gap_share * (1 - self._gap_share)])
        pieces = (self._standardised(rows[block]) * np.sqrt(shares[block, None]) for block in blocks(len(rows), width))
        if width <= len(rows):
            variances, self._axes = _principal(sum((piece.T @ piece for piece in pieces), np.zeros((width, width))))
        else:
            table = np.vstack(list(pieces))
            variances, of_rows = _principal(table @ table.T)
            self._axes = table.T @ (of_rows / np.sqrt(variances))
        return variances


def _principal(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and eigenvectors, without the directions that exact collinearity leaves empty."""
    variances, axes = np.linalg.eigh(products)
    kept = variances > max(variances[-1], 1.0) * 1e-13
    return variances[kept], axes[:, kept]


def _describe(columns: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """For [columns, rows]: the finite range, median and magnitude; mean and deviation in that magnitude; gaps."""
    columns = np.ascontiguousarray(columns, dtype=np.float64)
    finite = np.isfinite(columns)
    ordered = np.sort(np.where(finite, columns, np.inf), axis=1)
    last = finite.sum(axis=1, keepdims=True) - 1
    low, below, above, high = (
        np.where(last < 0, 0.0, np.take_along_axis(ordered, position, axis=1))
        for position in (0 * last, last // 2, (last + 1) // 2, last)
    )
    median = below / 2 + above / 2
    size = np.where(low < high, np.maximum(np.abs(low), np.abs(high)), 1.0)
    scaled = np.where(low < high, _filled(columns, low, high, median) / size, 0.0)
    mean = scaled @ shares
    deviation = np.sqrt(np.square(scaled - mean[:, None]) @ shares)
    deviation[deviation == 0] = np.inf  # a constant column standardises to 0 on every row
    return [low[:, 0], high[:, 0], median[:, 0], size[:, 0], mean, deviation, np.isnan(columns) @ shares]


def _filled(numbers: np.ndarray, low: np.ndarray, high: np.ndarray, median: np.ndarray) -> np.ndarray:
    """Gaps become the median, and infinities the nearest finite training value."""
    finite = np.isfinite(numbers)
    if finite.all():
        return numbers
    return np.where(finite, numbers, np.where(np.isnan(numbers), median, np.clip(numbers, low, high)))


def _slots(codes: np.ndarray, n_slots: int) -> np.ndarray:
    """Level indices, with missing as a level of its own in the last slot."""
    return np.where(np.isnan(codes), n_slots - 1, codes).astype(np.intp)
