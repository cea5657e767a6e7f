"""Turn predictors into the linear model's terms, learning only from the rows that it is fitted on."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from forest import LinearMember
from tuner.stats.numerics import blocks

RARE_LEVEL_ROWS = 5  # levels with fewer rows share one indicator
MAX_ROTATED_ROWS = 1500  # the rotation costs the cube of this


class Design:
    """Standardised numbers with their gaps filled, then flags for the gaps, then one indicator per common level.

    `reach` is how many standard deviations past its fitted range each column is followed.
    """

    def __init__(
        self, values: np.ndarray, level_counts: np.ndarray, shares: np.ndarray, reach: np.ndarray, max_levels: int
    ) -> None:
        self._is_numeric = level_counts < 0
        described = [_describe(values[:, block].T, shares) for block in blocks(len(level_counts), len(values))]
        low, high, median, mean, deviation = np.hstack(described)
        gaps = np.isnan(values)
        self._is_flagged = self._is_numeric & gaps.any(axis=0) & ~gaps.all(axis=0)

        indicator_of_slot: list[int] = []
        n_indicators = 0
        self._column_of_term = [*np.flatnonzero(self._is_numeric), *np.flatnonzero(self._is_flagged)]
        for column in np.flatnonzero(~self._is_numeric):
            pooled = _pool_levels(values[:, column], level_counts[column], max_levels)
            indicator_of_slot.extend(n_indicators + pooled)
            n_indicators += pooled.max() + 1
            self._column_of_term += [column] * (pooled.max() + 1)

        scales = np.where(deviation > 0, deviation, 1.0)
        with np.errstate(over="ignore"):
            bounds = np.column_stack([low - reach * deviation, high + reach * deviation])
        # Its terms are the standardised numbers and each level's indicator, so fitting reads rows as predicting does.
        self._encoder = LinearMember(
            base=np.zeros(1),
            link="identity",
            level_counts=level_counts,
            infinities=np.column_stack([low, high]),
            bounds=bounds,
            centres=mean,
            scales=scales,
            slopes=np.ones((len(level_counts), 1)),
            missing=(median / scales - mean / scales)[:, None],
            levels=np.array(indicator_of_slot, float)[:, None],
            means=np.zeros((len(level_counts), 1)),
        )
        self.matrix = self._matrix(values, gaps[:, self._is_flagged], n_indicators)
        self._term_means = shares @ self.matrix
        self._axes = None
        if len(values) < self.matrix.shape[1] and len(values) <= MAX_ROTATED_ROWS:
            self.matrix, self._axes = _one_term_per_row(self.matrix)

    def member(self, coefficients: np.ndarray, n_classes: int) -> LinearMember:
        """The model with these coefficients, [1 + terms, outputs], the intercept first."""
        if self._axes is not None:
            coefficients = np.vstack([coefficients[:1], self._axes @ coefficients[1:]])
        ends = np.cumsum([1, self._is_numeric.sum(), self._is_flagged.sum()])
        (base,), of_numbers, of_flags, of_indicators = np.split(coefficients, ends)
        slopes = np.zeros((len(self._is_numeric), len(base)))
        slopes[self._is_numeric] = of_numbers
        missing = self._encoder.missing * slopes
        missing[self._is_flagged] += of_flags
        means = np.zeros_like(slopes)
        np.add.at(means, self._column_of_term, self._term_means[:, None] * coefficients[1:])
        return replace(
            self._encoder,
            base=base,
            link="softmax" if n_classes > 2 else "logistic" if n_classes else "identity",
            slopes=slopes,
            missing=missing,
            levels=of_indicators[self._encoder.levels[:, 0].astype(int)],
            means=means,
        )

    def _matrix(self, values: np.ndarray, flags: np.ndarray, n_indicators: int) -> np.ndarray | sparse.csr_array:
        terms = np.empty(values.shape)
        for block in blocks(*values.shape):
            terms[block] = self._encoder.terms(values[block])[:, :, 0]
        if not n_indicators:
            return np.hstack([terms, flags]) if flags.size else terms
        ones = terms[:, ~self._is_numeric].astype(np.int32)
        starts = np.arange(len(ones) + 1) * ones.shape[1]
        indicators = sparse.csr_array((np.ones(ones.size), ones.ravel(), starts), shape=(len(ones), n_indicators))
        numbers = sparse.csr_array(np.hstack([terms[:, self._is_numeric], flags]))
        return sparse.hstack([numbers, indicators], format="csr")


def _one_term_per_row(matrix: np.ndarray | sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """A wide matrix in axes that span its rows, and those axes. A ridge fit is the same in them.

    scikit-learn's logistic solvers work on every column, which on thousands of genes would cost more than the forest.
    """
    products = matrix @ matrix.T
    squares, of_rows = np.linalg.eigh(products.toarray() if sparse.issparse(products) else products)
    lengths = np.sqrt(np.where(squares > 1e-13 * squares[-1], squares, 0))  # collinear rows leave axes empty
    return of_rows * lengths, matrix.T @ (of_rows / np.where(lengths > 0, lengths, np.inf))


def _describe(columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For [columns, rows]: the least, greatest and median finite value; the mean and deviation once gaps are filled."""
    columns = np.ascontiguousarray(columns, dtype=np.float64)
    finite = np.isfinite(columns)
    ordered = np.sort(np.where(finite, columns, np.inf), axis=1)
    last = finite.sum(axis=1, keepdims=True) - 1
    low, below, above, high = (
        np.where(last < 0, 0.0, np.take_along_axis(ordered, position, axis=1))
        for position in (0 * last, last // 2, (last + 1) // 2, last)
    )
    median = below / 2 + above / 2
    size = np.where(low < high, np.maximum(np.abs(low), np.abs(high)), 1.0)  # in this unit, squares cannot overflow
    scaled = np.where(np.isnan(columns), median, np.clip(columns, low, high)) / size
    mean = np.where(low < high, scaled @ shares[:, None], low)
    deviation = np.sqrt(np.square(scaled - mean) @ shares[:, None])
    return np.hstack([low, high, median, mean * size, deviation * size]).T


def _pool_levels(codes: np.ndarray, n_levels: int, max_levels: int) -> np.ndarray:
    """The indicator of a missing value, of each level, and of a level never seen. Rare ones share the last."""
    sizes = np.bincount(np.nan_to_num(codes, nan=-1).astype(np.intp) + 1, minlength=n_levels + 2)
    common = np.argsort(-sizes, kind="stable")[: min(max_levels, np.count_nonzero(sizes >= RARE_LEVEL_ROWS))]
    indicators = np.full(len(sizes), len(common))
    indicators[common] = np.arange(len(common))
    return indicators
