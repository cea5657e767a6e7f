import gc
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow
import pytest
from python_calamine import CalamineWorkbook

import tuner
from tuner.errors import UserError
from tuner.predict import predict_file
from tuner.storage import read_table, write_table
from tuner.table import read_by_recipe

ROWS = 400


def customers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "key": [f"{number:04}" for number in range(ROWS)],
            "age": rng.integers(20, 70, ROWS).astype(float),
            "income": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(50, 10, ROWS).round(2)),
            "region": rng.choice(["north", "south", "west", "NA"], ROWS),
            "channel": rng.choice(["web", "shop"], ROWS),
            "plan": rng.integers(1, 4, ROWS),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 20, ROWS), "D"),
        }
    )
    signal = frame["age"] / 20 + (frame["region"] == "west") + rng.normal(0, 0.5, ROWS)
    return frame.assign(spend=np.exp(signal).round(2), left=np.where(signal > 2.5, "=1+1", "no"))


def tuned(folder, target, other, **data):
    customers().to_csv(folder / "customers.csv", index=False)
    return tuner.tune(
        folder / "customers.csv",
        target,
        data={"exclude": [other], "id": "key", "indicators": ["plan"], **data},
        forest={"iterations": 30, "numvars": 3, "lsize": 2},
        split={"outer": 0},
        tuning={"models": ["forest"]},
        final={"rows": "train"},
        report={"importance": ["impurity"], "predictors": []},
        out=folder / "run",
        quiet=True,
    )


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return tuned(tmp_path_factory.mktemp("classes"), "left", "spend")


@pytest.fixture(scope="module")
def amounts(tmp_path_factory):
    return tuned(tmp_path_factory.mktemp("amounts"), "spend", "left", transform="log1p")


@pytest.fixture
def score(classes, tmp_path):
    def score(frame, run=classes, overwrite=True, **options):
        frame.to_csv(tmp_path / "new.csv", index=False)
        summary = predict_file(
            run.folder, tmp_path / "new.csv", tmp_path / "out.csv", overwrite=overwrite, quiet=True, **options
        )
        return read_table(tmp_path / "out.csv", ["key", "flags"]), summary

    return score


@pytest.mark.parametrize("task", ["classes", "amounts"])
def test_the_training_file_reproduces_the_held_out_predictions_and_scores(request, score, task):
    run = request.getfixturevalue(task)
    saved = read_table(run.folder / "predictions.csv", ["key"])
    held_out = (saved["part"] != "train").to_numpy()
    found, _ = score(customers(), run)
    columns = ["row", "key", "prediction", *(name for name in found if name.startswith("p_"))]
    pd.testing.assert_frame_equal(found.loc[held_out, columns], saved.loc[held_out, columns], check_exact=True)
    assert (found.loc[~held_out, "flags"] == "").all()
    _, summary = score(customers()[held_out], run)
    assert summary.scores == pytest.approx(run.summary["scores"]["forest"]["validation"])


def test_a_transformed_target_comes_back_in_its_own_units(amounts):
    found = amounts.predict(customers())
    assert list(found) == ["row", "key", "prediction", "prediction_median", "prediction_mean", "flags"]
    train = read_table(amounts.folder / "predictions.csv").query("part == 'train'")
    smearing = np.exp(train["actual"] - train["prediction"]).mean()
    np.testing.assert_allclose(found["prediction_median"], np.exp(found["prediction"]) - 1)
    np.testing.assert_allclose(found["prediction_mean"], np.exp(found["prediction"]) * smearing - 1)


def test_a_row_s_score_never_depends_on_the_other_rows(score):
    whole, _ = score(customers())
    for rows in (customers()["region"] == "west", customers()["income"].isna(), customers().index == 7):
        part, _ = score(customers()[rows])
        assert part.drop(columns="row").to_numpy().tolist() == whole[rows].drop(columns="row").to_numpy().tolist()


def test_columns_are_found_by_name(score):
    frame = customers()
    assert score(frame[frame.columns[::-1]].assign(extra="x"))[0].equals(score(frame)[0])
    with pytest.raises(UserError, match="income"):
        score(frame.drop(columns="income"))
    with pytest.raises(UserError, match="age"):
        score(pd.concat([frame, frame[["age"]] + 1], axis=1))


def unusual():
    frame = customers()[:6].drop(columns="left").assign(age=40.0, income=50.0, joined=pd.Timestamp("2020-01-09"))
    frame.loc[1, "channel"] = "Web "
    frame.loc[2, ["channel", "age"]] = "phone", 120
    frame.loc[3, ["age", "income"]] = np.nan
    frame.loc[4, "plan"] = 9
    frame.loc[5, "joined"] = pd.Timestamp("2031-01-01")
    return frame


def test_unusual_rows_are_scored_and_flagged_and_near_matches_pointed_out(score):
    found, summary = score(unusual())
    assert found["flags"].tolist() == [
        "",
        "unseen level: channel",
        "unseen level: channel; outside range: age",
        "missing: age",
        "unseen level: plan",
        "outside range: joined",
    ]
    assert found["p_no"].between(0, 1).all()
    assert "Flagged 5 rows" in str(summary) and "Did you mean 'web'?" in str(summary)


def test_strict_scoring_refuses_them_and_writes_nothing(score, tmp_path):
    with pytest.raises(UserError, match=r"(?s)rows 2, 3, 4, 5, 6,.*'channel'"):
        score(unusual(), strict=True)
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]
    assert len(score(unusual()[:1], strict=True)[0]) == 1


def test_the_summary_says_when_a_line_was_not_taken_for_a_row(classes, tmp_path):
    (tmp_path / "new.csv").write_text(customers()[:30].to_csv(index=False) + "\nSource: the sales office\n")
    summary = predict_file(classes.folder, tmp_path / "new.csv", tmp_path / "out.csv", quiet=True)
    assert summary.rows == 30
    assert summary.notes and summary.notes[-1] in str(summary)


def test_the_summary_names_the_shifted_column(score):
    assert score(customers())[1].shifted == {}
    assert list(score(customers().assign(income=lambda frame: frame["income"] + 10))[1].shifted) == ["income"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_nothing_of_a_chunk_is_kept_once_it_is_written(classes, tmp_path, monkeypatch, suffix):
    frame, held = pd.concat([customers(), unusual()] * 5), []
    (chunk,) = read_by_recipe(classes.model.metadata["table"], frame)

    def chunks(recipe, data, as_written):
        for _ in range(30):
            yield chunk
            gc.collect(1)
            held.append(tracemalloc.get_traced_memory()[0] + pyarrow.total_allocated_bytes())

    monkeypatch.setattr("tuner.predict.entry.read_by_recipe", chunks)
    monkeypatch.setattr("tuner.predict.running_scores.MOST_KEPT", 100)
    tracemalloc.start()
    try:
        predict_file(classes.folder, tmp_path / "new.csv", tmp_path / f"out{suffix}", quiet=True)
    finally:
        tracemalloc.stop()
    assert held[-1] - held[9] < 20 * len(chunk) * 4  # less than half a number a row


def read_sheet(path):
    with CalamineWorkbook.from_path(path) as book:
        header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return pd.DataFrame(rows, columns=header)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".dta"])
def test_other_formats_in_and_out(classes, score, tmp_path, suffix):
    expected, _ = score(customers())
    write_table(customers().astype({"joined": "str"}), tmp_path / f"new{suffix}")
    for _ in range(2):  # the second replaces the first
        predict_file(classes.folder, tmp_path / f"new{suffix}", tmp_path / f"out{suffix}", overwrite=True, quiet=True)
    read = {".xlsx": read_sheet, ".parquet": pd.read_parquet, ".dta": pd.read_stata}[suffix]
    found = read(tmp_path / f"out{suffix}")
    for name in ("row", "key", "prediction"):
        assert found[name].tolist() == expected[name].tolist()
    np.testing.assert_allclose(found["p_no"], expected["p_no"], rtol=1e-15)


def test_a_frame_keeps_its_index_and_matches_the_file(classes, score):
    frame = customers().set_index(np.arange(ROWS)[::-1] // 2)
    found = classes.predict(frame)
    assert found.index.equals(frame.index)
    pd.testing.assert_frame_equal(found.reset_index(drop=True), score(frame)[0])


def test_a_file_is_replaced_only_when_told_to(classes, score, tmp_path):
    found, _ = score(customers())
    before = (tmp_path / "out.csv").read_bytes()
    with pytest.raises(UserError, match="--overwrite"):
        score(customers()[:5], overwrite=False)
    assert (tmp_path / "out.csv").read_bytes() == before
    assert score(customers(), overwrite=True)[0].equals(found)
    with pytest.raises(UserError, match="names the data file"):
        predict_file(classes.folder, tmp_path / "new.csv", tmp_path / "new.csv", overwrite=True)


def test_a_folder_without_a_sound_model_is_refused(classes, tmp_path):
    data = classes.folder.parent / "customers.csv"
    with pytest.raises(UserError, match="not the folder of a finished run"):
        predict_file(tmp_path, data, tmp_path / "out.csv")
    (tmp_path / "model.npz").write_bytes((classes.folder / "model.npz").read_bytes()[:-50])
    with pytest.raises(UserError, match=r"model\.npz"):
        predict_file(tmp_path, data, tmp_path / "out.csv")


def test_the_command_imports_only_what_scoring_needs(classes, tmp_path):
    arguments = ["predict", classes.folder, classes.folder.parent / "customers.csv", "--out", tmp_path / "out.csv"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tuner", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0 and "Scored 400 rows" in done.stdout and "Brier score" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert imported & {"sklearn", "matplotlib", "tuner.config", "scipy.optimize"} == set()
