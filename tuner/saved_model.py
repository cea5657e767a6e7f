"""The model that a run saves, with what scoring needs to read new data and hold it against the training data."""

import numpy as np

from forest import Model
from tuner.learners import Fit
from tuner.predict import training_profile
from tuner.problem import Problem, encode, training_schema
from tuner.table import Table


def saved_model(table: Table, problem: Problem, fit: Fit, on_all_rows: bool, threads: int) -> Model:
    assert fit.refit is not None
    members, schema, dataset = fit.members, problem.schema, problem.dataset
    if on_all_rows and not dataset.train.all():
        every_row = np.ones(len(table), bool)
        schema = training_schema(table.predictors, every_row)  # the held-out rows may bring levels of their own
        dataset = (
            dataset.with_train(every_row)
            if schema == problem.schema
            else encode(table.predictors, schema, problem.whole, every_row, threads)
        )
        members = fit.refit(dataset)
    # Smearing uses the scored model's out-of-bag residuals, also when the saved one was fitted again.
    residuals = None if table.task.classes else np.where(problem.plan.fitted, table.target - fit.predictions, np.nan)
    metadata = {
        "table": table.recipe,
        "metric": problem.metric.name,
        "class_weights": list(problem.task.class_weights),
        "costs": problem.task.costs,
        "profile": training_profile(schema, dataset.values, dataset.train, residuals, table.weight),
    }
    return Model(members, schema, table.task.classes, metadata, fit.calibration)
