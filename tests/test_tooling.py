"""The guards of the Makefile, of CI and of the benchmarks."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.peers import call

ROOT = Path(__file__).parents[1]
OLD_PYTHON = '#!/bin/sh\nif [ "$1" = -V ]; then echo Python 3.14.8; else echo False; fi\n'


@pytest.mark.parametrize(("python", "advice"), [("old", "is Python 3.14.8"), (".venv/bin/python", "Delete it")])
def test_make_refuses_an_older_python_in_one_line(tmp_path, python, advice):
    (tmp_path / python).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / python).write_text(OLD_PYTHON)
    (tmp_path / python).chmod(0o755)
    command = ["make", "--file", ROOT / "Makefile", "PYTHON=./old"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode and "3.15" in line and advice in line


@pytest.mark.parametrize(
    ("ci", "counts"), [("true", "1 failed, 1 skipped, 1 xfailed, 1 error"), ("", "3 skipped, 1 xfailed")]
)
def test_in_ci_only_absent_data_excuses_a_skip(tmp_path, ci, counts):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent')")
    (tmp_path / "test_each.py").write_text(
        "import pytest\ndef test_skip(): pytest.skip()\ndef test_xfail(): pytest.xfail()\ndef test_data(data_folder): 1"
    )
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": ci, "FOREST_TUNER_DATA": ""}
    assert counts in subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout


def test_a_peer_runs_in_a_process_of_its_own_and_a_missing_one_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREST_TUNER_PEERS", str(tmp_path))
    with pytest.raises(SystemExit, match="make peers"):
        call("oneDAL", os.getppid)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(sys.executable)
    assert call("oneDAL", os.getppid) == call("ours", os.getpid) == os.getpid()
    with pytest.raises(SystemExit, match="CatBoost failed"):
        call("CatBoost", __import__, "absent")


def test_the_peers_code_needs_neither_python_3_15_nor_our_packages():
    for file in (ROOT / "benchmarks/portable").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"), feature_version=(3, 14))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
                is_ours = module.partition(".")[0] in ("forest", "tuner", "benchmarks")
                assert not node.is_lazy and (not is_ours or module.startswith("benchmarks.portable")), file
