"""subgroups.csv: the chosen model's figures on the headline's rows, by the levels of `report.subgroups`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tuner.evaluation.decisions import flag_rates
from tuner.evaluation.scores import ScoredRows
from tuner.limits import FEWEST_SUBGROUP_ROWS
from tuner.metrics import metrics_for
from tuner.stats import Estimate, Sample, mean_estimate, share_estimate, where_known

MOST_LEVELS = 20  # of categories; the rarest of more are pooled
MOST_NUMBERS, BANDS = 12, 5  # more distinct numbers or dates than the first are put in so many bands


def subgroup_table(columns: pd.DataFrame, scored: ScoredRows) -> pd.DataFrame:
    """`columns` has every row of the table. A level that no scored row has is left out."""
    sample, (predictions, rows) = where_known(scored.sample, scored.predictions["model"], scored.rows)
    sample = replace(sample, strata=None)  # a stratified split does not fix the classes within a level
    records = []
    for name, values in columns.items():
        codes, levels = subgroups_of(values)
        for code, level in enumerate(levels):
            own = (codes[rows] == code) & (sample.row_shares > 0)
            if size := len(np.unique(rows[own])):
                figures = _figures(sample.take(own), predictions[own], size >= FEWEST_SUBGROUP_ROWS)
                records.append({"column": name, "level": level, "rows": size, **figures})
    return pd.DataFrame(records)


def subgroups_of(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the levels, and their names. Gaps are the last level."""
    is_gap = values.isna().to_numpy()
    known = values[~is_gap]
    known_codes, levels = _pooled(known) if isinstance(values.dtype, pd.CategoricalDtype) else _banded(known.to_numpy())
    codes = np.full(len(values), len(levels))
    codes[~is_gap] = known_codes
    return codes, [*levels, _apart_from(levels, "missing")]


def _pooled(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    values = values.cat.remove_unused_categories()
    codes, levels = values.cat.codes.to_numpy(), values.cat.categories.tolist()
    if len(levels) <= MOST_LEVELS:
        return codes, levels
    sizes = np.bincount(codes)
    commonest = np.argsort(-sizes, kind="stable")[: MOST_LEVELS - 1]
    kept = np.sort(commonest[sizes[commonest] >= FEWEST_SUBGROUP_ROWS])
    place = np.full(len(levels), len(kept))
    place[kept] = np.arange(len(kept))
    names = [levels[index] for index in kept]
    return place[codes], [*names, _apart_from(names, f"{len(levels) - len(kept):,} rare levels")]


def _banded(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Bands of about equal size, named for their least and greatest values. Equal values stay together."""
    distinct = tops = np.unique(values)
    if len(distinct) > MOST_NUMBERS:
        tops = np.unique(np.sort(values)[np.arange(1, BANDS + 1) * len(values) // BANDS - 1])
    bottoms = distinct[np.append(0, np.searchsorted(distinct, tops, side="right"))[:-1]]
    ends = zip(map(_spelled, bottoms), map(_spelled, tops), strict=True)
    return np.searchsorted(tops, values), [low if low == high else f"{low} to {high}" for low, high in ends]


def _spelled(value: Any) -> str:
    return str(np.datetime_as_string(value, "auto")) if isinstance(value, np.datetime64) else f"{value:.15g}"


def _apart_from(levels: list[str], name: str) -> str:
    """The name in brackets, and in more of them if the column has a level of that spelling."""
    return _apart_from(levels, f"({name})") if f"({name})" in levels else f"({name})"


def _figures(sample: Sample, predictions: np.ndarray, has_intervals: bool) -> dict[str, float]:
    predicted, actual, bias = _calibration(sample, predictions)
    estimates = {"bias": bias} | {each.name: each.estimate(sample, predictions) for each in metrics_for(sample.task)}
    if sample.task.event is not None:
        estimates |= flag_rates(sample, predictions)
    figures = {"mean_prediction": predicted, "mean_actual": actual}
    for name, estimate in estimates.items():
        shown = estimate if has_intervals else Estimate(estimate.value)
        figures |= {name: shown.value, f"{name}_low": shown.low, f"{name}_high": shown.high}
    return figures


def _calibration(sample: Sample, predictions: np.ndarray) -> tuple[float, float, Estimate]:
    """The mean prediction, what it should have been, and the first less the second.

    For two classes that is of the event, and for more it is of each row's predicted class.
    """
    task = sample.task
    if not task.classes:
        return sample.mean(predictions), sample.mean(sample.target), mean_estimate(sample, predictions - sample.target)
    classes = sample.predicted_classes(predictions) if task.event is None else task.event
    stated = sample.mean(predictions[np.arange(len(sample)), classes])
    actual = share_estimate(sample, sample.target == classes)  # which, unlike a paired one, holds with no event at all
    return stated, actual.value, Estimate(stated - actual.value, stated - actual.high, stated - actual.low)
