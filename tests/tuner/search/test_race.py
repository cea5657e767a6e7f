import pandas as pd
import pytest

from tuner.metrics import metrics_for
from tuner.task import task_of

SMALL_FINAL = {"final": {"iterations": 10}, "report": {"importance": ["impurity"]}}


@pytest.fixture
def short_rounds(monkeypatch):
    """Race a small table as if it were a large one."""
    monkeypatch.setattr("tuner.search.race.FIRST_ROUND_TREE_ROWS", 1)


@pytest.fixture
def race(quick_tune, noisy_table, short_rounds):
    def run(forest=None, **tuning):
        keys = {"forest": {"iterations": [5, 10], **(forest or {})}, "tuning": {"keep_iterations": 64, **tuning}}
        return quick_tune(noisy_table(1200, 10), **keys, **SMALL_FINAL)

    return run


def test_losers_get_fewer_trees_but_the_curve_is_whole(race):
    run = race()
    assert set(run.settings["trees"]) == {16, 32, 64}
    assert run.numvars["numvars"].tolist() == sorted(set(run.settings["numvars"]))
    assert run.numvars["numvars"].iloc[[0, -1]].tolist() == [1, 10]
    chosen = run.settings.query("chosen == 1").squeeze()
    assert chosen["oob_endless"] == run.settings.query("trees == 64")["oob_endless"].min()


def test_noisy_trees_are_not_punished(race, quick_tune, noisy_table):
    early = race(keep_iterations=16).settings.query("lsize == 1")
    forest = {"iterations": [5, 10], "numvars": early["numvars"].tolist(), "lsize": 1}
    large = quick_tune(noisy_table(1200, 10), forest=forest, tuning={"keep_iterations": 200}, **SMALL_FINAL).numvars
    assert early["oob"].mean() > 1.08 * large["oob"].mean()
    assert early["oob_endless"].mean() == pytest.approx(large["oob"].mean(), rel=0.03)


def test_listed_values_all_run_to_the_end(race):
    assert race({"numvars": [1, 4, 10], "lsize": [1, 50]}).settings["trees"].tolist() == [64] * 6
    assert race({"numvars": "sweep"}).numvars["trees"].tolist() == [64] * 10
    assert set(race({"lsize": [1, 50]}).settings.query("trees == 64")["lsize"]) == {1, 50}


@pytest.mark.parametrize(
    ("metric", "best"),
    [(metric.name, "max" if metric.higher_is_better else "min") for metric in metrics_for(task_of(2))[1:]],
)
def test_another_metric_decides_among_the_finalists(race, metric, best):
    run = race(metric=metric)
    finalists = run.settings.query("trees == 64")
    assert finalists.query("chosen == 1")["oob"].item() == finalists["oob"].agg(best)
    assert run.settings.query("tie == 1")["trees"].min() == 64


def test_simplest_takes_a_cheaper_tie(race):
    run = race({"numvars": 4}, rule="simplest")
    assert run.summary["chosen"]["lsize"] == max(tie["lsize"] for tie in run.summary["ties"])
    assert 1 < len(run.summary["ties"]) < len(run.settings)


def test_passes_and_threads_change_no_number(race, run_numbers, monkeypatch, quick_tune, noisy_table):
    plain = run_numbers(race())
    monkeypatch.setattr("tuner.search.race.MOST_TALLY_BYTES", 0)
    monkeypatch.setattr("tuner.execution.memory.MOST_TALLY_BYTES", 150_000)
    keys = {"forest": {"iterations": [5, 10]}, "tuning": {"keep_iterations": 64}}
    assert run_numbers(quick_tune(noisy_table(1200, 10), jobs=3, **keys, **SMALL_FINAL)) == plain


def test_each_point_of_a_sweep_equals_a_run_of_that_setting_alone(quick_tune, noisy_table):
    frame = noisy_table(classes=False)
    axes = {"numvars": [1, 3], "lsize": [1, 8], "depth": [0, 4], "variance": [0, 0.3], "min_leaf": [1, 3]}
    swept = quick_tune(frame, forest={"iterations": 12, **axes}).settings
    assert len(swept) == 32
    for row in swept.iloc[[5, 18, 31]].to_dict("records"):
        alone = quick_tune(frame, forest={"iterations": 12, **{key: row[key] for key in axes}})
        assert alone.summary["scores"]["forest"]["oob"]["rmse"] == row["oob"]
        assert alone.summary["scores"]["forest"]["validation"]["rmse"] == row["validation"]


def test_held_out_targets_have_no_say_in_the_search(quick_tune, noisy_table):
    frame = noisy_table(classes=False).assign(use=["train", "train", "validation", "test"] * 75)
    scrambled = frame.assign(y=frame["y"].where(frame["use"] == "train", -100 * frame["y"]))
    keys = {"split": {"column": "use"}, "tuning": {"keep_iterations": 20}}
    first, second = (quick_tune(table, **keys) for table in (frame, scrambled))
    assert first.summary["chosen"] == second.summary["chosen"]
    pd.testing.assert_frame_equal(first.predict(frame), second.predict(frame), check_exact=True)
