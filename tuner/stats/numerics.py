"""Arithmetic that gives the same bits on any number of threads and survives extreme values."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
lazy from threadpoolctl import threadpool_limits

BLOCK_CELLS = 1 << 20
_BLAS_LIMIT = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS adds in an order that depends on its threads. Their limit is process-wide, so callers take turns."""
    with _BLAS_LIMIT, threadpool_limits(1, user_api="blas"):
        yield


def blocks(length: int, width: int) -> list[slice]:
    """Slices of `length` items, each small enough that a copy of it at `width` cells an item is cheap."""
    step = max(BLOCK_CELLS // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def unit_ranks(values: np.ndarray) -> np.ndarray:
    """Each column's mid-ranks, centred and scaled to variance 1 where it has values. Gaps become 0."""
    by_column = np.ascontiguousarray(values.T)
    order = np.argsort(by_column, axis=1)
    ordered = np.take_along_axis(by_column, order, axis=1)
    positions = np.arange(len(values))
    starts = np.ones(ordered.shape, dtype=bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(np.where(starts, positions, 0), axis=1)
    ends = np.roll(starts, -1, axis=1)
    last = np.minimum.accumulate(np.where(ends, positions, len(values))[:, ::-1], axis=1)[:, ::-1]
    known = ~np.isnan(ordered)
    n_known = known.sum(axis=1, keepdims=True)
    centred = np.where(known, first + last - (n_known - 1.0), 0.0)
    deviation = np.sqrt(np.square(centred).sum(axis=1, keepdims=True) / np.maximum(n_known, 1))
    ranks = np.empty(ordered.shape)
    np.put_along_axis(ranks, order, centred / np.where(deviation > 0, deviation, 1), axis=1)
    return ranks.T
