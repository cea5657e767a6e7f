"""One booster's copy of its rows, as the kernels read them, and the way from their trees back to the table's values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forest.boosting.bins import BinnedTable
from forest.boosting.categories import N_ENCODINGS, Encoder, most_encodings
from forest.boosting.objective import Objective
from forest.boosting.settings import BoostingSettings
from forest.boosting.workspace import padded
from forest.dataset import check_monotone
from forest.kernels.boosting.layout import BoosterRows, Columns
from forest.kernels.nodes import NODE
from forest.trees import Trees, level_starts

_WEIGHT_UNIT = 2**20  # of `BoosterRows.whole_weight`


@dataclass(frozen=True, eq=False)
class BoosterData:
    table: BinnedTable
    objective: Objective
    rows: BoosterRows
    columns: Columns
    table_columns: np.ndarray  # which of the table's each of `columns` is
    level_ranks: np.ndarray  # [encodings * outputs, slots], in the order in which trees take them

    @classmethod
    def of(cls, table: BinnedTable, fit: np.ndarray, scored: np.ndarray, settings: BoostingSettings) -> Self:
        """Every row in `fit` must have some weight."""
        dataset = table.dataset
        fit_weight, scored_weight = (_relative_weights(dataset.weight, rows) for rows in (fit, scored))
        objective = Objective.of(settings.loss, dataset.n_classes, dataset.target[fit], fit_weight)
        index = _laid_out(fit, scored, np.intp, padding=fit[0])
        rows = BoosterRows(
            n_rows=len(index),
            n_fit=len(fit),
            scored_start=padded(len(fit)),
            n_scored=len(scored),
            n_outputs=objective.n_outputs,
            loss=objective.loss,
            target=objective.standardised(dataset.target[index]),
            weight=_laid_out(fit_weight, scored_weight, np.float32),
            whole_weight=_laid_out(np.ceil(fit_weight * _WEIGHT_UNIT), np.zeros(len(scored)), np.int64),
            scores=np.repeat(objective.first_scores[:, np.newaxis], len(index), axis=1),
        )
        encoder = Encoder(rows.target[: len(fit)], fit_weight, rows.n_outputs, settings.seed % 2**63)
        return cls(table, objective, rows, *_columns(table, rows, index, encoder, _signs(table, settings.monotone)))

    def trees(self, binned: np.ndarray, starts: np.ndarray) -> Trees:
        """Stored trees from the kernels' BINNED_NODE records, which begin with the first round's."""
        level_counts, n_outputs = self.table.dataset.level_counts, self.rows.n_outputs
        numbers = np.arange(len(starts) - 1)
        is_split, column = binned["child"] > 0, self.table_columns[binned["column"]]
        last_left, missing_right = np.divmod(binned["cut"], 2)
        cuts = np.where(level_counts[column] >= 0, last_left, self.table.cuts[column, last_left])
        nodes = np.empty(len(binned), NODE)
        nodes["cut"] = np.where(is_split, cuts, binned["value"] * self.objective.unit)
        nodes["column"] = np.where(
            is_split, 2 * column + missing_right, np.repeat(numbers % n_outputs, np.diff(starts))
        )
        nodes["child"] = binned["child"]
        ranks = self.level_ranks[: len(numbers)]
        return Trees.of(nodes, binned["weight"] / _WEIGHT_UNIT, starts, level_counts, ranks, n_outputs)


def fold_bytes(table: BinnedTable, n_fit: int, n_scored: int, n_outputs: int) -> int:
    level_counts = table.dataset.level_counts
    n_bin_rows = int(np.where(level_counts < 0, 1, most_encodings(n_outputs)).sum())
    ranks = 4 * N_ENCODINGS * n_outputs * int(level_starts(level_counts)[-1])
    return (padded(n_fit) + padded(n_scored)) * (n_bin_rows + 8 + 4 + 8 + 8 * n_outputs) + ranks


def _relative_weights(weight: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """With a mean of 1, unless all are 0."""
    if weight is None:
        return np.ones(len(rows))
    if not (own := weight[rows]).any():
        return own
    own /= own.max()  # so that their sum cannot overflow
    return own / own.mean()


def _laid_out(fit: np.ndarray, scored: np.ndarray, dtype: type, padding: int = 0) -> np.ndarray:
    both: np.ndarray = np.full(padded(len(fit)) + padded(len(scored)), padding, dtype)
    both[: len(fit)], both[padded(len(fit)) :][: len(scored)] = fit, scored
    return both


def _signs(table: BinnedTable, monotone: tuple[int, ...]) -> np.ndarray:
    check_monotone(table.dataset, monotone)
    return np.array(monotone or [0] * table.dataset.n_columns, np.float32)


def _columns(
    table: BinnedTable, rows: BoosterRows, index: np.ndarray, encoder: Encoder, signs: np.ndarray
) -> tuple[Columns, np.ndarray, np.ndarray]:
    """The last three fields of a `BoosterData`."""
    dataset, starts = table.dataset, level_starts(table.dataset.level_counts)
    numeric, categorical = np.flatnonzero(dataset.level_counts < 0), np.flatnonzero(dataset.level_counts >= 0)
    n_encodings = N_ENCODINGS if len(categorical) else 1
    bins = np.empty((len(numeric) + len(categorical) * most_encodings(rows.n_outputs), rows.n_rows), np.uint8)
    sources = np.empty((rows.n_outputs, n_encodings, dataset.n_columns), np.int64)
    level_ranks = np.empty((n_encodings, rows.n_outputs, starts[-1]), np.int32)
    n_bins, n_cuts = table.n_bins.copy(), table.n_bins - 2

    for source, column in enumerate(numeric):
        table.bins[column].take(index, out=bins[source], mode="clip")
    sources[:, :, numeric], used = np.arange(len(numeric)), len(numeric)
    n_cuts[numeric] += bins[:used, : rows.n_fit].min(axis=1) == 0  # the cut that parts missing values from the rest
    for column in categorical:
        slots = dataset.codes.matrix[column].take(index).astype(np.intp)
        encodings, serving = encoder.encode(int(column), slots[: rows.n_fit], dataset.codes.sizes[column])
        for source, (ranks, fitting_bins) in enumerate(encodings, used):
            ranks.take(slots, out=bins[source], mode="clip")
            if fitting_bins is not None:
                bins[source, : rows.n_fit] = fitting_bins
        level_ranks[:, :, starts[column] : starts[column + 1]] = np.array([each.ranks for each in encodings])[serving.T]
        highest = int(bins[used : used + len(encodings), : rows.n_fit].max())
        n_bins[column], n_cuts[column] = highest + 1, highest - 1
        sources[:, :, column], used = used + serving, used + len(encodings)

    order = np.argsort(n_bins, kind="stable")
    order = order[n_cuts[order] > 0] if n_cuts.any() else order[:1]
    columns = Columns(
        n_columns=len(order),
        bins=bins[:used],
        n_encodings=n_encodings,
        sources=np.ascontiguousarray(sources[:, :, order]),
        n_bins=n_bins[order],
        n_cuts=n_cuts[order],
        monotone=signs[order],
    )
    return columns, order, level_ranks.reshape(n_encodings * rows.n_outputs, starts[-1])
