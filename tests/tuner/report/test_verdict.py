import re

import pytest

import tuner
from tuner.presentation.folder import RunFolder
from tuner.report.verdict import verdict


def interval(value, low, high):
    return {"value": value, "low": low, "high": high}


def warning(code):
    return {"code": code, "message": code, "columns": [], "rows": []}


@pytest.mark.parametrize(
    ("gap", "tuning", "linear", "detail"),
    [
        (
            (-0.02, -0.03, -0.01),
            "Yes, it helped",
            "No, the chosen model is better",
            "ahead by 0.020 (95% interval 0.010 to 0.030).",
        ),
        (
            (0.02, 0.01, 0.03),
            "No, untuned is better",
            "Yes, the linear model is better",
            "behind by 0.020 (95% interval 0.010 to",
        ),
        (
            (-0.001, -0.03, 0.01),
            "No clear gain",
            "Yes, as far as these rows show",
            "−0.010 to 0.030), which could be chance",
        ),
        ((0, 0, 0), "No clear gain", "Yes, as far as these rows show", "exactly as the"),
        ((-0.01, None, None), "Cannot tell", "Cannot tell", "too few rows"),
    ],
)
def test_answers_follow_the_paired_interval(two_classes, gap, tuning, linear, detail):
    run = RunFolder(two_classes)
    run.summary["scores"]["linear"] = run.summary["scores"]["forest"]
    run.details["tuning_gain"] = run.summary["differences"]["linear"] = interval(*gap)
    _, tuned, compared = verdict(run).findings
    assert (tuned.answer, compared.answer) == (tuning, linear)
    assert detail in tuned.detail
    assert detail in compared.detail


def test_a_gain_on_the_rows_that_chose_is_not_claimed(two_classes):
    run = RunFolder(two_classes)
    run.summary["headline"]["optimistic"] = True
    run.details["tuning_gain"] = {"value": -0.02, "low": -0.03, "high": -0.01}
    result = verdict(run)
    assert result.findings[1].answer.startswith("Perhaps")
    assert "chose the model" in result.provenance
    assert result.fitness.grade != "sound"


def test_no_gain_over_the_constant_is_said_plainly(two_classes):
    run = RunFolder(two_classes)
    run.summary["differences"]["constant"] = {"value": -0.01, "low": -0.03, "high": 0.01}
    run.summary["scores"]["constant"] = run.summary["scores"]["model"]
    assert "ranks rows better than chance" in verdict(run).fitness.reasons[0]
    run.details["intervals"]["auc"]["low"] = 0.45
    assert verdict(run).fitness.answer == "Not fit for use"
    assert verdict(run).fitness.reasons[0] == "It is not clearly better than ignoring the predictors."


def test_a_linear_model_that_scores_far_worse_is_not_called_as_good(regression):
    run = RunFolder(regression)
    run.summary["scores"]["model"]["validation"]["rmse"] = 0.85
    run.summary["scores"]["linear"]["validation"]["rmse"] = 1.08
    run.summary["differences"]["linear"] = {"value": -0.23, "low": -1.4, "high": 0.14}
    assert verdict(run).findings[2].answer == "Too uncertain to tell"


@pytest.mark.parametrize(("time", "answer"), [(None, "On these rows only"), ("day", "Yes, as far as these rows show")])
def test_a_tie_that_the_training_rows_contradict_is_qualified_unless_rows_are_in_time_order(regression, time, answer):
    run = RunFolder(regression)
    for model, validation, oob in (("model", 0.85, 0.9), ("linear", 0.86, 1.25)):
        run.summary["scores"][model] = {"validation": {"rmse": validation}, "oob": {"rmse": oob}}
    run.summary["differences"]["linear"] = {"value": -0.01, "low": -0.1, "high": 0.1}
    run.data |= {"time": time, "is_by_time": time is not None}
    finding = verdict(run).findings[2]
    assert finding.answer == answer
    assert ("RMSE is 1.25, against 0.900 for the chosen model" in finding.detail) == (time is None)


def test_an_error_rate_that_chose_the_settings_does_not_count_against_the_linear_model(two_classes):
    run = RunFolder(two_classes)
    run.summary["metric"] = "error_rate"
    for model, wrong in (("model", 0.28), ("linear", 0.33)):
        run.summary["scores"][model] = {"validation": {"error_rate": 0.3}, "oob": {"error_rate": wrong, "brier": 0.2}}
    run.summary["differences"]["linear"] = {"value": 0, "low": -0.1, "high": 0.1}
    assert verdict(run).findings[2].answer == "Yes, as far as these rows show"


def test_leaks_come_first_and_an_unknown_warning_is_serious(two_classes):
    run = RunFolder(two_classes)
    run.summary["warnings"] = [warning(code) for code in ("edge", "novel", "few_rows", "leakage")]
    result = verdict(run)
    assert [each.message for each in result.warnings] == ["leakage", "few_rows", "novel"]
    assert [each.message for each in result.minor_warnings] == ["edge"]
    assert result.fitness.answer == "Settle the warnings before use"
    assert "data.exclude" in " ".join(result.fitness.next_steps)


def test_a_model_that_misses_a_trend_is_called_unfit_and_told_what_to_do(drifting):
    judged = verdict(RunFolder(drifting)).fitness
    assert judged.answer == "Not fit for use"
    assert "R squared is −" in " ".join(judged.reasons)
    assert "It predicts too low for 100% of rows." in judged.reasons
    assert "predict the change" in " ".join(judged.next_steps)
    assert "Not fit for use" in repr(tuner.load(drifting))


def test_each_step_is_told_with_its_gain(blended):
    run = RunFolder(blended)
    for model, value in (("default_forest", 0.2), ("forest", 0.18), ("model", 0.171)):
        run.summary["scores"][model][run.part]["brier"] = value
    run.details["tuning_gain"] = interval(-0.02, -0.03, -0.01)
    run.summary["differences"]["forest"] = interval(-0.009, -0.02, 0.001)
    assert verdict(run).gains == (
        "An untuned forest scores 0.200, the tuned forest 0.180 (10.0% better), "
        "and the chosen model 0.171 (5.0% better, could be chance)."
    )


def test_a_blend_is_not_called_a_forest(blended):
    run = RunFolder(blended)
    result = verdict(run)
    assert run.kind == "blend"
    assert result.subject.startswith("A blend of")
    assert list(result.chart.numbers["brier"]) == pytest.approx([run.score(model) for model in ("model", *run.rivals)])
    assert "2 outer folds × 2 repeats" in result.provenance
    assert "fitted again on every row" in result.provenance
    page = (blended / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"[Tt]h(?:e|is) forest (?:predicts|finds|leans|is clearly)", page) == []


def test_later_rows_get_a_headline_of_their_own(regression):
    run = RunFolder(regression)
    run.summary["later_rows"] = {"column": ["year", "month"], **interval(1.5, 1.25, None)}
    same, later = verdict(run).headlines
    assert "same period" in same.question
    assert "data.time: [year, month]" in later.question
    assert (later.value, later.interval) == ("1.50", "No interval can be given")


def test_a_single_setting_out_of_bag(many_classes):
    result = verdict(RunFolder(many_classes))
    assert "one of 26 classes, from 2 predictors" in result.subject
    assert result.headlines[0].interval.startswith("Approximate")
    assert result.findings[0].answer == "30 trees, numvars 1, lsize 2"
    assert result.findings[1].question.startswith("Only one setting")


def test_the_scale_of_a_regression_is_named(regression):
    result = verdict(RunFolder(regression))
    assert "the log of “price”" in result.subject
    assert "in units of log(price)" in result.meaning


def test_a_winner_is_the_best_only_of_the_settings_that_finished(two_classes):
    run = RunFolder(two_classes)
    run.settings["trees"] = [30, 30, 16, 16]
    assert "of the 2 that raced to the end, out of 4 settings," in verdict(run).findings[0].detail
