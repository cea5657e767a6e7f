"""Each tree's bag: the rows that it is grown on.

Rows, or whole groups, are drawn evenly whatever their weights, so that heavy rows are out of bag as often as any.
"""

from typing import NamedTuple

import numpy as np

from forest.dataset import Dataset
from forest.kernels.sampling import Bag, fill_bag
from forest.settings import Settings

MAX_DRAWS = 2**28  # a node adds up its draws in 32 bits
_LIGHTEST = 1e-100


class Population(NamedTuple):
    """What the bags of all trees share."""

    rows: np.ndarray  # int32: the training rows with any weight, by class
    unit: np.ndarray
    n_units: int
    target: np.ndarray
    weight: np.ndarray | None
    class_weights: np.ndarray  # the factors that `weight` includes


def population(dataset: Dataset, settings: Settings) -> Population:
    if settings.class_weight not in dataset.bags:
        dataset.bags[settings.class_weight] = _population(dataset, settings.class_weight)
    return dataset.bags[settings.class_weight]


def _population(dataset: Dataset, class_weight: str | tuple[float, ...] | None) -> Population:
    weight = np.where(dataset.train, 1.0 if dataset.weight is None else dataset.weight, 0.0)
    weight = np.ldexp(weight, 1 - np.frexp(weight.max())[1])  # a power of two changes no ratio, and averts overflow
    class_weights = np.ones(dataset.n_classes)
    if class_weight is not None:
        class_weights = _class_weights(dataset, class_weight, weight)
        weight *= class_weights[dataset.target]
    rows = np.flatnonzero(weight)
    if len(rows) == 0:
        raise ValueError("every training row has a weight of zero")
    units = np.arange(len(rows)) if dataset.group is None else np.unique(dataset.group[rows], return_inverse=True)[1]
    n_units = int(units.max()) + 1
    unit = np.full(dataset.n_rows, n_units, np.int32)
    unit[rows] = units
    if dataset.n_classes:
        labels = dataset.target[rows].astype(np.min_scalar_type(dataset.n_classes))  # narrow types sort by radix
        rows = rows[np.argsort(labels, kind="stable")]
    target = np.where(dataset.train, dataset.target, 0) / dataset.target_range.scale
    even = weight[rows].min() == weight.max() and class_weight != "balanced_subsample"
    weight, class_weights = np.maximum(weight, _LIGHTEST), np.maximum(class_weights, _LIGHTEST)
    return Population(rows.astype(np.int32), unit, n_units, target, None if even else weight, class_weights)


def _class_weights(dataset: Dataset, class_weight: str | tuple[float, ...], weight: np.ndarray) -> np.ndarray:
    if not dataset.n_classes:
        raise ValueError("class_weight is for classification")
    if class_weight == "balanced_subsample":
        return np.ones(dataset.n_classes)
    if class_weight == "balanced":
        totals = np.bincount(dataset.target, weight, dataset.n_classes)
        return np.divide(totals[totals > 0].min(), totals, out=np.zeros(len(totals)), where=totals > 0)
    if len(class_weight) != dataset.n_classes:
        raise ValueError(f"class_weight has {len(class_weight)} weights for {dataset.n_classes} classes")
    weights = np.array(class_weight, np.float64)
    return np.ldexp(weights, 1 - np.frexp(weights.max())[1])


def kernel_seed(seed: int) -> int:
    """Any whole number as a signed 64-bit one."""
    return (int(seed) + 2**63) % 2**64 - 2**63


def new_bag(dataset: Dataset, settings: Settings) -> Bag:
    """A bag for one thread to fill, tree after tree."""
    shared = population(dataset, settings)
    if len(shared.rows) * max(settings.sample_fraction, 1) > MAX_DRAWS:
        raise ValueError(f"a tree may have {MAX_DRAWS:,} draws: use fewer rows or a lower sample_fraction")
    n_balanced = dataset.n_classes if settings.class_weight == "balanced_subsample" else 0
    return Bag(
        seed=kernel_seed(settings.seed),
        replace=bool(settings.replace),
        n_rows=dataset.n_rows,
        n_units=shared.n_units,
        n_draws=max(round(settings.sample_fraction * shared.n_units), 1),
        unit=shared.unit,
        target=shared.target,
        weighted=shared.weight is not None,
        weight=np.empty(0) if shared.weight is None else shared.weight,
        n_balanced=n_balanced,
        class_weights=np.empty(n_balanced),
        unit_draws=np.empty(shared.n_units + 1, np.int32),
        draws=np.empty(dataset.n_rows, np.int32),
        samples=np.empty((dataset.n_rows, 2)),
    )


def draw(dataset: Dataset, settings: Settings, tree: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's draws in one tree, and its weight there, up to a common factor."""
    bag = new_bag(dataset, settings)
    fill_bag(bag, int(tree))
    return bag.draws, bag.samples[:, 1]


def leaf_draw(dataset: Dataset, settings: Settings, tree: int) -> tuple[np.ndarray, np.ndarray]:
    """The same, with the weights that the leaves go by."""
    draws, weights = draw(dataset, settings, tree)
    if settings.unweighted_leaves:
        weights = weights / population(dataset, settings).class_weights[dataset.target]
    return draws, weights


def in_bag(dataset: Dataset, settings: Settings, tree: int) -> np.ndarray:
    """How often each row was drawn for one tree.

    Parameters
    ----------
    dataset : Dataset
        The rows that the trees were grown on.
    settings : Settings
        The settings that they were grown with.
    tree : int
        The tree's number.

    Returns
    -------
    ndarray of int32, shape (rows,)
        0 for a row that is out of bag or held out.
    """
    return draw(dataset, settings, tree)[0]
