"""Running kernels on threads, and stopping them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np


class Stopped(Exception):
    """Work ended early because its stop flag was set."""


class StopFlag:
    """A flag that kernels poll, since Python cannot interrupt them.

    Attributes
    ----------
    word : ndarray of int32, shape (1,)
        What the kernels read.
    """

    def __init__(self) -> None:
        self.word = np.zeros(1, np.int32)

    def set(self) -> None:
        """Ask all work that was given this flag to stop."""
        self.word[0] = 1

    def is_set(self) -> bool:
        """Whether `set` has been called."""
        return bool(self.word[0])


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, stop: StopFlag | None = None
) -> Iterator[Result]:
    """Map a function over items on threads, with few results waiting at a time.

    The threads last for one call, which keeps fork and concurrent callers safe.

    Parameters
    ----------
    work : callable
        It takes one item. Threads help only where it releases the GIL.
    items : iterable
        They are taken as threads become free.
    threads : int
        How many items are worked on at a time.
    stop : StopFlag, optional
        It is set if the caller fails, leaves early or is interrupted, so that running kernels return.

    Yields
    ------
    object
        Each item's result, in the order of the items.
    """
    if threads <= 1 and stop is None:
        yield from map(work, items)
        return
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(max(threads, 1))
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield _result(waiting.popleft())
        while waiting:
            yield _result(waiting.popleft())
    except BaseException as error:
        if stop is not None:
            stop.set()
        pool.shutdown(wait=not isinstance(error, KeyboardInterrupt), cancel_futures=True)
        raise
    pool.shutdown()


def _result[Result](future: Future[Result]) -> Result:
    """Ctrl-C does not end a wait that it comes just before, or that another thread receives. So the waits are short."""
    while not future.done():
        wait([future], timeout=0.2)
    return future.result()
