import multiprocessing

import psutil
import pytest

from tuner.errors import UserError
from tuner.execution.machine import memory_limit, thread_count


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "5000\n"},
        {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max", "sys/fs/cgroup/a/memory.max": "5000"},
        {"proc/self/cgroup": "5:cpu:/x\n4:memory:/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000"},
    ],
)
def test_a_container_or_job_limit_is_found(tmp_path, files):
    assert memory_limit(tmp_path) == psutil.virtual_memory().total
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_limit(tmp_path) == 5000


def test_jobs():
    assert thread_count(3) == 3
    assert thread_count(None) == thread_count(-1) >= 1
    with pytest.raises(UserError, match="--jobs"):
        thread_count(0)


def test_a_pool_worker_has_as_many_threads():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(thread_count, [None, -1, 3]) == [thread_count(None), thread_count(None), 3]
