import pytest

from tuner.presentation.folder import RunFolder
from tuner.report.verdict import verdict


@pytest.mark.parametrize(
    ("gap", "tuning", "linear", "detail"),
    [
        (
            (-0.02, -0.03, -0.01),
            "Yes, it helped",
            "No, the forest is better",
            "lower: a gap of 0.020 (95% interval 0.010 to 0.030).",
        ),
        (
            (0.02, 0.01, 0.03),
            "No, untuned is better",
            "Yes, the linear model is better",
            "higher: a gap of 0.020 (95% interval 0.010 to",
        ),
        (
            (-0.001, -0.03, 0.01),
            "No clear gain",
            "Yes, as far as these rows show",
            "−0.010 to 0.030), which could be chance",
        ),
        ((0, 0, 0), "No clear gain", "Yes, as far as these rows show", "exactly as this forest does"),
        ((-0.01, None, None), "Cannot tell", "Cannot tell", "too few rows"),
    ],
)
def test_answers_follow_the_paired_interval(two_classes, gap, tuning, linear, detail):
    run = RunFolder(two_classes)
    run.summary["scores"]["linear"] = run.summary["scores"]["forest"]
    for model in ("default_forest", "linear"):
        run.summary["differences"][model] = dict(zip(["value", "low", "high"], gap, strict=True))
    _, tuned, compared = verdict(run).findings
    assert (tuned.answer, compared.answer) == (tuning, linear)
    assert detail in tuned.detail
    assert detail in compared.detail


def test_a_gain_on_the_rows_that_chose_is_not_claimed(two_classes):
    run = RunFolder(two_classes)
    run.summary["headline"]["optimistic"] = True
    run.summary["differences"]["default_forest"] = {"value": -0.02, "low": -0.03, "high": -0.01}
    result = verdict(run)
    assert result.findings[1].answer.startswith("Perhaps")
    assert "chose the settings" in result.provenance


def test_no_gain_over_the_constant_is_said_plainly(two_classes):
    run = RunFolder(two_classes)
    run.summary["differences"]["constant"] = {"value": -0.01, "low": -0.03, "high": 0.01}
    assert "the forest is not clearly different from that" in verdict(run).meaning


def test_a_linear_model_that_scores_far_worse_is_not_called_as_good(regression):
    run = RunFolder(regression)
    run.summary["scores"]["forest"]["validation"]["rmse"] = 0.85
    run.summary["scores"]["linear"]["validation"]["rmse"] = 1.08
    run.summary["differences"]["linear"] = {"value": -0.23, "low": -1.4, "high": 0.14}
    assert verdict(run).findings[2].answer == "Too uncertain to tell"


@pytest.mark.parametrize(("time", "answer"), [(None, "On these rows only"), ("day", "Yes, as far as these rows show")])
def test_a_tie_that_the_training_rows_contradict_is_qualified_unless_rows_are_in_time_order(regression, time, answer):
    run = RunFolder(regression)
    for model, validation, oob in (("forest", 0.85, 0.9), ("linear", 0.86, 1.25)):
        run.summary["scores"][model] = {"validation": {"rmse": validation}, "oob": {"rmse": oob}}
    run.summary["differences"]["linear"] = {"value": -0.01, "low": -0.1, "high": 0.1}
    run.data["time"] = time
    finding = verdict(run).findings[2]
    assert finding.answer == answer
    assert ("RMSE is 1.25, against 0.900 for the forest" in finding.detail) == (time is None)


def test_an_error_rate_that_chose_the_settings_does_not_count_against_the_linear_model(two_classes):
    run = RunFolder(two_classes)
    run.summary["metric"] = "error_rate"
    for model, wrong in (("forest", 0.28), ("linear", 0.33)):
        run.summary["scores"][model] = {"validation": {"error_rate": 0.3}, "oob": {"error_rate": wrong, "brier": 0.2}}
    run.summary["differences"]["linear"] = {"value": 0, "low": -0.1, "high": 0.1}
    assert verdict(run).findings[2].answer == "Yes, as far as these rows show"


def test_leaks_come_first(two_classes):
    run = RunFolder(two_classes)
    run.summary["warnings"] = [{"code": "edge", "message": "edge"}, {"code": "leakage", "message": "leak"}]
    assert verdict(run).warnings == ["leak", "edge"]


def test_a_single_setting_out_of_bag(many_classes):
    result = verdict(RunFolder(many_classes))
    assert "one of 26 classes, from 2 predictors" in result.subject
    assert result.interval.startswith("Approximate")
    assert result.findings[0].answer == "30 trees, numvars 1, lsize 2"
    assert result.findings[1].question.startswith("Only one setting")


def test_the_scale_of_a_regression_is_named(regression):
    result = verdict(RunFolder(regression))
    assert "the log of “price”" in result.subject
    assert "in units of log(price)" in result.meaning
