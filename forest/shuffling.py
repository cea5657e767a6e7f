"""A model's out-of-sample predictions of its training rows, as they are and with each source shuffled in turn.

A source is a predictor, or several that move together, as the parts of a date do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from forest.dataset import Dataset
from forest.kernels.descent import LANES, SWAP
from forest.kernels.shuffling import BATCH, Shifts, add_shifts
from forest.members import BoostedMember, LinearMember, Member, inverse_link
from forest.routing import lay_out, routes_of
from forest.sampling import in_bag
from forest.settings import Settings
from forest.threads import in_order
from forest.trees import Trees, output_count

_MOST_WALKS = 2**19  # in one call of the kernel, which cannot be interrupted

# Takes positions among its rows; for each a donor, which is any row of the dataset; and each predictor's source,
# numbered from 0, or -1 for none. Gives [positions, 1 + sources, outputs]: the row's prediction, then that with each
# source's values from the donor. Two classes have one output, the second's probability. A row that cannot be predicted
# out of sample gets NaN. Any thread may call it.
type Shuffler = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def out_of_bag_shuffler(
    trees: Trees, settings: Settings, dataset: Dataset, rows: np.ndarray, threads: int = 1
) -> Shuffler:
    """Predict training rows by the trees that did not draw them.

    Parameters
    ----------
    trees : Trees
        A forest, as `fit` returns it.
    settings : Settings
        The settings that it was grown with.
    dataset : Dataset
        The rows that it was grown on.
    rows : ndarray of int
        The rows that will be predicted.
    threads : int, default=1
        For finding the bags.

    Returns
    -------
    Shuffler
    """
    bags = in_order(lambda tree: in_bag(dataset, settings, tree)[rows] > 0, range(len(trees)), threads)
    drawn = np.array([np.packbits(bag, bitorder="little") for bag in bags])

    def predict(positions: np.ndarray, donors: np.ndarray, sources: np.ndarray) -> np.ndarray:
        skipped = drawn.take(positions >> 3, axis=1) & (1 << (positions & 7)).astype(np.uint8) > 0
        sums = _Pairs(dataset.values[rows[positions]], dataset.values[donors], sources).leaf_sums(trees, skipped)
        counts = len(trees) - skipped.sum(axis=0)
        sums *= (trees.target_scale / np.where(counts > 0, counts, np.nan))[:, np.newaxis, np.newaxis]
        return sums

    return predict


def out_of_fold_shuffler(members: Sequence[tuple[Member, np.ndarray]], dataset: Dataset, rows: np.ndarray) -> Shuffler:
    """Predict each training row by the member that was fitted without it.

    Parameters
    ----------
    members : sequence of (member, ndarray of bool)
        Each member, and the mask of the dataset's rows that it predicts.
    dataset, rows
        As `out_of_bag_shuffler` takes them.

    Returns
    -------
    Shuffler
    """

    def predict(positions: np.ndarray, donors: np.ndarray, sources: np.ndarray) -> np.ndarray:
        own = rows[positions]
        predictions = np.full((len(own), 2 + sources.max(), output_count(dataset.n_classes)), np.nan)
        for member, mask in members:
            if (held := mask[own]).any():
                predictions[held] = _Pairs(dataset.values[own[held]], dataset.values[donors[held]], sources).by(member)
        return predictions

    return predict


@dataclass(frozen=True)
class _Pairs:
    """Rows and their donors."""

    own: np.ndarray
    donated: np.ndarray
    sources: np.ndarray

    def by(self, member: Member) -> np.ndarray:
        match member:
            case LinearMember():
                scores = self._term_sums(member)
            case BoostedMember():
                scores = self.leaf_sums(member.trees, np.zeros((len(member.trees), len(self.own)), bool))
            case _:
                raise TypeError("a forest is shuffled out of bag")
        predictions = inverse_link(member.link, (member.base + scores).reshape(-1, len(member.base)))
        return predictions.reshape(*scores.shape[:2], -1)[:, :, -len(member.base) :]

    def _term_sums(self, member: LinearMember) -> np.ndarray:
        terms = member.terms(self.own)
        sums = np.zeros((len(terms), 2 + self.sources.max(), terms.shape[2]))
        order = np.argsort(self.sources, kind="stable")[np.count_nonzero(self.sources < 0) :]
        firsts = np.unique(self.sources[order], return_index=True)[1]
        sums[:, 1:] = np.add.reduceat((member.terms(self.donated) - terms)[:, order], firsts, axis=1)
        return sums + terms.sum(axis=1, keepdims=True)

    def leaf_sums(self, trees: Trees, skipped: np.ndarray) -> np.ndarray:
        """In units of the trees' scale. A tree passes over the rows that skipped[trees, rows] marks."""
        n_rows, sizes = len(self.own), np.bincount(self.sources[self.sources >= 0])
        joint = np.flatnonzero(sizes > 1)
        layers = [self.own, self.donated, *(np.where(self.sources == each, self.donated, self.own) for each in joint)]
        layer_of = np.zeros(len(sizes), np.int64)
        layer_of[joint] = 2 + np.arange(len(joint))
        matrix, sums = lay_out(np.concatenate(layers), trees), np.zeros((n_rows, 1 + len(sizes), trees.n_outputs))
        step = max(_MOST_WALKS // n_rows, 1)
        for first in range(0, len(trees), step):
            block = range(first, min(first + step, len(trees)))
            rows, places, owners, offsets, at = np.zeros((5, 2 * BATCH + LANES), np.int64)
            strayed = np.zeros(sums.shape[:2], np.int32)
            strayed[:, 0] = len(block)
            shifts = Shifts(
                routes=routes_of(trees, block),
                matrix=matrix,
                n_rows=n_rows,
                n_layers=len(layers),
                n_lines=sums.shape[1],
                n_outputs=trees.n_outputs,
                line_of=1 + self.sources.astype(np.int64),
                layer_of=layer_of[self.sources],
                skipped=np.ascontiguousarray(skipped[block.start : block.stop]),
                per_scale=1 / trees.target_scale,
                sums=sums,
                strayed=strayed,
                leaves=np.zeros(n_rows, np.int64),
                rows=rows,
                places=places,
                owners=owners,
                offsets=offsets,
                swaps=np.zeros(len(at), SWAP),
                at=at,
            )
            add_shifts(shifts)
        sums[:, 1:] += sums[:, :1]
        return sums
