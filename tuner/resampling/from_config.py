"""From the config's `split` section to a plan."""

from dataclasses import replace

import numpy as np

from tuner.config import Config
from tuner.errors import TooLittleData, UserError, quoted
from tuner.resampling.drawing import draw_plan, with_origins
from tuner.resampling.plan import PARTS, Plan
from tuner.stats import Sample
from tuner.table import Table


def sample_for(table: Table, config: Config) -> Sample:
    """The table's rows as the plan draws them. A panel is split by time or by group, and the other plays no part."""
    if config.splits_by_time:
        return replace(table.sample, group=None)
    return table.sample if config.split.column is not None else replace(table.sample, time=None)


def plan_for(table: Table, config: Config) -> Plan:
    """The plan that the config asks for, refusing one that leaves a part unusable."""
    split = config.split
    if table.split_column is not None:
        plan = Plan(np.select([table.split_column == name for name in PARTS], range(len(PARTS))))
        _check_column(plan, table, config)
    else:
        whole, validation = sample_for(table, config), 0.0 if split.folds else split.validation
        everything = np.ones(len(table), bool)
        plan = draw_plan(whole, everything, validation, config.test_share, config.seed, split.stratify, split.folds)
        _check_drawn(plan, table, config, validation, config.test_share)
        if whole.time is not None and config.choose_on == "validation" and not split.folds:
            plan = with_origins(plan, whole.time)
    _check_training_rows(plan, table)
    return replace(plan, choose_on=config.choose_on)


def outer_plans(table: Table, config: Config, folds: int, repeats: int) -> list[list[Plan]]:
    """For each repeat and fold, a plan that tests on the fold, and chooses within the rest as the config says."""
    whole, split, everything = sample_for(table, config), config.split, np.ones(len(table), bool)
    validation = split.validation if config.choose_on == "validation" and not split.folds else 0.0

    def within(rows: np.ndarray, seed: int) -> Plan:
        plan = draw_plan(whole, rows, validation, 0.0, seed, split.stratify, split.folds)
        _check_drawn(plan, table, config, validation, 0.0)
        _check_training_rows(plan, table)
        return replace(plan, choose_on=config.choose_on)

    plans = []
    for seed in np.random.SeedSequence(config.seed).generate_state(repeats).tolist():
        outer = draw_plan(whole, everything, 0.0, 0.0, seed, split.stratify, folds).folds
        if len(outer) < folds:
            units = "rows" if table.group is None else "groups"
            raise TooLittleData(
                f"{config.locate('split.outer')} is too many for the {units} of {table.source}. Use fewer."
            )
        plans.append([within(fold.fitted, seed) for fold in outer])
    return plans


def _check_column(plan: Plan, table: Table, config: Config) -> None:
    where = f"{config.locate('split.column')} names {quoted(config.split.column)}, which"
    if not plan.train.any():
        raise UserError(f"{where} marks no row as train.")
    if config.choose_on == "validation" and not plan.validation.any():
        raise UserError(f"{where} marks no row as validation. Mark some, or set tuning.choose_on: oob.")
    if table.group is not None:
        first_rows = np.unique(table.group, return_index=True)[1][table.group]
        for row in np.flatnonzero(plan.part != plan.part[first_rows])[:1]:
            first, other = table.row_numbers[[first_rows[row], row]]
            raise UserError(f"{where} parts rows {first} and {other} of one group. Keep each data.group in one part.")


def _check_drawn(plan: Plan, table: Table, config: Config, validation: float, test: float) -> None:
    units = "distinct times" if plan.is_by_time else "rows" if table.group is None else "groups"
    for name, share, rows in (("validation", validation, plan.validation), ("test", test, plan.test)):
        if share and not rows.any():
            raise TooLittleData(
                f"{config.locate('split.' + name)} of {share:g} holds out no row, as {table.source} has too few "
                f"{units}{' of each class' if plan.strata is not None else ''}. Raise it, or set it to 0."
            )
    if plan.fold is not None and np.count_nonzero(np.unique(plan.fold)) != config.split.folds:
        raise TooLittleData(f"{config.locate('split.folds')} is too many for the {units} of {table.source}. Use fewer.")


def _check_training_rows(plan: Plan, table: Table) -> None:
    counted = np.ones(len(table), bool) if table.weight is None else table.weight > 0
    for train, _ in plan.folds:
        target = table.target[train & counted]
        if len(target) == 0 or (target == target[0]).all():
            raise TooLittleData(
                f"The rows that would train the model ({len(target):,}) hold fewer than two values of "
                f"{quoted(table.target_name)}, so nothing can be learned. Hold out fewer rows, or split another way."
            )
