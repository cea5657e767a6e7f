import os
import signal
import socket
import sys
from contextlib import contextmanager

import psutil
import pytest

import forest
from forest import Grid, Settings, StopRule
from tuner.errors import UserError
from tuner.execution import Workers, cluster

SETTINGS = Settings(numvars=2)
GRID = Grid((1, 3), (StopRule(1), StopRule(10)))


@pytest.fixture(scope="module")
def workers(dataset):
    forest.grow(dataset, SETTINGS, range(1)), forest.sweep(dataset, SETTINGS, GRID, range(1))  # fills the disk cache
    with Workers(2, cluster="local") as workers:
        workers._runner.block_seconds = 0.02
        yield workers


@contextmanager
def killing(workers, monkeypatch):
    """Kill worker processes outright once a call has finished 20 trees."""
    client = workers._runner._client
    client.wait_for_workers(2)
    victims, done = list(client.run(os.getpid).values()), []

    @contextmanager
    def stage(*_):
        def advance(trees):
            done.append(trees)
            while victims and sum(done) >= 20:
                assert sum(done) < 400
                os.kill(victims.pop(), signal.SIGKILL)

        yield advance

    with monkeypatch.context() as patch:
        patch.setattr(workers._progress, "stage", stage)
        yield
    assert not victims


def test_it_listens_on_loopback_only(workers):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    hosts = {each.laddr.ip for one in processes for each in one.net_connections() if each.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}
    assert "bokeh" not in workers._runner._client.scheduler_info()["services"]


def test_the_table_is_sent_once_for_every_call_and_fold(workers, dataset, same_bits, monkeypatch):
    client, sent = workers._runner._client, []
    register = client.register_plugin
    monkeypatch.setattr(client, "register_plugin", lambda part, name: sent.append(part.content) or register(part, name))
    for fold in (dataset, dataset.with_train(~dataset.train)):
        assert same_bits(workers.grow(fold, SETTINGS, range(9)), forest.grow(fold, SETTINGS, range(9)))
        ranges = [range(tree, tree + 1) for tree in range(6)]
        for trees, tally in zip(ranges, workers.stages(fold, SETTINGS, GRID, ranges), strict=True):
            assert same_bits(tally, forest.sweep(fold, SETTINGS, GRID, trees))
    assert sum(array is dataset.codes for array in sent) == 1


def test_a_run_leaves_nothing_on_a_shared_cluster_and_clears_up_after_a_killed_one(workers, dataset):
    def held():
        return client.run_on_scheduler(lambda dask_scheduler: set(dask_scheduler.worker_plugins))

    client = workers._runner._client
    before = held()
    with cluster.connect(client.scheduler.address, 0) as killed:
        cluster.Broadcaster(killed).send(dataset)
    assert held() > before
    with Workers(1, cluster=client.scheduler.address) as visitor:
        assert len(visitor.grow(dataset, SETTINGS, range(2))) == 2
    assert held() == before


@pytest.mark.parametrize("other", ["scheduler", "worker"])
def test_another_python_is_refused_before_any_function_is_sent(workers, monkeypatch, other):
    versions, sent = workers._runner._client.get_versions(), []
    process = versions["scheduler"] if other == "scheduler" else next(iter(versions["workers"].values()))
    process["host"]["python"] = "3.14.2.final.0"
    monkeypatch.setattr(cluster._Client, "get_versions", lambda _: versions)
    for method in ("run", "run_on_scheduler", "submit", "register_plugin"):
        monkeypatch.setattr(cluster._Client, method, lambda *arguments, **_: sent.append(arguments))
    message = rf"{other}.* Python 3\.14, but .* Python 3\.{sys.version_info.minor}\."
    with pytest.raises(UserError, match=message), Workers(1, cluster=workers._runner._client.scheduler.address):
        pass
    assert not sent


def test_a_worker_with_other_sources_is_refused_also_when_it_joins_later(workers, dataset, monkeypatch):
    monkeypatch.setattr(cluster, "source_hash", lambda: "other")
    monkeypatch.setattr(workers._runner, "_checked_workers", set())
    with pytest.raises(UserError, match="same commit"):
        workers.grow(dataset, SETTINGS, range(2))


def test_killing_every_worker_changes_no_number(workers, dataset, same_bits, monkeypatch):
    with killing(workers, monkeypatch):
        found = workers.sweep(dataset, SETTINGS, GRID, range(400))
    assert same_bits(found, forest.sweep(dataset, SETTINGS, GRID, range(400)))


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://127.0.0.1:{}", "No Dask scheduler answers"),
        ("http://127.0.0.1:{}/status", "No Dask scheduler answers"),
        ("127.0.0.1:{}/", "No Dask scheduler answers"),
        ("nonsense://", "No Dask scheduler answers"),
        ("tls://127.0.0.1:{}", "not set up.*TLS"),
    ],
)
def test_an_address_that_fails_is_explained_and_leaves_no_client_open(monkeypatch, address, message):
    clients, start = [], cluster.distributed.Client.start
    monkeypatch.setattr(
        cluster.distributed.Client, "start", lambda it, **named: clients.append(it) or start(it, **named)
    )
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        with pytest.raises(UserError, match=message), Workers(1, cluster=address.format(ours.getsockname()[1])):
            pass
    assert [client.status for client in clients] == ["closed"]
