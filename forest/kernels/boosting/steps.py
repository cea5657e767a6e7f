"""Sharing the steps of a tree among threads.

One thread leads. It announces a step, does it for shard 0, and then for every shard that no other thread has claimed.
So it never waits for a thread that is late, asleep or gone, only for one that is in the middle of a shard.
"""

from forest.kernels.atomics import atomic_add, atomic_read, compare_and_swap
from forest.kernels.boosting.layout import SIGNAL_STRIDE, BoosterWork
from forest.kernels.boosting.losses import evaluate
from forest.kernels.boosting.search import search_children, search_level
from forest.kernels.boosting.shards import add_leaves, count, partition, shard_range, start_tree
from forest.kernels.compile import inlined, routine
from forest.kernels.memory import Pointer

EVALUATE, START_TREE, PARTITION, COUNT, SEARCH_CHILDREN, SEARCH_LEVEL, ADD_LEAVES = range(7)
# The signals: how many steps were announced, and how many shards of them done. Then each shard's last claimed step.
_ANNOUNCED, _DONE, _CLAIMED = 0, 1, 2
_PATIENCE = 2**20  # looks at the signal, about half a millisecond, before a helper gives up its core


@inlined
def _signal(work: BoosterWork, which: int) -> Pointer:
    return work.scratch.signals + which * SIGNAL_STRIDE


@routine
def run_step(work: BoosterWork, step: int) -> None:
    """Return once the step is done for all shards."""
    n_shards = work.scratch.n_shards
    work.scratch.tree[0].step = step
    if n_shards == 1:
        _do_step(work, 0)
        return
    number = atomic_add(_signal(work, _ANNOUNCED), 1) + 1
    for shard in range(n_shards):
        _claim(work, shard, number)
    while atomic_read(_signal(work, _DONE)) < number * n_shards:
        pass


@routine
def help_with_steps(work: BoosterWork, shard: int) -> None:
    """Do one shard's part of each step, until none has been announced for a while."""
    seen, idle = 0, 0
    while idle < _PATIENCE:
        number = atomic_read(_signal(work, _ANNOUNCED))
        idle += 1
        if number != seen:
            _claim(work, shard, number)
            seen, idle = number, 0


@routine
def _claim(work: BoosterWork, shard: int, number: int) -> None:
    if compare_and_swap(_signal(work, _CLAIMED + shard), number - 1, number):
        _do_step(work, shard)
        atomic_add(_signal(work, _DONE), 1)


@routine
def _do_step(work: BoosterWork, shard: int) -> None:
    step = work.scratch.tree[0].step
    if step == EVALUATE:
        start, end = shard_range(work, shard)
        evaluate(work, shard, start, end)
    elif step == START_TREE:
        start_tree(work, shard)
    elif step == PARTITION:
        partition(work, shard)
    elif step == COUNT:
        count(work, shard)
    elif step == SEARCH_CHILDREN:
        search_children(work, shard)
    elif step == SEARCH_LEVEL:
        search_level(work, shard)
    else:
        add_leaves(work, shard)
