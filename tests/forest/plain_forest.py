"""Slow, plain readings of stored trees, and a small table with every kind of column."""

import numpy as np

from forest import Dataset
from forest.trees import level_starts


def mixed_table(n_classes, rows=200, seed=0, plain=False, **options):
    """Columns 0 and 3 carry the signal. Unless `plain`, they have gaps and 3 is a category. A quarter is held out."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 5))
    values[:, 2], values[:, 3] = values[:, 2].round(), random.integers(0, 6, rows)
    target = values[:, 0] + values[:, 3] % 2 + random.normal(size=rows) / 2
    if n_classes:
        target = np.digitize(target, np.quantile(target, np.arange(1, n_classes) / n_classes))
    if not plain:
        values[random.random(rows) < 0.1, 0] = values[random.random(rows) < 0.1, 3] = np.nan
    counts = None if plain else [-1, -1, -1, 6, -1]
    train = np.arange(rows) < 0.75 * rows
    return Dataset.encode(values, target, n_classes=n_classes, level_counts=counts, train=train, **options)


def node_of(trees, tree, index):
    return trees.nodes[trees.starts[tree] + index].item()


def path_of(trees, tree, row):
    path = [0]
    while True:
        cut, column, child = node_of(trees, tree, path[-1])
        if child <= 0:
            return path
        value, levels = row[column // 2], trees.level_counts[column // 2]
        if levels >= 0:
            slot = 0 if np.isnan(value) else 1 + int(np.clip(value, -1, levels))
            value = trees.ranks_of(tree)[level_starts(trees.level_counts)[column // 2] + slot]
        path.append(child + int(column % 2 if np.isnan(value) else value > cut))


def leaf_of(trees, tree, row):
    return path_of(trees, tree, row)[-1]


def leaf_value(trees, tree, index):
    """A mean, or the class shares."""
    value, output, child = node_of(trees, tree, index)
    if trees.n_classes == 0:
        return value
    if trees.n_classes == 2:
        return np.array([1 - value, value])
    return value * np.eye(trees.n_classes)[output] + (leaf_value(trees, tree, -child) if child else 0)
