"""The linear baseline: which rows it is fitted on, its penalty, and its cross-validated predictions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tuner.stats.numerics import blocks, one_blas_thread
from tuner.stats.sample import Sample
from tuner.stats.subsamples import assign_folds, thinned
from tuner.task import task_of
lazy from forest import in_order
lazy from tuner.learners.linear.design import Encoder
lazy from tuner.learners.linear.ridge import Ridge

PENALTIES = tuple(10.0**power for power in range(6, -4, -1))
ENOUGH_TO_CHOOSE = 2000  # independent rows; the penalty is judged on as many folds as it takes to have them
MAX_CELLS = 24_000_000  # bounds time and memory: a larger table's model is fitted on a sample of its rows
MAX_LEVEL_COEFFICIENTS = 200_000

# Takes a fit's name and the fit. It may return the coefficients that an interrupted run found under that name.
Remember = Callable[[str, Callable[[], np.ndarray]], np.ndarray]


@dataclass(frozen=True)
class LinearBaseline:
    predictions: np.ndarray  # for every row; a training row's comes from a fit that it took no part in
    penalty: float
    rows: int  # training rows used
    note: str | None = None


def linear_baseline(
    values: np.ndarray,
    level_counts: np.ndarray,
    whole: Sample,
    train: np.ndarray,
    penalty: str | float = "auto",
    seed: int = 1,
    threads: int = 1,
    cross_fit: bool = True,
    max_cells: int = MAX_CELLS,
    remember: Remember = lambda name, fit: fit(),
) -> LinearBaseline:
    """Logistic or least-squares regression on the training rows. Without `cross_fit` their predictions are NaN."""
    # scipy brings a BLAS of its own, which must be loaded before its threads can be limited.
    cells_per_row = values.shape[1] + 4 * max(whole.task.n_classes, 2)
    rows, fitted = thinned(whole, train, max(max_cells // cells_per_row, 500), seed)
    coding = _TargetCoding(fitted)
    if coding.is_constant:
        return LinearBaseline(whole.take(train).constant(len(whole)), 0.0, len(rows))
    predictions = np.zeros((len(whole), whole.task.n_classes) if whole.task.classes else len(whole))
    n_categorical = max(int(np.count_nonzero(level_counts >= 0)), 1)
    max_levels = max(MAX_LEVEL_COEFFICIENTS // (n_categorical * max(whole.task.n_classes - 1, 1)), 2)

    with one_blas_thread():
        encoder = Encoder(values, level_counts, rows, fitted.row_shares, max_levels)
        ridge = Ridge(encoder.design(rows), encoder.variances, coding.sample.target, coding.sample.task.n_classes)
        fits = _Fits(ridge, coding.sample, seed, threads, remember)
        chosen = fits.choose_penalty() if penalty == "auto" else 0.0 if penalty == "none" else float(penalty)
        coefficients, out_of_fold = fits.finish(chosen, cross_fit)
        others = np.setdiff1d(np.arange(len(whole)), rows, assume_unique=True)
        for block in blocks(len(others), cells_per_row):
            scores = encoder.design(others[block]).times(coefficients)
            predictions[others[block]] = coding.decode(ridge.predictions(scores))
    predictions[rows] = coding.decode(out_of_fold)
    if not cross_fit:
        predictions[train] = np.nan

    available = np.count_nonzero(whole.row_shares[train])
    note = f"To bound its time and memory, the linear model was fitted on {len(rows):,} of {available:,} training rows."
    return LinearBaseline(predictions, chosen, len(rows), note if len(rows) < available else None)


class _TargetCoding:
    """The target as the solver wants it: standardised, or numbered among the classes that the fitted rows have."""

    def __init__(self, fitted: Sample) -> None:
        self._n_classes = fitted.task.n_classes
        if fitted.task.classes:
            self._present, target = np.unique(fitted.target, return_inverse=True)
            self.is_constant = len(self._present) < 2
            self.sample = replace(fitted, target=target, task=task_of(len(self._present)))
        else:
            self._mean, self._deviation = fitted.mean(fitted.target), math.sqrt(fitted.mean(fitted.squared_deviations))
            self.is_constant = self._deviation == 0
            self.sample = replace(fitted, target=(fitted.target - self._mean) / (self._deviation or 1))

    def decode(self, predictions: np.ndarray) -> np.ndarray:
        if not self._n_classes:
            return predictions * self._deviation + self._mean
        probabilities = np.zeros((len(predictions), self._n_classes))
        probabilities[:, self._present] = predictions
        probabilities[np.isnan(predictions[:, 0])] = np.nan
        return probabilities


class _Fits:
    """The fits that each leave out a fold. None starts from coefficients that have seen its fold."""

    def __init__(self, ridge: Ridge, sample: Sample, seed: int, threads: int, remember: Remember) -> None:
        self._ridge, self._sample, self._threads, self._remember = ridge, sample, threads, remember
        self._weight = sample.row_shares * len(sample)
        self._fold_of_row = assign_folds(sample, seed)
        folds = np.unique(self._fold_of_row).tolist()
        self._folds: list[int] = folds if len(folds) > 1 else []
        self._starts: dict[int | None, np.ndarray] = {}
        self._tolerance = 1e-7 if sample.task.classes else 1e-10

    def choose_penalty(self) -> float:
        """Walk from strong to weak penalties, each fit starting from the last, and keep the best out of fold."""
        judged = self._folds[: math.ceil(len(self._folds) * ENOUGH_TO_CHOOSE / self._sample.effective_size)]
        if not judged:
            return 1.0
        rows = np.isin(self._fold_of_row, judged)
        part = self._sample.take(rows)
        best_loss, best_penalty, best_fits = math.inf, PENALTIES[0], {}
        for penalty in PENALTIES:
            self._starts = self._fit(list(judged), penalty, 100 * self._tolerance)
            predictions = self._out_of_fold(self._starts)[rows]
            loss = part.mean(part.squared_errors(predictions))
            clear_gain = loss < best_loss * 0.998
            if loss < best_loss:
                best_loss, best_penalty, best_fits = loss, penalty, self._starts
            # Rare levels come into play only near 1, so the loss may dip twice above it. Below it fits are slow.
            if penalty <= 1 and not clear_gain:
                break
        self._starts = {**best_fits, None: best_fits[judged[0]]}
        return best_penalty

    def finish(self, penalty: float, cross_fit: bool) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients from all rows, and each row's prediction from the other folds."""
        tolerance = self._tolerance if penalty else self._tolerance / 1000
        fits = self._fit([None, *(self._folds if cross_fit else [])], penalty, tolerance)
        return fits.pop(None), self._out_of_fold(fits)

    def _fit(self, folds: list[int | None], penalty: float, tolerance: float) -> dict[int | None, np.ndarray]:
        def without(fold: int | None) -> np.ndarray:
            weight = self._weight if fold is None else self._weight * (self._fold_of_row != fold)
            fit = partial(self._ridge.fit, weight, penalty, tolerance, self._starts.get(fold))
            return self._remember(f"{fold} {penalty} {tolerance}", fit)

        # Small fits are mostly Python, where threads only get in each other's way.
        if len(self._weight) * self._ridge.n_outputs < 10_000:
            return {fold: without(fold) for fold in folds}
        return dict(zip(folds, in_order(without, folds, self._threads, self._ridge.stop), strict=True))

    def _out_of_fold(self, fits: dict[int | None, np.ndarray]) -> np.ndarray:
        scores = np.full((self._ridge.n_outputs, len(self._weight)), np.nan)
        for fold, coefficients in fits.items():
            np.copyto(scores, self._ridge.design.times(coefficients), where=self._fold_of_row == fold)
        return self._ridge.predictions(scores)
