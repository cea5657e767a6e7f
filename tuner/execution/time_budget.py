"""The time budget: how many trees each stage may grow. Nothing else decides anything by the time.

A stage asks its `Allowance` for its next piece of work and does it. With no budget it is given all that it wants.
Every decision is kept as a config value, so that the saved config repeats the run at any speed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tuner.execution.clock import Clock


class Stage(NamedTuple):
    share: float  # of the time that is left when it starts
    what: str
    is_refitted: bool = False  # whether its share must also pay for fitting its model again on other rows
    unit: str = "trees"


# By the config key that sizes each, in the order in which they run.
STAGES = frozendict(
    {
        "forest.iterations": Stage(0.08, "the iterations curve"),
        "tuning.keep_iterations": Stage(0.45, "the sweep of settings"),
        "tuning.select_iterations": Stage(0.2, "each set of predictors"),
        "baseline.iterations": Stage(0.15, "the untuned forest"),
        "final.iterations": Stage(0.45, "the final forest", is_refitted=True),
        "tuning.max_rounds": Stage(0.4, "boosting", is_refitted=True, unit="rounds"),
        "split.repeats": Stage(0.6, "the outer cross-validation"),
        "report.importance_iterations": Stage(0.6, "importance"),
    }
)
REPORT_SECONDS = 4.0
SECONDS_PER_WRITTEN_NUMBER = 1e-6
FEWEST_TREES = 4  # however short the budget: with fewer, out-of-bag figures rest on too few rows


class TimeBudget:
    def __init__(self, clock: Clock, seconds: float | None, threads: int, numbers_to_write: int = 0) -> None:
        self.clock, self.threads = clock, threads
        self.is_limited = seconds is not None
        self.refits = 0.0  # the cost of fitting the chosen model again, as a multiple of fitting it once
        self.notes: list[str] = []  # one for each cut
        self._granted: dict[str, Any] = {}
        self._seconds = (seconds or math.inf) - REPORT_SECONDS - numbers_to_write * SECONDS_PER_WRITTEN_NUMBER

    @property
    def pinned(self) -> dict[str, Any]:
        """Config values that repeat what was cut. One cut may change what `auto` means later, so all are given."""
        return self._granted if self.notes else {}

    def allowance(self, key: str, part: float = 1.0) -> Allowance:
        """The time for a stage that starts now."""
        share = part * STAGES[key].share / (1 + self.refits * STAGES[key].is_refitted)
        return Allowance(self, key, share * (self._seconds - self.clock.elapsed))

    def reserve_refits(self, seconds_once: float) -> None:
        self._seconds -= self.refits * seconds_once

    def outer_repeats(self, wanted: int, folds: int) -> int:
        """How often there is time to repeat in every fold the search that has just ended."""
        repeats = self.allowance("split.repeats").affords(wanted, folds * self.clock.search_seconds)
        if not repeats:
            self.grant("split.outer", 0, "there was no outer cross-validation")
        elif repeats < wanted:
            self.grant("split.repeats", repeats, f"the outer cross-validation got {repeats} of its {wanted} repeats")
        return repeats

    def grant(self, key: str, value: Any, cut: str | None = None) -> None:
        self._granted[key] = value
        if cut:
            self.notes.append(f"To keep to the time budget, {cut}.")


class Allowance:
    """One stage's time. Each of its iterators times the work that the caller does between two items."""

    def __init__(self, budget: TimeBudget, key: str, seconds: float) -> None:
        self._budget, self._key, self._now = budget, key, budget.clock.now
        self._started = self._now()
        self._end = self._started + seconds
        self._sizes: list[int] = []

    def affords(self, trees: int, seconds_each: float) -> int:
        """How many of these further trees there is time for."""
        return int(min(trees, max(self._end - self._now(), 0.0) / max(seconds_each, 1e-9)))

    def trees(self, wanted: int, seconds_each: float) -> int:
        """The trees for a stage that must know its size before it starts."""
        trees = max(self.affords(wanted, seconds_each), min(FEWEST_TREES, wanted))
        self._record(wanted, trees)
        return trees

    def seconds_each(self, grow: Callable[[int], object], wanted: int) -> float:
        """Time a tree by growing a few. With no budget, or nothing to cut, there is no need to."""
        if not self._budget.is_limited or wanted <= FEWEST_TREES:
            return 0.0
        started, trees = self._now(), min(max(self._budget.threads, 2), FEWEST_TREES)
        grow(trees)
        return (self._now() - started) / trees

    def blocks(self, trees: range) -> Iterator[range]:
        """Consecutive blocks of `trees`, ending when the next would not fit the time."""
        threads, left = self._budget.threads, trees
        size = max(FEWEST_TREES, threads) if self._budget.is_limited else len(trees)
        while block := left[:size]:
            started = self._now()
            yield block
            left = left[size:]
            size = self.affords(2 * size, (self._now() - started) / len(block)) // threads * threads
        self._record(trees.stop, trees.stop - len(left))

    def sizes(self, planned: Sequence[int]) -> Iterator[int]:
        """The sizes of a growing forest, for as long as the whole of the next step fits the time."""
        for size in planned:
            done = self._sizes[-1] if self._sizes else 0
            if done >= FEWEST_TREES and self.affords(size - done, (self._now() - self._started) / done) < size - done:
                self._budget.grant(self._key, self._sizes, f"{STAGES[self._key].what} ends at {done:,}")
                return
            self._sizes.append(size)
            yield size

    def rounds(self, goals: Sequence[int], seconds_each: float, keeps_trees: bool) -> Iterator[int]:
        """The trees of each round of a race. A round that falls short of its goal is the last."""
        done = 0
        for goal in goals:
            kept = done if keeps_trees else 0
            size = max(kept + self.affords(goal - kept, seconds_each), min(FEWEST_TREES, goal))
            if size <= done:
                break
            started = self._now()
            yield size
            done, seconds_each = size, (self._now() - started) / (size - kept)
            if size < goal:
                break
        self._record(goals[-1], done)

    def _record(self, wanted: int, grown: int) -> None:
        cut = f"{STAGES[self._key].what} got {grown:,} {STAGES[self._key].unit}, not {wanted:,}"
        self._budget.grant(self._key, grown, cut if grown < wanted else None)
