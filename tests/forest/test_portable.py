"""The kernels on a CPU without vector extensions, with every access checked against its array's bounds."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from forest import Grid, Settings, StopRule, grow, sweep, workspace
from tests.forest.oracle import random_table


@patch.object(workspace, "_BYTES_WORTH_PACKING", 0)
def hash_of_results():
    found = hashlib.sha256()
    for n_classes, criterion in ((0, "auto"), (2, "entropy"), (5, "gini")):
        for weights in (False, True):
            table = random_table(1, 2500, n_classes, gaps=True, levels=True, weights=weights)
            for dataset in (table, table.with_columns([0, 1, 6, 7])):
                settings = Settings(3, criterion=criterion, min_leaf=1 + weights)
                grid = Grid(tuple(range(1, dataset.n_columns + 1)), (StopRule(1), StopRule(8)))
                found.update(grow(dataset, settings, range(2)).nodes.tobytes())
                found.update(grow(dataset, Settings(2, max_leaves=30), range(2)).nodes.tobytes())
                found.update(sweep(dataset, settings, grid, range(2), spread=True).sums.tobytes())
    return found.hexdigest()


def test_a_generic_cpu_grows_the_same_trees_within_bounds():
    generic = subprocess.run(
        [sys.executable, "-c", "from tests.forest.test_portable import *; print(hash_of_results())"],
        env=os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert generic.stdout.strip() == hash_of_results(), generic.stderr
