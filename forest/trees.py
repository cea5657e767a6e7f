"""Stored trees: a block of them, a whole forest, or a booster's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

lazy from forest.kernels.nodes import USE, fill_in_splits


def level_starts(level_counts: np.ndarray) -> np.ndarray:
    """Where each column's slots begin in a row of `Trees.level_ranks`, and last, where they all end."""
    slots = np.where(level_counts < 0, 0, level_counts + 2)
    return np.concatenate([[0], np.cumsum(slots)]).astype(np.int64)


def level_slots(levels: np.ndarray, level_counts: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The slot of each of levels[rows, columns]. No code can point outside its column's slots."""
    bounded = np.minimum(np.fmax(levels, -1), level_counts[columns])  # missing becomes -1
    return bounded.astype(np.int32) + (level_starts(level_counts)[columns] + 1).astype(np.int32)


def require_columns(values: np.ndarray, level_counts: np.ndarray) -> None:
    if values.ndim != 2 or values.shape[1] != len(level_counts):
        raise ValueError(f"the model needs rows of {len(level_counts)} values, not an array of {values.shape}")


def output_count(n_classes: int) -> int:
    """How many numbers a prediction needs: the second of two classes' probability gives the first's."""
    return n_classes if n_classes > 2 else 1


@dataclass(frozen=True, eq=False)
class Trees:
    """Consecutive trees, as arrays. `forest.kernels.nodes` describes the records.

    Attributes
    ----------
    nodes : ndarray of NODE records
        One tree after another.
    leaf_weights : ndarray of float32
        For each of `nodes`, the training weight that reached the leaf, up to a factor per tree. It is 0 for a split,
        and for a record that only continues a leaf. Empty for trees from a model file of format 1.
    starts : ndarray of int64, shape (trees + 1,)
        Where each tree begins in `nodes`, and last, where they all end.
    level_counts : ndarray of int64, shape (columns,)
        The number of levels of each column, or -1 where it is not categorical.
    level_ranks : ndarray of int32, shape (orders, slots)
        Orders of the levels, which the trees take in turn: a forest has one for each tree, and boosted trees share a
        few. See `ranks_of`. A categorical column has a slot for a missing value, one per level, then one for a level
        never seen.
    uses : ndarray of USE records
        One tree after another, a record for each predictor that it splits on. Only a forest just grown has any.
    use_starts : ndarray of int64, shape (trees + 1,)
        Where each tree begins in `uses`.
    n_outputs : int
        A leaf gives its value to one of this many outputs.
    n_classes : int
        The number of classes if leaves hold their shares. 0 if they hold means or boosted scores.
    target_scale : float
        For means, a power of two above half of every leaf's magnitude. Otherwise 1.
    """

    nodes: np.ndarray
    leaf_weights: np.ndarray
    starts: np.ndarray
    level_counts: np.ndarray
    level_ranks: np.ndarray
    uses: np.ndarray
    use_starts: np.ndarray
    n_outputs: int = 1
    n_classes: int = 0
    target_scale: float = 1.0

    @classmethod
    def of(
        cls,
        nodes: np.ndarray,
        leaf_weights: np.ndarray,
        starts: np.ndarray,
        level_counts: np.ndarray,
        level_ranks: np.ndarray,
        n_outputs: int = 1,
    ) -> Self:
        """Trees with signed leaf values and no `uses`, as boosting makes them. The parameters are the attributes."""
        return cls(
            nodes=nodes,
            leaf_weights=np.ascontiguousarray(leaf_weights, np.float32),
            starts=np.ascontiguousarray(starts, np.int64),
            level_counts=level_counts,
            level_ranks=np.ascontiguousarray(level_ranks, np.int32),
            uses=np.zeros(0, USE),
            use_starts=np.zeros(len(starts), np.int64),
            n_outputs=n_outputs,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        """The memory that the arrays take."""
        return sum(array.nbytes for array in self.arrays().values())

    def ranks_of(self, tree: int | np.ndarray) -> np.ndarray:
        """The row of `level_ranks` that a tree uses, or the rows for an array of trees."""
        return self.level_ranks[tree % len(self.level_ranks)]

    def head(self, count: int) -> Self:
        """The first `count` trees, which are the forest of that size."""
        starts, use_starts = self.starts[: count + 1], self.use_starts[: count + 1]
        return replace(
            self,
            nodes=self.nodes[: starts[-1]],
            leaf_weights=self.leaf_weights[: starts[-1]],
            starts=starts,
            level_ranks=self.level_ranks[:count],
            uses=self.uses[: use_starts[-1]],
            use_starts=use_starts,
        )

    def weights_and_values(self, tree: int) -> tuple[np.ndarray, np.ndarray]:
        """The training weight and the value of every node of one tree.

        Parameters
        ----------
        tree : int
            The tree's index.

        Returns
        -------
        weights : ndarray of shape (nodes,)
            A split's weight is the sum of its children's. Without sample weights, a forest's are numbers of draws.
        values : ndarray of shape (nodes, n_outputs)
            A split's value is the weighted mean of its children's. For two classes it is the second one's share.

        Raises
        ------
        ValueError
            If the trees come from a model file of format 1, which holds no weights.
        """
        self.require_weights()
        own = slice(self.starts[tree], self.starts[tree + 1])
        nodes, weights = self.nodes[own].copy(), self.leaf_weights[own].astype(np.float64)
        values = np.zeros((len(nodes), self.n_outputs))
        fill_in_splits(nodes, weights, values)
        return weights, values

    def require_weights(self) -> None:
        """Raise ValueError if the trees come from a model file of format 1, which holds no weights."""
        if len(self.leaf_weights) != len(self.nodes):
            raise ValueError(
                "This model was saved in format 1, which lacks the training weight of each node. Tune or fit it again."
            )

    def column_totals(self, per_use: np.ndarray) -> np.ndarray:
        """Add up a number for each of `uses`, by column."""
        return np.bincount(self.uses["column"], per_use, len(self.level_counts)).astype(np.float64)

    @classmethod
    def join(cls, blocks: Iterable[Self]) -> Self:
        """Blocks in tree order as one. Given a generator, it never holds the nodes twice."""
        nodes, weights, rest = None, np.zeros(0, np.float32), []
        for block in blocks:
            if nodes is None:
                nodes = block.nodes[:0].copy()
            _extend(nodes, block.nodes)
            _extend(weights, block.leaf_weights)
            rest.append(replace(block, nodes=nodes[:0].copy(), leaf_weights=weights[:0].copy()))
        if nodes is None:
            raise ValueError("a forest needs at least one tree")
        return replace(
            rest[0],
            nodes=nodes,
            leaf_weights=weights if len(weights) == len(nodes) else weights[:0],
            starts=_joined_starts(block.starts for block in rest),
            level_ranks=np.concatenate([block.ranks_of(np.arange(len(block))) for block in rest]),
            uses=np.concatenate([block.uses for block in rest]),
            use_starts=_joined_starts(block.use_starts for block in rest),
            target_scale=max(block.target_scale for block in rest),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """Every attribute as an array, by name."""
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`. It checks nothing, so it is not for files from elsewhere."""
        parts: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls)}
        return cls(**{name: part.item() if part.ndim == 0 else part for name, part in parts.items()})


def _extend(array: np.ndarray, more: np.ndarray) -> None:
    end = array.nbytes
    array.resize(len(array) + len(more), refcheck=False)  # large blocks of memory grow without a copy
    array.view(np.uint8)[end:] = more.view(np.uint8)  # as bytes, since numpy copies records field by field


def _joined_starts(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.cumsum(np.concatenate([[0], *map(np.diff, parts)]))
