"""What a block of trees and its transfers cost on a Dask cluster, and how time should fall with more workers.

python -m benchmarks.cluster [--cases credit news] [--cluster ADDRESS] [--trees 500]

The costs are measured on the given cluster. The model, for W worker threads, is

    table x W + max(trees x tree / W + result + task, blocks x (result + task))

Workers get the table one after another and then grow side by side. Every block's tally goes to the one client,
which becomes the limit when blocks end faster than it can take them in.
"""

import argparse
import math
import pickle
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

import forest
from benchmarks.peers import print_header, print_row
from benchmarks.portable.timing import best_seconds
from benchmarks.tables import LOADERS, load
from tuner.execution import Workers
from tuner.execution.broadcast import Broadcaster
from tuner.execution.cluster import Cluster, connect

WORKER_COUNTS = (1, 2, 4, 8, 16, 32, 64)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def modelled_seconds(workers: int, trees: int, tree: float, table: float, collect: float) -> float:
    blocks = min(trees, workers * math.ceil(trees * tree / workers / Cluster.block_seconds))
    return table * workers + max(math.ceil(trees / workers) * tree + collect, blocks * collect)


def measure(name: str, address: str, trees: int) -> None:
    table = load(name)
    train = np.zeros(len(table.target), bool)
    train[table.split()[0]] = True
    dataset = forest.Dataset.encode(table.plain_matrix(), table.target, n_classes=table.n_classes, train=train)
    settings, grid = forest.Settings(numvars=1), forest.Grid(tuple(range(1, dataset.n_columns + 1)))
    tally = forest.sweep(dataset, settings, grid, range(1))
    tree = best_seconds(lambda: forest.sweep(dataset, settings, grid, range(4), into=tally)) / 4

    with connect(address, local_workers=2) as client:
        client.wait_for_workers(1)
        processes, slots = len(client.nthreads()), sum(client.nthreads().values())

        def send_table() -> None:
            with closing(Broadcaster(client)) as broadcaster:
                broadcaster.send(dataset)

        send = best_seconds(send_table) / processes
        task = best_seconds(lambda: client.submit(int, pure=False).result())
        remote = client.scatter(tally.sums, hash=False)
        result = best_seconds(lambda: np.add(tally.sums, remote.result(), out=tally.sums))
        with Workers(1, cluster=client.scheduler.address) as workers:
            workers.sweep(dataset, settings, grid, range(2 * slots))  # loads the kernels and sends the table
            on_cluster = timed(lambda: workers.sweep(dataset, settings, grid, range(trees)))
    with Workers(slots) as workers:
        on_threads = timed(lambda: workers.sweep(dataset, settings, grid, range(trees)))

    title = f"{name}: every numvars, {trees} trees"
    print_header(title, "Tree s", "Table MB", "Table s", "Tally MB", "Result s", "Task s")
    print_row([tree, len(pickle.dumps(dataset.codes)) / 1e6, send, tally.sums.nbytes / 1e6, result, task])
    print_header(f"{title}: modelled seconds by worker threads", *map(str, WORKER_COUNTS))
    print_row(modelled_seconds(count, trees, tree, send, result + task) for count in WORKER_COUNTS)
    print_header(f"{title}: seconds on {slots} threads, the table already sent", "Modelled", "Cluster", "Threads")
    print_row([modelled_seconds(slots, trees, tree, 0, result + task), on_cluster, on_threads])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=LOADERS, default=["credit", "news"])
    parser.add_argument("--cluster", default="local")
    parser.add_argument("--trees", type=int, default=500)
    options = parser.parse_args()
    for name in options.cases:
        measure(name, options.cluster, options.trees)


if __name__ == "__main__":
    main()
