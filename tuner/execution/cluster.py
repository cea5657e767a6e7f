"""Running blocks of trees on a Dask cluster."""

import dataclasses
import logging
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from forest import Dataset, Tally
from tuner.errors import UserError, quoted
from tuner.execution.checkpoints import release
from tuner.execution.jobs import Job, Sweep
from tuner.execution.runners import Runner, submitted_ahead

try:
    import distributed
except ImportError:
    raise UserError("--cluster needs Dask. Install it with: pip install 'forest-tuner[dask]'") from None

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 60
ATTEMPTS = 4  # for a block that keeps being lost with its worker


class Cluster(Runner):
    block_seconds = 1.5  # each block of a sweep sends a whole tally back

    def __init__(self, address: str, local_workers: int) -> None:
        self._address = address
        self._sent: dict[int, distributed.Future] = {}  # by the id of the part, for as long as that lives
        with ExitStack() as stack:
            self._client = stack.enter_context(connect(address, local_workers))
            self._wait_for_a_worker()
            self._check_releases()
            self._exit = stack.pop_all()

    @property
    def slots(self) -> int:
        """Workers may come and go, so each wave asks again."""
        return max(1, sum(self._client.nthreads().values()))

    def results(self, dataset: Dataset, job: Job, blocks: Iterable[range], most: int) -> Iterator[tuple[range, Any]]:
        def submit(block: range) -> distributed.Future:
            return self._client.submit(_run_block, self._parts(dataset), job, block, pure=False)

        for block, future in submitted_ahead(submit, blocks, 2 * self.slots):
            for attempts_left in reversed(range(ATTEMPTS)):
                try:
                    result = self._result(future)
                    break
                except (CancelledError, distributed.KilledWorker) as error:
                    # Dask itself moves a dead worker's blocks, unless the last copy of the table died too.
                    if not attempts_left or self._client.status != "running":
                        raise self._lost("keeps losing its workers or its scheduler") from error
                    self._wait_for_a_worker()
                    future = submit(block)
            yield block, result

    def add_up(
        self, dataset: Dataset, job: Sweep, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        for block, tally in self.results(dataset, job, blocks, most):
            if tallies:
                tallies[0] += tally
            else:
                tallies.append(tally)
            yield block

    def close(self) -> None:
        self._exit.close()

    def _parts(self, dataset: Dataset) -> dict[str, Any]:
        """The dataset's fields, each large one sent to each worker only once: folds share most of theirs.

        Trees grow from the codes alone, so the values stay here and only their shape travels.
        """
        parts = {field.name: getattr(dataset, field.name) for field in dataclasses.fields(dataset) if field.init}
        parts["values"] = dataset.values.shape
        large = {name: part for name, part in parts.items() if name == "codes" or isinstance(part, np.ndarray)}
        for part in large.values():
            if id(part) not in self._sent or self._sent[id(part)].status != "finished":
                weakref.finalize(part, self._sent.pop, id(part), None)
                self._sent[id(part)] = self._client.scatter(part, broadcast=True, hash=False)
        return parts | {name: self._sent[id(part)] for name, part in large.items()}

    def _result(self, future: distributed.Future) -> Any:
        """A cluster with no workers left would keep us waiting for ever."""
        while True:
            try:
                return future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
        except TimeoutError as error:
            raise self._lost(f"has had no workers for {WAIT_FOR_WORKER_SECONDS} seconds") from error
        except OSError as error:
            raise self._lost("has lost its scheduler") from error

    def _check_releases(self) -> None:
        def installed() -> str:  # nested, so that it travels by value to a worker that lacks this package
            from importlib import metadata

            try:
                return metadata.version("forest-tuner")
            except metadata.PackageNotFoundError:
                return "none"

        for worker, version in self._client.run(installed).items():
            if version != release():
                raise UserError(f"The Dask worker {worker} needs forest-tuner {release()}, but has {version}.")

    def _lost(self, problem: str) -> UserError:
        return UserError(
            f"The Dask cluster at {quoted(self._address)} {problem}. "
            "Check its logs, then run the same command again: finished work is kept."
        )


@contextmanager
def connect(address: str, local_workers: int) -> Iterator[distributed.Client]:
    """A client of the scheduler at `address`, or for "local" of a new cluster that ends with the block."""
    with ExitStack() as stack:
        scheduler = stack.enter_context(_local_cluster(local_workers)) if address == "local" else address
        try:
            client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {quoted(address)}. "
                "Give --cluster the address that `dask scheduler` printed, such as tcp://HOST:8786, or `local`."
            ) from error
        stack.callback(client.close)
        yield client


def _local_cluster(workers: int) -> distributed.LocalCluster:
    """Dask runs whatever it is sent, so nothing here listens beyond loopback, and there is no dashboard."""
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=0,  # Dask would pause a worker for holding the table, which it cannot do without
        silence_logs=logging.CRITICAL,
    )


def _run_block(parts: dict[str, Any], job: Job, block: range) -> Any:
    return job.run(Dataset(**parts | {"values": np.broadcast_to(np.nan, parts["values"])}), block)
