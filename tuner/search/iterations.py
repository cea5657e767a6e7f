"""Error against the number of trees, from one growing forest: its first t trees are the forest of size t."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import count, pairwise, takewhile

from forest import Settings, Tally
from tuner.config import values_of
from tuner.search.clock import FEWEST_TREES
from tuner.search.scorer import Scorer
from tuner.search.sizes import CURVE_TOLERANCE, ELBOW_TOLERANCE, MOST_AUTO_TREES, Convergence
from tuner.search.study import Study

FIRST_GOAL = 50  # trees from which `auto` first estimates how many it needs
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
        """The first point within the tolerance of an endless forest."""
        return next((trees for trees in self.points if trees >= self.convergence.trees_within(ELBOW_TOLERANCE)), None)


def sweep_iterations(study: Study, settings: Settings) -> Curve:
    # Without folds every row is tallied, so that the untuned baseline can carry on from these trees.
    scorer = Scorer(study, tally_every_row=study.split.fold is None)
    curve, allowance, started = Curve(settings), study.clock.allowance("iterations"), study.clock.now()
    while planned := _next_points(study, curve):
        with closing(_grow(study, scorer, curve, planned)) as growth:
            for step, _ in zip([end - start for start, end in pairwise(planned)] + [0], growth, strict=True):
                seconds_each = (study.clock.now() - started) / curve.trees
                if curve.trees >= FEWEST_TREES and allowance.affords(step, seconds_each) < step:
                    study.pinned["forest.iterations"] = list(curve.points)
                    study.notes.append(f"To keep to the time budget, the iterations curve ends at {curve.trees:,}.")
                    return curve
    return curve


def _next_points(study: Study, curve: Curve) -> list[int]:
    """The sizes still to score: none once the curve is whole."""
    asked = study.config.forest.iterations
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


def _grow(study: Study, scorer: Scorer, curve: Curve, sizes: list[int]) -> Generator[None]:
    """Extend the curve, pausing after each point."""
    ranges = [range(start, end) for start, end in pairwise([curve.trees, *sizes])]
    settings, label = curve.settings, "Sweeping iterations"
    with ExitStack() as stack:
        streams = [
            study.workers.stages(fold.dataset, settings, settings.grid, ranges, fold.scored, True, label)
            for fold in scorer.folds
        ]
        for stream in streams:
            stack.enter_context(closing(stream))
        for size, *blocks in zip(sizes, *streams, strict=True):
            for block, earlier in zip(blocks, curve.tallies, strict=False):
                block += earlier
            point = scorer.point(blocks)
            curve.points[size], curve.tallies, curve.convergence = point.figures, blocks, point.convergence
            yield
