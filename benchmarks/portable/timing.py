"""The one way in which every library is timed."""

import time
from collections.abc import Callable


def best_seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter, budget: float = 1.0
) -> float:
    """The fastest of up to five runs; no further run starts once `budget` seconds are spent."""
    times: list[float] = []
    while not times or (len(times) < 5 and sum(times) < budget):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
