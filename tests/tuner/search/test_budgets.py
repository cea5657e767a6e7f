import json
from types import SimpleNamespace

import pytest

import tuner
from tuner.config import load_config


def notes(run):
    return " ".join(json.loads((run.folder / "details.json").read_text())["notes"])


def again(run, frame):
    return tuner.tune(run.folder / "config.yaml", data=frame, out=run.folder.with_name("again"), quiet=True)


@pytest.fixture
def slow_trees(monkeypatch):
    """A clock on which a tree takes a second for each value of numvars, and nothing else takes any time."""
    ticks = SimpleNamespace(seconds=0.0)
    for name in ("grow", "sweep"):
        real = getattr(tuner.execution.jobs.forest, name)

        def timed(*arguments, real=real, **keywords):
            trees = next(argument for argument in arguments if isinstance(argument, range))
            ticks.seconds += len(trees) * len(getattr(arguments[2], "numvars", [1]))
            return real(*arguments, **keywords)

        monkeypatch.setattr(f"forest.{name}", timed)
    for module in ("tuner.run", "tuner.execution.clock"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(monotonic=lambda: ticks.seconds))
    monkeypatch.setattr("tuner.search.race.FIRST_ROUND_TREE_ROWS", 1)


@pytest.mark.parametrize(("seconds", "select"), [(1, True), (150, False), (1200, True)])
def test_a_time_budget_is_kept_and_the_saved_config_repeats_the_run(
    quick_tune, noisy_table, run_numbers, slow_trees, seconds, select
):
    frame = noisy_table()
    run = quick_tune(frame, tuning={"time_budget": f"{seconds}s", "select_predictors": select}, baseline={})
    assert seconds == 1 or seconds / 2 < run.summary["seconds"]["total"] <= seconds
    assert "time budget" in notes(run)
    saved = load_config(run.folder / "config.yaml")
    assert saved.tuning.time_budget is None
    assert saved.tuning.keep_iterations == run.settings["trees"].max()
    assert saved.tuning.max_numvars == run.settings["numvars"].max() < 5 or seconds > 1000
    assert saved.final.iterations == run.summary["chosen"]["iterations"]
    assert run_numbers(again(run, frame)) == run_numbers(run)


def test_an_ample_time_budget_changes_nothing(quick_tune, noisy_table, run_numbers):
    keys = {"forest": {"iterations": 30}}
    limited = quick_tune(noisy_table(), tuning={"time_budget": "10h"}, **keys)
    assert run_numbers(limited) == run_numbers(quick_tune(noisy_table(), **keys))


@pytest.fixture
def spare_memory(monkeypatch):
    return lambda size: monkeypatch.setattr("tuner.execution.MemoryBudget.spare", lambda *_: size)


def test_the_search_keeps_to_settings_whose_forest_fits(quick_tune, noisy_table, run_numbers, spare_memory):
    frame = noisy_table(2000, classes=False)
    spare_memory(2_500_000)
    run = quick_tune(frame, forest={"iterations": [5, 10], "numvars": [1, 2]})
    assert run.settings["lsize"].min() > 1
    assert f"The search starts at lsize {run.settings['lsize'].min()}" in notes(run)
    assert run.model.trees.nbytes < 2_500_000
    spare_memory(10**9)
    assert run_numbers(again(run, frame)) == run_numbers(run)


def test_an_automatic_final_forest_shrinks_to_fit(quick_tune, noisy_table, run_numbers, spare_memory):
    frame = noisy_table(2000, classes=False)
    spare_memory(2_500_000)
    run = quick_tune(frame, forest={"iterations": [5, 10], "numvars": 2, "lsize": [1, 50]})
    assert "memory budget, the final forest has" in notes(run)
    assert run_numbers(again(run, frame)) == run_numbers(run)


def test_5000_trees_past_the_budget_are_refused_before_fitting(quick_tune, noisy_table, tmp_path):
    with pytest.raises(tuner.UserError, match=r"5,000 trees .* needs about [\d.]+ GB .* at most [\d,]+ trees"):
        forest = {"iterations": 5000, "lsize": 1}
        quick_tune(noisy_table(20_000, classes=False), forest=forest, tuning={"memory_budget": "800MB"})
    assert not any(tmp_path.iterdir())


def test_more_settings_than_can_be_compared_are_refused(quick_tune, noisy_table):
    forest = {"iterations": 5, "numvars": "sweep", "lsize": {"from": 1, "to": 2000}}
    with pytest.raises(tuner.UserError, match=r"Comparing 10,000 settings on 7,500 rows needs about [\d,]+ MB more"):
        quick_tune(noisy_table(10_000, classes=False), forest=forest, tuning={"memory_budget": "800MB"})
