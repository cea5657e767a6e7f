"""Stored trees: a block of them, or a whole forest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np


def level_starts(level_counts: np.ndarray) -> np.ndarray:
    """Where each column's slots begin in a row of `Trees.level_ranks`, and last, where they all end."""
    slots = np.where(level_counts < 0, 0, level_counts + 2)
    return np.concatenate([[0], np.cumsum(slots)]).astype(np.int64)


def _joined_starts(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.cumsum(np.concatenate([[0], *map(np.diff, parts)]))


@dataclass(frozen=True, eq=False)
class Trees:
    """Consecutive trees. `forest.kernels.nodes` describes the records."""

    nodes: np.ndarray  # NODE records of one tree after another
    starts: np.ndarray  # int64[trees + 1]: where each tree begins
    level_counts: np.ndarray  # int64[columns]: -1 unless the column is categorical
    # int32[trees, slots]: a categorical column has a slot for missing, one per level, then one for a level never seen.
    level_ranks: np.ndarray
    uses: np.ndarray  # USE records of one tree after another, for the predictors that it splits on
    use_starts: np.ndarray  # int64[trees + 1]
    n_classes: int  # 0 for regression
    target_scale: float  # a power of two above half of every leaf's magnitude; 1 for classes

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def head(self, count: int) -> Self:
        """The first `count` trees, which are the forest of that size."""
        starts, use_starts = self.starts[: count + 1], self.use_starts[: count + 1]
        nodes, ranks, uses = self.nodes[: starts[-1]], self.level_ranks[:count], self.uses[: use_starts[-1]]
        return replace(self, nodes=nodes, starts=starts, level_ranks=ranks, uses=uses, use_starts=use_starts)

    def column_totals(self, per_use: np.ndarray) -> np.ndarray:
        """Add up a number for each of `uses`, by column."""
        return np.bincount(self.uses["column"], per_use, len(self.level_counts)).astype(np.float64)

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
            rest.append(replace(block, nodes=nodes[:0].copy()))
        if nodes is None:
            raise ValueError("a forest needs at least one tree")
        return replace(
            rest[0],
            nodes=nodes,
            starts=_joined_starts(block.starts for block in rest),
            level_ranks=np.concatenate([block.level_ranks for block in rest]),
            uses=np.concatenate([block.uses for block in rest]),
            use_starts=_joined_starts(block.use_starts for block in rest),
            target_scale=max(block.target_scale for block in rest),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `arrays`. It checks nothing, so it is not for files from elsewhere."""
        parts: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls)}
        return cls(**{name: part.item() if part.ndim == 0 else part for name, part in parts.items()})
