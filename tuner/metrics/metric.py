"""What every metric can do, and the base of the scores that run from 0 to 1."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

lazy import numpy as np

from tuner.task import Classification, Task
from tuner.words import UNDEFINED, is_defined, number, percent
lazy from tuner.stats import Estimate, Sample, intervals, where_known


@dataclass(frozen=True)
class Metric(ABC):
    """A weighted figure of merit. A row whose prediction is NaN is left out, and an undefined figure is NaN."""

    name: str  # in configs and files
    label: str  # in sentences
    meaning: str  # completes "The <label> is ..."
    _: KW_ONLY
    task: type[Task] = Classification  # the tasks that it suits
    other_names: tuple[str, ...] = ()  # what users may type for it
    is_tunable: bool = True

    higher_is_better: ClassVar[bool] = False  # if so, 1 is perfect
    is_share: ClassVar[bool] = False  # shown as a percentage
    counts_classes: ClassVar[bool] = False  # whether it reads only the predicted classes
    is_in_curves: ClassVar[bool] = True  # whether every point of a sweep gives it, though another metric is tuned

    def suits(self, task: Task) -> bool:
        return isinstance(task, self.task)

    def score(self, sample: Sample, predictions: np.ndarray) -> float:
        sample, (predictions,) = where_known(sample, predictions)
        return math.nan if sample.is_empty else self._score(sample, predictions)

    def as_loss(self, value: float) -> float:
        """The figure on a scale where lower is better."""
        return 1 - value if self.higher_is_better else value

    def loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        """One number per row whose weighted mean is the metric as a loss, and varies between samples as it does.

        For a mean of row losses these are the losses. Any other metric is made linear about its value.
        """
        known_sample, (known, rows) = where_known(sample, predictions, np.arange(len(sample)))
        terms = np.full(len(sample), np.nan)
        if not known_sample.is_empty:
            terms[rows] = self._loss_terms(known_sample, known)
        return terms

    def estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        """A model's score, with an interval for what it would score on all rows drawn like these."""
        sample, (predictions,) = where_known(sample, predictions)
        return Estimate(math.nan) if sample.is_empty else self._estimate(sample, predictions)

    def difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        """The first model's loss minus the second's, on the rows that both predict. Negative favours the first."""
        sample, (first, second) = where_known(sample, first, second)
        return Estimate(math.nan) if sample.is_empty else self._difference(sample, first, second)

    def is_tie(self, sample: Sample, predictions: np.ndarray, best: np.ndarray) -> bool:
        """Whether these rows fail to show that a model is worse than the best one."""
        gap = self.difference(sample, predictions, best)
        return not math.isnan(gap.value) and not gap.low > 0

    def show(self, value: float | None, digits: int = 3) -> str:
        if self.higher_is_better and value is not None:  # a scale that ends at 1, where tiny figures mean nothing
            return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−") if is_defined(value) else UNDEFINED
        return percent(value, digits - 2) if self.is_share else number(value, digits)

    def show_gap(self, value: float) -> str:
        """A difference of two figures; that of two percentages is in points."""
        return number(100 * value if self.is_share else value, 2)

    @abstractmethod
    def add_totals(self, totals: np.ndarray | None, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        """Running totals of bounded size, with these rows added: for a file that is too long to keep."""

    @abstractmethod
    def from_totals(self, totals: np.ndarray, task: Task) -> float: ...

    # The rest get rows that all have a prediction, and some weight among them.

    @abstractmethod
    def _score(self, sample: Sample, predictions: np.ndarray) -> float: ...

    @abstractmethod
    def _loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate: ...

    def _difference(self, sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
        gaps = self._loss_terms(sample, first) - self._loss_terms(sample, second)
        return intervals.mean_estimate(sample, gaps, max(self._step(sample, first), self._step(sample, second)))

    def _step(self, sample: Sample, predictions: np.ndarray) -> float:
        """For a metric that few rows may decide, how far one more such row would move it."""
        return 0.0


@dataclass(frozen=True, kw_only=True)
class UnitScore(Metric):
    """A score of classes from 0 to 1 that is no mean over rows. Its rarest class sets how well it is known."""

    # Across outer folds such a score varies this much more than a mean of losses would, by simulation.
    training_allowance: float = 1.08

    higher_is_better = True
    is_in_curves = False

    @abstractmethod
    def _with_influence(self, sample: Sample, predictions: np.ndarray) -> tuple[float, np.ndarray]:
        """The score, and its slope in each row's share of the weight. The slopes have a weighted mean of 0."""

    def _score(self, sample: Sample, predictions: np.ndarray) -> float:
        return self._with_influence(sample, predictions)[0]

    def _loss_terms(self, sample: Sample, predictions: np.ndarray) -> np.ndarray:
        value, influence = self._with_influence(sample, predictions)
        return 1 - value - influence * (self.training_allowance if sample.is_cross_validated else 1.0)

    def _estimate(self, sample: Sample, predictions: np.ndarray) -> Estimate:
        loss, spread = intervals.mean_and_spread(sample, self._loss_terms(sample, predictions))
        value = float(np.clip(1 - loss, 0, 1))
        if spread is None:
            return Estimate(value)
        error = spread.error * self._curvature_allowance(sample)
        return intervals.wilson(value, error, spread.tail_freedom, self._rarest_size(sample))

    def _curvature_allowance(self, sample: Sample) -> float:
        """A factor for the error, where leaving out a unit moves the score further than its slope says."""
        return 1.0

    @staticmethod
    def _rarest_size(sample: Sample) -> float:
        sizes = np.bincount(sample.target)
        return sizes[sizes > 0].min() / len(sample) * sample.effective_size
