"""The task: a number, two classes or many. It owns the target's coding and the shape of predictions.

A number is its own code, and its predictions are float[rows]. A class is coded by its index, and its predictions are
probabilities, float[rows, classes]. A row that has no prediction holds NaN.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

lazy import numpy as np
lazy import pandas as pd

lazy from forest import choose_class

TIE = 1e-12  # classes whose merits differ by no more than this share are tied


@dataclass(frozen=True)
class Task(ABC):
    """What is predicted. `task_of` gives the right kind."""

    classes: tuple[str, ...] = ()
    event: int | None = None  # of two classes, the one of interest
    aliases: Mapping[str, str] = frozendict()  # other spellings of the classes, such as the codes behind labels
    class_weights: tuple[float, ...] = ()  # what probabilities are multiplied by to predict a class; empty for none
    costs: Mapping[str, float] | None = None  # of a false_positive and a false_negative, with two classes

    name: ClassVar[str]  # as `data.task` spells it
    squared_metric: ClassVar[str]  # the default metric, made of `squared_errors`
    usual_numvars: ClassVar[str]
    usual_criterion: ClassVar[str]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def class_index(self, name: str) -> int | None:
        return find_level(name, self.classes, self.aliases)

    def no_predictions(self, rows: int) -> np.ndarray:
        return np.full((rows, self.n_classes) if self.classes else rows, np.nan)

    def predicted_classes(self, probabilities: np.ndarray, class_weights: np.ndarray | None = None) -> np.ndarray:
        """Each row's class with the largest probability times class weight, or -1 where it has no prediction.

        Rows that were predicted by several searches bring their own `class_weights`, float[rows, classes].
        """
        merits = probabilities
        if len(weights := self.class_weights if class_weights is None else class_weights):
            # Balanced weights make the constant's products tie, but for rounding. The likeliest class breaks a tie.
            products = probabilities * weights
            merits = np.where(products >= products.max(axis=1, keepdims=True) * (1 - TIE), probabilities, -1)
        return np.where(np.isnan(probabilities[:, 0]), -1, choose_class(merits))

    def with_threshold(self, threshold: float) -> Self:
        """The same task, with the class weights that predict the event wherever it is at least so probable."""
        cut = threshold * (1 - 1e-11)  # so that a probability on the threshold is no tie
        return replace(self, class_weights=tuple(1 - cut if index == self.event else cut for index in range(2)))

    @abstractmethod
    def is_known(self, target: np.ndarray) -> np.ndarray:
        """Which rows of new data have a target that the model could predict."""

    @abstractmethod
    def constant(self, target: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        """The best prediction for one row when there are no predictors: the mean, or the class shares."""

    @abstractmethod
    def outcomes(self, target: np.ndarray) -> np.ndarray:
        """The target in the shape of predictions: what a perfect model would give."""

    @abstractmethod
    def squared_errors(self, target: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Each row's squared error, or its Brier score."""

    @abstractmethod
    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How unlike pairs of targets are: their squared difference, or 1 for two different classes."""

    @abstractmethod
    def decode(self, target: np.ndarray) -> Any:
        """The target as a column of a table."""

    @abstractmethod
    def columns(self, predictions: np.ndarray, class_weights: np.ndarray | None = None) -> dict[str, Any]:
        """Predictions as named columns of a table. `class_weights` is as in `predicted_classes`."""


class Regression(Task):
    name = "regression"
    squared_metric = "rmse"
    usual_numvars = "third"
    usual_criterion = "squared_error"

    def is_known(self, target: np.ndarray) -> np.ndarray:
        return np.isfinite(target)

    def constant(self, target: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        return np.asarray(target.mean() if weight is None else (weight / weight.sum() * target).sum())

    def outcomes(self, target: np.ndarray) -> np.ndarray:
        return target

    def squared_errors(self, target: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return np.square(predictions - target)

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.square(first - second)

    def decode(self, target: np.ndarray) -> Any:
        return target

    def columns(self, predictions: np.ndarray, class_weights: np.ndarray | None = None) -> dict[str, Any]:
        return {"prediction": predictions}


class Classification(Task):
    name = "classification"
    squared_metric = "brier"
    usual_numvars = "sqrt"
    usual_criterion = "gini"

    def is_known(self, target: np.ndarray) -> np.ndarray:
        return target >= 0

    def constant(self, target: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        # Raw weights keep equal classes exactly equal, so that the tie rule decides between them.
        totals = np.bincount(target, weight, minlength=self.n_classes)
        return totals / totals.sum()

    def outcomes(self, target: np.ndarray) -> np.ndarray:
        return target[:, None] == np.arange(self.n_classes)

    def squared_errors(self, target: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        of_actual = predictions[np.arange(len(target)), target]
        return np.maximum(np.einsum("ij,ij->i", predictions, predictions) - 2 * of_actual + 1, 0)

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first != second

    def decode(self, target: np.ndarray) -> Any:
        return pd.Categorical.from_codes(target, self.classes)

    def columns(self, predictions: np.ndarray, class_weights: np.ndarray | None = None) -> dict[str, Any]:
        shares = {f"p_{name}": predictions[:, index] for index, name in enumerate(self.classes)}
        return {"prediction": self.decode(self.predicted_classes(predictions, class_weights)), **shares}


class BinaryClassification(Classification):
    def squared_errors(self, target: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """The usual Brier score of two classes counts one of them, and is the same whichever it is."""
        return np.square(predictions[:, 1] - target)


def find_level(name: str, levels: tuple[str, ...], aliases: Mapping[str, str]) -> int | None:
    """The index of the one class or level that this text can mean: by name, by code, or in another letter case."""
    name = name if name in levels else aliases.get(name, name)
    if name in levels:
        return levels.index(name)
    alike = [index for index, known in enumerate(levels) if known.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def task_of(
    classes: Sequence[str] | int = (),
    event: int | None = None,
    aliases: Mapping[str, str] = frozendict(),
    class_weights: Sequence[float] = (),
    costs: Mapping[str, float] | None = None,
) -> Task:
    """The task with these classes, or with so many. With none it is regression."""
    names = tuple(map(str, range(classes)) if isinstance(classes, int) else classes)
    if len(names) == 2:
        return BinaryClassification(names, 1 if event is None else event, aliases, tuple(class_weights), costs)
    return Classification(names, None, aliases, tuple(class_weights)) if names else Regression()
