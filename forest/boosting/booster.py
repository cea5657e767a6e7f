"""Gradient boosting on some rows of a table, a few rounds at a time."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from forest.boosting.bins import BinnedTable
from forest.boosting.fold import BoosterData, fold_bytes
from forest.boosting.settings import BoostingSettings
from forest.boosting.workspace import new_scratch, padded, rules_of, scratch_bytes
from forest.kernels.boosting.layout import BINNED_NODE, BLOCK, MAX_BINS, BoosterWork, Results
from forest.kernels.boosting.rounds import boost
from forest.members import BoostedMember, inverse_link
from forest.threads import StopFlag, Stopped, in_order
from forest.trees import output_count

_NODES_PER_CALL = 2**20  # bounds the room that a kernel is given for its trees
_CELLS_FOR_A_THREAD = 2**17  # with fewer for each, threads mostly wait for one another
_SETUP_BYTES = 112  # for each row, while a `BoosterData` is made
_HELPER_NAP = 0.001  # seconds


class Booster:
    """A fit that can be advanced, scored and resumed.

    Its trees depend only on the table's bins, the rows to fit and the settings: not on the rows to score, on the
    number of threads, or on how the rounds were divided among calls. It can be pickled, with its table.

    Parameters
    ----------
    table : BinnedTable
        It is only read, so any number of boosters can share it.
    fit_rows, scored_rows : array-like of int or bool
        Indices into the table, or masks. Scored rows take no part in the fit, and there need be none.
    settings : BoostingSettings
        What shapes the trees.

    Attributes
    ----------
    fit_rows, scored_rows : ndarray of int
        The indices. Rows of no weight are left out of the first.
    """

    def __init__(self, table: BinnedTable, fit_rows: Any, scored_rows: Any, settings: BoostingSettings) -> None:
        dataset = table.dataset
        fit, scored = _indices(fit_rows, dataset.n_rows), _indices(scored_rows, dataset.n_rows)
        if dataset.weight is not None:
            fit = fit[dataset.weight[fit] > 0]
        if len(fit) == 0:
            raise ValueError("there are no rows to fit, or all their weights are zero")
        self.table, self.fit_rows, self.scored_rows, self.settings = table, fit, scored, settings
        self._fold = fold = BoosterData.of(table, fit, scored, settings)
        self._rules = rules_of(settings, len(fit), fold.columns.n_columns, fold.objective.max_step)
        self._nodes, self._sizes = [np.zeros(0, BINNED_NODE)], np.zeros(0, np.int64)
        self._loss_sums = np.zeros((0, 2))  # before and after each round, once a kernel has run

    @property
    def rounds(self) -> int:
        """How many rounds are done."""
        return len(self._sizes) // self._fold.rows.n_outputs

    @property
    def losses(self) -> np.ndarray:
        """The scored rows' weighted mean loss after 0, 1, ... `rounds` rounds, to about six digits.

        It is the log loss, the squared error or the Poisson deviance, and NaN if those rows have no weight.
        """
        return self._mean_losses()[:, 0]

    @property
    def squared_errors(self) -> np.ndarray:
        """Likewise the squared error of their predictions, which for classes is the Brier score."""
        return self._mean_losses()[:, 1]

    def raw_scores(self) -> np.ndarray:
        """The scored rows' current scores before the link, of shape (rows, outputs)."""
        rows = self._fold.rows
        return self._fold.objective.raw(rows.scores[:, rows.scored_start : rows.scored_start + rows.n_scored].T)

    def predictions(self) -> np.ndarray:
        """The scored rows' current numbers, or probabilities of shape (rows, classes)."""
        return inverse_link(self._fold.objective.link, self.raw_scores())

    def advance(self, rounds: int, stop: StopFlag | None = None, threads: int = 1) -> None:
        """Do more rounds, without holding the GIL.

        Parameters
        ----------
        rounds : int
            How many. Each grows one tree, or one for each of more than two classes.
        stop : StopFlag, optional
            It is looked at before each round.
        threads : int, default=1
            The most to use. A small table takes fewer, and several boosters are best given one each.

        Raises
        ------
        Stopped
            If `stop` was set. The rounds done by then are kept, and the booster can go on.
        """
        if rounds < 0:
            raise ValueError(f"rounds must be at least 0, not {rounds!r}")
        end, threads = self.rounds + int(rounds), _useful_threads(threads, len(self.fit_rows), self._rules.n_chosen)
        step = max(_NODES_PER_CALL // (2 * self._rules.leaves * self._fold.rows.n_outputs), 1)
        while self.rounds < end:
            self._run(min(step, end - self.rounds), stop or StopFlag(), threads)
            if self.rounds < end and stop is not None and stop.is_set():
                raise Stopped

    def member(self, rounds: int | None = None, weight: float = 1.0) -> BoostedMember:
        """The model of the first rounds.

        Parameters
        ----------
        rounds : int, optional
            From 1 to the number done, which is the default.
        weight : float, default=1.0
            The member's share of a `Model`.

        Returns
        -------
        BoostedMember
        """
        rounds = self.rounds if rounds is None else rounds
        if not 1 <= rounds <= self.rounds:
            raise ValueError(f"a member needs from 1 to the {self.rounds} rounds that are done, not {rounds!r}")
        objective = self._fold.objective
        starts = np.append(0, np.cumsum(self._sizes[: rounds * objective.n_outputs]))
        trees = self._fold.trees(self._all_nodes()[: starts[-1]], starts)
        return BoostedMember(trees, base=objective.raw(objective.first_scores), link=objective.link, weight=weight)

    def arrays(self) -> dict[str, np.ndarray]:
        """The progress so far, without the table, for a checkpoint or another machine. See `restore`."""
        scores = self._fold.rows.scores.copy()
        return {"nodes": self._all_nodes(), "sizes": self._sizes, "loss_sums": self._loss_sums, "scores": scores}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take up the progress of a booster of the same table, rows and settings.

        Parameters
        ----------
        arrays : mapping of str to ndarray
            What its `arrays` gave. They are not checked, so this is not for files from elsewhere.
        """
        self._fold.rows.scores[:] = arrays["scores"]
        self._nodes, self._sizes, self._loss_sums = [arrays["nodes"]], arrays["sizes"], arrays["loss_sums"]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the copy of the rows, which is quick to make again."""
        return type(self), (self.table, self.fit_rows, self.scored_rows, self.settings), self.arrays()

    __setstate__ = restore

    def _all_nodes(self) -> np.ndarray:
        return np.concatenate([part.view(np.uint8) for part in self._nodes]).view(BINNED_NODE)  # records copy slowly

    def _mean_losses(self) -> np.ndarray:
        if len(self._loss_sums) == 0:
            self._run(0, StopFlag(), threads=1)
        rows = self._fold.rows
        has_weight = rows.weight[rows.scored_start :].any()
        return self._fold.objective.in_own_units(self._loss_sums / (rows.n_scored if has_weight else np.nan))

    def _run(self, rounds: int, stop: StopFlag, threads: int) -> None:
        rows, columns, first = self._fold.rows, self._fold.columns, self.rounds
        n_trees = rounds * rows.n_outputs
        nodes, starts = np.zeros(2 * self._rules.leaves * n_trees, BINNED_NODE), np.zeros(n_trees + 1, np.int64)
        results = Results(nodes, starts, np.zeros((rounds + 1, 2)))
        scratch = new_scratch(self._rules, columns.n_bins, rows.n_fit, rows.n_scored, rows.n_outputs, threads)
        work, finished = BoosterWork(rows, columns, self._rules, scratch, results, stop.word), threading.Event()

        def lead() -> None:
            try:
                done = boost(work, first, rounds, 0)
            finally:
                finished.set()
            self._nodes.append(nodes[: starts[done * rows.n_outputs]].view(np.uint8).copy().view(BINNED_NODE))
            self._sizes = np.append(self._sizes, np.diff(starts[: done * rows.n_outputs + 1]))
            self._loss_sums = np.concatenate([self._loss_sums[:first], results.losses[: done + 1]])

        def take_part(thread: int) -> None:
            if thread == 0:
                return lead()
            while not finished.is_set():
                boost(work, first, rounds, thread)
                finished.wait(_HELPER_NAP)

        # Python can interrupt the main thread only between kernels, so there the kernel runs on another.
        interruptible = threads > 1 or threading.current_thread() is threading.main_thread()
        list(in_order(take_part, range(threads), threads, stop if interruptible else None))


def booster_bytes(
    table: BinnedTable, n_fit: int, n_scored: int, settings: BoostingSettings, rounds: int, threads: int = 1
) -> tuple[int, int]:
    """Upper estimates of a booster's memory, beside its table's.

    Parameters
    ----------
    table : BinnedTable
        Its table.
    n_fit, n_scored : int
        How many rows it fits and scores.
    settings : BoostingSettings
        Its settings.
    rounds : int
        How many it will do in all.
    threads : int, default=1
        As for `Booster.advance`.

    Returns
    -------
    kept : int
        The bytes that it holds between calls, after those rounds.
    working : int
        The further bytes while it is made or advances.
    """
    dataset = table.dataset
    n_outputs, rules = output_count(dataset.n_classes), rules_of(settings, n_fit, dataset.n_columns)
    n_bins = np.sort(np.where(dataset.level_counts < 0, table.n_bins, np.minimum(dataset.codes.sizes + 1, MAX_BINS)))
    nodes = 2 * rules.leaves * n_outputs * rounds
    kept = fold_bytes(table, n_fit, n_scored, n_outputs) + 8 * (n_fit + n_scored) + nodes * BINNED_NODE.itemsize
    working = scratch_bytes(rules, n_bins, n_fit, n_scored, n_outputs, _useful_threads(threads, n_fit, rules.n_chosen))
    return kept, max(working + min(nodes, _NODES_PER_CALL) * BINNED_NODE.itemsize, _SETUP_BYTES * (n_fit + n_scored))


def _useful_threads(threads: int, n_fit: int, n_columns: int) -> int:
    return max(min(threads, n_fit * n_columns // _CELLS_FOR_A_THREAD, padded(n_fit) // BLOCK), 1)


def _indices(rows: Any, n_rows: int) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (len(rows) and not (rows.dtype.kind in "iu" and rows.min() >= 0 and rows.max() < n_rows)):
        raise ValueError(f"rows must be given as indices under {n_rows}, or as a mask of that length")
    return rows.astype(np.intp)
