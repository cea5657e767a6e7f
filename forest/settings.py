"""What shapes a tree, and which of those settings one pass can vary.

A setting is one field of `Settings`, with its range. Kernels get every number and flag as `work.settings.<name>`, and
every choice as a flag `work.settings.<name>_<choice>`. The flags of `_OPTIONAL` are None unless one of them
is set, and code under `if` such a flag is then not compiled. So the grower has two versions, and most jobs need one.
"""

import math
from collections import namedtuple
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, get_args

_LARGEST = 2**31 - 1  # no count in a tree reaches this, so a larger setting means the same
_OPTIONAL = ("splitter_random", "criterion_poisson", "monotone", "unweighted_leaves")


class StopRule(NamedTuple):
    """The settings that only decide whether a node splits, so that one tree serves all their values.

    Parameters
    ----------
    lsize, depth, variance
        Each as in `Settings`, with the same default.
    """

    lsize: int = 1
    depth: int = 0
    variance: float = 0.0


@dataclass(frozen=True)
class Grid:
    """Every pairing of a numvars value with a stop rule: the points that one `sweep` serves.

    Parameters
    ----------
    numvars : tuple of int
        Positive and ascending.
    rules : tuple of StopRule, default=(StopRule(),)
        In any order.
    """

    numvars: tuple[int, ...]
    rules: tuple[StopRule, ...] = (StopRule(),)

    def __post_init__(self) -> None:
        if not self.numvars or not self.rules:
            raise ValueError("a grid needs at least one numvars value and one stop rule")
        if any(low >= high for low, high in pairwise((0, *self.numvars))):
            raise ValueError(f"a grid's numvars must be positive and ascending, not {self.numvars}")


@dataclass(frozen=True)
class _Range:
    """The values that a setting takes."""

    wording: str
    holds: Callable[[Any], bool]
    choices: Mapping[str, str | None] = field(default_factory=dict)  # each with the only task that it suits, if any


def _at_least(least: int) -> _Range:
    return _Range(f"at least {least}", lambda value: value >= least)


def _one_of(**choices: str | None) -> _Range:
    return _Range(f"one of {', '.join(choices)}", lambda value: value in choices, choices)


_FLAG = _Range("True or False", lambda flag: flag in (True, False))


def _is_class_weight(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(0 <= weight < math.inf for weight in value)
    return value in (None, "balanced", "balanced_subsample")


@dataclass(frozen=True)
class Settings:
    """With a dataset and a tree's number, these determine the tree. A row drawn twice counts as two draws.

    Parameters
    ----------
    numvars : int
        How many columns are tried at each node.
    lsize : int, default=1
        A node splits only if it holds at least twice this many draws.
    depth : int, default=0
        The greatest depth of a leaf. 0 is unlimited.
    variance : float, default=0.0
        For regression: a node with less than this share of the root's variance does not split.
    min_leaf : int, default=1
        The fewest draws in a leaf.
    max_leaves : int, default=0
        The most leaves in a tree, which then grows best split first. 0 is unlimited.
    criterion : {"auto", "gini", "entropy", "squared_error", "poisson"}, default="auto"
        The impurity that splits reduce. "auto" is Gini for classes and squared error for a number. "poisson" is half
        the Poisson deviance: it needs a target of at least 0, and makes no child whose targets are all 0.
    sample_fraction : float, default=1.0
        A tree's draws, as a share of the training rows or groups.
    replace : bool, default=True
        Whether they are drawn with replacement.
    class_weight : {"balanced", "balanced_subsample"}, tuple of float or None, default=None
        A weight for each class, or equal total weights over all training rows or within each tree's draws.
    combine : {"average", "vote"}, default="average"
        Whether a leaf gives its class shares, or all to its heaviest class.
    seed : int, default=1
        The source of all randomness.
    min_split : int, default=2
        The draws that a node needs to split, beside `lsize`.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the tree's weight in a leaf.
    min_gain : float, default=0.0
        The least fall in impurity, times the node's share of the tree's weight, for which a node splits.
    splitter : {"best", "random"}, default="best"
        Whether each column that is tried offers its best cut or, as in extra-trees, one random cut.
    monotone : tuple of {1, -1, 0}, default=()
        For each column, whether the prediction may only rise with it, only fall, or is free. With two classes it is
        about the second one's probability. Not for categorical columns or more classes.
    unweighted_leaves : bool, default=False
        Whether `class_weight` shapes only the splits, so that the leaves' shares are those of the rows as they are.
    """

    numvars: Annotated[int, _at_least(1)]
    lsize: Annotated[int, _at_least(1)] = 1
    depth: Annotated[int, _at_least(0)] = 0
    variance: Annotated[float, _at_least(0)] = 0.0
    min_leaf: Annotated[int, _at_least(1)] = 1
    max_leaves: Annotated[int, _at_least(0)] = 0
    criterion: Annotated[
        str,
        _one_of(
            auto=None, gini="classification", entropy="classification", squared_error="regression", poisson="regression"
        ),
    ] = "auto"
    sample_fraction: Annotated[float, _Range("above 0", lambda share: 0 < share < math.inf)] = 1.0
    replace: Annotated[bool, _FLAG] = True
    class_weight: Annotated[
        str | tuple[float, ...] | None,
        _Range("balanced, balanced_subsample or a weight of at least 0 per class", _is_class_weight),
    ] = None
    combine: Annotated[str, _one_of(average=None, vote="classification")] = "average"
    seed: int = 1
    min_split: Annotated[int, _at_least(2)] = 2
    min_weight_fraction_leaf: Annotated[float, _Range("between 0 and 0.5", lambda share: 0 <= share <= 0.5)] = 0.0
    min_gain: Annotated[float, _at_least(0)] = 0.0
    splitter: Annotated[str, _one_of(best=None, random=None)] = "best"
    monotone: Annotated[
        tuple[int, ...], _Range("1, -1 or 0 for each column", lambda signs: set(signs) <= {1, -1, 0})
    ] = ()
    unweighted_leaves: Annotated[bool, _FLAG] = False

    def __post_init__(self) -> None:
        for name, (_, allowed) in _RANGES.items():
            if not allowed.holds(value := getattr(self, name)):
                raise ValueError(f"{name} must be {allowed.wording}, not {value!r}")
        if self.sample_fraction > 1 and not self.replace:
            raise ValueError(f"sample_fraction must be at most 1 without replacement, not {self.sample_fraction!r}")
        if self.unweighted_leaves and self.class_weight in (None, "balanced_subsample"):
            raise ValueError("unweighted_leaves must be False unless class_weight is balanced or a weight per class")

    @property
    def grid(self) -> Grid:
        """The grid whose only point is these settings."""
        return Grid((self.numvars,), (StopRule(*(getattr(self, name) for name in StopRule._fields)),))


_RANGES: dict[str, tuple[Any, ...]] = {each.name: args for each in fields(Settings) if (args := get_args(each.type))}


def check_task(settings: Settings, task: str) -> None:
    """Refuse a choice that does not suit "classification" or "regression"."""
    for name, (_, allowed) in _RANGES.items():
        value = getattr(settings, name)
        if (suited := allowed.choices.get(value)) not in (None, task):
            raise ValueError(f"{name} {value} is for {suited}")


def _scalars(settings: Settings) -> dict[str, Any]:
    """Each in one exact type, so that the kernels compile once. A grid, not the settings, gives what it varies."""
    found: dict[str, Any] = {}
    for name, (kind, allowed) in _RANGES.items():
        value = getattr(settings, name)
        found |= {f"{name}_{choice}": bool(value == choice) for choice in allowed.choices}
        if kind in (int, float, bool) and name not in ("numvars", *StopRule._fields):
            found[name] = kind(min(value, _LARGEST) if kind is int else value)
    found["monotone"] = any(settings.monotone)
    return found if any(found[flag] for flag in _OPTIONAL) else found | dict.fromkeys(_OPTIONAL)


KernelSettings = namedtuple("KernelSettings", _scalars(Settings(1)))  # type: ignore[misc]


def for_kernels(settings: Settings) -> KernelSettings:
    return KernelSettings(**_scalars(settings))
