"""Exported models, scored by onnxruntime in the peers' environment."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from typer.testing import CliRunner

import tuner
from benchmarks.peers import call, peers_python
from benchmarks.portable.onnx_scoring import score
from forest import LinearMember
from tuner.cli import app

HERE = Path(__file__).parent
SMALL = {"forest": {"numvars": 3, "iterations": 12}, "boosting": {"rounds": 12, "leaves": 8, "min_leaf": 3}}
CALENDAR = ["year", "month", "day", "weekday", "yearday", "hour"]
DATA = {"missing": [-99, "refused", "1900-01-01"], "indicators": ["floor"], "categorical": ["code", "lift"]}
BLEND = [{"model": "forest", "weight": 0.5}, {"model": "boosting", "weight": 0.3}, {"model": "linear", "weight": 0.2}]


@pytest.fixture
def python():
    try:
        return peers_python("onnxruntime")
    except SystemExit:
        pytest.skip("onnxruntime's environment is absent. Make it with: make onnxruntime")


def table(rows, seed, classes=0):
    """Every kind of column, each with gaps and with an effect."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=rows),
            "_1": random.choice([-99, 1, 2, 3, np.inf, -np.inf], rows),
            "town": random.choice(["Süd", "NA", "refused", "b b", *"acdefgh"], rows),
            "floor": random.choice(["low", "mid", "top"], rows),
            "code": random.choice([1, 2, 30], rows),
            "lift": random.choice(["TRUE", "FALSE"], rows),
            "size": pd.Categorical(random.choice(["S", "M", "L"], rows), ["S", "M", "L"], ordered=True),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 30_000, rows), unit="h"),
        }
    )
    y = frame["x"] + sum(pd.factorize(frame[name], sort=True)[0] % 3 for name in list(frame)[1:-1]) / 2
    y += frame["sold"].dt.day_of_week / 3 + random.normal(size=rows)
    frame.loc[::17, "sold"] = pd.Timestamp("1900-01-01")
    frame = frame.mask(random.random(frame.shape) < 0.05)
    return frame.assign(y=pd.qcut(y, classes, labels=list("pqrs")[:classes]).astype(str) if classes else np.exp(y / 3))


def hard_rows(model):
    """With unseen and padded levels, and values of x on the trees' cuts and either side of them."""
    frame = table(600, 1).drop(columns="y").astype({"size": "str"})
    for offset, (name, unseen) in enumerate({"town": "z", "floor": "roof", "code": 7, "size": "XL"}.items()):
        frame.loc[offset::11, name] = unseen
    frame.loc[5::7, "town"] = np.resize([" Süd", "a  ", " b b ", "  "], len(frame[5::7]))
    nodes = [member.trees.nodes for member in model.members if not isinstance(member, LinearMember)]
    cuts = [each["cut"][(each["child"] > 0) & (each["column"] // 2 == 0)][:30] for each in nodes]
    cuts = np.concatenate([[1e300], *cuts])[:160]
    on_cuts = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
    frame.loc[: len(on_cuts) - 1, "x"] = on_cuts
    return frame


def inputs_of(file, frame):
    """As docs/onnx.md tells a user to make them."""
    inputs = {}
    for declared in onnx.load(file).graph.input:
        name, _, part = declared.name.removesuffix(")").partition(" (")
        cells = frame[name]
        if declared.type.tensor_type.elem_type == onnx.TensorProto.STRING:
            inputs[declared.name] = cells.astype("str").fillna("").to_numpy(object)[:, None]
            continue
        if part:
            cells = getattr(cells.dt, {"yearday": "day_of_year", "weekday": "day_of_week"}.get(part, part)) + (
                part == "weekday"
            )
        elif cells.dtype.kind == "M":
            cells = (cells - pd.Timestamp(0)).dt.total_seconds()
        inputs[declared.name] = cells.to_numpy(np.float64)[:, None]
    return inputs


def assert_scored_alike(run, frame, file):
    onnx.checker.check_model(run.export(file), full_check=True)
    assert {node.domain for node in onnx.load(file).graph.node} <= {"", "ai.onnx.ml"}
    ours, alone = run.predict(frame), np.arange(len(frame)) == frame.isna().sum(axis=1).argmax()
    found = call("onnxruntime", score, str(file), inputs_of(file, frame), inputs_of(file, frame[alone]))
    for theirs, rows in zip(found, (ours, ours[alone]), strict=True):
        if run.model.classes:
            assert theirs["prediction"].tolist() == rows["prediction"].tolist()
            np.testing.assert_allclose(theirs["probabilities"], rows.filter(regex="^p_"), rtol=0, atol=1e-9)
        else:
            np.testing.assert_allclose(theirs["prediction"], rows["prediction"], rtol=1e-12, atol=1e-9)
    return ours


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_a_blend_of_every_kind_of_member_scores_alike(python, quick_tune, tmp_path, monkeypatch, classes):
    monkeypatch.setattr("tuner.export.trees.MOST_RANK_COLUMNS", 25)  # so that the trees take several operators
    keys = {"tuning": {"models": ["forest", "boosting", "linear"]}, "final": {"iterations": 12, "members": BLEND}}
    keys |= SMALL | {"forest": SMALL["forest"] | {"lsize": 4}, "data": DATA | {"calendar": CALENDAR}}
    run = quick_tune(table(500, 0, classes), **keys)
    assert {member.kind for member in run.model.members} == {"forest", "boosting", "linear"}
    assert_scored_alike(run, hard_rows(run.model), file := tmp_path / "model.onnx")
    names = [each.name for each in onnx.load(file).graph.input]
    assert names == [*table(1, 0).columns[:-1], *(f"sold ({part})" for part in CALENDAR)]


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (2, {}),  # few trees, so that many rows tie
        (2, {"decision": {"threshold": 0.25}, "final": {"calibrate": False}}),  # or lie on the threshold
        (2, {"decision": {"recall": 0.9}, "final": {"calibrate": True}}),
        (4, {"forest": {"class_weight": {"p": 5, "q": 1, "r": 1, "s": 2}}, "final": {"calibrate": True}}),
        (4, {"forest": {"lsize": 1000}}),  # every tree is one leaf
        (0, {"forest": {"criterion": "poisson"}, "tuning": {"models": ["boosting"], "metric": "poisson_deviance"}}),
    ],
)
def test_ties_thresholds_calibration_and_links_are_kept(python, quick_tune, tmp_path, classes, keys):
    usual = SMALL | {"final": {"iterations": 4, "calibrate": False if classes else "auto"}, "data": DATA}
    run = quick_tune(table(500, 0, classes), **keys | {key: each | keys.get(key, {}) for key, each in usual.items()})
    assert (run.model.calibration is not None) == keys.get("final", {}).get("calibrate", False)
    assert classes or run.model.members[0].link == "log"
    ours = assert_scored_alike(run, hard_rows(run.model), tmp_path / "model.onnx")
    if "decision" in keys:
        assert ((ours["p_q"] < 0.5) & (ours["prediction"] == "q")).any()


def test_a_model_of_format_1_scores_alike(python, tmp_path):
    frame = pd.read_csv(HERE / "format_1/new_rows.csv", dtype={"floor": str}, parse_dates=["listed"])
    assert_scored_alike(tuner.load(HERE / "format_1/run"), frame, tmp_path / "model.onnx")


def test_the_manuals_ten_lines_run_without_our_package(python, quick_tune, noisy_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = noisy_table(200, 3).assign(region=np.tile(["north", "south", None, "east"], 50))
    frame["y"] = (frame["y"] == "yes") * 1
    run = quick_tune(frame, out="reports/credit", final={"iterations": 20})
    frame.assign(x0=frame["x0"].mask(frame.index == 3)).to_csv("april.csv", index=False)
    page = (HERE.parents[1] / "docs/onnx.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))

    assert CliRunner().invoke(app, shlex.split(blocks["console"])[2:], catch_exceptions=False).exit_code == 0
    assert len(blocks["python"].splitlines()) <= 10
    ending = "import importlib.util, numpy\nassert not importlib.util.find_spec('tuner')\n"
    ending += "numpy.save('found.npy', numpy.column_stack([prediction, probabilities]))"
    subprocess.run([python, "-I", "-c", blocks["python"] + ending], check=True)
    np.testing.assert_allclose(np.load("found.npy"), run.predict("april.csv")[["prediction", "p_0", "p_1"]], atol=1e-9)


def test_what_is_refused(quick_tune, noisy_table, tmp_path, monkeypatch):
    run, file = quick_tune(noisy_table(100), final={"iterations": 5}), tmp_path / "model.onnx"
    file.write_text("mine")

    def refused(words, *arguments, run=run):
        result = CliRunner().invoke(app, ["export", str(run.folder), *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 2 and words in result.stderr and file.read_text() == "mine"

    refused("--overwrite", "--out", file)
    refused("ends in .onnx", "--out", run.folder / "model.npz", "--overwrite")
    clashing = quick_tune(noisy_table(100).rename(columns={"x1": "prediction"}), final={"iterations": 5})
    refused("predictor 'prediction' cannot be exported", "--out", file, "--overwrite", run=clashing)
    with monkeypatch.context() as patch:
        patch.setattr("tuner.export.graph.MOST_BYTES", 1000)
        refused("at most 2 GB", "--out", file, "--overwrite")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "onnx", None)
        refused("pip install 'forest-tuner[onnx]'", "--out", file, "--overwrite")
    onnx.checker.check_model(run.export(file, overwrite=True))
