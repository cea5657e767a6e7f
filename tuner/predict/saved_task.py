"""The task of a saved model, with its rule for predicting a class."""

from forest import Model
from tuner.task import Task, task_of


def saved_task(model: Model) -> Task:
    saved = model.metadata
    class_weights = saved.get("class_weights", ())
    return task_of(model.classes, saved["table"]["event"], class_weights=class_weights, costs=saved.get("costs"))
