"""What the speed benchmark fits. Tree counts are chosen so that a peer needs a few seconds a case."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from benchmarks import tables
from benchmarks.portable.forests import Data, new_forest

load_table = lru_cache(maxsize=1)(tables.load)


@dataclass(frozen=True)
class Case:
    table: str
    numvars: str = "sqrt"  # "1", "sqrt" or "p"
    min_leaf: int = 1
    trees: int = 100
    rows: int | None = None  # training rows; half of the table by default
    slow_peer_trees: int | None = None  # scikit-learn grows this many, and its times are scaled up to `trees`

    @property
    def name(self) -> str:
        rows = f"-{self.rows}" if self.rows else ""
        return f"{self.table}{rows}/{self.numvars}/{self.min_leaf}"

    def data(self) -> Data:
        table = load_table(self.table)
        train, held = table.split(train_rows=self.rows)
        values, held = table.plain_matrix(), held[:100_000]
        return Data(values[train], table.target[train], values[held], table.target[held], table.n_classes)

    def parameters(self, library: str, threads: int) -> dict[str, Any]:
        return {
            "n_estimators": (library == "scikit-learn" and self.slow_peer_trees) or self.trees,
            "max_features": {"1": 1, "sqrt": "sqrt", "p": None}[self.numvars],
            "min_samples_leaf": self.min_leaf,
            "n_jobs": threads,
        }

    def our_forest(self, n_classes: int, threads: int, **overrides: Any) -> Any:
        return new_forest("ours", n_classes, **self.parameters("ours", threads) | overrides)


FITS = (
    Case("breast_cancer", rows=500, trees=500),
    Case("credit", "1"),
    Case("credit"),
    Case("credit", min_leaf=5),
    Case("credit", "p", slow_peer_trees=30),
    Case("news", "1"),
    Case("news"),
    Case("news", "p", min_leaf=5, trees=40, slow_peer_trees=8),
    Case("letter"),
    Case("letter", "p", min_leaf=5),
    Case("adult"),
    Case("wine", "p"),
    Case("flights"),
    Case("prostate", trees=500),
    Case("prostate", "p", trees=50),
    Case("synthetic_regression", "p", trees=30, slow_peer_trees=6),
    Case("synthetic_classes", rows=1_000_000, trees=10, slow_peer_trees=2),
    # Kept apart: see tables.KEPT_APART.
    Case("bank"),
    Case("california", "p", min_leaf=5),
    Case("ames"),
    Case("digits", trees=500),
    Case("hflights", min_leaf=5, trees=50, slow_peer_trees=20),
    Case("synthetic_counts", trees=50),
)
SWEEPS = tuple(Case(table, trees=20) for table in ("credit", "news", "letter", "wine", "bank", "ames", "digits"))
ENTROPY = (Case("credit"), Case("letter"), Case("bank"))
COLUMN_KINDS = (Case("adult"), Case("flights"), Case("bank"), Case("ames"))
THREADS = (Case("credit", trees=500), Case("news", trees=200))
ROWS = tuple(Case("synthetic_classes", rows=rows, trees=10) for rows in (10_000, 100_000, 1_000_000))
MEMORY = (Case("synthetic_regression", rows=100_000), Case("flights", rows=100_000))
COMPILE = (Case("breast_cancer"), Case("diabetes"))
IMPORTANCE = (Case("credit"), Case("news"), Case("letter"), Case("flights"), Case("prostate", trees=500), Case("bank"))
