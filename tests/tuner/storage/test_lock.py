import subprocess
import sys

import pytest

from tuner.errors import UserError
from tuner.storage import LOCK_NAME, folder_lock

HOLDER = """
import sys, pathlib
from tuner.storage import atomic_path, folder_lock
folder = pathlib.Path(sys.argv[1])
with folder_lock(folder), atomic_path(folder / "summary.json") as scratch:
    scratch.write_text("{")
    print("holding", flush=True)
    sys.stdin.read()
"""


def test_a_live_holder_blocks_and_a_dead_one_does_not(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"holding"
        with pytest.raises(UserError, match="Another process"), folder_lock(tmp_path):
            pass
        assert len(list(tmp_path.glob("*.json"))) == 1  # the refused process left the holder's work alone
        holder.kill()
    with folder_lock(tmp_path):
        assert [path.name for path in tmp_path.iterdir()] == [LOCK_NAME]
