"""Categories as bins, from one booster's fitting rows alone.

A split sends the levels of low bin one way, so the bins decide which sets of levels a tree can form. Rounds take
several encodings in turn, and a model stores one row of ranks for each, however many trees it has.

Where levels have many rows each, they are put in order of their mean target. Where they have few, that order would tell
a tree each row's own target. There a fitting row gets an ordered target statistic: the mean of the rows of its level
that come before it in a random order. Other rows get the mean of all. In both cases the remaining encodings ignore the
target. They are random orders, which let trees single out any level, and the levels' frequencies.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from forest.kernels.boosting.layout import MAX_BINS
from forest.kernels.boosting.levels import ordered_means

_WELL_FILLED = ("mean", "random") * 4
_SPARSE = ("ordered", "random", "ordered", "frequency", "ordered", "random", "ordered", "random")
N_ENCODINGS = len(_SPARSE)
_ROWS_PER_LEVEL, _FEW_LEVELS = 50, 8  # a column is well filled with that many rows on average, or so few levels
_SPARSE_BINS = 32
_ROWS_TO_SINGLE_OUT = 3  # a random order of rarer levels would only help trees to memorise rows
_MEAN_PRIOR, _ORDERED_PRIOR = 10.0, 1.0  # means are shrunk to the overall one as if by so many average rows


class Encoding(NamedTuple):
    ranks: np.ndarray  # uint8[slots]: each level's bin, from 1
    fitting_bins: np.ndarray | None = None  # uint8[fitting rows], where those are not their levels' bins


def most_encodings(n_outputs: int) -> int:
    """How many of a column's encodings can differ."""
    return N_ENCODINGS if n_outputs == 1 else N_ENCODINGS // 2 + n_outputs


class Encoder:
    """For the fitting rows' targets (class indices if there are several outputs) and weights, whose mean is 1."""

    def __init__(self, target: np.ndarray, weight: np.ndarray, n_outputs: int, seed: int) -> None:
        self._target, self._weight, self._n_outputs, self._seed = target, weight, n_outputs, seed
        self._row_order = cache(lambda turn: np.random.default_rng([seed, 0, turn]).permutation(len(target)))
        self._overall = np.array([np.mean(self._target_of(output) * weight) for output in range(n_outputs)])
        squares = np.mean(target * target * weight) if n_outputs == 1 else 1.0
        self._variance = max(squares - np.square(self._overall).sum(), 0.0)

    def encode(self, column: int, slots: np.ndarray, n_slots: int) -> tuple[list[Encoding], np.ndarray]:
        """A column's distinct encodings, and which of them serves each [output, turn]."""
        counts, totals = np.bincount(slots, minlength=n_slots), np.bincount(slots, self._weight, n_slots)
        outputs = range(self._n_outputs)
        sums = np.array([np.bincount(slots, self._target_of(output) * self._weight, n_slots) for output in outputs])
        excess = sums - self._overall[:, np.newaxis] * totals
        typical = self._typical_level(excess, totals)
        well_filled = np.count_nonzero(counts) <= min(max(len(slots) // _ROWS_PER_LEVEL, _FEW_LEVELS), MAX_BINS - 1)
        most_bins = MAX_BINS - 1 if well_filled else _SPARSE_BINS

        def make(kind: str, output: int, turn: int) -> Encoding:
            if kind == "ordered":
                return self._ordered(slots, n_slots, output, turn)
            if kind == "frequency":
                return Encoding(_ranked(totals, most_bins))
            if kind == "mean":
                numbers, known = excess[output] / (totals + _MEAN_PRIOR), counts > 0
            else:
                numbers, known = np.zeros(n_slots), counts >= _ROWS_TO_SINGLE_OUT
                numbers[known] = np.random.default_rng([self._seed, 1 + column, turn]).random(known.sum())
            return Encoding(_ranked(np.where(known, numbers, numbers[typical]), most_bins))

        kinds = _WELL_FILLED if well_filled else _SPARSE
        keys = [self._key(kind, output, turn) for output in outputs for turn, kind in enumerate(kinds)]
        distinct = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return [make(*key) for key in distinct], np.reshape([distinct[key] for key in keys], (-1, N_ENCODINGS))

    def _target_of(self, output: int) -> np.ndarray:
        return self._target if self._n_outputs == 1 else (self._target == output).astype(np.float64)

    def _typical_level(self, excess: np.ndarray, totals: np.ndarray) -> int:
        """The one whose true mean is expected to lie nearest the overall mean. It stands in for those never seen."""
        present = np.flatnonzero(totals >= min(totals.max(), 1))
        distances = np.square(excess[:, present] / totals[present]).sum(axis=0) + self._variance / totals[present]
        return int(present[np.argmin(distances)])

    def _ordered(self, slots: np.ndarray, n_slots: int, output: int, turn: int) -> Encoding:
        running = np.tile([_ORDERED_PRIOR * self._overall[output], _ORDERED_PRIOR], (n_slots, 1))
        means = np.empty(len(slots))
        ordered_means(self._row_order(turn), slots, self._target_of(output), self._weight, running, means)
        final = running[:, 0] / running[:, 1]
        return Encoding(_evenly_binned(final, final), _evenly_binned(means, final))

    def _key(self, kind: str, output: int, turn: int) -> tuple[str, int, int]:
        """Without what makes no difference. Many classes share one order of the rows, which bounds the memory."""
        if kind in ("random", "frequency"):
            return kind, 0, turn
        return kind, output, turn if kind == "ordered" and self._n_outputs == 1 else 0


def _ranked(numbers: np.ndarray, most_bins: int) -> np.ndarray:
    distinct, ranks = np.unique(numbers, return_inverse=True)
    return (1 + ranks * min(most_bins, len(distinct)) // len(distinct)).astype(np.uint8)


def _evenly_binned(numbers: np.ndarray, spanning: np.ndarray) -> np.ndarray:
    shares = (numbers - spanning.min()) / (np.ptp(spanning) or 1)
    return 1 + np.clip(shares * _SPARSE_BINS, 0, _SPARSE_BINS - 1).astype(np.uint8)
