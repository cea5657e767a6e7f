import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.storage import read_table

FOREST = {"iterations": 10, "numvars": "sweep", "lsize": 5}


def test_a_frame_a_file_and_a_config_give_the_same_run(quick_tune, noisy_table, run_numbers, tmp_path):
    frame = noisy_table()
    frame.to_csv(tmp_path / "loans.csv", index=False)
    config = tmp_path / "loans.yaml"
    config.write_text("data: {path: loans.csv, target: y}\nforest: {iterations: 10, numvars: sweep, lsize: 5}")
    expected = run_numbers(quick_tune(frame, forest=FOREST))
    assert run_numbers(quick_tune(tmp_path / "loans.csv", forest=FOREST)) == expected
    assert run_numbers(quick_tune(config)) == expected
    (tmp_path / "loans.csv").unlink()
    assert run_numbers(quick_tune(config, data=frame)) == expected


def test_a_loaded_run_has_its_tables_and_predicts_as_it_scored(quick_tune, noisy_table):
    frame = noisy_table()
    run = tuner.load(quick_tune(frame, forest=FOREST).folder)
    assert run.numvars["numvars"].tolist() == [1, 2, 3, 4, 5]
    assert run.iterations.columns[:4].tolist() == ["iterations", "oob", "validation", "oob_rows"]
    assert run.numvars.columns[:4].tolist() == ["numvars", "oob", "validation", "trees"]
    saved = read_table(run.folder / "predictions.csv")
    held_out = saved["part"] == "validation"
    assert np.array_equal(run.predict(frame)["p_yes"][held_out], saved["p_yes"][held_out])


def test_a_notebook_shows_the_summary_with_names_as_text(no_report, short_defaults, noisy_table, tmp_path):
    frame = noisy_table().rename(columns={"y": "<b>y"})
    run = tuner.tune(frame, "<b>y", forest=FOREST, baseline={"iterations": 5}, out=tmp_path, quiet=True)
    assert "&lt;b&gt;y" in run._repr_html_() and "<b>" not in run._repr_html_()
    assert f"{run.summary['headline']['value']:.4g}" in run._repr_html_()
    assert repr(run).endswith(str(run.report))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: tuner.tune(frame), "Name the column to predict"),
        (lambda frame: tuner.tune(frame.to_numpy(), "y"), "not ndarray"),
        (lambda frame: tuner.tune(frame, "y", data=frame), "Two tables"),
        (lambda frame: tuner.tune(frame, "y", numvars=3), "forest.numvars"),
    ],
)
def test_a_wrong_call_says_what_to_do(noisy_table, call, message):
    with pytest.raises(tuner.UserError, match=message):
        call(noisy_table())


def test_x_and_y_given_apart_get_the_call_that_works(noisy_table):
    frame = noisy_table()
    with pytest.raises(tuner.UserError, match=r"not its values.*X\.assign\(outcome=y\)"):
        tuner.tune(frame.drop(columns="y"), frame["y"])


def test_a_file_is_scored_like_its_frame(quick_tune, noisy_table, tmp_path):
    frame = noisy_table()
    frame.to_csv(tmp_path / "new.csv", index=False)
    run = quick_tune(frame, forest=FOREST)
    pd.testing.assert_frame_equal(run.predict(str(tmp_path / "new.csv")), run.predict(frame))
