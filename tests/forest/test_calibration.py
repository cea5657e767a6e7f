import json

import numpy as np
import pandas as pd
import pytest

from forest import Calibration, Explainer, ForestMember, Model, RandomForestClassifier, Schema


def calibrated_model(n_classes):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 3))).add_prefix("x")
    y = pd.qcut(frame["x0"] + random.normal(size=200) / 3, n_classes, labels=False)
    trees = RandomForestClassifier(10, random_state=0).fit(frame, y).trees_
    calibration = Calibration(1.7, tuple(np.linspace(0, -0.8, n_classes).tolist()), 0.002)
    return Model((ForestMember(trees),), Schema.infer(frame), tuple("abcd"[:n_classes]), {}, calibration), frame


def test_two_classes_get_a_line_on_the_logit_that_rises_strictly_to_both_ends():
    event = np.concatenate([[0, 1e-9], np.linspace(0.01, 0.99, 50), [1 - 1e-9, 1]])
    found = Calibration(1.5, (0, -0.3), 0.001).apply(np.column_stack([1 - event, event]))
    np.testing.assert_allclose(np.log(found[:, 1] / found[:, 0]), 1.5 * np.log((event + 0.001) / (1.001 - event)) - 0.3)
    assert (np.diff(found[:, 1]) > 0).all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_loaded_model_is_calibrated_and_its_contributions_add_up(n_classes, tmp_path):
    model, frame = calibrated_model(n_classes)
    model.save(tmp_path / "model.npz")
    loaded, values = Model.load(tmp_path / "model.npz"), model.schema.matrix(frame)
    blended = model.members[0].predict(values)
    assert blended.min() == 0
    np.testing.assert_array_equal(loaded.predict(frame), model.calibration.apply(blended))
    explainer = Explainer(loaded.members, loaded.calibration)
    contributions = explainer.contributions(values)
    np.testing.assert_allclose(explainer.base + contributions.sum(axis=1), loaded.predict(frame), atol=1e-9)
    if n_classes == 2:
        assert (contributions * Explainer(loaded.members).contributions(values) >= 0).all()


@pytest.mark.parametrize(
    "damage", [{"slope": -1}, {"offset": 0}, {"intercepts": [0, 0, 0]}, {"intercepts": [0, np.nan]}, {"slope": "x"}]
)
def test_an_impossible_calibration_is_refused_on_loading(damage, tmp_path):
    calibrated_model(2)[0].save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    header["calibration"] |= damage
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match="is damaged"):
        Model.load(path)
