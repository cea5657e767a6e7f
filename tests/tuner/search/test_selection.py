import json

import numpy as np
import pytest

KEYS = {
    "forest": {"iterations": 20, "numvars": "third", "lsize": 5},
    "tuning": {"select_predictors": True, "select_iterations": 30},
}


@pytest.mark.parametrize("split", [{}, {"validation": 0}, {"folds": 2}], ids=str)
def test_the_smallest_set_is_the_two_that_matter(quick_tune, noisy_table, split):
    frame = noisy_table(800, 8, classes=False)
    run = quick_tune(
        frame.assign(y=frame["x3"] + frame["x6"] + frame["x0"].sample(frac=1, random_state=0).array),
        split=split,
        **KEYS,
    )
    assert set(json.loads((run.folder / "details.json").read_text())["search"]["selected"]) == {"x3", "x6"}
    assert run.selection.query("chosen == 1")["predictors"].item() == 2
    assert run.selection["predictors"].iloc[[0, -1]].tolist() == [1, 8]


def test_picking_among_many_noise_columns_shows_no_gain(quick_tune, noisy_table):
    frame = noisy_table(160, 400).assign(y=np.tile(["no", "yes"], 80))
    assert quick_tune(frame, split={"validation": 0}, **KEYS).selection["error_high"].min() > 0.25
