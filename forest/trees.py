"""Stored trees: a block of them, or a whole forest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

_PER_TREE = ("level_ranks", "gains", "mean_gains", "splits")


def level_starts(level_counts: np.ndarray) -> np.ndarray:
    """Where each column's slots begin in a row of `Trees.level_ranks`, and last, where they all end."""
    slots = np.where(level_counts < 0, 0, level_counts + 2)
    return np.concatenate([[0], np.cumsum(slots)]).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Trees:
    """Consecutive trees. `forest.kernels.nodes` describes the records."""

    nodes: np.ndarray  # NODE records of one tree after another
    starts: np.ndarray  # int64[trees + 1]: where each tree begins
    level_counts: np.ndarray  # int64[columns]: -1 unless the column is categorical
    # int32[trees, slots]: a categorical column has a slot for missing, one per level, then one for a level never seen.
    level_ranks: np.ndarray
    gains: np.ndarray  # float64[columns] per tree: summed falls in impurity, times the node's share of the weight
    mean_gains: np.ndarray  # the same as rforest counts them: unweighted for classes, in squared error for regression
    splits: np.ndarray  # int32[columns] per tree: how many nodes split on the column
    n_classes: int  # 0 for regression
    target_scale: float  # a power of two above half of every leaf's magnitude; 1 for classes

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def head(self, count: int) -> Self:
        """The first `count` trees, which are the forest of that size."""
        starts = self.starts[: count + 1]
        per_tree = {name: getattr(self, name)[:count] for name in _PER_TREE}
        return replace(self, nodes=self.nodes[: starts[-1]], starts=starts, **per_tree)

    @classmethod
    def join(cls, blocks: Iterable[Self]) -> Self:
        """Blocks in tree order as one. Given a generator, it never holds the nodes twice."""
        nodes, rest = None, []
        for block in blocks:
            if nodes is None:
                nodes = block.nodes[:0].copy()
            end = len(nodes)
            nodes.resize(end + len(block.nodes), refcheck=False)  # large blocks of memory grow without a copy
            nodes.view(np.uint8)[end * nodes.itemsize :] = block.nodes.view(np.uint8)
            rest.append(replace(block, nodes=nodes[:0].copy(), starts=block.starts[1:] + end))
        if nodes is None:
            raise ValueError("a forest needs at least one tree")
        per_tree = {name: np.concatenate([getattr(block, name) for block in rest]) for name in _PER_TREE}
        starts = np.concatenate([[0], *(block.starts for block in rest)]).astype(np.int64)
        scale = max(block.target_scale for block in rest)
        return replace(rest[0], nodes=nodes, starts=starts, target_scale=scale, **per_tree)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`. It checks nothing, so it is not for files from elsewhere."""
        parts: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls)}
        return cls(**{name: part.item() if part.ndim == 0 else part for name, part in parts.items()})
