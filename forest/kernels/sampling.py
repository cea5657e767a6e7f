"""Which rows a tree is grown on, and with what weights."""

from typing import NamedTuple

from forest.kernels.compile import kernel, routine
from forest.kernels.memory import Pointer, by_reference
from forest.kernels.randomness import BAG, below, derive, tree_key


class Bag(NamedTuple):
    """How rows are drawn, and the current tree's draws. The unit that is drawn is a row, or a group of rows."""

    seed: int
    replace: bool
    n_rows: int
    n_units: int
    n_draws: int
    unit: Pointer  # int32[rows]; n_units for a row that is never drawn
    target: Pointer  # float64[rows]: the class, or the target in units of its scale
    weighted: bool  # if not, a row's weight in a tree is its number of draws
    weight: Pointer  # float64[rows] if weighted
    n_balanced: int  # the number of classes if each tree gives them equal weight, else 0
    class_weights: Pointer  # float64[n_balanced], scratch
    unit_draws: Pointer  # int32[units + 1], scratch
    draws: Pointer  # int32[rows], filled
    samples: Pointer  # float64[rows, 2], filled: the target beside the weight in this tree, to share a cache line


@routine
def draw_bag(bag: Bag, tree: int) -> None:
    key, n_units, unit_draws = tree_key(bag.seed, tree, BAG), bag.n_units, bag.unit_draws
    if bag.replace:
        for unit in range(n_units):
            unit_draws[unit] = 0
        for draw in range(bag.n_draws):
            unit_draws[below(derive(key, draw), n_units)] += 1
    else:
        wanted = bag.n_draws
        for unit in range(n_units):
            taken = below(derive(key, unit), n_units - unit) < wanted
            unit_draws[unit] = taken
            wanted -= taken
    unit_draws[n_units] = 0

    units, target, draws, samples = bag.unit, bag.target, bag.draws, bag.samples
    for row in range(bag.n_rows):
        count = unit_draws[units[row]]
        draws[row] = count
        samples[2 * row] = target[row]
        samples[2 * row + 1] = count * bag.weight[row] if bag.weighted else count

    if bag.n_balanced:
        for label in range(bag.n_balanced):
            bag.class_weights[label] = 0
        for row in range(bag.n_rows):
            if draws[row]:
                bag.class_weights[int(target[row])] += samples[2 * row + 1]
        for row in range(bag.n_rows):
            if draws[row]:
                samples[2 * row + 1] /= bag.class_weights[int(target[row])]


@kernel
def fill_bag(bag: Bag, tree: int) -> None:
    draw_bag(by_reference(bag), tree)
