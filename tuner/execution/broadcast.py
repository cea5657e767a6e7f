"""Getting a dataset to a cluster's workers, once each.

Its parts travel as worker plugins, which the scheduler hands to every worker, also to one that joins later.
Scattered data would not do: Dask drops its copies between tasks, and loses it when the last holder dies.
"""

import dataclasses
import itertools
import weakref
from contextlib import suppress
from typing import Any

import distributed
import numpy as np

from forest import Dataset

PREFIX = "forest-tuner "


class _Part(distributed.WorkerPlugin):
    def __init__(self, content: Any) -> None:
        self.content = content


@dataclasses.dataclass(frozen=True)
class RemoteDataset:
    """A small stand-in for a dataset whose large parts the workers hold."""

    shape: tuple[int, ...]
    small: dict[str, Any]
    plugin_names: dict[str, str]

    def unpack(self, worker: Any) -> Dataset:
        """Trees grow from the codes alone, so the values never travel."""
        large = {field: worker.plugins[name].content for field, name in self.plugin_names.items()}
        return Dataset(values=np.broadcast_to(np.nan, self.shape), **self.small, **large)


class Broadcaster:
    def __init__(self, client: distributed.Client) -> None:
        self._client = client
        self._numbers = itertools.count()
        self._live: dict[int, str] = {}  # by the id of the part, for as long as that lives; folds share most parts
        self._registered: set[str] = set(client.run_on_scheduler(_left_by_killed_runs))

    def send(self, dataset: Dataset) -> RemoteDataset:
        self._withdraw(self._registered - set(self._live.values()))
        parts = {field.name: getattr(dataset, field.name) for field in dataclasses.fields(dataset) if field.init}
        shape = parts.pop("values").shape
        small = {field: part for field, part in parts.items() if part is None or isinstance(part, int)}
        return RemoteDataset(
            shape, small, {field: self._name_of(parts[field]) for field in parts.keys() - small.keys()}
        )

    def close(self) -> None:
        if self._client.status == "running":
            self._withdraw(set(self._registered))

    def _name_of(self, part: Any) -> str:
        if id(part) not in self._live:
            name = self._live[id(part)] = f"{PREFIX}{self._client.id} {next(self._numbers)}"
            weakref.finalize(part, self._live.pop, id(part), None)
            self._registered.add(name)
            try:
                self._client.register_plugin(_Part(part), name)
            except OSError:  # a worker died meanwhile, and others may have been passed over
                self._client.register_plugin(_Part(part), name)
        return self._live[id(part)]

    def _withdraw(self, names: set[str]) -> None:
        self._registered -= names
        for name in names:
            with suppress(OSError, KeyError, ValueError):  # its worker has gone, or another run has cleared it
                self._client.unregister_worker_plugin(name)


def _left_by_killed_runs(dask_scheduler: Any) -> list[str]:
    ours = (name for name in dask_scheduler.worker_plugins if name.startswith(PREFIX))
    return [name for name in ours if name.split()[1] not in dask_scheduler.clients]
