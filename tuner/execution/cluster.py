"""Running blocks of trees on a Dask cluster."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import repeat
from typing import Any

from forest import Dataset, Tally
from tuner.code_version import source_hash
from tuner.errors import UserError, quoted
from tuner.execution.jobs import Job, SweepJob
from tuner.execution.runners import Runner

try:
    import dask.config
    import distributed
    from distributed.utils import silence_logging_cmgr

    from tuner.execution.broadcast import Broadcaster, RemoteDataset
except ModuleNotFoundError as error:
    if error.name not in ("dask", "distributed"):  # Dask is there but broken, and the traceback says how
        raise
    raise UserError("--cluster needs Dask. Install it with: pip install 'forest-tuner[dask]'") from None

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 60


class Cluster(Runner):
    block_seconds = 1.5  # each block of a sweep sends a whole tally back

    def __init__(self, address: str, local_workers: int) -> None:
        self._address = address
        self._checked_workers: set[str] = set()
        with ExitStack() as stack:
            self._client = stack.enter_context(connect(address, local_workers))
            self._wait_for_a_worker()
            self._check_workers()
            self._broadcaster = stack.enter_context(closing(Broadcaster(self._client)))
            self._exit = stack.pop_all()

    @property
    def slots(self) -> int:
        """Workers may come and go, so each wave asks again."""
        with self._explained_failures():
            self._check_workers()
            return max(1, sum(self._client.nthreads().values()))

    def results(self, dataset: Dataset, work: Iterable[tuple[Job, range]], most: int) -> Iterator[tuple[range, Any]]:
        """Dask itself gives a dead worker's blocks to another."""
        with self._explained_failures():
            table = self._broadcaster.send(dataset)
            submit = partial(self._client.submit, _run_block, table, pure=False)
            for block, future in _submitted_ahead(submit, work, 2 * self.slots):
                yield block, self._result(future)

    def add_up(
        self, dataset: Dataset, job: SweepJob, blocks: Iterable[range], tallies: list[Tally], most: int
    ) -> Iterator[range]:
        for block, tally in self.results(dataset, zip(repeat(job), blocks), most):
            if tallies:
                tallies[0] += tally
            else:
                tallies.append(tally)
            yield block

    def close(self) -> None:
        self._exit.close()

    def _result(self, future: distributed.Future) -> Any:
        """A cluster with no workers left would keep us waiting for ever."""
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not ended.wait(CONNECT_SECONDS):
            self._wait_for_a_worker()
        return future.result()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
        except TimeoutError as error:
            raise self._lost(f"has had no workers for {WAIT_FOR_WORKER_SECONDS} seconds") from error

    def _check_workers(self) -> None:
        """Refuse a worker that would run other code than this process does."""

        def installed() -> str | None:  # nested, so that it travels by value to a worker that lacks this package
            try:
                from tuner.code_version import source_hash
            except ImportError:
                return None
            return source_hash()

        if self._client.nthreads().keys() <= self._checked_workers:
            return
        workers = _check_pythons(self._client)
        for worker, found in self._client.run(installed, workers=workers, on_error="ignore").items():
            if found != source_hash():
                raise UserError(
                    f"The Dask worker {worker} does not have the forest-tuner that is installed here. "
                    "Install the same release, or the same commit, on every machine."
                )
            self._checked_workers.add(worker)

    @contextmanager
    def _explained_failures(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise self._lost("keeps losing its workers, perhaps for want of memory") from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise self._lost("has lost its scheduler") from error
            raise

    def _lost(self, problem: str) -> UserError:
        return UserError(
            f"The Dask cluster at {quoted(self._address)} {problem}. "
            "Check its logs, then run the same command again: finished work is kept."
        )


def _check_pythons(client: distributed.Client) -> list[str]:
    """Return the workers that were checked. Another Python's bytecode crashes a process, so this sends no function."""
    versions: Any = client.get_versions()
    workers = versions["workers"]
    here = _python_of(versions["client"])
    others = {"scheduler": versions["scheduler"]} | {f"worker {address}": each for address, each in workers.items()}
    for name, each in others.items():
        if _python_of(each) != here:
            raise UserError(
                f"The Dask {name} runs Python {_python_of(each)}, but this command runs Python {here}. "
                f"Start the scheduler and every worker with Python {here}."
            )
    return list(workers)


def _python_of(versions: dict[str, Any]) -> str:
    """Such as 3.15. Patch releases share their bytecode."""
    return ".".join(versions["host"]["python"].split(".")[:2])


class _Client(distributed.Client):
    def start(self, **options: Any) -> None:
        """Dask leaves a client half open if it cannot connect. Its finalizer would then hang, and print a traceback."""
        try:
            super().start(**options)
        except BaseException:
            self.close()
            raise


@contextmanager
def connect(address: str, local_workers: int) -> Iterator[distributed.Client]:
    """A client of the scheduler at `address`, or for "local" of a new cluster that ends with the block."""
    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # each failure gets one message of ours instead
        scheduler = stack.enter_context(_local_cluster(local_workers)) if address == "local" else address
        try:
            with warnings.catch_warnings(record=True) as mismatches:
                client = _Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {quoted(address)}. "
                "Give --cluster the address that `dask scheduler` printed, such as tcp://HOST:8786, or `local`."
            ) from error
        except TypeError as error:  # such as tls:// without certificates
            raise UserError(f"Dask is not set up here to connect to {quoted(address)}: {error}") from error
        stack.callback(client.close)
        _check_pythons(client)
        for mismatch in mismatches:  # Dask's table of versions, held back so that a refusal stands alone
            warnings.warn(mismatch.message, stacklevel=1)
        yield client


@contextmanager
def _local_cluster(workers: int) -> Iterator[distributed.LocalCluster]:
    """Dask runs whatever it is sent, so nothing here listens beyond loopback, and there is no dashboard."""
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=0,  # Dask would pause a worker for holding the table, which it cannot do without
        # Ctrl-C reaches the whole process group. It is for us to answer, by closing the cluster.
        preload="import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)",
        silence_logs=logging.CRITICAL,
    )
    # By default a dead worker that takes 15 seconds to start again is given up for good.
    with dask.config.set({"distributed.deploy.lost-worker-timeout": WAIT_FOR_WORKER_SECONDS}), cluster:
        yield cluster


def _submitted_ahead(
    submit: Callable[[Job, range], Any], work: Iterable[tuple[Job, range]], window: int
) -> Iterator[tuple[range, Any]]:
    """Each block with its future, in order, keeping `window` of them submitted."""
    pending: deque[tuple[range, Any]] = deque()
    try:
        for job, block in work:
            pending.append((block, submit(job, block)))
            if len(pending) >= window:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
    finally:
        for _, future in pending:
            future.cancel()


def _run_block(table: RemoteDataset, job: Job, block: range) -> Any:
    return job.run(table.unpack(distributed.get_worker()), block)
