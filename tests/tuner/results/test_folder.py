import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

import tuner
from tuner.report import write_report
from tuner.results.folder import amending_run, writing_run
from tuner.run_format import FORMAT
from tuner.storage import write_text

FOREST = {"iterations": 5, "numvars": 2, "lsize": 5}
FORMAT_1 = Path(__file__).parents[1] / "format_1/run"
USERS_FILES = [
    ".checkpoints/notes.txt", ".checkpoints/mine.npz", ".lock", ".unfinished-x", "sub/.unfinished-x", "notes.csv",
    "figures/importance.docx", "figures/importance.svg", "figures/importance.png", "figures/importance.csv",
]  # fmt: skip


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
    for overwrite in (False, True):
        with pytest.raises(tuner.UserError, match=r"'predictions.csv', which no run wrote"):
            quick_tune(noisy_table(), forest=FOREST, out=tmp_path, overwrite=overwrite)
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
        (json.dumps({"format": FORMAT + 1}), "later release"),
        ("[1", "damaged"),
        ('{"format": 1}', "damaged"),
    ):
        (finished.folder / "summary.json").write_text(text)
        with pytest.raises(tuner.UserError, match=message):
            tuner.load(finished.folder)


def write_all(folder, names, text):
    for name in names:
        write_text(folder / name, text)


def texts(folder, names):
    return {(folder / name).read_text() for name in names}


def test_a_run_and_its_replacement_leave_the_users_files_alone(quick_tune, noisy_table, tmp_path):
    names = [*USERS_FILES, ".identity"]
    write_all(tmp_path, names, "mine")
    quick_tune(noisy_table(), forest=FOREST, out=tmp_path)
    quick_tune(noisy_table(), forest=FOREST, out=tmp_path, seed=2, overwrite=True)
    assert texts(tmp_path, names) == {"mine"}


def test_replacing_a_run_of_format_1_removes_its_files_and_no_others(quick_tune, noisy_table, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    (folder / "report.html").write_text('<figure class="block" id="chart-residuals">')
    its_own = [".identity", "figures/residuals.csv", "figures/residuals.png", "figures/residuals.svg"]
    write_all(folder, its_own[1:], "old")
    write_all(folder, USERS_FILES, "mine")
    with pytest.raises(tuner.UserError, match="--overwrite"):
        quick_tune(noisy_table(), forest=FOREST, out=folder)
    assert quick_tune(noisy_table(), forest=FOREST, out=folder, overwrite=True).summary["target"] == "y"
    assert texts(folder, USERS_FILES) == {"mine"}
    assert not any((folder / name).exists() for name in its_own)


def test_a_new_report_replaces_only_the_runs_own_figures(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    write_report(folder)  # with no manifest, as in format 1
    for file in (*folder.glob("figures/*.pdf"), folder / "methods.md"):  # which format 1 never wrote
        file.unlink()
    (folder / "report.html").unlink()
    write_all(folder, USERS_FILES, "mine")
    with amending_run(folder) as staging:
        write_report(folder, staging)
    assert (folder / "report.html").exists()
    write_all(folder, ["figures/new.svg"], "mine")
    with pytest.raises(tuner.UserError, match=r"'figures/new\.svg', which no"), amending_run(folder) as staging:
        write_all(staging, ["figures/new.svg", "report.html"], "new")
    assert texts(folder, [*USERS_FILES, "figures/new.svg"]) == {"mine"}
    assert (folder / "report.html").read_bytes() != b"new"


def test_the_old_run_survives_a_disk_that_fills_at_the_last_moment(finished, quick_tune, noisy_table, monkeypatch):
    def fill(staging):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", no_space)
            write_text(staging / "report.html", "")

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(finished.folder)
    monkeypatch.setattr("tuner.pipeline.write_report", fill)
    with pytest.raises(tuner.UserError, match="disk is full"):
        quick_tune(noisy_table(), forest=FOREST, out=finished.folder, seed=2, overwrite=True)
    assert contents(finished.folder) == before


def test_a_kill_at_any_step_leaves_the_old_run_or_the_new(tmp_path, monkeypatch):
    """A copy of the folder before each rename and deletion is what a kill there would leave."""
    folder, copies, numbers = tmp_path / "run", [], count()
    summary = (FORMAT_1 / "summary.json").read_text()
    runs = {
        age: {"summary.json": summary + " " * len(age), "model.npz": age, "z.csv": age, f"figures/{age}.svg": age}
        for age in ("old", "newer")
    }

    def write(age):
        with writing_run(folder, age) as staging:
            for name, text in runs[age].items():
                write_text(staging / name, text)

    def copying_first(step):
        def copy_and_step(*arguments, **options):
            copies.append(shutil.copytree(folder, tmp_path / str(next(numbers))))
            return step(*arguments, **options)

        return copy_and_step

    def found(copy):
        return {path.relative_to(copy).as_posix(): path.read_text() for path in copy.glob("[!.]*/*")} | {
            path.name: path.read_text() for path in copy.glob("[!.]*.*")
        }

    write("old")
    with monkeypatch.context() as patch:
        for step in ("replace", "unlink"):
            patch.setattr(os, step, copying_first(getattr(os, step)))
        write("newer")
    assert any("summary.json" not in found(copy) for copy in copies)
    for copy in copies:
        assert found(copy) in runs.values() or "summary.json" not in found(copy)
        tuner.load(copy)
        assert found(copy) in runs.values()


def test_a_manifest_cannot_name_files_outside_its_folder(finished, quick_tune, noisy_table, tmp_path):
    write_all(tmp_path, ["a.txt", "b.txt"], "mine")
    path = finished.folder / ".forest-tuner/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["files"] += ["../a.txt", str(tmp_path / "b.txt")]
    path.write_text(json.dumps(manifest))
    quick_tune(noisy_table(), forest=FOREST, out=finished.folder, overwrite=True)
    assert texts(tmp_path, ["a.txt", "b.txt"]) == {"mine"}


def test_a_run_by_other_code_is_neither_reused_nor_lost(finished, quick_tune, noisy_table, monkeypatch):
    before = contents(finished.folder)
    monkeypatch.setattr("tuner.results.folder.code_hash", lambda: "other")
    with pytest.raises(tuner.UserError, match=r"another version.*--overwrite"):
        quick_tune(noisy_table(), forest=FOREST, out=finished.folder)
    assert contents(finished.folder) == before
