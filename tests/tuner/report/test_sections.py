import numpy as np
import pytest
from sklearn import ensemble

from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import shorten
from tuner.report.numbers import as_texts
from tuner.report.sections import sections
from tuner.report.sections.data import data
from tuner.report.sections.reproduce import reproduce
from tuner.report.sections.scores import scores
from tuner.report.sections.tree import tree
from tuner.report.sections.tuning import tuning


def charts(run):
    return {block.name: block for section in sections(run) for block in section.blocks if hasattr(block, "plot")}


def test_weighted_charts_agree_with_the_summary(two_classes):
    run = RunFolder(two_classes)
    found = charts(run)
    entries, roc = found["confusion"].numbers, found["roc"].numbers
    wrong = entries.loc[entries["actual"] != entries["predicted"], "rows"].sum() / entries["rows"].sum()
    assert wrong == pytest.approx(run.score("forest", "error_rate"))
    assert np.trapezoid(roc["recall"], roc["false_positive_rate"]) == pytest.approx(
        run.score("forest", "auc"), abs=0.005
    )


def test_out_of_bag_rows_stand_in_when_none_is_held_out(many_classes):
    run = RunFolder(many_classes)
    found = charts(run)
    by_class = found["classes"].numbers
    assert np.average(by_class["recall"], weights=by_class["rows"]) == pytest.approx(
        1 - run.score("forest", "error_rate")
    )
    assert len(by_class) == 26
    assert not {"numvars", "lsize", "surface"} & found.keys()


def test_every_swept_setting_gets_a_chart_that_marks_the_choice(regression):
    run = RunFolder(regression)
    found = charts(run)
    for setting in ("numvars", "lsize", "depth", "replace"):
        numbers = found[setting].numbers
        assert len(numbers) == 2
        assert list(numbers.loc[numbers["chosen"] == 1, setting]) == [run.final[setting]]
    assert "sample_fraction" not in found
    assert len(found["surface"].numbers) == 4
    assert {"iterations", "selection", "time", "predicted_actual", "residuals", "tree"} <= found.keys()


def test_the_floor_applies_to_each_measure(regression):
    run = RunFolder(regression)
    found, table = charts(run), run.importance
    for measure in ("impurity", "mean_gain"):
        expected = table.loc[table[measure] >= 0.4 * table[measure].max(), "predictor"]
        assert set(found[f"importance_{measure}"].numbers["predictor"]) == set(expected)
    assert len(found["importance_impurity"].numbers) < len(table)


def test_a_choice_made_on_the_limit_of_many_trees_is_drawn_on_it(two_classes):
    run = RunFolder(two_classes)
    run.settings["oob_endless"] = run.settings["validation_endless"] = [0.1, 0.2, 0.3, 0.4]
    surface = next(chart for chart in tuning(run).blocks if chart.name == "surface")
    assert list(surface.numbers["oob"]) == [0.1, 0.2, 0.3, 0.4]
    assert "limit of many trees" in surface.reading


def test_misleading_predictors_are_named(two_classes):
    run = RunFolder(two_classes)
    run.details["importance"] |= {"many_valued": ["level"], "correlated": [["年收入", "age<30 & single"]]}
    flattered, correlated = next(section for section in sections(run) if section.anchor == "importance").remarks
    assert "“level”" in flattered
    assert "“年收入” and “age<30 & single”" in correlated


@pytest.mark.parametrize(
    ("split", "tests"),
    [
        ({"cut": 1.5, "missing": "right"}, ["a ≤ 1.5", "a > 1.5 or missing"]),
        ({"cut": None, "missing": "right"}, ["a is known", "a is missing"]),
        ({"levels": ["x"], "missing": "left"}, ["a is “x” or missing", "a is not “x”"]),
        ({"levels": list("wxyz"), "missing": "right"}, ["a is “w” or 3 others", "a is any other or missing"]),
    ],
)
def test_a_tree_says_which_rows_go_each_way(regression, split, tests):
    run = RunFolder(regression)
    run.summary["predictors"][0]["missing"] = 1
    leaf = {"value": [1.0], "share": 0.5}
    run.details["tree"] = {"predictor": "a", "value": [1.0], "share": 1.0, "left": leaf, "right": leaf, **split}
    assert list(tree(run).blocks[0].numbers["test"][1:]) == tests


def test_every_score_of_the_chosen_model_has_its_interval(any_run):
    run = RunFolder(any_run)
    intervals, headline = run.details["intervals"], run.summary["headline"]
    assert {metric: each["value"] for metric, each in intervals.items()} == pytest.approx(
        run.summary["scores"]["model"][run.part]
    )
    assert all(each["low"] <= each["value"] <= each["high"] for each in intervals.values())
    row = next(row for row in scores(run).blocks[-2].rows if row[0].lower() == run.metric.label.lower())
    assert row[2] == " to ".join(run.metric.show(headline[end], 4) for end in ("low", "high"))


def test_settings_are_spelled_for_other_packages(regression):
    run = RunFolder(regression)
    run.final |= {"numvars": 2, "lsize": 5, "depth": 3, "max_leaves": 9, "replace": True, "sample_fraction": 0.5}
    stata, ranger, scikit_learn = reproduce(run).blocks[-3:]

    assert "type(reg)" in stata.code
    assert "iterations(30) numvars(2) ///\n    lsize(5) depth(3) variance(0)" in stata.code
    assert stata.remarks[-1] == "This call does not carry over max_leaves and sample_fraction."
    assert "min.node.size = 9" in ranger.code
    assert ranger.remarks[-1] == "This call does not carry over max_leaves."
    model = eval(scikit_learn.code, vars(ensemble).copy()).fit(np.eye(40), np.arange(40))
    assert (model.min_samples_split, model.max_depth, model.max_leaf_nodes, model.max_samples) == (10, 3, 9, 0.5)


def test_ranger_is_not_given_a_sample_fraction_that_it_refuses(regression):
    run = RunFolder(regression)
    run.final |= {"replace": True, "sample_fraction": 1.5}
    ranger = reproduce(run).blocks[-2]
    assert "sample.fraction" not in ranger.code
    assert ranger.remarks[-1] == "This call does not carry over sample_fraction."


def test_the_config_is_shown_without_the_users_folders(regression):
    run = RunFolder(regression)
    run.config = run.config.replace("  path: null", "  path: ../../home/some\n    one/prices.csv")
    run.data["source"] = "prices.csv"
    shown = reproduce(run).blocks[1].code
    assert '  path: "prices.csv"\n' in shown
    assert "one/" not in shown


def test_labelled_codes_of_a_number_are_shown(regression):
    run = RunFolder(regression)
    run.data["value_labels"] = {"weekend": {"1": "Saturday or Sunday"}}
    row = next(row for row in data(run).blocks[-1].rows if row[0] == "weekend")
    assert row[-1] == "0 to 1 (1 is “Saturday or Sunday”)"


def test_dependence_charts_share_a_scale_and_tell_of_missing_values(regression):
    run = RunFolder(regression)
    run.details["effects"][1]["dependence"]["missing"] = [3.21]
    found = charts(run)
    assert "With the value missing, it is 3.21" in found["dependence_2_a"].reading
    low, high = found["dependence_1_weekend"].plot.y.limits
    assert found["dependence_2_a"].numbers["prediction"].between(low, high).all()


def test_a_better_figure_that_was_not_chosen_is_explained(two_classes, edited):
    assert not any("was dropped" in chart.reading for chart in charts(RunFolder(two_classes)).values())
    run = RunFolder(edited(two_classes))
    table = run.settings
    rival = (table["lsize"] != run.final["lsize"]) & (table["numvars"] == run.final["numvars"])
    table.loc[rival, table.columns.intersection(["oob", "oob_endless"])] = 0.001
    table.loc[rival, "trees"] = 16
    found = charts(run)
    assert f"The value {table.loc[rival, 'lsize'].item()} was dropped after 16 trees" in found["lsize"].reading
    assert "That setting was dropped after 16 trees" in found["surface"].reading


def test_captions_say_what_their_figures_measure(regression):
    found = charts(RunFolder(regression))
    assert found["time"].reading.startswith("Times are for 100 trees.")
    assert "wide at the low end" in found["residuals"].reading


def test_the_models_are_those_in_the_runs_files(two_classes):
    run = RunFolder(two_classes)
    for table in (run.summary["scores"], run.summary["differences"]):
        table["naive_forecast"] = table.pop("linear")
    chart, _, table = scores(run).blocks
    assert "the naive forecast" in chart.reading
    assert "Naive forecast" in chart.plot.names
    assert {"Naive forecast", "Linear model"} & {row[0] for row in table.rows} == {"Naive forecast"}


def test_repeats_of_a_cross_validation_give_charts_that_agree_with_the_summary(blended):
    run = RunFolder(blended)
    entries = charts(run)["confusion"].numbers
    assert entries["rows"].sum() == pytest.approx(240)
    wrong = entries.loc[entries["actual"] != entries["predicted"], "rows"].sum()
    assert wrong / 240 == pytest.approx(run.score("model", "error_rate"))


def test_the_blend_and_the_rounds_are_those_of_the_run(blended):
    run = RunFolder(blended)
    found, fitted = charts(run), run.table("models.csv")
    candidates, rounds = found["blend"].numbers, found["rounds"].numbers
    weights = candidates.groupby(candidates["candidate"].str.startswith("Boosting"))["weight"].sum()
    assert weights[True] == pytest.approx(run.summary["model"]["weights"].get("boosting", 0))
    assert weights.sum() == pytest.approx(1)
    assert candidates["candidate"].is_unique
    assert sorted(rounds.query("chosen == 1")["rounds"]) == sorted(fitted.query("model == 'boosting'")["rounds"])


def test_a_forest_that_was_the_only_candidate_has_no_blend_to_show(regression):
    assert not {"blend", "rounds"} & charts(RunFolder(regression)).keys()


def test_the_errors_by_period_add_up_to_the_headline(drifting):
    run = RunFolder(drifting)
    test = charts(run)["periods"].numbers.query("part == 'test'")
    for model, column in (("model", "rmse"), ("naive", "naive_rmse")):
        assert np.average(test[column] ** 2, weights=test["rows"]) ** 0.5 == pytest.approx(run.score(model))
    assert {"from": test["from"].iloc[0], "to": test["to"].iloc[-1]} == run.summary["periods"]["test"]
    assert "rolling origins" in next(section.lead for section in sections(run) if section.anchor == "time")


def test_charts_have_axis_titles_and_tables_have_headings_and_every_row(any_run):
    run = RunFolder(any_run)
    for name, chart in charts(run).items():
        axes = [getattr(chart.plot, side) for side in "xy" if hasattr(chart.plot, side)]
        assert all(axis.label for axis in axes), name
        headings, rows = as_texts(run, chart)
        assert len(rows) == len(chart.numbers)
        assert [text for text in headings if "_" in text or text[0].islower()] == [
            key for key in chart.numbers if key in run.final and key != "iterations"
        ]


@pytest.mark.parametrize("fixture", ["two_classes", "many_classes"])
def test_a_class_has_one_colour_in_every_chart(fixture, request):
    run = RunFolder(request.getfixturevalue(fixture))
    labels = {shorten(name, 24) if run.event is None else run.class_label(at) for at, name in enumerate(run.classes)}
    series = [each for chart in charts(run).values() for each in getattr(chart.plot, "series", ())]
    pairs = {(each.label, each.colour) for each in series if each.label in labels}
    assert len(pairs) == len(dict(pairs)) == len({colour for _, colour in pairs}) >= 2


def test_a_caption_keeps_the_direction_and_tells_close_values_apart(regression):
    run = RunFolder(regression)
    run.details["effects"][1]["dependence"] = {"values": [2017.1, 2017.2, 2017.4], "predictions": [[9.0], [8.0], [7.0]]}
    assert "falls from 9.00 (at 2017.1) to 7.00 (at 2017.4)" in charts(run)["dependence_2_a"].reading


def test_the_limit_of_many_trees_has_one_value(two_classes):
    run = RunFolder(two_classes)
    run.search |= {"start": {"numvars": 2, "lsize": 1}, "endless": 0.111}
    run.settings["oob_endless"] = np.where((run.settings["numvars"] == 2) & (run.settings["lsize"] == 1), 0.222, 0.3)
    assert "limit of many trees is about 0.222" in charts(run)["iterations"].reading


def test_the_confusion_matrix_gives_shares(two_classes):
    chart = charts(RunFolder(two_classes))["confusion"]
    shares = [float(text.splitlines()[1].removesuffix("%")) / 100 for text in chart.plot.texts]
    assert shares == pytest.approx(list(chart.numbers["share_of_actual"]), abs=0.006)
