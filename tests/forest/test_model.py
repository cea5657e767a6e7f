import io
import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import ensemble

from forest import Dataset, ForestMember, Model, Schema, Settings, fit

FIXTURE = Path(__file__).with_name("model_format_1.npz")
NEW_ROWS = pd.DataFrame(
    {
        "size": [0.5, 2.0, np.nan, 2.0],
        "région": ["north", "south", "west", "east"],
        "day": pd.to_datetime(["2024-01-02", "2024-01-20", None, "2024-01-05"]),
    }
)


def small_model():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": np.where(random.random(60) < 0.1, np.nan, random.integers(0, 4, 60)),
            "région": random.choice(["north", "south", "west"], 60),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 30, 60), unit="D"),
        }
    )
    target = (frame["size"] > 1).astype(int) + (frame["région"] == "south")
    schema = Schema.infer(frame)
    dataset = Dataset.encode(schema.matrix(frame), target, level_counts=schema.level_counts, n_classes=3)
    return Model(
        (ForestMember(fit(dataset, Settings(1, lsize=6), 4)),), schema, ("low", "middle", "high"), {"note": ["é", 1]}
    )


def rewritten(path, change):
    with np.load(FIXTURE) as original:
        members = {
            name: array.astype(np.int32) if array.dtype == np.int8 else array for name, array in original.items()
        }
    header = json.loads(members["header"].tobytes())
    change(members, header)
    np.savez(path, **members | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def test_a_saved_model_predicts_identically(tmp_path):
    model = small_model()
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert (loaded.schema, loaded.classes, loaded.metadata) == (model.schema, model.classes, model.metadata)
    assert_array_equal(loaded.trees.nodes, model.trees.nodes)
    assert_array_equal(loaded.trees.leaf_weights, model.trees.leaf_weights)
    assert_array_equal(loaded.predict(NEW_ROWS), model.predict(NEW_ROWS))


def test_a_format_1_file_still_predicts_what_it_did():
    model = Model.load(FIXTURE)
    assert model.classes == ("low", "middle", "high")
    assert model.predict(NEW_ROWS).round(6).tolist() == [
        [0.857143, 0.142857, 0.0],
        [0.0, 0.05, 0.95],
        [0.931818, 0.068182, 0.0],
        [0.107143, 0.647403, 0.245455],
    ]


def test_a_format_1_file_keeps_its_bytes_when_saved_again_and_says_what_it_lacks(tmp_path):
    Model.load(FIXTURE).save(tmp_path / "model.npz")
    for model in (Model.load(FIXTURE), Model.load(tmp_path / "model.npz")):
        assert zlib.crc32(model.predict(NEW_ROWS).tobytes()) == 3362060244  # as release 0.1.0 predicted
        with pytest.raises(ValueError, match=r"format 1.*Tune or fit it again"):
            model.trees.weights_and_values(0)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_file_is_at_most_a_quarter_of_scikit_learns_pickle(n_classes):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 4)))
    target = frame[0] + random.normal(size=2000)
    target = target > 0 if n_classes else target
    trees = fit(Dataset.encode(frame.to_numpy(), target, n_classes=n_classes), Settings(2), 10)
    peer = (ensemble.RandomForestClassifier if n_classes else ensemble.RandomForestRegressor)(10, max_features=2)
    Model((ForestMember(trees),), Schema.infer(frame), ("no", "yes")[:n_classes]).save(stream := io.BytesIO())
    assert stream.tell() <= len(pickle.dumps(peer.set_params(random_state=0).fit(frame, target))) / 4


def test_a_file_cut_short_anywhere_is_refused(tmp_path):
    content, path = FIXTURE.read_bytes(), tmp_path / "model.npz"
    for length in range(0, len(content), 61):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"model\.npz is damaged"):
            Model.load(path)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    content, path, expected = FIXTURE.read_bytes(), tmp_path / "model.npz", Model.load(FIXTURE).predict(NEW_ROWS)
    for position in range(0, len(content), 7):
        path.write_bytes(content[:position] + bytes([content[position] ^ 0x11]) + content[position + 1 :])
        try:
            model = Model.load(path)
        except ValueError as error:
            assert "is damaged" in str(error)
        else:
            assert_array_equal(model.predict(NEW_ROWS), expected)


def set_entry(name, index, value):
    return lambda members, _: members[name].put(index, value)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (set_entry("children", 0, 10**6), "child index is out of range"),
        (set_entry("children", 2, 1), "child index is out of range"),  # a loop
        (set_entry("children", -1, -(2**31)), "child index is out of range"),
        (set_entry("columns", 0, 6), "column index is out of range"),
        (set_entry("columns", -1, 3), "column index is out of range"),  # a leaf's class
        (set_entry("columns", 0, -1), "column index is out of range"),
        (set_entry("cuts", 0, np.nan), "impossible"),
        (set_entry("cuts", -1, 1.5), "impossible"),
        (set_entry("starts", 1, 0), "out of order"),
        (set_entry("starts", -1, 10**6), "differ in length"),
        (lambda members, _: members.pop("cuts"), "has no cuts"),
        (lambda members, _: members.update(cuts=members["cuts"].astype(object)), "pickle"),
        (lambda members, _: members.update(children=members["children"] / 1), "wrong type"),
        (lambda _, header: header["columns"][1]["levels"].append("east"), "levels do not match"),
        (lambda _, header: header.pop("classes"), "lacks 'classes'"),
        (lambda _, header: header.update(format=3), "format 3.*Upgrade"),
    ],
)
def test_an_unsound_file_is_refused_with_the_fault(tmp_path, change, fault):
    with pytest.raises(ValueError, match=fault):
        Model.load(rewritten(tmp_path / "model.npz", change))


def test_threads_load_the_same_trees_and_refuse_the_same_faults(tmp_path, monkeypatch):
    monkeypatch.setattr("forest.model_file._NODES_AT_A_TIME", 0)
    assert_array_equal(Model.load(FIXTURE, threads=3).trees.nodes, Model.load(FIXTURE).trees.nodes)
    with pytest.raises(ValueError, match=r"is damaged.*impossible"):
        Model.load(rewritten(tmp_path / "model.npz", set_entry("cuts", -1, 1.5)), threads=3)


def test_the_top_of_a_tree_is_told_in_the_tables_own_terms():
    days = pd.to_datetime(["2024-03-01", "2024-03-03"] * 4)
    frame, target = pd.DataFrame({"shop": list("aaccbbbb"), "day": days}), [0, 2, 0, 2, 9, 9, 9, 9]
    schema, settings = Schema.infer(frame), Settings(2, replace=False)
    dataset = Dataset.encode(schema.matrix(frame), target, level_counts=schema.level_counts)
    model = Model((ForestMember(fit(dataset, settings, 1)),), schema)
    top = json.loads(json.dumps(model.top_levels(dataset, settings)))
    assert (top["predictor"], top["levels"], top["value"]) == ("shop", ["a", "c"], [5])
    assert top["right"] == {"share": 0.5, "value": [9]}
    assert (top["left"]["cut"], top["left"]["right"]) == ("2024-03-02", {"share": 0.25, "value": [2]})
    assert model.top_levels(dataset, settings, depth=1)["left"] == {"share": 0.5, "value": [1]}
