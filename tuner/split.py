"""Which rows train the forest, which are held out, and how the training rows fall into folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuner.config import Config
from tuner.errors import UserError, quoted
from tuner.table import Table

PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    part: np.ndarray  # each row's index into PARTS
    fold: np.ndarray | None = None  # from 1; 0 for a row that no fold is validated on
    strata: np.ndarray | None = None  # each row's class, or its group's commonest, where the split is stratified
    is_by_time: bool = False

    @cached_property
    def train(self) -> np.ndarray:
        return self.part == 0

    @cached_property
    def validation(self) -> np.ndarray:
        return self.part == 1

    @cached_property
    def test(self) -> np.ndarray:
        return self.part == 2

    def scored_parts(self) -> dict[str, np.ndarray]:
        """The masks that a finished model is scored on, the least used by the search last."""
        parts = {"oob": self.train, "validation": self.validation, "test": self.test}
        return {name: rows for name, rows in parts.items() if rows.any()}

    def rotations(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The training and validation masks of each fold, or the one pair. By time, a fold trains only on its past."""
        if self.fold is None:
            return [(self.train, self.validation)]
        return [
            (self.train & (self.fold < number if self.is_by_time else self.fold != number), self.fold == number)
            for number in range(1, int(self.fold.max()) + 1)
        ]


def split_rows(table: Table, config: Config) -> Split:
    """Split as the config says, refusing a split that leaves a part unusable."""
    if table.split_column is not None:
        split = Split(np.select([table.split_column == name for name in PARTS], range(len(PARTS))))
        _check_column(split, table, config)
    else:
        validation = 0.0 if config.split.folds else config.split.validation
        split = draw_split(table, config, np.ones(len(table), bool), validation, config.test_share, config.split.folds)
        _check_drawn(split, table, config, validation)
    _check_training_rows(split, table)
    return split


def draw_split(
    table: Table, config: Config, rows: np.ndarray, validation: float, test: float, folds: int | None = None
) -> Split:
    """Split the rows of this mask, groups whole. Any other row counts as a test row."""
    group = np.arange(len(table)) if table.group is None else table.group
    strata = None
    if table.time is not None:
        unit = _time_steps(table.time, group)
        order = np.arange(unit.max() + 1)
    else:
        unit = group
        order = np.random.default_rng([config.seed, int(rows.sum())]).permutation(unit.max() + 1)
        if table.classes and config.split.stratify:
            strata = _commonest_class(table.target, unit, len(table.classes))
            order = order[np.argsort(strata[order], kind="stable")]
    sizes = np.bincount(unit[rows], minlength=len(order))
    order = order[sizes[order] > 0]

    place = _place_in_stratum(sizes[order], np.zeros(len(order), int) if strata is None else strata[order])
    part = np.full(len(sizes), 2)
    part[order] = np.digitize(place, [1 - validation - test, 1 - test])
    fold = None
    if folds:
        pool, fold = order[part[order] == 0], np.zeros(len(sizes), int)
        if table.time is None:
            fold[pool] = np.arange(len(pool)) % folds + 1  # dealt in turn, so each stratum is shared evenly
        else:  # the earliest block only trains
            fold[pool] = _place_in_stratum(sizes[pool], np.zeros(len(pool), int)) * (folds + 1)
    return Split(
        np.where(rows, part[unit], 2),
        None if fold is None else fold[unit],
        None if strata is None else strata[unit],
        is_by_time=table.time is not None,
    )


def _time_steps(time: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Number the distinct times in order. Rows of one time stay together, and a group goes by its latest row."""
    latest = np.zeros(group.max() + 1, np.int64)
    np.maximum.at(latest, group, np.unique(time, return_inverse=True)[1])
    return latest[group]


def _commonest_class(target: np.ndarray, unit: np.ndarray, n_classes: int) -> np.ndarray:
    pairs, counts = np.unique(unit.astype(np.int64) * n_classes + target, return_counts=True)
    units, classes = np.divmod(pairs, n_classes)
    order = np.lexsort((-counts, units))
    firsts = order[np.unique(units[order], return_index=True)[1]]
    commonest = np.zeros(unit.max() + 1, np.int64)
    commonest[units[firsts]] = classes[firsts]
    return commonest


def _place_in_stratum(sizes: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """How far through its stratum's rows each unit's middle lies. The first is at 0, so every stratum trains."""
    totals = np.bincount(strata, sizes)
    before = np.cumsum(sizes) - sizes - (np.cumsum(totals) - totals)[strata]
    return np.where(before == 0, 0.0, (before + sizes / 2) / totals[strata])


def _check_column(split: Split, table: Table, config: Config) -> None:
    where = f"{config.locate('split.column')} names {quoted(config.split.column)}, which"
    if not split.train.any():
        raise UserError(f"{where} marks no row as train.")
    if config.choose_on == "validation" and not split.validation.any():
        raise UserError(f"{where} marks no row as validation. Mark some, or set tuning.choose_on: oob.")
    if table.group is not None:
        first_rows = np.unique(table.group, return_index=True)[1][table.group]
        for row in np.flatnonzero(split.part != split.part[first_rows])[:1]:
            first, other = table.row_numbers[[first_rows[row], row]]
            raise UserError(f"{where} parts rows {first} and {other} of one group. Keep each data.group in one part.")


def _check_drawn(split: Split, table: Table, config: Config, validation: float) -> None:
    units = "distinct times" if split.is_by_time else "rows" if table.group is None else "groups"
    for name, share, rows in (("validation", validation, split.validation), ("test", config.test_share, split.test)):
        if share and not rows.any():
            raise UserError(
                f"{config.locate('split.' + name)} of {share:g} holds out no row, as {table.source} has too few "
                f"{units}{' of each class' if split.strata is not None else ''}. Raise it, or set it to 0."
            )
    if split.fold is not None and np.count_nonzero(np.unique(split.fold)) != config.split.folds:
        raise UserError(f"{config.locate('split.folds')} is too many for the {units} of {table.source}. Use fewer.")


def _check_training_rows(split: Split, table: Table) -> None:
    counted = np.ones(len(table), bool) if table.weight is None else table.weight > 0
    for train, _ in split.rotations():
        target = table.target[train & counted]
        if len(target) == 0 or (target == target[0]).all():
            raise UserError(
                f"The rows that would train the forest ({len(target):,}) hold fewer than two values of "
                f"{quoted(table.target_name)}, so nothing can be learned. Hold out fewer rows, or split another way."
            )
