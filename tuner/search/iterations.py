"""Error against the number of trees, from one growing forest: its first t trees are the forest of size t."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import count, pairwise, takewhile
from typing import Any

from forest import Settings, Tally
from tuner.config import values_of
from tuner.execution import Resources
from tuner.problem import Problem
from tuner.search.convergence import Convergence
from tuner.search.scorer import TallyScorer

ELBOW_TOLERANCE = 0.01
CURVE_TOLERANCE = 0.0075
FIRST_GOAL = 50  # trees from which `auto` first estimates how many it needs
MOST_AUTO_TREES = 1000
_STEPS = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)


@dataclass(eq=False)
class Curve:
    settings: Settings
    points: dict[int, dict[str, float]] = field(default_factory=dict)  # figures by number of trees
    tallies: list[Tally] = field(default_factory=list)  # of all its trees, for each fold
    convergence: Convergence = field(default_factory=Convergence)

    @property
    def trees(self) -> int:
        return max(self.points, default=0)

    @property
    def elbow(self) -> int | None:
        """The first point within the tolerance of the limit."""
        return next((trees for trees in self.points if trees >= self.convergence.trees_within(ELBOW_TOLERANCE)), None)


def sweep_iterations(problem: Problem, settings: Settings, asked: Any, resources: Resources) -> Curve:
    """`asked` is the config's `forest.iterations`."""
    # Without folds every row is tallied, so that the untuned baseline can carry on from these trees.
    scorer = TallyScorer(problem, tally_every_row=problem.plan.fold is None)
    curve, allowance = Curve(settings), resources.time.allowance("forest.iterations")
    while planned := _next_sizes(asked, curve):
        ranges = [range(start, end) for start, end in pairwise([curve.trees, *planned])]
        with ExitStack() as stack:
            streams = [
                resources.workers.stages(
                    fold.dataset, settings, settings.grid, ranges, fold.scored, True, "Sweeping iterations"
                )
                for fold in scorer.folds
            ]
            for stream in streams:
                stack.enter_context(closing(stream))
            for size, *blocks in zip(allowance.sizes(planned), *streams, strict=False):
                for block, earlier in zip(blocks, curve.tallies, strict=False):
                    block += earlier
                point = scorer.point(blocks, settings)
                curve.points[size], curve.tallies, curve.convergence = point.figures, blocks, point.convergence
        if curve.trees < planned[-1]:
            break
    return curve


def _next_sizes(asked: Any, curve: Curve) -> list[int]:
    """The sizes still to score: none once the curve is whole."""
    if asked == "auto":
        needed = curve.convergence.trees_within(CURVE_TOLERANCE) if curve.points else FIRST_GOAL
        goal = next(size for size in _round_sizes() if size >= min(needed, MOST_AUTO_TREES))
        sizes = [*takewhile(goal.__ge__, _round_sizes())]
    elif isinstance(asked, int):
        sizes = [*takewhile(asked.__gt__, _round_sizes()), asked] if asked > _STEPS[0] else [*range(1, asked + 1)]
    else:
        sizes = list(values_of(asked))
    return [size for size in sizes if size > curve.trees]


def _round_sizes() -> Iterator[int]:
    yield 5
    for power in count():
        yield from (step * 10**power for step in _STEPS)
