"""Checkpoints for work that runs in this process. `job` must hold all that the work depends on but the dataset."""

import time
from collections.abc import Callable

from forest import Dataset
from tuner.execution.checkpoints import Arrays, Checkpoints, Journal
from tuner.execution.progress import Advance


def remember(checkpoints: Checkpoints, dataset: Dataset, job: object, compute: Callable[[], Arrays]) -> Arrays:
    """`compute()`, or its result from before a kill. Any thread may call this."""
    journal, whole = Journal(checkpoints, dataset, job), range(1)
    for _, arrays in journal.restore(whole):
        return arrays
    started = time.monotonic()
    arrays = compute()
    if journal.should_save(time.monotonic() - started, finished=True):
        journal.save(whole, arrays)
    return arrays


def running_sums(
    checkpoints: Checkpoints, dataset: Dataset, job: object, n_trees: int, advance: Advance
) -> tuple[Arrays | None, Callable[[int, Arrays], None]]:
    """For a stage that goes through a forest's trees, adding up as it goes.

    Gives its sums from before a kill, if any, and a function to call with the trees done and the sums so far.
    """
    journal = Journal(checkpoints, dataset, job, n_trees)
    saved, sums = next(journal.restore(range(n_trees)), (range(0), None))
    shown, saved_at = len(saved), time.monotonic()

    def on_block(done: int, sums: Arrays) -> None:
        nonlocal saved, shown, saved_at
        advance(done - shown)
        shown = done
        if journal.should_save(time.monotonic() - saved_at, finished=done == n_trees):
            journal.save(range(done), sums, replaces=saved)
            saved, saved_at = range(done), time.monotonic()

    advance(shown, restored=True)
    return sums, on_block
