"""Find predictors that give the target away, alone or in a pair."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import bdtr

from tuner.stats.numerics import blocks
from tuner.stats.sample import Sample
from tuner.stats.subsamples import assign_folds, at_most, thinned
from tuner.warnings.formulas import find_formula
from tuner.warnings.record import RunWarning
from tuner.words import listing

LEAK = 0.85  # of the constant's Brier score or MSE, on rows that the one-column model was not fitted on
CONFIRMED = 0.78  # held-out rows and folds of the training rows must both reach this: either alone may be a fluke
WORTH_A_LOOK = 0.35
MAX_ROWS = 20_000
MOST_LISTED_APART = 3
STRAYS = 0.02  # of the rows of other classes that would be expected, where a column is filled for only one class
FALSE_ALARM_CHANCE = 1e-6  # of that, for the whole table
FORMULA_ROWS = 2000
ADVICE = "is not known at the time of prediction, add it to data.exclude: until then the scores are too good."

# The one-column models. A whole number is a mean over the rows of equal value, or so many neighbours on each side.
GAPS, LINE, LEVELS = "gaps", "line", "levels"
Method = str | int


@dataclass(frozen=True)
class _Leak:
    name: str
    removed: float
    by_gaps: bool


def leak_warnings(
    values: np.ndarray,
    level_counts: np.ndarray,
    names: Sequence[str],
    whole: Sample,
    train: np.ndarray,
    held_out: np.ndarray,
    seed: int = 1,
    cleared: Collection[str] = (),
    untransformed: np.ndarray | None = None,
) -> list[RunWarning]:
    """Without held-out rows, folds of the training rows stand in for them.

    `cleared` columns are never named alone. `untransformed` is a numeric target in its own units.
    """
    limit = MAX_ROWS * 4 // max(whole.task.n_classes, 4)
    train_rows, training = thinned(whole, train, limit, seed)
    held_rows, held = thinned(whole, held_out, limit, seed)
    folds = assign_folds(training, seed)
    if not folds.any():
        return []
    constant = whole.task.constant(training.target, training.weight)
    leaks = []
    for index in _suspects(values, train_rows, training, seed):
        if names[index] in cleared:
            continue
        column = values[train_rows, index]
        methods: list[Method] = [LEVELS] if level_counts[index] >= 0 else [1, 4, 16]
        methods += [LINE] if level_counts[index] < 0 and not whole.task.classes else []
        methods += [GAPS] if np.isnan(column).any() else []
        in_training = {
            method: _removed(training, _cross_fitted(method, column, training, folds), constant) for method in methods
        }
        best = GAPS if in_training.get(GAPS, 0) >= LEAK else max(methods, key=in_training.__getitem__)
        removed = [in_training[best]]
        if len(held):
            removed.append(_removed(held, _predict(best, column, training, values[held_rows, index]), constant))
        if max(removed) >= LEAK and min(removed) >= CONFIRMED:
            leaks.append(_Leak(names[index], removed[-1] if removed[-1] >= LEAK else removed[0], best == GAPS))
    loss = "Brier score" if whole.task.classes else "squared error"
    found = _worded(sorted(leaks, key=lambda leak: -leak.removed), loss)
    rows, is_unnamed = np.union1d(train_rows, held_rows), ~np.isin(names, [leak.name for leak in leaks])
    if whole.task.classes:
        return found + _one_class_warnings(values, is_unnamed & ~np.isin(names, list(cleared)), names, whole, rows)
    target = whole.target if untransformed is None else untransformed
    columns = np.flatnonzero(is_unnamed & (level_counts < 0))
    if formula := find_formula(values, columns, target, at_most(rows, FORMULA_ROWS, seed), seed):
        first, second = names[formula.first], names[formula.second]
        message = (
            f"“{first}” and “{second}” may give the target away: but for units and rounding, it is their "
            f"{formula.operation}. If one of them {ADVICE}"
        )
        found.append(RunWarning("leakage", message, (first, second)))
    return found


def _one_class_warnings(
    values: np.ndarray, is_wanted: np.ndarray, names: Sequence[str], whole: Sample, rows: np.ndarray
) -> list[RunWarning]:
    """Columns that are filled, or missing, for one class only. Such a leak settles those rows, however few they are."""
    sample, found = whole.take(rows), []
    shares = np.bincount(sample.target) / len(sample)
    for block in blocks(values.shape[1], len(rows)):
        gaps = np.isnan(values[rows, block])
        for index in np.flatnonzero(is_wanted[block] & gaps.any(axis=0) & ~gaps.all(axis=0)):
            for state, side in (("filled", ~gaps[:, index]), ("missing", gaps[:, index])):
                sizes = np.bincount(sample.target[side])
                size, others = int(sizes.sum()), 1 - shares[sizes.argmax()]
                strays = size - int(sizes.max())
                if strays > STRAYS * others * size:
                    continue
                cases = size if sample.units is None else len(np.unique(sample.units[side]))
                if bdtr(min(strays, cases), cases, others) * len(names) < FALSE_ALARM_CHANCE:
                    found.append((names[block.start + index], state, sample.task.classes[sizes.argmax()], strays))
                    break
    if len(found) > MOST_LISTED_APART:
        columns = tuple(name for name, *_ in found)
        message = (
            f"{listing([f'“{name}”' for name in columns])} may give the target away: each is filled, or missing, "
            f"for next to no rows but those of one class. If any of them {ADVICE}"
        )
        return [RunWarning("leakage", message, columns)]
    return [
        RunWarning(
            "leakage",
            f"“{name}” may give the target away: it is {state} {'almost ' * bool(strays)}only in rows of class "
            f"“{label}”. If it {ADVICE}",
            (name,),
        )
        for name, state, label, strays in found
    ]


def _suspects(values: np.ndarray, rows: np.ndarray, sample: Sample, seed: int) -> list[int]:
    """A quick screen: sorting by a leaking column puts rows with like targets side by side."""
    shuffle = np.random.default_rng(seed).permutation(len(rows))  # so that the file's order breaks no tie
    rows, target, weight = rows[shuffle], sample.target[shuffle], sample.row_shares[shuffle]

    def roughness(order: np.ndarray) -> np.ndarray:
        targets, weights = target[order], weight[order]
        return (sample.task.distances(targets[:, 1:], targets[:, :-1]) * (weights[:, 1:] + weights[:, :-1])).sum(axis=1)

    by_chance = roughness(np.arange(len(rows))[None])[0]
    found = []
    for block in blocks(values.shape[1], len(rows)):
        order = np.argsort(np.ascontiguousarray(values[rows, block].T), axis=1)
        found += (block.start + np.flatnonzero(roughness(order) < (1 - WORTH_A_LOOK) * by_chance)).tolist()
    return found


def _removed(sample: Sample, predictions: np.ndarray, constant: np.ndarray) -> float:
    of_constant = sample.mean(sample.squared_errors(np.broadcast_to(constant, predictions.shape)))
    return 1 - sample.mean(sample.squared_errors(predictions)) / of_constant if of_constant > 0 else 0.0


def _cross_fitted(method: Method, column: np.ndarray, sample: Sample, folds: np.ndarray) -> np.ndarray:
    predictions = sample.task.no_predictions(len(sample))
    for fold in np.unique(folds):
        inside = folds == fold
        predictions[inside] = _predict(method, column[~inside], sample.take(~inside), column[inside])
    return predictions


def _predict(method: Method, column: np.ndarray, sample: Sample, new: np.ndarray) -> np.ndarray:
    """Fit a one-column model and apply it to new values. But for the line, each is a mean over a run of sorted rows."""
    order = np.argsort(column)  # gaps sort last
    ordered, weight, target = column[order], sample.row_shares[order], sample.target[order]
    n_known = int(np.searchsorted(ordered, np.nan))
    start, stop = np.searchsorted(ordered, new, "left"), np.searchsorted(ordered, new, "right")
    if isinstance(method, int):
        reach = np.where((stop - start < method) & ~np.isnan(new), method, 0)
        start, stop = np.maximum(start - reach, 0), np.where(reach > 0, np.minimum(stop + reach, n_known), stop)
    else:
        pooled = ~np.isnan(new) & ((start == stop) | (method != LEVELS))
        start, stop = np.where(pooled, 0, start), np.where(pooled, n_known, stop)
    start, stop = np.where(start < stop, start, 0), np.where(start < stop, stop, len(ordered))

    centre = 0.0 if sample.task.classes else sample.mean(sample.target)
    outcomes = sample.task.outcomes(target).reshape(len(target), -1) - centre
    sums = np.zeros((len(ordered) + 1, outcomes.shape[1] + 1))
    np.cumsum(np.column_stack([weight, weight[:, None] * outcomes]), axis=0, out=sums[1:])
    runs = sums[stop] - sums[start]
    means = runs[:, 1:] / np.maximum(runs[:, :1], 1e-14)  # a lighter run is lost in the sums' rounding
    if sample.task.classes:
        return means
    return centre + means[:, 0] + (_slope_term(ordered, target - centre, weight, new) if method == LINE else 0)


def _slope_term(column: np.ndarray, target: np.ndarray, weight: np.ndarray, new: np.ndarray) -> np.ndarray:
    """What a straight line adds to the mean. Unlike neighbours, it follows a copy of the target into a long tail."""
    finite = np.isfinite(column)
    if not finite.any():
        return np.zeros(len(new))
    column, target, weight = column[finite], target[finite], weight[finite]
    with np.errstate(all="ignore"):
        middle = np.average(column, weights=weight)
        term = (new - middle) * (weight * (column - middle) * target).sum() / (weight * (column - middle) ** 2).sum()
    return np.where(np.abs(term) < 1e150, term, 0.0)


def _worded(leaks: list[_Leak], loss: str) -> list[RunWarning]:
    if len(leaks) > MOST_LISTED_APART:
        message = (
            f"{listing([f'“{leak.name}”' for leak in leaks])} may give the target away: each alone removes at least "
            f"{LEAK:.0%} of the constant's {loss} on rows it was not fitted on. If any of them {ADVICE}"
        )
        return [RunWarning("leakage", message, tuple(leak.name for leak in leaks))]
    return [
        RunWarning(
            "leakage",
            f"“{leak.name}” may give the target away: {'whether it is missing' if leak.by_gaps else 'alone it'} "
            f"removes {leak.removed:.0%} of the constant's {loss} on rows it was not fitted on. If it {ADVICE}",
            (leak.name,),
        )
        for leak in leaks
    ]
