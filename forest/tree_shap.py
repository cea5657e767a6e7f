"""Path-dependent TreeSHAP for stored trees. `forest.kernels.contributions` has the method."""

from functools import cache
from itertools import pairwise

import numpy as np

from forest.kernels import contributions as kernels
from forest.kernels.contributions import BLOCK, Blocks, Ensemble, Path, Quadrature, Survey
from forest.kernels.lanes import LANES
from forest.routing import routes_of
from forest.threads import in_order
from forest.trees import Trees, level_slots, require_columns

_MOST_ROWS = 4 * BLOCK  # in one part, whose values and contributions stay in cache while the trees stream past
_MOST_NODES = 2**19  # in one call of the kernel, which cannot be interrupted
_VISITS_FOR_A_THREAD = 500_000  # fewer take less time than starting a thread
_CACHE_LINE = 64


class TreeShap:
    """The Shapley values of the sum of the trees' leaves, divided by `divisor`.

    `expected` is that quantity's mean over the training weight, for each output.
    """

    def __init__(self, trees: Trees, divisor: int = 1) -> None:
        trees.require_weights()
        self._trees, self._scale = trees, trees.target_scale / divisor
        self._largest = int(np.diff(trees.starts).max(initial=0))
        firsts = np.unique(trees.starts[:-1] // _MOST_NODES, return_index=True)[1].tolist()
        self._calls = [slice(*ends) for ends in pairwise([*firsts, len(trees)])]
        depths, predictors = np.zeros((2, len(trees)), np.int64)
        total, origins = np.zeros(trees.n_outputs), np.empty(self._largest, kernels.ORIGIN)
        for call in self._calls:
            kernels.survey_trees(self._ensemble(call), Survey(depths[call], predictors[call], total, origins))
        self.expected = total * self._scale
        self._levels = int(depths.max(initial=0)) + 1
        self._rules = _quadrature((predictors + 1) // 2)

    @property
    def work(self) -> int:
        """Roughly the steps that a row takes: nodes times quadrature points, with a few more for each node's upkeep."""
        return int(np.diff(self._trees.starts) @ (self._rules.counts + 3))

    def contributions(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Of shape (rows, columns, outputs), for a matrix of shape (rows, columns)."""
        trees, rows = self._trees, len(values)
        require_columns(values, trees.level_counts)
        threads = max(1, min(threads, rows * len(trees.nodes) // _VISITS_FOR_A_THREAD))
        size = min(_MOST_ROWS, _rounded_up(max(rows // threads, 1), LANES))
        result = np.empty((*values.shape, trees.n_outputs))

        def fill(first: int) -> None:
            blocks, path = _blocks(values[first : first + size], trees), self._new_path()
            for call in self._calls:
                rules = self._rules._replace(counts=self._rules.counts[call])
                kernels.add_contributions(self._ensemble(call), rules, blocks, path)
            by_row = blocks.contributions.transpose(0, 3, 2, 1).reshape(-1, *result.shape[1:])
            result[first : first + size] = by_row[: blocks.n_rows] * self._scale

        for _ in in_order(fill, range(0, rows, size), threads):
            pass
        return result

    def _ensemble(self, block: slice) -> Ensemble:
        trees, weights = self._trees, self._trees.leaf_weights[:]
        weights.flags.writeable = False  # one type, so that the kernels compile once
        routes, subtrees = routes_of(trees, range(len(trees))[block]), np.empty(self._largest, kernels.SUBTREE)
        return Ensemble(routes, weights, trees.n_outputs, float(trees.target_scale), subtrees)

    def _new_path(self) -> Path:
        levels, width = self._levels, self._rules.width
        steps = np.zeros(levels, kernels.STEP)
        steps["cover"] = 1
        return Path(
            steps=steps,
            last_level=np.zeros(len(self._trees.level_counts), np.int64),
            ways=_aligned_zeros(levels, BLOCK),
            pulls=_aligned_zeros(levels, BLOCK),
            known=_aligned_zeros(levels, width),
            slopes=_aligned_zeros(levels, width),
            reach=_aligned_zeros(levels, width * BLOCK),
            expected=_aligned_zeros(2 * levels, width * BLOCK),
            leaves=_aligned_zeros(2, LANES),
        )


def _blocks(values: np.ndarray, trees: Trees) -> Blocks:
    rows, columns = values.shape
    padded = np.zeros((_rounded_up(rows, BLOCK), columns))
    padded[:rows] = values
    categorical = np.flatnonzero(trees.level_counts >= 0)
    padded[:, categorical] = level_slots(padded[:, categorical], trees.level_counts, categorical)
    by_column = _aligned_zeros(len(padded) // BLOCK, columns, BLOCK)
    by_column[:] = padded.reshape(-1, BLOCK, columns).transpose(0, 2, 1)
    contributions = _aligned_zeros(len(by_column), trees.n_outputs, columns, BLOCK)
    return Blocks(rows, columns, np.array(trees.level_counts, np.int64), by_column, contributions)


def _quadrature(counts: np.ndarray) -> Quadrature:
    most = int(counts.max(initial=1))
    width = _rounded_up(most, LANES)
    points, weights = np.ones((most + 1, width)), np.zeros((most + 1, width))
    for count in np.unique(counts[counts > 0]).tolist():
        points[count, :count], weights[count, :count] = _gauss_legendre(count)
    return Quadrature(counts, width, points, weights)


@cache
def _gauss_legendre(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The points and weights for integrals from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


def _aligned_zeros(*shape: int) -> np.ndarray:
    """Lanes that straddle two cache lines take twice as long to load and store."""
    size = int(np.prod(shape))
    spare = np.zeros(size + _CACHE_LINE // 8)
    first = -spare.ctypes.data % _CACHE_LINE // 8
    return spare[first : first + size].reshape(shape)


def _rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
