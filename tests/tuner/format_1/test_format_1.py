"""A run folder of format 1, which every later release must open."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tuner
from tuner.compare import compare
from tuner.predict import predict_file
from tuner.report import write_report

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(HERE / "run", tmp_path / "moved")


def test_it_loads(folder):
    run = tuner.load(folder)
    assert (run.summary["format"], run.summary["target"], run.summary["rows"]["read"]) == (1, "rent", 100)
    assert run.iterations["iterations"].tolist() == [5, 10]
    assert run.numvars["numvars"].tolist() == [2, 4]
    assert run.importance["predictor"][0] == "area"


def test_it_scores_new_rows_as_it_did(folder, tmp_path):
    predict_file(folder, HERE / "new_rows.csv", tmp_path / "scores.csv", quiet=True)
    expected = pd.read_csv(HERE / "new_scores.csv", dtype={"flat": str})
    found = pd.read_csv(tmp_path / "scores.csv", dtype={"flat": str})
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-12)


def test_its_report_can_be_made_again(folder):
    assert "Süd-Ost" in write_report(folder).read_text(encoding="utf-8")


def test_it_can_be_compared(folder):
    assert "RMSE" in compare(folder, HERE / "run", HERE / "new_rows.csv").text()
