"""Our forest's held-out loss and model size beside scikit-learn's, at equal settings. Prints Markdown tables.

    python -m benchmarks.accuracy [--tables credit wine] [--seeds 5] [--trees 100] [--threads 2]

Each seed splits a table in half, with at most 20,000 training rows, and fits both forests, fully grown with sqrt(p)
columns a split, on the same plain matrix. Where a table has text or gaps, ours is also given it as it is.
"""

import argparse
import io
import pickle
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.peers import print_header, print_row
from benchmarks.portable.forests import new_forest, predictions
from benchmarks.portable.loss import held_out_loss
from forest import ForestMember, Model, Schema

TABLES = ("credit", "news", "adult", "letter", "wine", "flights", "bank", "california", "ames", "digits")


def compare(table: tables.Table, seeds: int, **parameters: Any) -> list[object]:
    values, frame = table.plain_matrix(), table.predictors
    is_plain = Schema.infer(frame).is_numeric and not frame.isna().any(axis=None)
    losses = []
    for seed in range(seeds):
        train, held = table.split(seed, min(len(values) // 2, 20_000))
        ours, theirs, native = (
            new_forest(library, table.n_classes, max_features="sqrt", random_state=seed, **parameters)
            for library in ("ours", "scikit-learn", "ours")
        )
        scored = [predictions(model.fit(values[train], table.target[train]), values[held]) for model in (theirs, ours)]
        if not is_plain:
            scored.append(predictions(native.fit(frame.iloc[train], table.target[train]), frame.iloc[held]))
        losses.append([held_out_loss(each, table.target[held]) for each in scored])
    peer, *own = np.array(losses).T
    ratios = [f"{np.mean(loss / peer):.3f} ± {np.std(loss / peer, ddof=1) / seeds**0.5:.3f}" for loss in own]
    classes = tuple(map(str, range(ours.trees_.n_classes)))
    Model((ForestMember(ours.trees_),), Schema.infer(pd.DataFrame(values[:1])), classes).save(file := io.BytesIO())
    return [float(peer.mean()), *[*ratios, ""][:2], file.tell() / len(pickle.dumps(theirs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=tables.LOADERS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print_header(
        "Held-out Brier score or MSE; ours as a multiple of scikit-learn's, with its standard error",
        *("table", "scikit-learn", "ours, same matrix", "ours, text and gaps as they are", "model.npz / pickle"),
    )
    for name in options.tables:
        figures = compare(tables.load(name), options.seeds, n_estimators=options.trees, n_jobs=options.threads)
        print_row([name + "†" * (name in tables.KEPT_APART), *figures])
    print("\n† Kept out of tuning. Targets: at most 1.01 on the same matrix, below 1 on flights as it is, size 0.25.")


if __name__ == "__main__":
    main()
