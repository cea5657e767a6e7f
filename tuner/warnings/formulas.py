"""Find two predictors of which a numeric target is the sum, difference, product or ratio, in any unit."""

from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from tuner.stats.subsamples import at_most

PROBES = 16  # the rows on which every pair is screened
NEAR, NEIGHBOURS = 0.1, 4  # among unit vectors
MOST_CHECKED = 5
FEWEST_ROWS = 30
# Most rows must be missed by no more than rounding would explain, as a share of the target's spread.
MOST_ROWS, ROUNDING = 0.8, 0.03


class Formula(NamedTuple):
    first: int
    second: int
    operation: str


def find_formula(
    values: np.ndarray, columns: np.ndarray, target: np.ndarray, rows: np.ndarray, seed: int
) -> Formula | None:
    """Among these columns and on these rows. A product is a sum of logarithms, so one search serves for both."""
    rows = rows[target[rows] != 0]
    if len(rows) < FEWEST_ROWS or len(columns) < 2:
        return None
    probes = at_most(rows, PROBES, seed)
    with np.errstate(all="ignore"):
        for scale, operations in ((np.asarray, ("sum", "difference")), (_log_size, ("product", "ratio"))):
            for pair in columns[_close_pairs(scale(values[np.ix_(probes, columns)]), scale(target[probes]))]:
                terms, total = scale(values[np.ix_(rows, pair)]), scale(target[rows])
                slopes = _exact_slopes(terms, total)
                if slopes is not None and all(_exact_slopes(terms[:, [one]], total) is None for one in (0, 1)):
                    first, second = pair[np.argsort(-slopes)].tolist()
                    return Formula(first, second, operations[int(slopes.prod() < 0)])
    return None


def _log_size(values: np.ndarray) -> np.ndarray:
    return np.log(np.abs(values))


def _close_pairs(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The likeliest few pairs of columns, found without trying each pair.

    If the target is a weighted sum of two columns, what it leaves unexplained of one is a multiple of the other's.
    """
    columns, target = _unit(values.T - values.mean(axis=0)[:, None]), _unit(target - target.mean())
    rests = _unit(_without(columns, target))
    usable = np.flatnonzero(np.isfinite(rests).all(axis=1))
    if len(usable) < 2:
        return np.empty((0, 2), int)
    tree = KDTree(np.vstack([rests[usable], -rests[usable]]))
    distances, found = tree.query(rests[usable], NEIGHBOURS, distance_upper_bound=NEAR)
    own, place = np.nonzero(np.isfinite(distances))
    pairs = usable[np.column_stack([own, found[own, place] % len(usable)])]
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    # Two copies of one column are close as well, but leave the target unexplained.
    first = columns[pairs[:, 0]]
    unexplained = _without(_without(target, first), _unit(_without(columns[pairs[:, 1]], first)))
    return pairs[np.argsort(np.linalg.norm(unexplained, axis=1), kind="stable")[:MOST_CHECKED]]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _without(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return vectors - (vectors * direction).sum(axis=-1, keepdims=True) * direction


def _exact_slopes(terms: np.ndarray, total: np.ndarray) -> np.ndarray | None:
    """The slopes of a least-squares fit, if it gives the total but for rounding."""
    known = np.isfinite(terms).all(axis=1)
    terms, total = terms[known] - terms[known].mean(axis=0), total[known] - total[known].mean()
    terms = terms / np.abs(terms).max(axis=0)
    if known.mean() < MOST_ROWS or not np.isfinite(terms).all():
        return None
    slopes = np.linalg.lstsq(terms, total)[0]
    miss, spread = np.quantile(np.abs([total - terms @ slopes, total - np.median(total)]), MOST_ROWS, axis=1)
    return slopes if miss < ROUNDING * spread else None
