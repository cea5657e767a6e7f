"""Which rows and columns went in, and which did not."""

from collections import Counter, defaultdict
from typing import Any

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import Block, PageSection, TextTable
from tuner.presentation.wording import count, names, plain, quote, sentences, shorten
from tuner.words import capital, listing, percent

MOST_PREDICTORS = 300
ROLES = {
    "id": "Identifies rows in the predictions",
    "weight": "Weights the rows, in fitting and in every figure",
    "group": "Says which rows belong together",
    "time": "Orders the rows in time",
}


def data(run: RunFolder) -> PageSection:
    blocks: list[Block] = [_rows(run), _left_out(run), _predictors(run)]
    return PageSection(
        "data", "Data", f"The table is {quote(run.data['source'])}.", blocks, run.data.get("notes") or [], unfolded=2
    )


def _rows(run: RunFolder) -> TextTable:
    rows = run.summary["rows"]
    uses = {"train": "Used to train", "validation": "Held out to validate", "test": "Held out to test"}
    steps = [
        ("Read", rows["read"]),
        *((f"Dropped: {step['reason']}", step["rows"]) for step in run.data["dropped"]),
        *((use, rows[part]) for part, use in uses.items() if rows[part]),
    ]
    reading = sentences(
        f"Of {count(rows['read'], 'row')} read, {rows['dropped']:,} had to be dropped."
        if rows["dropped"]
        else f"All {count(rows['read'], 'row')} were used.",
        "After scoring, the saved model was fitted again on every row used." * run.is_refitted,
    )
    body = [[step, f"{amount:,}", percent(amount / rows["read"])] for step, amount in steps]
    return TextTable("Rows", reading, ["Step", "Rows", "Share"], body)


def _left_out(run: RunFolder) -> TextTable:
    roles = {run.data[role]: meaning for role, meaning in ROLES.items() if run.data.get(role)}
    reasons = {column["name"]: capital(column["reason"]) for column in run.data["left_out"]}
    by_reason = defaultdict(list)
    for name, reason in ({run.summary["target"]: "The target"} | reasons | roles).items():
        by_reason[reason].append(name)
    others = len(reasons | roles)
    reading = (
        f"Besides the target, {count(others, 'column')} {'has' if others == 1 else 'have'} another role or "
        f"{'was' if others == 1 else 'were'} left out."
        if others
        else "Every column but the target is a predictor."
    )
    body = [[names(columns, 20), reason] for reason, columns in by_reason.items()][:MOST_PREDICTORS]
    return TextTable("Other columns", reading, ["Column", "Role, or why it was left out"], body, text_columns=(0, 1))


def _predictors(run: RunFolder) -> TextTable:
    predictors = {predictor["name"]: predictor for predictor in run.summary["predictors"]}
    labels = run.data.get("labels") or {}
    ranked = run.ranked_by(run.measures[0])["predictor"] if run.measures else []
    parts = run.details["importance"].get("sources", {})
    ranked = [name for column in ranked for name in parts.get(column, [column])]
    order = [name for name in dict.fromkeys([*ranked, *predictors]) if name in predictors]
    body = [
        [
            name + (f" ({labels[name]})" if labels.get(name) else ""),
            predictors[name]["kind"],
            f"{predictors[name]['missing']:,}",
            f"{run.profiles[name]['distinct']:,}",
            sentences(_range(run.profiles[name]), _labelled_codes(run, name, predictors[name]["kind"])),
        ]
        for name in order[:MOST_PREDICTORS]
    ]
    kinds = Counter(predictor["kind"] for predictor in predictors.values())
    gaps = sum(predictor["missing"] > 0 for predictor in predictors.values())
    ranking = "".join(f", in order of {measure.replace('_', ' ')} importance" for measure in run.measures[:1])
    reading = sentences(
        listing([f"{amount:,} {kind}" for kind, amount in kinds.most_common()]) + f"{ranking}.",
        f"{gaps:,} of them {'has' if gaps == 1 else 'have'} missing values." if gaps else "None has missing values.",
        f"The first {MOST_PREDICTORS} are listed; details.json has them all." * (len(order) > MOST_PREDICTORS),
    )
    header = ["Predictor", "Kind", "Missing", "Distinct", "Range, or commonest levels"]
    return TextTable("Predictors", reading, header, body, text_columns=(0, 1, 4), wide=True)


def _range(profile: dict[str, Any]) -> str:
    if profile.get("levels"):
        more = " · …" * (profile["distinct"] > len(profile["levels"]))
        return " · ".join(shorten(level, 40) for level in profile["levels"]) + more
    return "" if profile.get("low") is None else f"{plain(profile['low'], 4)} to {plain(profile['high'], 4)}"


def _labelled_codes(run: RunFolder, name: str, kind: str) -> str:
    """A categorical predictor's levels are its labels already."""
    labels = (run.data.get("value_labels") or {}).get(name)
    if not labels or kind == "categorical":
        return ""
    return f"({listing([f'{code} is {quote(label)}' for code, label in labels.items()])})"
