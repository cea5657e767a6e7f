"""The forests that are scored on every row: the chosen one, and the untuned one that it has to beat."""

import numpy as np

from forest import Dataset, Settings, Tally, Trees, staged_predictions
from tuner.execution import Resources
from tuner.execution.resuming import running_sums
from tuner.problem import Problem
from tuner.search.iterations import Curve

ROW_TREES_IN_A_STEP = 2**24  # of scoring a grown forest: a second or two


def grow_final(dataset: Dataset, settings: Settings, size: int, resources: Resources) -> Trees:
    blocks = resources.time.allowance("final.iterations").blocks(range(size))
    parts = [resources.workers.grow(dataset, settings, block, "Growing the final forest") for block in blocks]
    return parts[0] if len(parts) == 1 else Trees.join(parts.pop(0) for _ in range(len(parts)))  # frees each


def score_final(dataset: Dataset, settings: Settings, trees: Trees, resources: Resources) -> Tally:
    """What a sweep would tally for all rows, from the grown trees."""
    step = max(8, ROW_TREES_IN_A_STEP // dataset.n_rows)
    with resources.progress.stage("Scoring the final forest", len(trees)) as advance:
        saved, on_block = running_sums(resources.checkpoints, dataset, ("score", settings), len(trees), advance)
        total, start = (Tally.from_arrays(saved), int(saved["trees"])) if saved else (None, 0)
        for first in range(start, len(trees), step):
            end = min(first + step, len(trees))
            (more,) = staged_predictions(trees, dataset, settings, [end], True, resources.threads, start=first)
            total = Tally.total([total, more] if total else [more])
            on_block(end, total.arrays() | {"trees": np.array(end)})
    assert total is not None
    return total


def fold_predictions(problem: Problem, settings: Settings, trees: int, resources: Resources) -> np.ndarray | None:
    """Each fold's rows as predicted by a forest of its own, where the plan has folds."""
    if problem.plan.fold is None:
        return None
    predictions = problem.task.no_predictions(len(problem.whole))
    for fitted, scored in problem.plan.folds:
        dataset, label = problem.dataset.with_train(fitted), "Scoring the folds"
        tally = resources.workers.sweep(dataset, settings, settings.grid, range(trees), scored, True, label)
        predictions[scored] = tally.predictions()
    return predictions


def untuned_forest(
    problem: Problem, settings: Settings, wanted: int, curve: Curve, resources: Resources
) -> tuple[np.ndarray, int]:
    """Its predictions and its size. By default the iterations curve has grown its first trees already."""
    goes_on = curve.settings == settings and curve.trees <= wanted and problem.plan.fold is None
    tallies, size = ([curve.tallies[0]], curve.trees) if goes_on else ([], 0)
    for block in resources.time.allowance("baseline.iterations").blocks(range(size, wanted)):
        label = "Growing the untuned forest"
        more = resources.workers.sweep(problem.dataset, settings, settings.grid, block, None, True, label)
        tallies, size = [Tally.total([more, *tallies])], block.stop
    return tallies[0].predictions(), size
