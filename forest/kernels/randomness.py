"""Random numbers that are functions of a key, so that nothing depends on the order in which work is done."""

import numpy as np

from forest.kernels.compile import inlined, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)
# What a key is used for. A key derives one further key per purpose.
TREES, COLUMN_ORDERS = 0, 1  # from the seed
BAG, ROOT, LEVEL_ORDER = 0, 1, 2  # from a tree's key
FIRST_CUT = 2  # from a node's key, after its two children's: each column's random cut


@inlined
def derive(key: int, number: int) -> int:
    """Output `number` of the SplitMix64 generator that starts at `key`: 64 random bits, and itself a key."""
    bits = np.uint64(key) + np.uint64(number + 1) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def below(bits: int, bound: int) -> int:
    """A whole number under `bound` (at most 2**31), from 64 random bits."""
    high, low = (bits >> 32) & 0xFFFFFFFF, bits & 0xFFFFFFFF
    return (high * bound + ((low * bound) >> 32)) >> 32


@inlined
def tree_key(seed: int, tree: int, purpose: int) -> int:
    return derive(derive(derive(seed, TREES), tree), purpose)


@kernel
def shuffle_columns(seed: int, n_columns: int, orders: np.ndarray) -> None:
    """Fill each row of `orders` with a random order of the columns, repeated to the row's end."""
    for number in range(len(orders)):
        key = derive(derive(seed, COLUMN_ORDERS), number)
        for column in range(n_columns):
            place = below(derive(key, column), column + 1)
            orders[number, column] = orders[number, place]
            orders[number, place] = column
        for place in range(n_columns, orders.shape[1]):
            orders[number, place] = orders[number, place - n_columns]
