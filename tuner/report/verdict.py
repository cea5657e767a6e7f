"""The first screen: what was predicted, how well, with which settings, and whether the effort paid."""

from dataclasses import dataclass

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.outcome import RELATIONS, Outcome
from tuner.presentation.wording import count, plain, quote, sentences
from tuner.words import PART_NAMES, capital, is_defined, listing, percent

NOTABLE_GAP = 0.05  # of a baseline's loss


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    detail: str
    outcome: Outcome = "unknown"


@dataclass(frozen=True)
class Verdict:
    title: str
    subject: str
    metric: str
    value: str
    interval: str
    optimistic: bool
    meaning: str
    provenance: str
    findings: list[Finding]
    warnings: list[str]


def verdict(run: RunFolder) -> Verdict:
    headline, show = run.summary["headline"], run.metric.show
    interval = "No interval can be given"
    if is_defined(headline.get("low")) and is_defined(headline.get("high")):
        kind = "Approximate 95% interval" if run.part == "oob" else "95% interval"
        interval = f"{kind} {show(headline['low'])} to {show(headline['high'])}"
    warnings = sorted(run.summary["warnings"], key=lambda warning: warning["code"] != "leakage")
    return Verdict(
        title=run.details.get("title") or run.details["name"],
        subject=_subject(run),
        metric=f"{capital(PART_NAMES[run.part])} {run.metric.label}",
        value=show(headline["value"]),
        interval=interval,
        optimistic=headline["optimistic"],
        meaning=_meaning(run),
        provenance=_provenance(run),
        findings=[_settings(run), _tuning(run), _linear(run)],
        warnings=[warning["message"] for warning in warnings],
    )


def _subject(run: RunFolder) -> str:
    rows, target = run.summary["rows"], quote(run.summary["target"])
    if run.event is not None:
        what = f"whether {target} is {quote(run.classes[run.event])}"
    elif run.classes:
        what = f"{target}, one of {len(run.classes):,} classes,"
    else:
        what = {"log": f"the log of {target}", "log1p": f"the log of 1 + {target}"}.get(run.data["transform"], target)
    uses = {"train": "to train", "validation": "to validate", "test": "to test"}
    parts = [f"{rows[part]:,} {use}" for part, use in uses.items() if rows[part]]
    split = f": {listing(parts)}" if len(parts) > 1 else ", all of them to train"
    return (
        f"A random forest predicts {what} from {count(len(run.summary['predictors']), 'predictor')}. "
        f"It uses {count(sum(rows[part] for part in uses), 'row')}{split}."
    )


def _meaning(run: RunFolder) -> str:
    metric = run.metric
    is_summed = run.summary["metric"] == "brier" and len(run.classes) > 2
    scale = ", summed over the classes" * is_summed if run.classes else f", in units of {run.target}"
    best = "1 is perfect" if metric.higher_is_better else "0 is perfect"
    undefined = "It is undefined here, for want of rows to score it on." * (run.summary["headline"]["value"] is None)
    return sentences(
        f"The {metric.label} is {metric.meaning}{scale}; {best}.", undefined, _against_constant(run), _aside(run)
    )


def _against_constant(run: RunFolder) -> str:
    forest, constant = run.score("forest"), run.score("constant")
    if forest is None or constant is None:
        return ""
    opening = f"Ignoring the predictors scores {run.metric.show(constant)}"
    outcome = run.outcome_against("constant")
    if outcome == "better":
        removed = (forest - constant) / (1 - constant) if run.metric.higher_is_better else 1 - forest / constant
        return f"{opening}, so the forest closes {percent(removed, 0)} of the gap to perfect."
    return f"{opening}, and the forest is {RELATIONS[outcome]} that." if outcome in RELATIONS else f"{opening}."


def _aside(run: RunFolder) -> str:
    """The figure that a reader who does not know the metric would ask for."""
    wrong, guessed = run.score("forest", "error_rate"), run.score("constant", "error_rate")
    if run.summary["metric"] == "error_rate":
        return ""
    if wrong is not None and guessed is not None:
        return (
            f"It puts {percent(1 - wrong)} of rows in the right class; "
            f"always guessing the commonest gets {percent(1 - guessed)}."
        )
    explained = run.score("forest", "r_squared")
    if explained is None or explained <= 0:
        return ""
    return f"It explains {percent(explained, 0)} of the variance."


def _provenance(run: RunFolder) -> str:
    if run.summary["headline"]["optimistic"]:
        key = "split.test" if run.part == "validation" or run.search.get("folds") else "split.validation"
        remedy = f"Hold rows out with {key} for a figure that took no part in the choice."
        return f"Measured on the {run.scored_rows} that chose the settings, so new rows may fare worse. {remedy}"
    if run.part == "oob":
        return f"Measured on {run.scored_rows}, each predicted only by trees that never saw it."
    latest = f", the latest by {quote(run.data['time'])}," if run.data.get("time") else ""
    weighted = f" Rows are weighted by {quote(run.data['weight'])}." if run.data.get("weight") else ""
    return f"Measured on {run.scored_rows}{latest} that took no part in fitting or in choosing the settings.{weighted}"


def _settings(run: RunFolder) -> Finding:
    shown = dict.fromkeys(["numvars", "lsize", *run.swept])
    answer = ", ".join([count(run.final["iterations"], "tree"), *(f"{key} {plain(run.final[key])}" for key in shown)])
    lsize = run.final["lsize"]
    numvars, predictors = run.final["numvars"], len(run.summary["predictors"])
    tried = "every predictor" if numvars >= predictors else f"{numvars:,} of {predictors:,} predictors"
    gloss = f"Each split tries {tried}" + (f", and a node needs {2 * lsize:,} rows to split." if lsize > 1 else ".")
    if not run.swept:
        return Finding("Settings", answer, gloss)
    others = max(0, len(run.summary["ties"]) - 1)
    ties = {0: "no other ties", 1: "1 other ties"}.get(others, f"{others:,} others tie")
    how = "The cheapest that ties with the best" if run.search["rule"] == "simplest" else "The best"
    where = PART_NAMES[run.search["choose_on"]]
    choice = f"{how} of {count(len(run.settings), 'setting')} on {where} rows; {ties} with it."
    return Finding("Chosen settings", answer, sentences(gloss, choice))


def _tuning(run: RunFolder) -> Finding:
    outcome = run.outcome_against("default_forest")
    if run.swept:
        question = "Did tuning matter?"
        answers = {"better": "Yes, it helped", "worse": "No, untuned is better", "level": "No clear gain"}
        if outcome == "better" and run.summary["headline"]["optimistic"]:
            answers["better"] = "Perhaps: it helped on these rows"
    else:
        question = "Only one setting was tried. Is it better than the default?"
        answers = {"better": "Yes", "worse": "No, it is worse", "level": "No clear difference"}
    detail = _comparison(run, "default_forest", f"An untuned forest of {count(run.untuned_trees, 'tree')}")
    return Finding(question, answers.get(outcome, "Cannot tell"), detail, outcome)


def _linear(run: RunFolder) -> Finding:
    outcome = run.outcome_against("linear")
    answers = {
        "better": "No, the forest is better",
        "worse": "Yes, the linear model is better",
        "level": "Yes, as far as these rows show",
    }
    detail = _comparison(run, "linear", "Logistic regression" if run.classes else "Linear regression")
    squared = run.task.squared_metric  # choosing settings by the error rate flatters it too much
    # Neither a wide interval nor a lucky draw of held-out rows may pass off a far worse model as an equal.
    if outcome == "level" and _linear_trails(run, run.summary["metric"], run.part):
        answers["level"] = "Too uncertain to tell"
    elif outcome == "level" and not run.data.get("time") and _linear_trails(run, squared, "oob"):
        answers["level"] = "On these rows only"
        theirs, ours = (METRICS[squared].show(run.score(model, squared, "oob")) for model in ("linear", "forest"))
        detail += (
            f" On the training rows its cross-validated {METRICS[squared].label} is {theirs}, "
            f"against {ours} for the forest out of bag."
        )
    return Finding("Would a linear model do as well?", answers.get(outcome, "Cannot tell"), detail, outcome)


def _linear_trails(run: RunFolder, metric: str, part: str) -> bool:
    ours, theirs = run.score("forest", metric, part), run.score("linear", metric, part)
    if ours is None or theirs is None:
        return False
    ours, theirs = METRICS[metric].as_loss(ours), METRICS[metric].as_loss(theirs)
    return theirs - ours > NOTABLE_GAP * theirs


def _comparison(run: RunFolder, model: str, name: str) -> str:
    metric, theirs, outcome = run.metric, run.score(model), run.outcome_against(model)
    if theirs is None:
        return f"{name} has no score on these rows."
    opening = f"{name} scores {metric.show(theirs)}"
    if outcome == "unknown":
        return f"{opening}; there are too few rows for an interval on the difference."
    gap, unit = run.summary["differences"][model], " points" * metric.is_share
    if gap["low"] == gap["high"] == 0:
        return f"{opening}, exactly as this forest does."
    # Spoken as a lead, so that the figure is positive whichever model has it.
    sign = -1 if gap["value"] <= 0 else 1
    low, high = (metric.show_gap(end) for end in sorted([sign * gap["low"], sign * gap["high"]]))
    size = f"{metric.show_gap(abs(gap['value']))}{unit} (95% interval {low} to {high})"
    chance = ", which could be chance" * (outcome == "level")
    if metric.higher_is_better or metric.is_share or abs(gap["value"]) >= theirs:
        return f"{opening}. This forest is {'ahead' if sign < 0 else 'behind'} by {size}{chance}."
    change = f"{percent(abs(gap['value']) / theirs)} {'lower' if sign < 0 else 'higher'}"
    return f"{opening}. This forest's error is {change}: a gap of {size}{chance}."
