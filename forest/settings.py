"""What shapes a tree, and which of those settings one pass can vary."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

CRITERIA = ("auto", "gini", "entropy", "squared_error")


class StopRule(NamedTuple):
    """The settings that only decide whether a node splits, so that one tree serves all their values."""

    lsize: int = 1
    depth: int = 0
    variance: float = 0.0


@dataclass(frozen=True)
class Grid:
    """Every pairing of a numvars value with a stop rule."""

    numvars: tuple[int, ...]
    rules: tuple[StopRule, ...] = (StopRule(),)

    def __post_init__(self) -> None:
        if not self.numvars or not self.rules:
            raise ValueError("a grid needs at least one numvars value and one stop rule")
        if any(low >= high for low, high in pairwise((0, *self.numvars))):
            raise ValueError(f"a grid's numvars must be positive and ascending, not {self.numvars}")


@dataclass(frozen=True)
class Settings:
    """With a dataset and a tree's number, these determine the tree."""

    numvars: int
    lsize: int = 1  # a node splits only if it holds at least 2 x lsize draws
    depth: int = 0  # 0 is unlimited
    variance: float = 0.0  # regression: a node under this share of the root's variance does not split
    min_leaf: int = 1  # in draws
    max_leaves: int = 0  # 0 is unlimited
    criterion: str = "auto"
    sample_fraction: float = 1.0
    replace: bool = True
    class_weight: str | tuple[float, ...] | None = None  # or "balanced", or "balanced_subsample"
    combine: str = "average"
    seed: int = 1
    min_split: int = 2  # draws that a node needs to split, beside lsize
    min_weight_fraction_leaf: float = 0.0
    min_gain: float = 0.0  # the least fall in impurity, times the node's share of the tree's weight

    def __post_init__(self) -> None:
        for name, least in (("numvars", 1), ("lsize", 1), ("min_leaf", 1), ("min_split", 2)):
            self._require(name, getattr(self, name) >= least, f"at least {least}")
        for name in ("depth", "variance", "max_leaves", "min_gain"):
            self._require(name, getattr(self, name) >= 0, "at least 0")
        self._require("criterion", self.criterion in CRITERIA, f"one of {', '.join(CRITERIA)}")
        self._require("combine", self.combine in ("average", "vote"), "average or vote")
        self._require("min_weight_fraction_leaf", 0 <= self.min_weight_fraction_leaf <= 0.5, "between 0 and 0.5")
        self._require("sample_fraction", 0 < self.sample_fraction < float("inf"), "above 0")
        self._require("sample_fraction", self.replace or self.sample_fraction <= 1, "at most 1 without replacement")
        if isinstance(self.class_weight, tuple):
            usable = all(0 <= weight < float("inf") for weight in self.class_weight)
        else:
            usable = self.class_weight in (None, "balanced", "balanced_subsample")
        self._require("class_weight", usable, "balanced, balanced_subsample or a weight of at least 0 per class")

    def _require(self, name: str, holds: bool, what: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {what}, not {getattr(self, name)!r}")

    @property
    def grid(self) -> Grid:
        """The grid whose only point is these settings."""
        return Grid((self.numvars,), (StopRule(self.lsize, self.depth, self.variance),))
