"""Seeded synthetic populations for the simulations. Five columns carry the signal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from tuner.stats import Sample
from tuner.task import task_of

COLUMNS = 5


@dataclass(frozen=True)
class Population:
    n_classes: int = 0
    strength: float = 1.0  # of the signal, against noise of variance 1; 0 is a pure-noise target
    offset: float = 0.0  # makes the second of two classes rare
    noise: str = "normal"  # or "heavy" (Laplace), or "skewed" (the target is exp of the usual one, halved)
    group_size: int = 1  # the mean; a group shares half of the variance of each column and of the noise
    weighted: bool = False
    # If given, the rows or groups are times: each has this correlation with the last, in every column and the noise.
    persistence: float | None = None

    def draw(self, units: int, random: np.random.Generator) -> tuple[np.ndarray, Sample]:
        """The predictors and sample of so many rows or, with groups, groups."""
        group = np.repeat(np.arange(units), random.integers(1, 2 * self.group_size, units))

        def of_units(columns: int) -> np.ndarray:
            shocks = random.standard_normal((units, columns))
            if not self.persistence:
                return shocks
            shocks[1:] *= np.sqrt(1 - self.persistence**2)
            return lfilter([1], [1, -self.persistence], shocks, axis=0)

        def normal(columns: int) -> np.ndarray:
            if self.group_size == 1:
                return of_units(columns)
            return (random.standard_normal((len(group), columns)) + of_units(columns)[group]) / 2**0.5

        x = normal(COLUMNS)
        signal = self.strength * np.column_stack([x[:, 0] + x[:, 1] * x[:, 2] / 2, np.sin(x[:, 3]) + x[:, 4] / 2])
        noise = normal(max(self.n_classes, 1))
        if self.noise == "heavy":
            noise *= np.sqrt(random.exponential(size=noise.shape))
        target = signal.sum(axis=1) + noise[:, 0]
        if self.n_classes == 2:
            target = (target > self.offset).astype(np.int64)
        elif self.n_classes:
            angles = 2 * np.pi * np.arange(self.n_classes) / self.n_classes
            target = np.argmax(signal @ [np.cos(angles), np.sin(angles)] + noise, axis=1)
        elif self.noise == "skewed":
            target = np.exp(target / 2)
        weight = np.exp(x[:, 0] / 2 + random.standard_normal(len(group)) / 2) if self.weighted else None
        if self.persistence is not None:
            return x, Sample(target, task_of(self.n_classes), weight, time=group)
        return x, Sample(target, task_of(self.n_classes), weight, None if self.group_size == 1 else group)

    def frame(self, units: int, random: np.random.Generator) -> tuple[pd.DataFrame, Sample]:
        """The same as a table for `tuner.tune`, with the columns y, and w and g where they apply."""
        x, sample = self.draw(units, random)
        roles = {"y": sample.target, "w": sample.weight, "g": sample.group}
        return pd.DataFrame(x).add_prefix("x").assign(**{k: v for k, v in roles.items() if v is not None}), sample
