import errno
import fcntl
import subprocess
import sys

import pytest

from tuner.errors import UserError
from tuner.storage import LOCK_NAME, folder_lock

HOLDER = """
import sys, pathlib
from tuner.storage import folder_lock
folder = pathlib.Path(sys.argv[1])
with folder_lock(folder):
    print("holding", flush=True)
    sys.stdin.read()
"""


def test_a_live_holder_blocks_and_a_dead_one_does_not(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"holding"
        with pytest.raises(UserError, match="Another process"), folder_lock(tmp_path):
            pass
        holder.kill()
    with folder_lock(tmp_path):
        assert [path.name for path in tmp_path.iterdir()] == [LOCK_NAME]


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_used_unlocked(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    (tmp_path / LOCK_NAME).write_text("mine")
    with folder_lock(tmp_path):
        pass
    assert (tmp_path / LOCK_NAME).read_text() == "mine"
