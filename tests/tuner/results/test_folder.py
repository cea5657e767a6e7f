import json
import shutil

import pytest

import tuner

FOREST = {"iterations": 5, "numvars": 2, "lsize": 5}


def contents(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.glob("[!.]*") if file.is_file()}


@pytest.fixture
def finished(quick_tune, noisy_table):
    return quick_tune(noisy_table(), forest=FOREST)


def test_the_default_folder_is_named_for_data_and_settings(quick_tune, noisy_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, edited = noisy_table(), noisy_table()
    edited.loc[7, "x2"] += 1

    def folder(table, **keys):
        return quick_tune(table, forest=FOREST, out=None, name="loans", **keys).folder

    assert folder(frame).parent == tmp_path / "reports"
    assert folder(frame).name.startswith("loans-")
    assert folder(frame) == folder(frame, jobs=2)
    assert len({folder(frame), folder(frame, seed=2), folder(edited)}) == 3


def test_repeating_a_finished_run_writes_nothing(finished, quick_tune, noisy_table):
    before = contents(finished.folder)
    assert quick_tune(noisy_table(), forest=FOREST, out=finished.folder).summary == finished.summary
    assert contents(finished.folder) == before


def test_another_run_replaces_it_only_when_told_to(quick_tune, noisy_table):
    old = quick_tune(noisy_table(), forest=FOREST, tuning={"select_predictors": True, "select_iterations": 5})
    (old.folder / "my notes.txt").write_text("keep")
    before = contents(old.folder)
    with pytest.raises(tuner.UserError, match="--overwrite"):
        quick_tune(noisy_table(), forest=FOREST, out=old.folder)
    with pytest.raises(tuner.UserError, match="holds out no row"):
        quick_tune(noisy_table(), forest=FOREST, out=old.folder, overwrite=True, split={"validation": 1e-4})
    assert contents(old.folder) == before
    assert quick_tune(noisy_table(), forest=FOREST, out=old.folder, overwrite=True).selection is None
    assert (old.folder / "my notes.txt").read_text() == "keep"


def test_the_users_own_files_are_safe(quick_tune, noisy_table, tmp_path):
    table = tmp_path / "predictions.csv"
    noisy_table().to_csv(table, index=False)
    with pytest.raises(tuner.UserError, match=r"'predictions.csv'.*--overwrite"):
        quick_tune(noisy_table(), forest=FOREST, out=tmp_path)
    with pytest.raises(tuner.UserError, match="its own table"):
        quick_tune(table, forest=FOREST, out=tmp_path, overwrite=True)
    with pytest.raises(tuner.UserError, match="is a file"):
        quick_tune(table, forest=FOREST, out=table)
    assert list(tmp_path.iterdir()) == [table]


def test_a_run_that_stopped_before_its_report_is_finished_by_the_same_call(
    quick_tune, noisy_table, monkeypatch, tmp_path
):
    def interrupt(folder):
        (folder / "report.html").write_text("")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tuner.pipeline.write_report", interrupt)
        quick_tune(noisy_table(), forest=FOREST, out=tmp_path)
    assert "report" in quick_tune(noisy_table(), forest=FOREST, out=tmp_path).summary["seconds"]


def test_the_saved_config_is_the_same_run_after_a_move(quick_tune, noisy_table, tmp_path):
    (tmp_path / "here").mkdir()
    noisy_table().to_csv(tmp_path / "here/loans.csv", index=False)
    run = quick_tune(tmp_path / "here/loans.csv", forest=FOREST, out=tmp_path / "here/run")
    assert not any(str(tmp_path).encode() in content for content, _ in contents(run.folder).values())
    moved = shutil.move(tmp_path / "here", tmp_path / "there") / "run"
    assert tuner.tune(moved / "config.yaml", out=moved, quiet=True).summary == run.summary


def test_loading_explains_what_is_wrong_with_a_folder(finished, tmp_path):
    with pytest.raises(tuner.UserError, match="not the folder of a finished run"):
        tuner.load(tmp_path)
    for text, message in (
        (json.dumps({"format": 2}), "later release"),
        ("[1", "damaged"),
        ('{"format": 1}', "damaged"),
    ):
        (finished.folder / "summary.json").write_text(text)
        with pytest.raises(tuner.UserError, match=message):
            tuner.load(finished.folder)
