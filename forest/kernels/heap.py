"""Waiting branches as a binary heap with the largest gain first, for max_leaves."""

from forest.kernels.compile import routine
from forest.kernels.memory import Pointer


@routine
def add_to_heap(branches: Pointer, size: int, new_size: int) -> None:
    """Take in the branches that lie just after the heap. The place after those is scratch."""
    for place in range(size, new_size):
        branches[new_size] = branches[place]
        while place and branches[(place - 1) >> 1].gain < branches[new_size].gain:
            branches[place] = branches[(place - 1) >> 1]
            place = (place - 1) >> 1
        branches[place] = branches[new_size]


@routine
def move_best_last(branches: Pointer, size: int) -> None:
    """Leave a heap of one branch fewer, and the best one just after it."""
    last, place = size - 1, 0
    branches[size] = branches[last]
    branches[last] = branches[0]
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += child + 1 < last and branches[child + 1].gain > branches[child].gain
        if branches[child].gain <= branches[size].gain:
            break
        branches[place] = branches[child]
        place = child
    branches[place] = branches[size]
