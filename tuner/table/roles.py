"""Which column plays which part, by the config. Every wrong name is reported before any cell is read."""

from collections import Counter
from dataclasses import dataclass

from tuner.errors import quoted, raise_all
from tuner.table.files import Hints, Source
from tuner.table.names import Names
lazy from tuner.config import Config

ROLE_REASONS = {
    "data.id": "the id",
    "data.weight": "the weight",
    "data.group": "the group",
    "split.column": "the split column",
}
_SIGNS = {"up": 1, "down": -1}
TIME_REASON = "the time that orders the split"


@dataclass(frozen=True)
class Roles:
    """Columns, by position."""

    single: dict[str, int]  # by config key: data.target and those of ROLE_REASONS that are set
    time: list[int]  # one column, or those of the year, month and perhaps day
    panel_group: int | None  # the group, where it is a predictor if its levels come again in later rows
    candidates: list[int]  # for predictors
    named: set[int]  # asked for by exact name, so never left out
    categorical: set[int]
    indicators: set[int]
    missing: dict[int, list[str]]
    first_year: dict[int, int]
    where: dict[str, int]  # by the name that the config uses
    monotone: dict[int, int]  # 1 for up, -1 for down
    charted: list[int] | None
    subgroups: list[int]
    unused: dict[int, str]  # the reason for each column that is neither a candidate nor the target

    @property
    def verbatim(self) -> set[int]:
        """The columns whose spelling matters even if they look like numbers."""
        keys = ("data.target", "data.id", "data.group", "split.column")
        return self.categorical | self.indicators | {self.single[key] for key in keys if key in self.single}


def _single_names(config: Config) -> dict[str, str]:
    data = config.data
    names = zip(
        ["data.target", *ROLE_REASONS],
        [data.target, data.id, data.weight, data.group, config.split.column],
        strict=True,
    )
    return {key: name for key, name in names if name is not None}


def hints_of(config: Config) -> Hints:
    data = config.data
    roles = (*_single_names(config).values(), *data.time_columns)
    wanted = (*roles, *data.predictors, *data.categorical, *data.indicators, *data.where)
    return Hints(wanted, tuple(data.names), data.sheet, data.separator, data.decimal, data.encoding)


def assign_roles(config: Config, source: Source) -> Roles:
    data, names = config.data, Names(source)

    def subject(key: str) -> str:
        return f"{config.locate(key)} names"

    found = {key: names.one(name, subject(key)) for key, name in _single_names(config).items()}
    single = {key: index for key, index in found.items() if index is not None}
    time = [index for name in data.time_columns if (index := names.one(name, subject("data.time"))) is not None]
    named, chosen = names.several(data.predictors, subject("data.predictors"))
    barred, excluded = names.several(data.exclude, subject("data.exclude"), must_match=False)
    named_categorical, categorical = names.several(data.categorical, subject("data.categorical"))
    named_indicators, indicators = names.several(data.indicators, subject("data.indicators"))
    where = {name: names.one(name, subject("data.where")) for name in data.where}
    monotone = {names.one(name, subject("data.monotone")): _SIGNS[way] for name, way in data.monotone.items()}
    missing: dict[int, list[str]] = {}
    for entry, codes in data.missing.items() if isinstance(data.missing, dict) else [("*", data.missing)]:
        for index in names.several([entry], subject("data.missing"))[1]:
            missing.setdefault(index, []).extend(code.strip() for code in codes)
    first_year: dict[int, int] = {}
    for entry, year in data.first_year.items() if isinstance(data.first_year, dict) else [("*", data.first_year)]:
        if year is not None:
            first_year |= dict.fromkeys(names.several([entry], subject("data.first_year"))[1], int(year))
    charted = None
    if config.report.predictors != "auto":
        entries = [_before_level(entry, names) for entry in config.report.predictors]
        charted = names.in_order(entries, subject("report.predictors"))
    subgroups = names.in_order(config.report.subgroups, subject("report.subgroups"))

    target = single.get("data.target")
    for key, index in [*single.items(), *(("data.time", index) for index in time)]:
        name = quoted(source.names[index])
        if key != "data.target" and index == target:
            names.problems.append(f"{subject(key)} {name}, which is the target. Name another column.")
        elif key in ("data.target", "data.id") and index in named - barred:
            role = ROLE_REASONS.get(key, "the target")
            names.problems.append(f"{subject('data.predictors')} {name}, which is {role}. Remove it from the list.")

    unused = dict.fromkeys(set(range(len(source.names))) - chosen, "not among data.predictors")
    unused |= dict.fromkeys((excluded - named) | barred, "excluded")
    # The time, and the group of a panel whose later rows are predicted, are predictors as any other column is.
    group = single.get("data.group") if config.splits_by_time else None
    predicting = {group, *(time if data.calendar != "none" else ())} - unused.keys()
    reasons = {index: ROLE_REASONS[key] for key, index in single.items() if index not in (target, *predicting)}
    reasons |= {index: TIME_REASON for index in time if index not in predicting}
    reasons |= {single[key]: ROLE_REASONS[key] for key in ("data.weight", "split.column") if key in single}
    unused |= {index: reason for index, reason in reasons.items() if index not in named}
    unused = {index: reason for index, reason in unused.items() if index != target}
    candidates = [index for index in range(len(source.names)) if index not in unused and index != target]
    for name, count in Counter(source.names[index] for index in candidates).items():
        if count > 1:
            names.problems.append(
                f"{source.name} has {count} columns named {quoted(name)}. Rename them, or list them in data.exclude."
            )
    raise_all(names.problems)
    return Roles(
        single,
        time,
        group if group in candidates else None,
        candidates,
        named | named_categorical | named_indicators,
        categorical,
        indicators,
        missing,
        first_year,
        {name: index for name, index in where.items() if index is not None},
        {index: sign for index, sign in monotone.items() if index is not None},
        charted,
        subgroups,
        unused,
    )


def _before_level(entry: str, names: Names) -> str:
    """An indicator such as MARRIAGE=1 stands for its column."""
    return entry if names.candidates(entry) else entry.partition("=")[0]
