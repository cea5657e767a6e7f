"""The random forest: sweep the iterations, sweep numvars, grow the chosen forest, and an untuned one beside it."""

from dataclasses import dataclass

import numpy as np

from forest import Dataset, ForestMember, Model, Settings, Shuffler, Trees, out_of_bag_shuffler
from tuner.config import Config
from tuner.execution import Resources
from tuner.learners.learner import Fit
from tuner.problem import Problem
from tuner.search import limits, sizes
from tuner.search.choice import choose_settings
from tuner.search.convergence import tree_noise
from tuner.search.costs import time_settings
from tuner.search.final import fold_predictions, grow_final, score_final, untuned_forest
from tuner.search.iterations import sweep_iterations
from tuner.search.record import SearchRecord
from tuner.search.selection import select_predictors, selection_folds
from tuner.search.space import Space, plan_space
from tuner.search.warnings import search_warnings


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestFit(Fit):
    """Its trees and settings give the importances that only a forest has."""

    trees: Trees
    grown_with: Settings

    def shuffler(self, dataset: Dataset, rows: np.ndarray, threads: int) -> Shuffler:
        return out_of_bag_shuffler(self.trees, self.grown_with, dataset, rows, threads)


def checked_space(problem: Problem, config: Config, resources: Resources) -> Space:
    """The settings to try. All that the forest can refuse is refused here, before anything is fitted."""
    if config.tuning.select_predictors:
        selection_folds(problem, config)
    return limits.within_memory(plan_space(problem, config), problem, config, resources.memory)


def fit_forest(problem: Problem, config: Config, resources: Resources) -> list[Fit]:
    space, timing = checked_space(problem, config, resources), resources.clock.timing
    for note in space.notes:
        resources.progress.note(note)
    with timing("iterations"):
        curve = sweep_iterations(problem, space.start, config.forest.iterations, resources)
    with timing("numvars"):
        space = limits.within_time(space, resources.time, resources.clock.seconds["iterations"] / curve.trees)
        choice = choose_settings(problem, space, sizes.sweep_trees(problem, config, curve), config, resources)
        settings = choice.chosen.settings
        problem = problem.with_class_weight(settings.class_weight)
        size = sizes.final_trees(problem, config, choice.chosen.convergence)
        size = limits.final_trees_in_memory(size, settings, space, problem, config, resources.memory)
        by_fold = fold_predictions(problem, settings, choice.chosen.trees, resources)
    with timing("selection"):
        selection = select_predictors(problem, settings, config, resources) if config.tuning.select_predictors else None
    with timing("baselines"):
        untuned, untuned_trees = untuned_forest(problem, space.untuned, sizes.untuned_trees(config), curve, resources)
        untuned_by_fold = fold_predictions(problem, space.untuned, min(choice.chosen.trees, untuned_trees), resources)
    with timing("final"):
        trees = grow_final(problem.dataset, settings, size, resources)
    with timing("scoring"):
        tally = score_final(problem.dataset, settings, trees, resources)
        predictions, noise = tally.predictions(), tree_noise(problem.whole, tally.tree_variance())
    with timing("diagnostics"):
        costs = [] if resources.time.is_limited else time_settings(problem, space, choice)
        tree = Model((ForestMember(trees),), problem.schema, problem.task.classes).top_levels(problem.dataset, settings)
    record = SearchRecord(problem.task, curve, choice, selection, len(trees), untuned_trees, costs)

    def refit(dataset: Dataset) -> tuple[ForestMember]:
        return (ForestMember(resources.workers.grow(dataset, settings, range(len(trees)), "Growing the forest again")),)

    tuned = ForestFit(
        name="forest",
        predictions=predictions,
        fold_predictions=by_fold,
        seconds=resources.clock.seconds["final"],
        members=(ForestMember(trees),),
        refit=refit,
        settings_tried=len(choice.trials),
        tables=record.tables(),
        summary=record.summary(),
        details=record.details(config) | {"tree": tree},
        notes=space.notes,
        warnings=search_warnings(problem, space, record, config.tuning.rule, predictions, noise),
        settings=record.summary()["chosen"],
        trees=trees,
        grown_with=settings,
    )
    return [tuned, Fit(name="default_forest", predictions=untuned, fold_predictions=untuned_by_fold)]
