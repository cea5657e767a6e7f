import re
import shutil
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.compare import compare
from tuner.errors import UserError

ODD_NAME = "<script>[red]年:smile:"
QUICK = {"split": {"outer": 0}, "tuning": {"models": ["forest"]}, "final": {"rows": "train"}}


def customers(rows, seed):
    random = np.random.default_rng(seed)
    strong, weak, noise = random.normal(size=(3, rows))
    return pd.DataFrame(
        {
            "key": [f"{seed:02}{row:04}" for row in range(rows)],
            ODD_NAME: strong,
            "weak": weak,
            "town": random.choice(["a", "b", "c"], rows),
            "w": random.integers(1, 4, rows),
            "y": np.where(2 * strong + weak / 2 + noise > 0, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Tunes each named run once. Reports take most of a small run's time, and comparing reads none."""
    root = tmp_path_factory.mktemp("runs")

    def make(name, frame=None, data=None, **config):
        if not (root / name).exists():
            config = {"forest": {"iterations": 30, "numvars": 2, "lsize": 5}, "baseline": {"iterations": 10}} | config
            config |= {section: usual | config.get(section, {}) for section, usual in QUICK.items()}
            frame = customers(500, 1) if frame is None else frame
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("tuner.pipeline.write_report", lambda folder: folder / "report.html")
                data = {"target": "y", "id": "key", "weight": "w"} | (data or {})
                tuner.tune(frame, data=data, out=root / name, jobs=1, quiet=True, **config)
        return root / name

    return make


@pytest.fixture
def full(tuned):
    return tuned("full")


@pytest.fixture
def blind(tuned):
    return tuned("blind", data={"exclude": [ODD_NAME]})


def held_out(folder):
    rows = pd.read_csv(folder / "predictions.csv", dtype={"key": str})
    return rows[rows["part"] != "train"].assign(loss=lambda rows: (rows["p_yes"] - (rows["actual"] == "yes")) ** 2)


def assert_paired_on_shared_rows(a, b):
    shared = held_out(a).merge(held_out(b), on="key")
    verdict = compare(a, b).verdict
    expected = np.average(shared["loss_y"] - shared["loss_x"], weights=shared["weight_x"])
    assert verdict.differences["brier"].value == pytest.approx(expected)
    assert f"On {len(shared)} rows that both runs held out" in verdict.detail


def test_the_better_run_is_named_whichever_comes_first(full, blind):
    assert_paired_on_shared_rows(full, blind)
    assert compare(full, blind).verdict.answer == "Run A predicts better"
    assert compare(blind, full).verdict.answer == "Run B predicts better"
    assert compare(blind, full).verdict.differences["auc"].low > 0


def test_the_chosen_models_are_compared_whatever_their_kind(full, tuned):
    boosted = tuned("boosted", tuning={"models": ["boosting"]})
    assert_paired_on_shared_rows(full, boosted)
    assert "A's model is a random forest, and B's is gradient boosting" in " ".join(
        compare(full, boosted).text().split()
    )


def test_the_text_shows_what_differs_with_names_literal(full, blind):
    text = " ".join(compare(full, blind).text().split())
    for expected in ("data.exclude", f"Only A uses “{ODD_NAME}”", f"“{ODD_NAME}” leads in A", "same settings"):
        assert expected in text


def test_a_run_against_itself(full):
    comparison = compare(full, full)
    assert comparison.verdict.answer == "The two models predict exactly the same"
    assert "The configs are the same." in comparison.text()


def test_other_splits_and_reordered_files_are_paired_by_id(full, tuned):
    assert_paired_on_shared_rows(full, tuned("reordered", customers(500, 1).iloc[::-1], seed=2))


def test_rows_that_made_a_choice_are_left_out_or_owned_up_to(full, tuned):
    chooser = tuned("chooser", tuning={"choose_on": "validation"})
    assert "on which settings were chosen" in compare(full, chooser).verdict.table.reading
    no_test = tuned("no_test", tuning={"choose_on": "validation"}, split={"test": 0}, forest={"iterations": 20})
    assert "This favours B" in compare(full, no_test).verdict.cautions[0]


@pytest.mark.parametrize(
    ("name", "changes", "reason"),
    [
        ("other_target", {"data": {"target": "weak"}}, "B predicts “weak”"),
        ("other_classes", {"frame": customers(500, 1).replace({"no": "never"})}, "different classes"),
        ("other_table", {"frame": customers(500, 2).assign(key=customers(500, 1)["key"])}, "different tables"),
        ("oob_only", {"split": {"validation": 0}}, "No row was held out by both"),
    ],
)
def test_runs_that_cannot_be_compared_fairly_say_why(full, tuned, name, changes, reason):
    comparison = compare(full, tuned(name, **changes))
    assert comparison.verdict.answer == "These runs cannot be compared fairly"
    assert reason in comparison.verdict.detail
    assert "Chosen settings" in comparison.html()


def test_a_leak_in_one_run_makes_its_win_unfair(full, tuned):
    leaky = tuned(
        "leaky", customers(500, 1).assign(refund=lambda rows: np.where(rows["y"] == "yes", rows["w"], np.nan))
    )
    verdict = compare(full, leaky).verdict
    assert verdict.answer == "Run B scores better, but the comparison is not fair"
    assert "“refund”" in verdict.cautions[0]


def test_new_data_is_scored_by_both_saved_models(full, blind, tmp_path):
    new = customers(300, 3)
    new.loc[:9, "y"] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    verdict, known = compare(full, blind, tmp_path / "new.csv").verdict, new[10:]
    a, b = ((tuner.load(run).predict(known)["p_yes"] - (known["y"] == "yes")) ** 2 for run in (full, blind))
    assert verdict.differences["brier"].value == pytest.approx(np.average(b - a, weights=known["w"]))
    assert "10 rows without a usable target" in verdict.table.reading


def test_training_rows_in_the_given_file_are_left_out(full, blind, tuned, tmp_path):
    file = tmp_path / "training.csv"
    customers(500, 1).sample(frac=1, random_state=0).to_csv(file, index=False)
    expected = compare(full, blind).verdict.differences["brier"].as_json()
    assert compare(full, blind, file).verdict.differences["brier"].as_json() == pytest.approx(expected)
    assert "Every row of training.csv" in compare(full, tuned("refit", final={"rows": "all"}), file).verdict.detail


@pytest.mark.parametrize("column", ["y", "weak"])
def test_a_file_that_lacks_a_column_is_refused_by_name(full, blind, tmp_path, column):
    customers(30, 3).drop(columns=column).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(UserError, match=f"[“']{column}['”]"):
        compare(full, blind, tmp_path / "new.csv")


@pytest.mark.parametrize("name", ["summary.json", "details.json", "config.yaml", "predictions.csv", "importance.csv"])
@pytest.mark.parametrize("content", [None, "a: [\n"])
def test_a_missing_or_damaged_file_is_named(full, tmp_path, name, content):
    copy = shutil.copytree(full, tmp_path / "copy")
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content)
    with pytest.raises(UserError, match=name):
        compare(full, copy)


def test_the_page_escapes_names_and_replaces_a_file_only_when_told_to(full, blind, tmp_path):
    comparison, page = compare(full, blind), tmp_path / "page.html"
    page.write_text("my notes")
    with pytest.raises(UserError, match="--overwrite"):
        comparison.write_html(page)
    assert page.read_text() == "my notes"
    comparison.write_html(page, overwrite=True)
    with pytest.raises(UserError, match="--overwrite"):
        comparison.write_html(page)
    html = page.read_text(encoding="utf-8")
    assert "<script>" not in html
    assert "&lt;script&gt;[red]年" in html
    with pytest.raises(UserError, match="HTML file"):
        comparison.write_html(tmp_path / "page.csv")


@pytest.mark.parametrize(("rows", "has_hashes"), [("train", True), ("train", False), ("all", True)])
def test_shuffled_training_rows_are_recognised_without_an_id(tuned, tmp_path, rows, has_hashes):
    run = shutil.copytree(tuned(f"no_id_{rows}", data={"id": None}, final={"rows": rows}), tmp_path / "run")
    if not has_hashes:
        (run / "row_hashes.csv").unlink()
    customers(500, 1).sample(frac=1, random_state=0).to_csv(tmp_path / "old.csv", index=False)
    expected = "Every row of old.csv went into" if rows == "all" else f"On {len(held_out(run))} rows of old.csv"
    detail = compare(run, run, tmp_path / "old.csv").verdict.detail
    if has_hashes:
        assert expected in detail
    else:  # a held-out row that has a training row's prediction is left out with it
        assert 0 < int(detail.split()[1]) <= len(held_out(run))
    pd.concat([customers(100, 2), customers(500, 1)[:50] if rows == "all" else None]).to_csv(tmp_path / "new.csv")
    assert "On 100 rows of new.csv" in compare(run, run, tmp_path / "new.csv").verdict.detail


def test_cross_validated_runs_are_compared_on_every_row(tuned):
    split = {"outer": 2, "repeats": 2}
    a, b = tuned("outer", split=split), tuned("outer_blind", data={"exclude": [ODD_NAME]}, split=split)
    verdict, headlines = compare(a, b).verdict, [tuner.load(run).summary["headline"]["value"] for run in (a, b)]
    assert "On 500 rows that both runs cross-validated" in verdict.detail
    assert verdict.differences["brier"].value == pytest.approx(headlines[1] - headlines[0])
    folds = tuned("folds", split={"folds": 2, "test": 0, "outer": 0}, forest={"iterations": 20, "numvars": [1, 2]})
    assert "Run B chose its settings on 500 rows" in compare(a, folds).verdict.cautions[0]


def test_runs_with_rolling_origins_are_compared_on_their_test_rows_in_order_of_time(tuned):
    frame = customers(500, 1).assign(day=np.arange(500) // 5)
    a, b = tuned("panel", frame, {"time": "day", "group": "town"}), tuned("timed", frame, {"time": "day"})
    verdict = compare(a, b).verdict
    assert "On 75 rows" in verdict.detail
    assert "persist over time" in verdict.table.reading
    assert not verdict.cautions


def test_the_page_names_the_target_links_to_the_runs_and_says_which_way_is_better(full, blind, tmp_path):
    html = compare(full, blind).write_html(tmp_path / "page.html").read_text(encoding="utf-8")
    links = [(tmp_path / unquote(link)).resolve() for link in re.findall(r'<a href="([^"]*)"', html)]
    assert links == [(run / "report.html").resolve() for run in (full, blind)]
    assert "predicts whether “y” is “yes”" in html
    assert "Lower is better." in html
