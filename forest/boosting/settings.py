"""What shapes a booster's trees."""

from dataclasses import dataclass
from math import inf

LOSSES = ("auto", "squared_error", "log_loss", "poisson")


@dataclass(frozen=True)
class BoostingSettings:
    """With the rows to fit, these determine every round. The number of rounds is given to `Booster.advance`.

    Parameters
    ----------
    learning_rate : float, default=0.1
        The share of each tree's step that is taken.
    leaves : int, default=31
        The most leaves in a tree.
    depth : int, default=0
        The most splits above a leaf. 0 is unlimited.
    min_leaf : int, default=20
        The fewest sampled rows in a leaf. They are reckoned from the leaf's share of its parent's hessian, so a row
        of twice the weight, or whose prediction implies twice the variance, counts twice.
    column_fraction : float, default=1.0
        The share of the columns that each tree draws.
    sample_fraction : float, default=1.0
        Each row's chance of taking part in a round.
    l2 : float, default=0.0
        Added to each leaf's hessian. Weights are scaled to a mean of 1, and so is a Poisson target.
    random_cuts : bool, default=False
        Try one random cut in each column, as extra-trees do, and not all of them.
    symmetric : bool, default=False
        Grow level by level with one cut for all leaves, and not best leaf first.
    score_noise : float, default=0.0
        Blurs the choice among columns, so that trees differ more. At 1, the root of each column's best gain gets noise
        about as large as the root of what a useless cut gains by chance.
    loss : {"auto", "squared_error", "log_loss", "poisson"}, default="auto"
        By default, log loss for classes and squared error for a number.
    monotone : tuple of {1, -1, 0}, default=()
        For each column, whether the prediction may only rise with it, only fall, or do either. Empty for none.
    seed : int, default=1
        For the draws of rows, columns, cuts and the orders in which categories are encoded.
    """

    learning_rate: float = 0.1
    leaves: int = 31
    depth: int = 0
    min_leaf: int = 20
    column_fraction: float = 1.0
    sample_fraction: float = 1.0
    l2: float = 0.0
    random_cuts: bool = False
    symmetric: bool = False
    score_noise: float = 0.0
    loss: str = "auto"
    monotone: tuple[int, ...] = ()
    seed: int = 1

    def __post_init__(self) -> None:
        for name, least in (("leaves", 2), ("min_leaf", 1), ("depth", 0), ("l2", 0), ("score_noise", 0)):
            self._require(name, least <= getattr(self, name) < inf, f"at least {least}")
        for name in ("column_fraction", "sample_fraction"):
            self._require(name, 0 < getattr(self, name) <= 1, "above 0 and at most 1")
        self._require("learning_rate", 0 < self.learning_rate < inf, "above 0")
        self._require("loss", self.loss in LOSSES, f"one of {', '.join(LOSSES)}")
        self._require("monotone", set(self.monotone) <= {-1, 0, 1}, "1, -1 or 0 for each column")
        self._require("symmetric", not (self.symmetric and self.random_cuts), "False with random_cuts")

    def _require(self, name: str, holds: bool, what: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {what}, not {getattr(self, name)!r}")
