"""Cutting a range of trees into blocks by how long they take. The cut never changes a result."""

import math
import time
from collections.abc import Iterator
from itertools import pairwise


class Throughput:
    """Plans one wave of blocks after another, each from the speed of the last."""

    def __init__(self, block_seconds: float) -> None:
        self._block_seconds = block_seconds
        self.tree_seconds = math.inf  # for one tree on one slot

    def wave(self, trees: range, slots: int, seconds: float) -> Iterator[range]:
        """Blocks from the start of `trees` that keep `slots` busy for about `seconds`, or for one tree each."""
        count = min(len(trees), slots * max(1, int(seconds / self.tree_seconds)))
        rounds = math.ceil(min(count, count * self.tree_seconds / slots / self._block_seconds))
        n_blocks = min(count, slots * rounds)
        deadline = time.monotonic() + seconds
        for index, (start, end) in enumerate(pairwise(count * cut // n_blocks for cut in range(n_blocks + 1))):
            if index >= slots and time.monotonic() > deadline:  # the machine has slowed down
                return
            yield trees[start:end]

    def record(self, n_trees: int, slots: int, seconds: float) -> None:
        self.tree_seconds = max(seconds / math.ceil(n_trees / slots), 1e-7)
