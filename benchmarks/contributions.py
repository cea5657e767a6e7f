"""SHAP values beside those of shap, shapiq, Woodelf and XGBoost, on one thread. Prints a Markdown table.

    python -m benchmarks.contributions [--cases wine_forest credit_boosted] [--scale 1.0] [--cpu-time]

Every library explains the same rows with the very same trees: a fully grown forest of scikit-learn's, or a booster of
XGBoost's, which is copied into our store. A time includes setting the explainer up. The forests have few trees, since
every library's time is proportional to their number. The last column is our largest difference from shap's values.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shap
import shapiq
import xgboost
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from threadpoolctl import threadpool_limits
from woodelf import WoodelfExplainer

from benchmarks import tables
from benchmarks.peers import print_header, print_row
from benchmarks.portable.timing import best_seconds
from forest import BoostedMember, Explainer, ForestMember, Member, Trees
from forest.kernels.nodes import NODE


@dataclass(frozen=True)
class Case:
    table: str
    trees: int
    rows: int  # that are explained
    depth: int | None = None  # of boosted trees. None is a forest


CASES = {
    "wine_forest": Case("wine", 4, 2000),
    "california_forest": Case("california", 2, 2000),
    "credit_forest": Case("credit", 2, 2000),
    "news_forest": Case("news", 1, 500),
    "california_boosted": Case("california", 200, 5000, depth=3),
    "credit_boosted": Case("credit", 100, 5000, depth=6),
}


def stored(trees: list[tuple[np.ndarray, ...]], columns: int) -> Trees:
    """From each tree's left and right children, split columns, cuts or leaf values, and weights."""
    parts, weights = [], []
    for left, right, column, cut, weight in trees:
        splits = np.flatnonzero(left >= 0)
        order = np.append(0, np.column_stack([left[splits], right[splits]]))  # siblings side by side
        nodes, is_split = np.zeros(len(order), NODE), left[order] >= 0
        nodes["cut"], nodes["column"] = cut[order], np.where(is_split, 2 * column[order], 0)
        nodes["child"] = np.where(is_split, 1 + 2 * np.searchsorted(splits, order), 0)
        parts.append(nodes)
        weights.append(np.where(is_split, 0, weight[order]))
    starts = np.cumsum([0, *map(len, parts)])
    return Trees.of(np.concatenate(parts), np.hstack(weights), starts, np.full(columns, -1), np.zeros((len(parts), 0)))


def grown_forest(case: Case, X: np.ndarray, y: np.ndarray, n_classes: int) -> tuple[Any, Member]:
    model = (RandomForestClassifier if n_classes else RandomForestRegressor)(case.trees, random_state=1).fit(X, y)
    trees = []
    for tree in (each.tree_ for each in model.estimators_):
        cuts = np.where(tree.children_left >= 0, tree.threshold, tree.value[:, 0, -1])
        trees.append((tree.children_left, tree.children_right, tree.feature, cuts, tree.weighted_n_node_samples))
    return model, ForestMember(replace(stored(trees, X.shape[1]), n_classes=n_classes))


def boosted_trees(case: Case, X: np.ndarray, y: np.ndarray) -> tuple[Any, Member]:
    model = xgboost.XGBRegressor(n_estimators=case.trees, max_depth=case.depth, learning_rate=0.1, n_jobs=1).fit(X, y)
    trees = []
    for tree in json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        left, right, column = (np.array(tree[key]) for key in ("left_children", "right_children", "split_indices"))
        cuts = np.array(tree["split_conditions"], np.float32)
        cuts = np.where(left >= 0, np.nextafter(cuts, -np.inf), cuts)  # it sends a value on the cut to the right
        trees.append((left, right, column, cuts, np.array(tree["sum_hessian"])))
    return model, BoostedMember(stored(trees, X.shape[1]), base=np.zeros(1), link="identity")


def by_shap(model: Any, rows: np.ndarray) -> np.ndarray:
    return shap.TreeExplainer(model).shap_values(rows, check_additivity=False)


def by_shapiq(model: Any, rows: np.ndarray) -> Any:
    return shapiq.TreeExplainer(model, index="SV", max_order=1).explain_X(rows)


def by_woodelf(model: Any, rows: np.ndarray) -> Any:
    return WoodelfExplainer(model).shap_values(pd.DataFrame(rows), verbose=False)


def by_xgboost(model: Any, rows: np.ndarray) -> np.ndarray:
    return model.get_booster().predict(xgboost.DMatrix(rows, nthread=1), pred_contribs=True)


PEERS = {"shap": by_shap, "shapiq": by_shapiq, "Woodelf": by_woodelf, "XGBoost": by_xgboost}


def measure(case: Case, scale: float, clock: Callable[[], float]) -> list[object]:
    table = tables.load(case.table)
    values, (train, held_out) = table.plain_matrix().astype(np.float32).astype(np.float64), table.split()
    X, y, rows = values[train], table.target[train], values[held_out[: round(scale * case.rows)]]
    model, member = grown_forest(case, X, y, table.n_classes) if case.depth is None else boosted_trees(case, X, y)

    ours, results = Explainer([member]).contributions(rows), {}
    seconds = {"ours": best_seconds(lambda: Explainer([member]).contributions(rows), clock)}
    for name, explain in PEERS.items():
        if name != "XGBoost" or case.depth:
            seconds[name] = best_seconds(lambda: results.update({name: explain(model, rows)}), clock, 0.5)  # noqa: B023
    fastest = min(seconds[name] for name in results)
    difference = float(np.abs(ours - results["shap"]).max() / np.abs(ours).max())
    return [
        *(len(member.trees), len(member.trees.nodes) // len(member.trees), len(rows)),
        *(seconds.get(name, np.nan) for name in ("ours", *PEERS)),
        *(f"{seconds['shap'] / seconds['ours']:.1f}", f"{fastest / seconds['ours']:.1f}", f"{difference:.0e}"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows that are explained")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    times = [f"{library}, s" for library in ("ours", *PEERS)]
    ratios = ["Times as fast as shap", "Times as fast as the fastest", "Relative difference"]
    print_header("SHAP values on one thread", "Case", "Trees", "Nodes in a tree", "Rows", *times, *ratios)
    with threadpool_limits(1):
        for name in options.cases:
            print_row([name, *measure(CASES[name], options.scale, clock)])


if __name__ == "__main__":
    main()
