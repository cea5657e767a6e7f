"""The tables that the benchmarks share: public ones, read from FOREST_TUNER_DATA, and seeded synthetic ones."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn import datasets

# No kernel or default was tuned on these, so their figures show what carries over. Benchmarks report them apart.
# The exceptions: categories were profiled on ames, and some changes to the kernels were timed on bank.
# Boosting's encodings and shapes were tried on bank, california, ames and hflights too.
KEPT_APART = frozenset({"bank", "california", "ames", "hflights", "digits", "synthetic_counts"})


@dataclass(frozen=True)
class Table:
    name: str
    predictors: pd.DataFrame  # as a user has them: text columns and gaps included
    target: np.ndarray  # class indices, or floats
    n_classes: int  # 0 for regression

    @property
    def task(self) -> str:
        return "classification" if self.n_classes else "regression"

    def plain_matrix(self) -> np.ndarray:
        """What every peer can take: text as integer codes, gaps filled by the median, rows contiguous."""
        frame = self.predictors.copy()
        for name in frame.select_dtypes(exclude="number"):
            frame[name] = pd.factorize(frame[name], sort=True)[0]
        values = np.array(frame, dtype=np.float64, order="C")
        for column in np.flatnonzero(np.isnan(values).any(axis=0)):
            values[np.isnan(values[:, column]), column] = np.nanmedian(values[:, column])
        return values

    def split(self, seed: int = 0, train_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Indices of the training rows, half by default, and of the held-out rows."""
        order = np.random.default_rng(seed).permutation(len(self.target))
        cut = train_rows or len(order) // 2
        return order[:cut], order[cut:]


def load(name: str) -> Table:
    predictors, target, is_classes = LOADERS[name]()
    if not is_classes:
        return Table(name, predictors, np.asarray(target, dtype=np.float64), 0)
    classes, indices = np.unique(np.asarray(target), return_inverse=True)
    return Table(name, predictors, indices, len(classes))


def data_file(name: str) -> Path:
    path = Path(os.environ.get("FOREST_TUNER_DATA", ""), name)
    if not path.is_file():
        raise SystemExit(f"Set FOREST_TUNER_DATA to the folder that holds {name}.")
    return path


Loaded = tuple[pd.DataFrame, Any, bool]


def _public(
    file: str, target: str, *, classes: bool, drop: tuple[str, ...] = (), log: bool = False, **options: Any
) -> Loaded:
    frame = pd.read_csv(data_file(file), **options).rename(columns=str).dropna(subset=[target], ignore_index=True)
    return frame.drop(columns=[target, *drop]), np.log(frame[target]) if log else frame[target], classes


def _bundled(name: str) -> Loaded:
    predictors, target = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    return predictors, target, name != "diabetes"


def _synthetic(rows: int, columns: int, *, classes: bool, counts: bool = False) -> Loaded:
    """Eight columns carry a smooth signal with interactions, the others nothing, and the target is noisy."""
    random = np.random.default_rng([rows, columns])
    x = random.standard_normal((rows, columns))
    signal = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + np.abs(x[:, 4]) + x[:, 5:8].sum(axis=1) / 3
    target = signal + random.standard_normal(rows)
    if counts:
        x = np.floor(np.exp(x / 1.5))
    return pd.DataFrame(x).add_prefix("x"), target > np.median(target) if classes else target, classes


def _synthetic_spread(rows: int) -> Loaded:
    """The noise is skewed, and its size follows one column that moves the mean and one that does not."""
    random = np.random.default_rng(rows)
    x = random.standard_normal((rows, 8))
    noise = np.exp((x[:, 0] + x[:, 4]) / 2) * (random.gamma(4, 0.5, rows) - 2)
    return pd.DataFrame(x).add_prefix("x"), 2 * x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + noise, False


_HFLIGHTS_LEAKS = ("ArrTime", "ActualElapsedTime", "AirTime", "TaxiIn", "Cancelled", "CancellationCode", "Diverted")

LOADERS: dict[str, Callable[[], Loaded]] = {
    "credit": partial(_public, "credit_default.csv", "default payment next month", classes=True, drop=("ID",)),
    "news": partial(_public, "online_news.csv.gz", "shares", classes=False, log=True),
    "adult": partial(_public, "adult.data", "14", classes=True, header=None, skipinitialspace=True, na_values="?"),
    "letter": partial(_public, "letter-recognition.data", "0", classes=True, header=None),
    "bank": partial(_public, "bank-full.csv", "y", classes=True, drop=("duration",), sep=";"),
    "wine": partial(_public, "winequality-white.csv", "quality", classes=False, sep=";"),
    "flights": partial(_public, "flight_delays_100k.csv", "dep_delayed_15min", classes=True),
    "hflights": partial(_public, "hflights.csv.gz", "ArrDelay", classes=False, drop=("Year", *_HFLIGHTS_LEAKS)),
    "prostate": partial(_public, "singh_prostate.csv.gz", "class", classes=True),
    "ames": partial(_public, "AmesHousing.txt", "SalePrice", classes=False, drop=("Order", "PID"), log=True, sep="\t"),
    "california": partial(_public, "california_housing.csv", "median_house_value", classes=False),
    "breast_cancer": partial(_bundled, "breast_cancer"),
    "diabetes": partial(_bundled, "diabetes"),
    "digits": partial(_bundled, "digits"),
    "synthetic_classes": partial(_synthetic, 1_100_000, 20, classes=True),
    "synthetic_regression": partial(_synthetic, 200_000, 8, classes=False),
    "synthetic_spread": partial(_synthetic_spread, 20_000),
    "synthetic_counts": partial(_synthetic, 40_000, 200, classes=True, counts=True),
}
