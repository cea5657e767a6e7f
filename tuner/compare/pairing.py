"""Find the rows on which two runs can be scored alike, and each run's predictions for them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tuner.errors import UserError
from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import count, quote
from tuner.stats import Sample
from tuner.task import Task
lazy from tuner.execution.machine import thread_count
lazy from tuner.predict import load_model
lazy from tuner.table import read_by_recipe, row_hashes

USE_DATA = "Give --data a labelled file that neither was trained on."
FEWEST_TO_RECOGNISE = 20  # fewer rows than this may agree with a run's own by chance
CROSS_VALIDATION = "cross_validation"


class Unpaired(Exception):
    """The runs have no fair rows in common. The message says why."""


@dataclass(frozen=True)
class Pair:
    rows: int  # the sample has each once for every repeat of a cross-validation
    is_grouped: bool
    sample: Sample
    a: np.ndarray
    b: np.ndarray
    where: str  # completes "on 120 rows ..."
    notes: list[str]
    cautions: list[str]


@dataclass(frozen=True)
class _Rows:
    """One run's predictions for a table. Classes are numbered as in run A."""

    facts: pd.DataFrame  # row and actual; and where known id, part, weight, group, time, hash and folds
    predictions: np.ndarray  # by repeat of a cross-validation, then row; any other predictions are one repeat

    def take(self, rows: np.ndarray) -> _Rows:
        return _Rows(self.facts.iloc[rows].reset_index(drop=True), self.predictions[:, rows])


def pair_held_out(a: RunFolder, b: RunFolder) -> Pair:
    # Folds predict every row. They serve where they give both headlines, or where a run has no other held-out rows.
    by_folds = [
        run.part == CROSS_VALIDATION and (other.part == CROSS_VALIDATION or not _holds_rows_out(run))
        for run, other in ((a, b), (b, a))
    ]
    first, second = (
        (_fold_rows if has_folds else _own_rows)(run, a.classes)
        for run, has_folds in zip((a, b), by_folds, strict=True)
    )
    matched = _same_rows(first, second, by_id=a.data.get("id") == b.data.get("id"))
    if matched is None:
        raise Unpaired(f"They were tuned on different tables, whose rows do not match. {USE_DATA}")
    first, second = first.take(matched[0]), second.take(matched[1])
    parts = {"A": first.facts["part"].to_numpy(), "B": second.facts["part"].to_numpy()}
    held_out = (parts["A"] != "train") & (parts["B"] != "train")
    if not held_out.any():
        raise Unpaired(f"No row was held out by both. {USE_DATA}")

    chose = {label: held_out & (parts[label] == _choosing_part(run)) for label, run in (("A", a), ("B", b))}
    untouched = held_out & ~chose["A"] & ~chose["B"]
    notes, cautions = [], []
    if not untouched.any():
        cautions += [
            f"Run {label} chose its settings on {count(rows.sum(), 'row')} of these. This favours {label}."
            for label, rows in chose.items()
            if rows.any()
        ]
    elif used := (held_out & ~untouched).sum():
        notes.append(f"Left out: {count(used, 'held-out row')} on which settings were chosen.")
    if a.data["digest"] != b.data["digest"]:
        notes.append("The two tables are not identical, but their targets agree on every shared row.")
    rows = np.flatnonzero(untouched if untouched.any() else held_out)
    where = "that both runs cross-validated" if all(by_folds) else "that both runs held out"
    pair = _pair(first.take(rows), second.take(rows), a.task, where, notes, cautions)
    if not all(by_folds) or pair.sample.time is not None:
        return pair
    repeats = min(len(first.predictions), len(second.predictions))
    stacked = [np.concatenate(each.predictions[:repeats, rows]) for each in (first, second)]
    folds = np.array([first.facts[f"fold {repeat}"] for repeat in range(repeats)])[:, rows]
    return replace(pair, sample=pair.sample.cross_validated(folds), a=stacked[0], b=stacked[1])


def _holds_rows_out(run: RunFolder) -> bool:
    return bool(run.summary["rows"]["validation"] or run.summary["rows"]["test"])


def _choosing_part(run: RunFolder) -> str:
    """Outer folds choose nothing. Those of `split.folds` do, and so do the validation rows of rolling origins."""
    chose_on_folds = run.part == CROSS_VALIDATION and run.summary["headline"]["optimistic"]
    return CROSS_VALIDATION if chose_on_folds else run.search["choose_on"]


def pair_on_file(a: RunFolder, b: RunFolder, data: Path) -> Pair:
    first, second = _scored_rows(a, a.classes, data, "A"), _scored_rows(b, a.classes, data, "B")
    if len(first.facts) != len(second.facts):
        raise Unpaired(f"The two runs read different numbers of rows from {data.name}.")
    usable = np.isfinite(first.facts["actual"].to_numpy())
    for rows in (first, second):
        usable &= rows.facts["weight"].notna().to_numpy() if "weight" in rows.facts else True
    if not usable.any():
        raise UserError(f"No row of {data} has a {quote(a.summary['target'])} (and weight) that the runs can score.")
    notes = [] if usable.all() else [f"Left out: {count((~usable).sum(), 'row')} without a usable target or weight."]

    seen = _seen_in_tuning(a, a.classes, first) | _seen_in_tuning(b, a.classes, second)
    if not (usable & ~seen).any():
        raise Unpaired(f"Every row of {data.name} went into fitting or choosing one of the forests. {USE_DATA}")
    if seen.any():
        notes.append(f"Left out: {count((usable & seen).sum(), 'row')} that went into fitting or choosing a forest.")
    else:
        notes.append("This is fair only if neither forest was trained on these rows.")
    kept = np.flatnonzero(usable & ~seen)
    return _pair(first.take(kept), second.take(kept), a.task, f"of {data.name}", notes, [])


def _pair(first: _Rows, second: _Rows, task: Task, where: str, notes: list[str], cautions: list[str]) -> Pair:
    weights = [rows.facts["weight"].to_numpy(float) for rows in (first, second) if "weight" in rows.facts]
    weight = weights[0] if len(weights) == 2 and np.allclose(weights[0], weights[1], atol=0) else None
    if weights and weight is None:
        cautions = [*cautions, "The runs weight their rows differently. Here every row counts the same."]
    group = None
    times = [rows.facts["time"] for rows in (first, second) if "time" in rows.facts]
    time = next((each.to_numpy() for each in times if not each.hasnans and each.nunique() > 1), None)
    if time is None and (groups := [rows.facts["group"] for rows in (first, second) if "group" in rows.facts]):
        group = min((pd.factorize(each, use_na_sentinel=False)[0] for each in groups), key=np.max)  # the coarser
    target = first.facts["actual"].to_numpy(int if task.classes else float)
    sample = Sample(target, task, weight, group, time)
    return Pair(
        len(sample), group is not None, sample, first.predictions[0], second.predictions[0], where, notes, cautions
    )


def _same_rows(first: _Rows, second: _Rows, by_id: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions of the rows that both have, by id or else by row number. None unless all their targets agree."""
    has_ids = by_id and all("id" in rows.facts for rows in (first, second))
    key = "id" if has_ids and first.facts["id"].is_unique and second.facts["id"].is_unique else "row"
    in_second = pd.Index(second.facts[key]).get_indexer(first.facts[key])
    in_first = np.flatnonzero(in_second >= 0)
    ours, theirs = first.facts.iloc[in_first], second.facts.iloc[in_second[in_first]]
    if has_ids and not np.array_equal(ours["id"].fillna(""), theirs["id"].fillna("")):
        return None
    if ours["actual"].nunique() < 2 or not np.allclose(ours["actual"], theirs["actual"], rtol=1e-12, atol=0):
        return None
    return in_first, in_second[in_first]


def _seen_in_tuning(run: RunFolder, classes: list[str], scored: _Rows) -> np.ndarray:
    """Which rows of a file are recognisably those that shaped the run's saved model."""
    own, learned_all = _own_rows(run, classes), run.details["final"]["rows"] == "all"
    shaped = own.facts["part"].isin(["train", run.search["choose_on"]]).to_numpy() | learned_all
    has_hashes = (run.path / "row_hashes.csv").exists()  # format 1 has none
    seen = np.zeros(len(scored.facts), dtype=bool)
    if has_hashes:
        seen = _seen_by_hash(run.table("row_hashes.csv")["hash"], shaped, scored.facts["hash"])
    matched = _same_rows(scored, own, by_id=True)
    if matched is not None and len(matched[0]) >= min(FEWEST_TO_RECOGNISE, len(own.facts)):
        seen[matched[0]] |= shaped[matched[1]]
    elif not has_hashes:
        seen = _seen_without_hashes(own, shaped, scored, learned_all)
    return seen


def _seen_by_hash(own: pd.Series, shaped: np.ndarray, hashes: pd.Series) -> np.ndarray:
    """In a table of few values, new rows equal old ones by chance, about as often as the old equal each other."""
    chance = own.duplicated(keep=False).mean()
    is_beyond_chance = hashes.isin(own).mean() > 2 * chance + 3 * np.sqrt(chance / len(hashes))
    is_same_table = np.array_equal(np.sort(own), np.sort(hashes))
    return hashes.isin(own[shaped]).to_numpy() & (is_beyond_chance or is_same_table)


def _seen_without_hashes(own: _Rows, shaped: np.ndarray, scored: _Rows, learned_all: bool) -> np.ndarray:
    """Only the whole table is recognised: by its targets, and by the model's predictions for its held-out rows."""

    def keys(rows: _Rows) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(np.column_stack([rows.facts["actual"], rows.predictions[0]]).T.round(9))

    nothing, actual = np.zeros(len(scored.facts), dtype=bool), np.sort(scored.facts["actual"].dropna())
    if len(actual) != len(own.facts) or not np.allclose(actual, np.sort(own.facts["actual"]), rtol=1e-12, atol=0):
        return nothing
    held_out = (own.facts["part"] != "train").to_numpy()
    if learned_all or not held_out.any():
        return ~nothing if own.facts["actual"].nunique() >= FEWEST_TO_RECOGNISE else nothing  # class counts say little
    if not keys(own)[held_out].isin(keys(scored)).all():
        return nothing
    # Rows with one target and one prediction cannot be told apart, so they are kept only if none of them was seen.
    in_file, unseen = keys(scored).value_counts(dropna=False), keys(own)[~shaped].value_counts()
    return ~keys(scored).isin(unseen.index[unseen == in_file.reindex(unseen.index)])


def _own_rows(run: RunFolder, classes: list[str]) -> _Rows:
    return _rows_of(run, classes, "predictions.csv", "part")


def _fold_rows(run: RunFolder, classes: list[str]) -> _Rows:
    """cross_validation.csv holds one whole repeat after another, each with the same rows."""
    rows = _rows_of(run, classes, "cross_validation.csv", "repeat", "fold")
    first = rows.facts[rows.facts["repeat"] == 1].assign(part=CROSS_VALIDATION)
    folds = rows.facts["fold"].to_numpy().reshape(-1, len(first))
    first = first.assign(**{f"fold {repeat}": each for repeat, each in enumerate(folds)})
    return _Rows(first, rows.predictions.reshape(-1, len(first), *rows.predictions.shape[2:]))


def _rows_of(run: RunFolder, classes: list[str], file: str, *design: str) -> _Rows:
    """Columns that users name are found by their place."""
    id_name = run.data.get("id")
    texts = [id_name, f"id_{id_name}"] if id_name else []
    table = run.table(file, "group", *texts, *(["actual", "prediction"] if classes else []))
    facts = {name: table[name] for name in ("row", *design, "actual")}
    facts |= {name: table[name] for name in ("weight", "group") if run.data.get(name)}
    if run.data["is_by_time"] and "time" in table:
        facts["time"] = pd.Series(pd.factorize(table["time"], sort=True)[0])
    if id_name:
        facts["id"] = table.iloc[:, 1]
    if not classes:
        return _Rows(pd.DataFrame(facts), table["prediction"].to_numpy(float)[None])
    facts["actual"] = pd.Index(classes).get_indexer(table["actual"])
    first = table.columns.get_loc("prediction") + 1
    probabilities = table.iloc[:, first + pd.Index(run.classes).get_indexer(classes)].to_numpy(float)
    return _Rows(pd.DataFrame(facts), probabilities[None])


def _scored_rows(run: RunFolder, classes: list[str], data: Path, label: str) -> _Rows:
    """The saved model's predictions for a file, which is read a chunk at a time by the run's own recipe."""
    model = load_model(run.path)
    facts, predictions = [], []
    try:
        for chunk in read_by_recipe(model.metadata["table"], data):
            if chunk.target is None:
                raise UserError(f"{data} has no column {quote(run.summary['target'])} to score the predictions on.")
            columns = {"row": chunk.row_numbers, "actual": chunk.target, "weight": chunk.weight, "group": chunk.group}
            columns["id"] = None if chunk.ids is None else chunk.ids.to_numpy()
            columns["hash"] = row_hashes(chunk.predictors, chunk.target)
            if run.data["is_by_time"] and run.data["time"] in chunk.predictors:
                columns["time"] = chunk.predictors[run.data["time"]].to_numpy()
            facts.append(pd.DataFrame({name: values for name, values in columns.items() if values is not None}))
            predictions.append(model.predict_matrix(model.schema.matrix(chunk.predictors), thread_count(None)))
    except UserError as error:
        raise UserError(f"Run {label}: {error}") from error
    if not sum(map(len, facts)):
        raise UserError(f"{data} has no rows to score.")
    table = pd.concat(facts, ignore_index=True)
    if not classes:
        return _Rows(table, np.concatenate(predictions)[None])
    table["actual"] = np.append(pd.Index(classes).get_indexer(run.classes), np.nan)[table["actual"]]  # -1 is unknown
    return _Rows(table, np.concatenate(predictions)[:, pd.Index(run.classes).get_indexer(classes)][None])
