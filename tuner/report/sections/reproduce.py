"""What it takes to get these numbers again, here or in another package."""

import json
import re
from typing import Any

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import Block, Listing, PageSection, TextTable
from tuner.presentation.wording import sentences
from tuner.report.methods import methods
from tuner.words import listing, number

LONGEST_CONFIG = 30_000
STAGES = {
    "read": "Reading the table",
    "compile": "Compiling or loading kernels",
    "iterations": "Sweeping the number of trees",
    "numvars": "Sweeping the other settings",
    "encode": "Ranking the columns",
    "checks": "Checking the table",
    "scoring": "Scoring the tuned forest",
    "save": "Saving the run",
    "selection": "Selecting predictors",
    "final": "Fitting the tuned forest",
    "boosting": "Boosting",
    "blend": "Choosing the blend",
    "outer": "Scoring, with any outer folds",
    "intervals": "Prediction intervals",
    "refit": "Making the saved model",
    "baselines": "Baselines",
    "importance": "Importance",
    "later_rows": "Scoring the latest rows",
}
# A setting at one of these values needs no mention in another package's call.
NEUTRAL: dict[str, Any] = {
    "depth": 0,
    "variance": 0,
    "min_leaf": 1,
    "max_leaves": 0,
    "sample_fraction": 1,
    "replace": True,
    "class_weight": None,
    "combine": "average",
    "splitter": "best",
}


def reproduce(run: RunFolder) -> PageSection:
    paragraph = methods(run)
    blocks: list[Block] = [
        Listing("Methods, for a paper", paragraph, is_prose=True),
        _config(run),
        _provenance(run),
        _timings(run),
        _stata(run),
        _ranger(run),
        _scikit_learn(run),
    ]
    lead = sentences(
        "Running tuner tune on this run's config.yaml, with the same data, gives the same numbers.",
        f"The calls for other packages give the tuned forest{', not the chosen model' * (run.kind != 'forest')}.",
        "They draw other random numbers, so expect close figures, not equal ones.",
    )
    # A user's name for a column must not turn into a link, a tag or emphasis.
    markdown = re.sub(r"[\\`*_<>\[\]$~&|]", r"\\\g<0>", " ".join(paragraph.split()))
    return PageSection("reproduce", "To reproduce", lead, blocks, unfolded=2, files={"methods.md": markdown + "\n"})


def _config(run: RunFolder) -> Listing:
    # A report gets passed around, so it gives the table's name but not the folders of the person who ran it.
    name = json.dumps(run.data["source"], ensure_ascii=False)
    config = re.sub(r"(?m)^  path:(?! null$).*(\n    .*)*", lambda _: f"  path: {name}", run.config, count=1).strip()
    cut = "\n# Cut short here: see config.yaml." * (len(config) > LONGEST_CONFIG)
    return Listing("config.yaml", config[:LONGEST_CONFIG] + cut)


def _provenance(run: RunFolder) -> TextTable:
    rows = [
        ["Seed", str(run.details["seed"])],
        ["Data hash", run.data["digest"]],
        *map(list, run.details["versions"].items()),
    ]
    return TextTable("Seed, data and versions", "", ["Item", "Value"], rows, text_columns=(0, 1))


def _timings(run: RunFolder) -> TextTable:
    # The report's own time and the total are left out: they are not known yet, and a rebuilt report should not differ.
    seconds = {stage: taken for stage, taken in run.summary["seconds"].items() if stage not in ("report", "total")}
    rows = [
        [STAGES.get(stage, stage.capitalize()), f"{taken:,.2f}"] for stage, taken in seconds.items() if taken >= 0.005
    ]
    reading = f"Together, these stages took {number(sum(seconds.values()), 2)} seconds."
    return TextTable("Timings", reading, ["Stage", "Seconds"], rows)


def _changed(run: RunFolder) -> dict[str, Any]:
    return {key: run.final[key] for key, neutral in NEUTRAL.items() if run.final.get(key, neutral) != neutral}


def _lacks(run: RunFolder, spelled: set[str], criteria: tuple[str, ...]) -> list[str]:
    lost = [key for key in _changed(run) if key not in spelled]
    criterion = run.final["criterion"]
    lost += [f"the {criterion} criterion"] * (criterion in {"entropy", "poisson"}.difference(criteria))
    lost += [f"data.{role}" for role in ("weight", "group", "monotone") if run.data.get(role)]
    return [f"This call does not carry over {listing(lost, 10)}."] if lost else []


def _has_categories(run: RunFolder) -> bool:
    return any(predictor["kind"] == "categorical" for predictor in run.summary["predictors"])


def _stata(run: RunFolder) -> Listing:
    final = run.final
    options = [f"{key}({final[key]})" for key in ("iterations", "numvars", "lsize", "depth")]
    options += [f"variance({final['variance']:g})"] * (not run.classes)
    lines = [" ".join(options[:2]), " ".join(options[2:])]
    code = f"rforest y x*, type({'class' if run.classes else 'reg'}) ///\n    " + " ///\n    ".join(lines)
    remarks = [
        "Give every option: rforest's real default for numvars is 1"
        + ("." if run.classes else ", and for variance 0.049787."),
        *["It splits by entropy, where this run used Gini."] * (final["criterion"] == "gini"),
        *["It treats categories as numbers, so expand them to indicators."] * _has_categories(run),
        *["Its out-of-bag error is a mean absolute error, not an RMSE."] * (not run.classes),
        "Its importance is the mean gain per split (mean_gain here).",
    ]
    return Listing("The forest in Stata's rforest", code, remarks + _lacks(run, {"depth", "variance"}, ("entropy",)))


def _ranger(run: RunFolder) -> Listing:
    final, changed = run.final, _changed(run)
    spelling = {"min_leaf": "min.bucket", "depth": "max.depth"}
    arguments = {"num.trees": final["iterations"], "mtry": final["numvars"], "min.node.size": 2 * final["lsize"] - 1}
    arguments |= {name: changed[key] for key, name in spelling.items() if key in changed}
    sampling = {"replace", "sample_fraction"} if final["sample_fraction"] <= 1 else set()  # ranger refuses more
    if changed.keys() & sampling:
        arguments |= {"replace": str(final["replace"]).upper(), "sample.fraction": final["sample_fraction"]}
    if run.classes and final["combine"] == "average":
        arguments["probability"] = "TRUE"
    if "splitter" in changed:
        arguments["splitrule"] = '"extratrees"'
    if _has_categories(run):
        arguments["respect.unordered.factors"] = '"order"'
    lines = ["y ~ ., data = train", *(f"{name} = {value}" for name, value in arguments.items())]
    remarks = [
        "min.node.size is 2 × lsize − 1: it decides whether a node splits, and does not bound the leaves.",
        *["min.bucket needs a recent ranger: 0.14 ignores it."] * ("min_leaf" in changed),
        *["y must be a factor."] * bool(run.classes),
        *_lacks(run, {*spelling, *sampling, "combine", "splitter"}, ()),
    ]
    return Listing("The forest in R's ranger", _call("ranger", lines), remarks)


def _scikit_learn(run: RunFolder) -> Listing:
    final, changed = run.final, _changed(run)
    spelling = {"min_leaf": "min_samples_leaf", "depth": "max_depth", "max_leaves": "max_leaf_nodes"}
    if final["class_weight"] == "balanced":
        spelling["class_weight"] = "class_weight"
    if final["replace"] and final["sample_fraction"] <= 1:
        spelling["sample_fraction"] = "max_samples"
    elif not final["replace"] and final["sample_fraction"] == 1:
        spelling["replace"] = "bootstrap"
    arguments = {
        "n_estimators": final["iterations"],
        "max_features": final["numvars"],
        "min_samples_split": 2 * final["lsize"],
        "criterion": final["criterion"],
    } | {name: changed[key] for key, name in spelling.items() if key in changed}
    if "splitter" in changed:
        arguments.setdefault("bootstrap", True)
    estimator = ("ExtraTrees" if "splitter" in changed else "RandomForest") + (
        "Classifier" if run.classes else "Regressor"
    )
    remarks = [
        "Its node sizes count distinct rows where ours count draws, so above lsize 1 its trees stop sooner.",
        *["Its class_weight also shifts the probabilities."] * ("class_weight" in spelling),
        *["It needs categories turned into numbers first."] * _has_categories(run),
        *_lacks(run, {*spelling, "splitter"}, ("entropy", "poisson")),
    ]
    return Listing(
        "The forest in scikit-learn",
        _call(estimator, [f"{name}={value!r}" for name, value in arguments.items()]),
        remarks,
    )


def _call(function: str, arguments: list[str]) -> str:
    return f"{function}(\n    " + ",\n    ".join(arguments) + "\n)"
