"""All that the stages found, and the figure that heads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuner.search.choice import Choice
from tuner.search.final import Fit
from tuner.search.iterations import Curve
from tuner.search.selection import Selection
from tuner.search.space import Space, describe
from tuner.search.study import Study
from tuner.stats import Estimate, estimate, metrics_for


@dataclass(frozen=True, eq=False)
class Findings:
    study: Study
    space: Space
    curve: Curve
    choice: Choice
    selection: Selection | None
    fit: Fit
    baselines: dict[str, np.ndarray]  # predictions for every row, by default_forest, linear and constant
    untuned_trees: int
    importance: dict[str, np.ndarray]

    @property
    def predictions(self) -> dict[str, np.ndarray]:
        return {"forest": self.fit.predictions, **self.baselines}

    @property
    def headline_part(self) -> str:
        """Test rows where there are any, else validation rows, else out of bag."""
        return list(self.study.samples)[-1]

    @property
    def headline_rows(self) -> np.ndarray:
        return self.study.split.scored_parts()[self.headline_part]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The forest's every score on the headline's rows, with its interval."""
        sample, ours = self.study.samples[self.headline_part], self.fit.predictions[self.headline_rows]
        return {metric: estimate(metric, sample, ours) for metric in metrics_for(sample.n_classes)}

    @property
    def is_optimistic(self) -> bool:
        """Whether the headline's rows helped to choose among settings. With folds, every training row did."""
        return len(self.choice.trials) > 1 and self.headline_part in ("oob", self.study.config.choose_on)

    @cached_property
    def tried(self) -> dict[str, list[Any]]:
        """Each setting's value in every trial."""
        described = [describe(trial.settings, self.study.table.classes) for trial in self.choice.trials]
        return {key: [settings[key] for settings in described] for key in described[0]}

    @cached_property
    def named_keys(self) -> list[str]:
        """The settings that say which trial is meant: numvars, lsize, and any other that was swept."""
        return [
            key
            for key, values in self.tried.items()
            if key in ("numvars", "lsize") or any(value != values[0] for value in values)
        ]
