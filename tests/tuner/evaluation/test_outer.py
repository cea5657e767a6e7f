import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.storage import read_table

FOREST = {"iterations": 15, "numvars": [1, 3], "lsize": [1, 10]}


@pytest.fixture
def tune(quick_tune):
    return lambda frame, split=None, **keys: quick_tune(
        frame, forest=FOREST, split={"outer": "auto", **(split or {})}, report={"importance": ["impurity"]}, **keys
    )


def test_a_small_table_s_headline_scores_every_row_in_every_repeat(tune, noisy_table):
    run = tune(noisy_table(300, classes=False).assign(firm=np.arange(300) // 3), data={"group": "firm"})
    headline, rows = run.summary["headline"], read_table(run.folder / "cross_validation.csv")
    assert (headline["part"], headline["optimistic"]) == ("cross_validation", False)
    assert rows.groupby("repeat")["row"].nunique().tolist() == [300] * 4
    assert rows.groupby(["repeat", "group"])["fold"].nunique().max() == 1
    assert headline["value"] == pytest.approx(np.sqrt(np.mean((rows["prediction"] - rows["actual"]) ** 2)))
    assert headline["value"] == pytest.approx(run.summary["scores"]["model"]["cross_validation"]["rmse"])


def test_a_row_s_target_has_no_say_in_its_own_fold(tune, noisy_table):
    frame, split = noisy_table(200, classes=False), {"outer": 3, "repeats": 1}
    before = read_table(tune(frame, split).folder / "cross_validation.csv")
    own = before["fold"] == 2
    after = read_table(tune(frame.assign(y=frame["y"].mask(own, 99.5)), split).folder / "cross_validation.csv")
    predictions = [name for name in before if name.endswith("prediction")]
    pd.testing.assert_frame_equal(after.loc[own, predictions], before.loc[own, predictions], check_exact=True)


def test_the_headline_of_a_long_tailed_count_hardly_depends_on_the_seed(tune):
    random = np.random.default_rng(0)
    x = random.normal(size=(236, 4))
    frame = (
        pd.DataFrame(x).add_prefix("x").assign(y=random.poisson(np.exp(1.3 + 0.8 * x[:, 0] + random.normal(size=236))))
    )
    steady, one_holdout = (
        [
            tune(frame, {"outer": outer}, seed=seed, baseline={"iterations": 5, "penalty": 1}).summary["headline"][
                "value"
            ]
            for seed in range(1, 6)
        ]
        for outer in ("auto", 0)
    )
    assert max(steady) < 1.15 * min(steady)
    assert max(one_holdout) > 1.5 * min(one_holdout)


@pytest.mark.parametrize(
    ("events", "groups", "part"),
    [(1000, 2000, "validation"), (80, 2000, "cross_validation"), (1000, 40, "cross_validation")],
)
def test_few_events_or_groups_make_a_large_table_small(tune, noisy_table, events, groups, part):
    frame = noisy_table(2000).assign(y=np.arange(2000) % (2000 // events) == 0, g=np.arange(2000) // (2000 // groups))
    assert tune(frame, data={"group": "g"}).summary["headline"]["part"] == part


def test_a_table_too_small_to_divide_keeps_its_holdout_unless_folds_were_asked_for(tune, noisy_table):
    frame = noisy_table(40).assign(g=np.arange(40) // 10)
    assert tune(frame, data={"group": "g"}).summary["headline"]["part"] == "validation"
    with pytest.raises(tuner.UserError, match=r"split\.outer is too many for the groups"):
        tune(frame, {"outer": 5}, data={"group": "g"})
    with pytest.raises(tuner.UserError, match=r"split\.outer .* beside data\.time"):
        tune(frame, {"outer": 5}, data={"time": "g"})


def test_the_score_of_split_folds_is_in_the_summary(tune, noisy_table):
    run = tune(noisy_table(400), {"outer": 0, "folds": 4})
    chosen = run.settings.query("chosen == 1").squeeze()
    assert run.summary["scores"]["forest"]["cross_validation"]["brier"] == pytest.approx(chosen["validation"])
    assert run.summary["headline"]["part"] == "test"


def test_the_saved_model_learns_from_every_row_by_default(no_report, noisy_table, tmp_path):
    frame = noisy_table(300, classes=False).assign(use=["train", "train", "validation"] * 100)
    frame.loc[frame["use"] == "validation", ["x4", "y"]] = 50.0
    keys = {"forest": {"iterations": 15, "numvars": "all", "lsize": 5}, "tuning": {"models": "forest"}}
    run = tuner.tune(frame, "y", split={"column": "use"}, out=tmp_path, quiet=True, **keys)
    assert run.predict(frame[2:3])["prediction"].item() == pytest.approx(50)
    assert run.summary["headline"]["value"] > 40


def test_an_edge_is_no_warning_when_all_settings_tie(quick_tune, noisy_table):
    frame = noisy_table(100).assign(y=["a", "b"] * 50)
    run = quick_tune(frame, forest={"iterations": 200, "numvars": 2, "lsize": [20, 21]})
    assert len(run.summary["ties"]) == 2
    assert "edge" not in [warning["code"] for warning in run.summary["warnings"]]
