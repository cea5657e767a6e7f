import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from tuner.cli import app

CONFIG = "data: {path: loans.csv, target: y}\nforest: {iterations: 10}\nbaseline: {iterations: 10}\n"
CONFIG += "boosting: {rounds: 10}\nsplit: {outer: 2, repeats: 1}\n"


@pytest.fixture
def command(tmp_path, monkeypatch, noisy_table):
    monkeypatch.chdir(tmp_path)
    noisy_table(120).to_csv("loans.csv", index=False)
    (tmp_path / "loans.yaml").write_text(CONFIG)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_every_command_in_turn(command, tmp_path, no_report):
    tuned = command("tune loans.yaml --out a")
    assert tuned.stdout.split()[-1].replace("\\", "/") == "a/report.html"
    assert "Sweeping numvars" in tuned.stderr
    assert command("report a").exit_code == 0
    assert "<svg" in (tmp_path / "a/report.html").read_text(encoding="utf-8")
    assert command("predict a loans.csv --out scores.csv").exit_code == 0
    assert len(pd.read_csv("scores.csv")) == 120
    assert command("tune loans.yaml --out b --seed 2").exit_code == 0
    assert "seed" in command("compare a b --out both.html").stdout
    assert (tmp_path / "both.html").exists()
    assert command("init loans.csv --target y --out new.yaml").exit_code == 0
    assert "target: " in (tmp_path / "new.yaml").read_text()
    for line in (
        "predict a loans.csv --out scores.csv",
        "compare a b --out both.html",
        "init loans.csv --target y --out new.yaml",
    ):
        again = command(line)
        assert (again.exit_code, "--overwrite" in again.stderr) == (2, True)
        assert command(f"{line} --overwrite").exit_code == 0


def test_json_and_quiet_leave_only_the_summary_and_warnings(command, tmp_path, no_report):
    result = command("tune loans.yaml --out run --json --quiet")
    assert json.loads(result.stdout) == json.loads((tmp_path / "run/summary.json").read_bytes())
    assert all(line.startswith("Warning: ") for line in result.stderr.splitlines())
    assert command("tune loans.yaml --out run --jobs 1").exit_code == 0


@pytest.mark.parametrize(
    ("line", "config", "named"),
    [
        ("tune absent.yaml", "", "absent.yaml"),
        ("tune loans.yaml --data absent.csv", "", "absent.csv"),
        ("tune loans.csv", "", "--target"),
        ("tune loans.csv --target why", "", "why"),
        ("tune loans.csv --target y --task guess", "", "classification"),
        ("tune loans.yaml --jobs 0", "", "--jobs"),
        ("tune bad.yaml", CONFIG + "tuning: {metrik: auc}", "metric"),
        ("tune bad.yaml", "data: {path: loans.csv, target: x0, transform: log}", "x0"),
        ("tune bad.yaml", "data: {path: loans.csv, target: y, where: {y: [yes]}}", "y"),
        ("tune bad.yaml", "data: {path: loans.csv, target: y, where: {x0: {min: 99}}}", "where"),
        ("report nowhere", "", "nowhere"),
        ("predict nowhere loans.csv --out scores.csv", "", "nowhere"),
        ("compare nowhere elsewhere", "", "nowhere"),
    ],
)
def test_a_mendable_problem_exits_2_with_one_message_and_writes_nothing(command, tmp_path, line, config, named):
    (tmp_path / "bad.yaml").write_text(config)
    before = sorted(tmp_path.iterdir())
    result = command(line)
    assert (result.exit_code, result.stdout, result.stderr.count("Error: ")) == (2, "", 1)
    assert named in result.stderr.partition("Error: ")[2]
    assert sorted(tmp_path.iterdir()) == before


def test_an_interruption_exits_130(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tuner.pipeline.write_report", interrupt)
    assert command("tune loans.yaml").exit_code == 130


def as_an_import_error(_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None


def in_a_finalizer(_):
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    Garbage()
    for _ in range(6000):
        time.sleep(0.01)


@pytest.mark.parametrize("lose_it", [as_an_import_error, in_a_finalizer])
def test_ctrl_c_that_a_library_loses_still_exits_130(command, monkeypatch, tmp_path, lose_it, hears_ctrl_c):
    monkeypatch.setattr("tuner.pipeline.write_report", lose_it)
    assert command("tune loans.yaml --out run").exit_code == 130
    assert not (tmp_path / "run/summary.json").exists()


def test_a_reader_that_leaves_does_not_stop_the_run(command, tmp_path):
    line = [sys.executable, "-m", "tuner", "tune", "loans.yaml", "--out", "run"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 0
    assert (tmp_path / "run/report.html").exists()


def test_a_folder_that_cannot_be_searched_exits_2(command, noisy_table, monkeypatch, no_report):
    with tempfile.TemporaryDirectory() as place:  # unlike tmp_path, in a folder that anyone may search
        Path(place).chmod(0o755)
        monkeypatch.chdir(place)
        noisy_table(120).to_csv("loans.csv", index=False)
        Path("loans.yaml").write_text(CONFIG)
        Path("shut").mkdir(0o600)
        lines = [
            "tune loans.yaml --out {}run",
            "predict run loans.csv --out {}scores.csv",
            "compare run run --out {}both.html",
            "init loans.csv --target y --out {}new.yaml",
        ]
        for line in lines:  # also imports all that the commands need, while we may
            assert command(line.format("")).exit_code == 0
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may search any folder
        try:
            results = [command(line.format("shut/")) for line in lines]
        finally:
            os.seteuid(user)
    for result in results:
        assert (result.exit_code, "Cannot write shut/" in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["tune", "bad.yaml"], 2)])
def test_help_and_config_errors_import_nothing_heavy(tmp_path, arguments, status):
    (tmp_path / "bad.yaml").write_text(CONFIG + "sead: 1")
    command = [sys.executable, "-X", "importtime", "-m", "tuner", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == status
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "sklearn", "matplotlib"}


def test_version(command):
    result = command("--version")
    assert (result.exit_code, result.stdout) == (0, f"forest-tuner {version('forest-tuner')}\n")
