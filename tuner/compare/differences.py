"""What differs between two runs' own records, a section for each topic."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import chosen_model
from tuner.presentation.page import PageSection, TextTable
from tuner.presentation.wording import count, names, plain, shorten
from tuner.run_format import damaged
from tuner.words import PART_NAMES, capital, listing, model_name, percent

ABSENT = "–"
LEADING = 10


def score_section(a: RunFolder, b: RunFolder) -> PageSection:
    first, second = _scores(a), _scores(b)
    rows = [[key, first.get(key, ABSENT), second.get(key, ABSENT)] for key in first | second]
    lead = "Each run's own figures. They may come from different rows, so a gap between them proves nothing."
    scored = {name for run in (a, b) for name in run.details["intervals"]}
    higher = [metric.label for name, metric in METRICS.items() if name in scored and metric.higher_is_better]
    lead += f" Lower is better, except for {listing(higher)}."
    return PageSection("scores", "Scores", lead, [TextTable("", "", ["Figure", "A", "B"], rows, wide=True)])


def choice_section(a: RunFolder, b: RunFolder) -> PageSection:
    rows, models = _differing(a.final, b.final), f"A's model is {chosen_model(a)}, and B's is {chosen_model(b)}."
    if not rows:
        return PageSection("choice", "Chosen settings", f"{models} Their tuned forests have the same settings.", [])
    lead = f"{models} Their tuned forests differ in {listing([row[0] for row in rows], 12)}."
    for label, other_label, run, other in (("A", "B", a, b), ("B", "A", b, a)):
        ties = run.summary["ties"]
        differing = {row[0] for row in rows} - {"iterations"}
        if differing and any(differing <= tie.keys() and tie.items() <= other.final.items() for tie in ties):
            lead += f" In {label}'s search, {other_label}'s choice ties with the best."
    return PageSection("choice", "Chosen settings", lead, [_table("Setting", rows)])


def config_section(a: RunFolder, b: RunFolder) -> PageSection:
    # The path is relative to each run's folder, so it can differ for one file. The data section tells files apart.
    rows = [row for row in _differing(_config(a), _config(b)) if row[0] != "data.path"]
    lead = f"The configs differ in {count(len(rows), 'key')}." if rows else "The configs are the same."
    return PageSection("config", "Config", lead, [_table("Key", rows)] if rows else [])


def data_section(a: RunFolder, b: RunFolder) -> PageSection:
    rows = _differing(_data(a), _data(b))
    first, second = ({each["name"]: each["kind"] for each in run.summary["predictors"]} for run in (a, b))
    remarks = [
        f"Only {label} uses {names(only, 12)}."
        for label, own, other in (("A", first, second), ("B", second, first))
        if (only := [name for name in own if name not in other])
    ]
    if retyped := [name for name, kind in first.items() if second.get(name, kind) != kind]:
        remarks.append(f"Read as a different kind of column: {names(retyped, 12)}.")
    same = a.data["digest"] == b.data["digest"]
    lead = "Both runs modelled the same table." if same else "The tables that were modelled differ."
    return PageSection("data", "Data", lead, [_table("Fact", rows)] if rows else [], remarks)


def importance_section(a: RunFolder, b: RunFolder) -> PageSection:
    usable = [
        name for name in a.measures if name in b.measures and all(run.importance[name].max() > 0 for run in (a, b))
    ]
    if a.permutes_whole_model != b.permutes_whole_model:  # the name then stands for two measures
        usable = [name for name in usable if name != "permutation"]
    if not usable:
        return PageSection("importance", "Importance", "The runs have no measure of importance in common.", [])
    measure = usable[0]
    values = [run.ranked_by(measure).set_index("predictor")[measure] for run in (a, b)]
    shares = pd.concat([each / each.max() for each in values], axis=1, keys=["A", "B"])
    ranks = shares.rank(ascending=False, method="min")
    leading = [set(each.index[:LEADING]) for each in values]
    shown = shares[shares.index.isin(leading[0] | leading[1])].max(axis=1).sort_values(ascending=False, kind="stable")
    rows = [
        [
            shorten(name),
            *(
                ABSENT if pd.isna(share) else percent(0 if -0.005 <= share < 0 else share, 0)
                for share in shares.loc[name]
            ),
            *(ABSENT if pd.isna(rank) else f"{rank:,.0f}" for rank in ranks.loc[name]),
        ]
        for name in shown.index
    ]
    tops = [names([each.index[0]]) for each in values]
    lead = f"{tops[0]} leads in both runs." if tops[0] == tops[1] else f"{tops[0]} leads in A, and {tops[1]} in B."
    if min(map(len, values)) > LEADING:
        lead += f" They share {len(leading[0] & leading[1])} of their leading {LEADING} predictors."
    lead += f" Figures are {measure.replace('_', ' ')} importance, as a share of each run's top predictor."
    table = TextTable("", "", ["Predictor", "A", "B", "Rank in A", "Rank in B"], rows, wide=True)
    return PageSection("importance", "Importance", lead, [table])


def _scores(run: RunFolder) -> dict[str, str]:
    headline, show = run.summary["headline"], run.metric.show
    figures = {
        "Headline": f"{run.metric.label} {show(headline['value'], 4)}" + ", optimistic" * headline["optimistic"],
        "Its 95% interval": f"{show(headline['low'], 4)} to {show(headline['high'], 4)}",
        "Its rows": PART_NAMES[run.part],
    }
    for part, by_metric in run.summary["scores"]["model"].items():
        for name, value in (by_metric or {}).items():
            figures[f"{capital(METRICS[name].label)}, {PART_NAMES[part]}"] = METRICS[name].show(value, 4)
    for model in run.summary["differences"]:
        figures[f"{model_name(model)}, on the headline's rows"] = f"{run.metric.label} {show(run.score(model), 4)}"
    codes = dict.fromkeys(warning["code"].replace("_", " ") for warning in run.summary["warnings"])
    return figures | {"Warnings": ", ".join(codes) or "none"}


def _config(run: RunFolder) -> dict[str, Any]:
    try:
        content = dict(YAML(typ="safe").load(run.config))
    except (YAMLError, TypeError, ValueError) as error:
        raise damaged(run.path / "config.yaml") from error
    flat: dict[str, Any] = {}
    for name, section in content.items():
        flat |= (
            {f"{name}.{key}": each for key, each in section.items()} if isinstance(section, dict) else {name: section}
        )
    return flat


def _data(run: RunFolder) -> dict[str, Any]:
    rows = {
        f"Rows {part}" if part in ("read", "dropped") else f"Rows for {part.replace('train', 'training')}": f"{size:,}"
        for part, size in run.summary["rows"].items()
    }
    return {
        "Source": run.data["source"],
        "Hash of the table": run.data["digest"][:12],
        "Target": run.target,
        "Classes": run.classes,
        **rows,
        "Predictors": len(run.summary["predictors"]),
        "Version of forest-tuner": run.details["versions"]["forest-tuner"],
    }


def _differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[list[str]]:
    return [
        [key, *(shorten(_text(side[key]), 160) if key in side else ABSENT for side in (first, second))]
        for key in {**first, **second}
        if first.get(key) != second.get(key)
    ]


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_text(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, bool | float):
        return plain(value, 15)
    return "none" if value is None else str(value)


def _table(subject: str, rows: list[list[str]]) -> TextTable:
    return TextTable("", "", [subject, "A", "B"], rows, text_columns=(0, 1, 2), wide=True)
