"""Gradient boosting as the textbook gives it: slow, in float64, on raw values. And tables to try it on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from forest import BinnedTable, Dataset

TASKS = {"squared_error": 0, "poisson": 0, "two": 2, "many": 4}


def random_table(task, rows=600, *, columns=5, gaps=False, weights=False, levels=(), distinct=40, seed=0, train=None):
    """Numeric columns of few enough values for each to have a bin, then categorical ones of these many levels."""
    random = np.random.default_rng(seed)
    numbers = random.integers(distinct, size=(rows, columns)) * (4 / distinct) - 2
    signal = numbers[:, 0] + np.sin(2 * numbers[:, 1]) + numbers[:, 2] * numbers[:, 3] / 2
    codes = [random.integers(count, size=rows) for count in levels]
    for count, own in zip(levels, codes, strict=True):
        signal += random.standard_normal(count)[own]
    values = np.column_stack([numbers, *codes])
    if gaps:
        values[random.random(values.shape) < 0.1] = np.nan
        signal += np.isnan(values[:, 1])
    target = signal + random.standard_normal(rows)
    if task == "poisson":
        target = random.poisson(3 * np.exp(signal / 3))
    elif n_classes := TASKS[task]:
        target = np.searchsorted(np.quantile(target, np.arange(1, n_classes) / n_classes), target)
    dataset = Dataset.encode(
        values,
        target,
        level_counts=[-1] * columns + list(levels),
        n_classes=TASKS[task],
        weight=random.uniform(0.2, 3, rows) if weights else None,
        train=train,
    )
    return BinnedTable.of(dataset)


@dataclass
class Leaf:
    rows: np.ndarray
    depth: int = 0
    low: float = -np.inf
    high: float = np.inf


class PlainTree:
    def __init__(self, values, gradient, hessian, settings):
        self.values, self.gradient, self.hessian, self.settings = values, gradient, hessian, settings
        self.leaves = [Leaf(np.arange(len(values)))]
        self.cuts = [
            (column, cut, missing_left)
            for column in range(values.shape[1])
            for missing_left in (True, False)
            for cut in np.unique(values[~np.isnan(values[:, column]), column])
        ]
        (self.grow_by_level if settings.symmetric else self.grow_by_leaf)()

    def value(self, leaf, rows):
        return np.clip(-self.gradient[rows].sum() / (self.hessian[rows].sum() + self.settings.l2), leaf.low, leaf.high)

    def score(self, leaf, rows):
        value = self.value(leaf, rows)
        return -2 * self.gradient[rows].sum() * value - (self.hessian[rows].sum() + self.settings.l2) * value**2

    def sides(self, leaf, cut):
        column, threshold, missing_left = cut
        cells = self.values[leaf.rows, column]
        left = np.where(np.isnan(cells), missing_left, cells <= threshold)
        return leaf.rows[left], leaf.rows[~left]

    def sign(self, cut):
        return self.settings.monotone[cut[0]] if self.settings.monotone else 0

    def gain(self, leaf, cut):
        left, right = self.sides(leaf, cut)
        settings, row_hessian = self.settings, self.hessian[leaf.rows].mean()
        if (
            len(leaf.rows) < 2 * settings.min_leaf
            or leaf.depth >= (settings.depth or np.inf)
            or min(self.hessian[left].sum(), self.hessian[right].sum()) <= (settings.min_leaf - 0.5) * row_hessian
            or self.sign(cut) * (self.value(leaf, right) - self.value(leaf, left)) < 0
        ):
            return 0
        return max(self.score(leaf, left) + self.score(leaf, right) - self.score(leaf, leaf.rows) - 1e-9, 0)

    def split(self, leaf, cut):
        left, right = (Leaf(rows, leaf.depth + 1, leaf.low, leaf.high) for rows in self.sides(leaf, cut))
        middle = (self.value(leaf, left.rows) + self.value(leaf, right.rows)) / 2
        if self.sign(cut) > 0:
            left.high = right.low = middle
        if self.sign(cut) < 0:
            left.low = right.high = middle
        self.leaves = [*(other for other in self.leaves if other is not leaf), left, right]

    def grow_by_leaf(self):
        best = {}
        while len(self.leaves) < self.settings.leaves:
            for leaf in self.leaves:
                if (key := leaf.rows.tobytes()) not in best:
                    best[key] = max(((self.gain(leaf, cut), cut) for cut in self.cuts), key=lambda pair: pair[0])
            leaf = max(self.leaves, key=lambda leaf: best[leaf.rows.tobytes()][0])
            gain, cut = best[leaf.rows.tobytes()]
            if gain == 0:
                return
            self.split(leaf, cut)

    def grow_by_level(self):
        for _ in range(int(np.log2(self.settings.leaves))):
            cut = max(self.cuts, key=lambda cut: sum(self.gain(leaf, cut) for leaf in self.leaves))
            for leaf in self.leaves:
                if self.gain(leaf, cut) > 0:
                    self.split(leaf, cut)


def plain_scores(dataset, settings, rounds):
    """The raw scores[rows, outputs] of a fit to all rows."""
    target, n_classes = dataset.target[:, np.newaxis], dataset.n_classes
    weight = np.ones((len(target), 1)) if dataset.weight is None else dataset.weight[:, np.newaxis]
    weight = weight / weight.mean()
    if n_classes > 2:
        target = np.eye(n_classes)[dataset.target]
    mean = (weight * target).mean(axis=0)
    if settings.loss == "poisson":
        base, weight = np.log(mean), weight / mean
    else:
        base = np.log(mean / (1 - mean)) if n_classes == 2 else np.log(mean) if n_classes else mean
    scores = np.tile(base, (len(target), 1))
    for _ in range(rounds):
        if n_classes:
            predicted = expit(scores) if n_classes == 2 else softmax(scores, axis=1)
            variance = predicted * (1 - predicted)
        elif settings.loss == "poisson":
            predicted = variance = np.exp(scores)
        else:
            predicted, variance = scores.copy(), np.ones_like(scores)
        gradients, hessians = weight * (predicted - target), weight * variance
        for output in range(scores.shape[1]):
            tree = PlainTree(dataset.values, gradients[:, output], hessians[:, output], settings)
            for leaf in tree.leaves:
                scores[leaf.rows, output] += settings.learning_rate * tree.value(leaf, leaf.rows)
    return scores
