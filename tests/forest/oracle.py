"""A slow, plain account of what a tree must be, to check the grower against."""

import numpy as np
from scipy.special import rel_entr

from forest import Dataset
from forest.sampling import draw
from forest.trees import level_starts


def random_table(seed, rows, n_classes, *, gaps=False, levels=False, weights=False, counts=False):
    """Columns with two, few, many and skewed values, so with all amounts of ties. A fifth of the rows is held out."""
    rng = np.random.default_rng(seed)
    columns = [
        rng.integers(0, 2, rows),
        rng.integers(0, 7, rows),
        rng.integers(0, 90, rows),
        rng.normal(size=rows),
        rng.normal(size=rows).round(2),
        rng.exponential(size=rows) * (rng.random(rows) < 0.4),
        np.ones(rows),
        rng.integers(0, 12, rows),
        rng.random(rows),
        -rng.exponential(size=rows) * (rng.random(rows) < 0.5),
    ]
    values = np.column_stack(columns).astype(float)
    signal = values[:, 3] + 0.3 * values[:, 1] + values[:, 7] % 3 * 0.5 + rng.standard_t(3, rows)
    target = np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes)) if n_classes else signal
    if counts:
        target = rng.poisson(np.exp(np.clip(signal, -4, 4) - 2))
    if gaps:
        values[rng.random(values.shape) < 0.15] = np.nan
    level_counts = np.full(values.shape[1], -1)
    if levels:
        level_counts[[2, 7]] = 90, 12
    weight = rng.lognormal(size=rows) * (rng.random(rows) < 0.95) if weights else None
    train = np.arange(rows) % 5 > 0
    return Dataset.encode(values, target, level_counts=level_counts, n_classes=n_classes, weight=weight, train=train)


def tree_values(dataset, trees, tree):
    """The table as this tree sees it: levels replaced by their ranks."""
    values, starts = np.array(dataset.values, float), level_starts(dataset.level_counts)
    for column in np.flatnonzero(dataset.level_counts >= 0):
        slots = np.nan_to_num(values[:, column] + 1).astype(int)
        values[:, column] = trees.level_ranks[tree, starts[column] + slots]
    return values


def goes_right(node, values):
    column = values[:, node["column"] // 2]
    return np.where(np.isnan(column), node["column"] % 2 == 1, column > node["cut"])


def leaf_output(nodes, place, n_classes):
    output = np.zeros(n_classes if n_classes > 2 else 1)
    while True:
        output[nodes[place]["column"]] += nodes[place]["cut"]
        place = -nodes[place]["child"]
        if not place:
            return output


def walk(dataset, trees, tree, rows):
    """Yield each node's place, depth and share of `rows`, with the tree's nodes and values."""
    nodes, values = trees.nodes[trees.starts[tree] : trees.starts[tree + 1]], tree_values(dataset, trees, tree)
    waiting = [(0, 0, rows)]
    while waiting:
        place, depth, rows = waiting.pop()
        yield nodes, values, place, depth, rows
        if (child := nodes[place]["child"]) > 0:
            right = goes_right(nodes[place], values[rows])
            waiting += [(child, depth + 1, rows[~right]), (child + 1, depth + 1, rows[right])]


class Splitter:
    """Tries every cut of every column, in float64."""

    def __init__(self, dataset, settings, tree):
        self.settings = settings
        self.draws, self.weight = draw(dataset, settings, tree)
        self.outputs = np.eye(dataset.n_classes)[dataset.target] if dataset.n_classes else dataset.target[:, None]
        self.least_weight = settings.min_weight_fraction_leaf * self.weight.sum()

    def mean(self, rows):
        return np.average(self.outputs[rows], axis=0, weights=self.weight[rows])

    def impurity(self, rows):
        """Times the rows' weight."""
        mean = self.mean(rows)
        if self.settings.criterion == "entropy":
            return -self.weight[rows].sum() * np.sum(mean[mean > 0] * np.log2(mean[mean > 0]))
        if self.settings.criterion == "poisson":
            return self.weight[rows] @ rel_entr(self.outputs[rows, 0], mean)
        return self.weight[rows] @ np.sum((self.outputs[rows] - mean) ** 2, axis=1)

    def gain(self, rows, right):
        return self.impurity(rows) - self.impurity(rows[right]) - self.impurity(rows[~right])

    def best_gain(self, rows, column, sign=0, bounds=(-np.inf, np.inf), slack=0.0):
        """None if no cut is allowed. Under a monotone constraint, the sides' values may be off by `slack`."""
        gains = []
        for missing in (-np.inf, np.inf)[: 1 + np.isnan(column[rows]).any()]:
            values = np.where(np.isnan(column[rows]), missing, column[rows])
            order = np.argsort(values)
            below, above = values[order][:-1], values[order][1:]
            gain, left, right = self.cuts(rows[order])
            if sign:
                obeys = obeys_constraint(left, right, sign, bounds, slack) | np.isinf(below) | np.isinf(above)
                gain = np.where(obeys, gain, np.nan)
            gains += list(gain[below < above])
        return max((gain for gain in gains if not np.isnan(gain)), default=None)

    def cuts(self, rows):
        """For a cut after each row but the last: its gain, NaN if it is not allowed, and each side's value."""
        criterion, mean = self.settings.criterion, self.mean(rows)
        centre = 0 * mean if criterion in ("entropy", "poisson") else mean
        weighted = self.weight[rows, None] * (self.outputs[rows] - centre)
        terms = np.column_stack([self.draws[rows], self.weight[rows], weighted])
        gain, allowed, means = 0, True, []
        for side in (np.cumsum(terms, axis=0)[:-1], np.cumsum(terms[::-1], axis=0)[-2::-1]):
            draws, weight, sums = side[:, 0], side[:, 1:2], side[:, 2:]
            allowed &= (draws >= self.settings.min_leaf) & (weight[:, 0] >= self.least_weight)
            means.append((sums / weight + centre)[:, -1])
            if criterion == "entropy":
                gain = gain + np.sum(rel_entr(sums, weight * mean), axis=1) / np.log(2)
            elif criterion == "poisson":
                gain, allowed = gain + rel_entr(sums, weight * mean)[:, 0], allowed & (sums[:, 0] > 0)
            else:
                gain = gain + np.sum(sums**2 / weight, axis=1)
        return np.where(allowed, gain, np.nan), *means


def obeys_constraint(left, right, sign, bounds, slack):
    inside = (np.minimum(left, right) >= bounds[0] - slack) & (np.maximum(left, right) <= bounds[1] + slack)
    return inside & (sign * (right - left) >= -slack)


def derive(key, *numbers):
    """SplitMix64, from each key to the next."""
    for number in numbers:
        key = (key + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
        key ^= key >> 31
    return key


def random_split(values, bits, is_categorical):
    """The cut that these random bits give a node's values, and which go right. None if they are all alike."""
    missing = np.isnan(values)
    if missing.all() or np.nanmin(values) == np.nanmax(values):
        return (np.inf, missing) if missing.any() and not missing.all() else None
    low, high, share = np.nanmin(values), np.nanmax(values), (bits >> 11) / 2**53
    cut = low + (bits * int(high - low) >> 64) + 0.5 if is_categorical else (1 - share) * low + share * high
    return cut, np.where(missing, bits % 2 == 1, values > cut)
