"""A paragraph that states what was done and found, for a paper."""

from tuner.presentation.decision import calibrated, flagging, purpose
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import chosen_model, predicted
from tuner.presentation.warnings import serious_warnings
from tuner.presentation.wording import count, plain, quote, sentences
from tuner.words import PART_NAMES, is_defined, listing


def methods(run: RunFolder) -> str:
    version, seed = run.details["versions"]["forest-tuner"], run.details["seed"]
    return sentences(
        f"We predicted {predicted(run)} with forest-tuner {version} (seed {seed}).",
        *(part(run) for part in (_rows, _forest, _candidates, _scoring, _result, _caveats)),
        "The saved model was then fitted again on all rows, with the same settings." * run.is_refitted,
    )


def _rows(run: RunFolder) -> str:
    rows, data = run.summary["rows"], run.data
    dropped = f", after {count(rows['dropped'], 'unusable row')} had been dropped" * bool(rows["dropped"])
    uses = {"train": "for training", "validation": "for validation", "test": "for testing"}
    parts = [f"{rows[part]:,} {use}" for part, use in uses.items() if rows[part]]
    is_divided = len(parts) > 1 and not run.details["outer"]  # outer folds score every row
    order = f" in order of {quote(data['time'])}" if data["is_by_time"] else ""
    is_grouped = data.get("group") and not data["is_by_time"]
    return sentences(
        f"The table had {count(run.rows_used, 'row')}{dropped}.",
        f"They were divided{order} into {listing(parts)}." * is_divided,
        f"Rows of one {quote(data['group'])} were kept together." if is_grouped else "",
        f"Rows were weighted by {quote(data['weight'])}." if data.get("weight") else "",
    )


def _forest(run: RunFolder) -> str:
    settings = [f"{key} {plain(run.final[key])}" for key in dict.fromkeys(["numvars", "lsize", *run.swept])]
    forest = f"{count(run.final['iterations'], 'tree')}, with {listing(settings, 20)}"
    gloss = "(numvars is the number of predictors tried at each split; a node needs 2 × lsize rows to split)"
    if not run.swept:
        return f"A random forest was grown to {forest} {gloss}."
    rule = "the cheapest that tied with the best" if run.search["rule"] == "simplest" else "the best"
    return (
        f"For a random forest, {count(len(run.settings), 'setting')} of {listing(run.swept, 20)} were compared by "
        f"{run.metric.label} on {run.choosing_rows}, and {rule} was grown to {forest} {gloss}."
    )


def _candidates(run: RunFolder) -> str:
    boosters = (run.table("models.csv")["model"] == "boosting").sum() if run.has("models.csv") else 0
    others = [count(boosters, "gradient-boosted model")] * bool(boosters)
    others += ["a logistic regression" if run.classes else "a linear regression"] * ("linear" in run.summary["scores"])
    return sentences(
        f"We also fitted {listing(others)}." * bool(others),
        f"The final model was {chosen_model(run)}.",
        calibrated(run),
        f"It flagged {flagging(run)}, {purpose(run)}." if run.decision else "",
    )


def _scoring(run: RunFolder) -> str:
    if outer := run.details["outer"]:
        return (
            f"To score it, the whole procedure was repeated in an outer {outer['folds']}-fold cross-validation"
            f"{f' with {outer["repeats"]} repeats' * (outer['repeats'] > 1)}."
        )
    rows = f"the {run.search['folds']} folds" if run.part == "cross_validation" else f"the {PART_NAMES[run.part]} rows"
    if run.summary["headline"]["optimistic"]:
        return f"It was scored on {rows}, which also served to choose it, so the score is optimistic."
    return f"It was scored on {rows}; no row took part in fitting or choosing what predicted it."


def _result(run: RunFolder) -> str:
    headline, show = run.summary["headline"], run.metric.show
    has_interval = is_defined(headline["low"]) and is_defined(headline["high"])
    interval = f" (95% interval {show(headline['low'])} to {show(headline['high'])})" * has_interval
    baselines = {
        "default_forest": "an untuned forest",
        "linear": "the linear model",
        "naive": "a naive forecast",
        "constant": "a constant prediction",
    }
    against = [f"{show(run.score(model))} for {name}" for model, name in baselines.items() if model in run.rivals]
    later = run.summary.get("later_rows")
    return sentences(
        f"The {run.metric.label} was {show(headline['value'])}{interval}, against {listing(against)}.",
        f"Fitted on the earlier rows by {run.later_time}, it scored {show(later['value'])} on the latest."
        if later
        else "",
    )


def _caveats(run: RunFolder) -> str:
    titles = dict.fromkeys(warning.title[0].lower() + warning.title[1:] for warning in serious_warnings(run))
    return f"The run's checks warned: {'; '.join(titles)}." * bool(titles)
