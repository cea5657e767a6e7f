"""Every config key, with its type, default and description. The reference and the JSON Schema are made from this."""

import codecs
import zoneinfo
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from tuner.config.boosting_settings import BOOSTING_SETTINGS
from tuner.config.forest_settings import FOREST_SETTINGS
from tuner.config.setting import section_of
from tuner.config.values import (
    Auto,
    Bounds,
    Rows,
    Section,
    Takes,
    Text,
    Texts,
    number,
    one_of,
    parse_bytes,
    parse_seconds,
    whole,
)
from tuner.limits import MAX_FOLDS, MAX_REPEATS, MAX_TREES
from tuner.metrics import METRICS

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _folder_name(name: str) -> str:
    if not name.strip(". ") or len(name.encode()) > 200 or any(letter in name for letter in "/\\\0\n"):
        raise ValueError("not a folder name")
    return name


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("not a text encoding") from None
    return codecs.lookup(name).name


def _separator(text: str) -> str:
    text = _SEPARATOR_WORDS.get(text.lower(), text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise ValueError("not a separator")
    return text


def _timezone(name: str) -> str:
    if name not in zoneinfo.available_timezones() - {"localtime"}:
        raise ValueError("not a time zone")
    return name


def _readable_by(parse: Any) -> AfterValidator:
    return AfterValidator(lambda text: parse(text) and text)


def _null_means(nothing: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: nothing if value is None else value)


def _key(default: Any, description: str) -> Any:
    return Field(default=default, description=description)


_Count: Any = whole(1)
_Trees: Any = whole(1, MAX_TREES)
_Share: Any = number(ge=0, lt=1)
_Year: Any = whole(1000, 9000)
_Folds: Any = whole(2, MAX_FOLDS)
_OuterFolds: Any = whole(0, MAX_FOLDS)
_Repeats: Any = whole(1, MAX_REPEATS)
_Seed: Any = whole(0, 2**32 - 1)
_Floor: Any = number(ge=0, le=1)
_Weight: Any = number(gt=0)
_Penalty: Any = number(ge=0)
_Cost: Any = number(ge=1e-100, le=1e100)
_PositiveShare: Any = number(gt=0, le=1)

Measure = Literal["impurity", "permutation", "corrected", "mean_gain"]
CalendarPart = Literal["year", "month", "day", "weekday", "yearday", "hour"]

_Column = Annotated[Text | None, Takes("a column name")]
_Columns = Annotated[Texts, Takes("a list of column names or patterns")]
_AutoTrees = Annotated[Auto | _Trees, Takes(f"auto or a whole number from 1 to {MAX_TREES:,}")]
_Flag = Annotated[bool, Takes("true or false")]
_Task: Any = one_of(["auto", "classification", "regression"], other_names={"class": "classification"})
_SplitBy: Any = one_of(["auto", "time", "group"])
_Metric: Any = one_of(
    ["auto", *(name for name, metric in METRICS.items() if metric.is_tunable)],
    other_names={other: name for name, metric in METRICS.items() for other in metric.other_names},
)


class DataConfig(Section):
    """The table, and what its columns mean."""

    path: Annotated[Path | None, Takes("a file name")] = _key(None, "The table, relative to the config file.")
    example: Annotated[
        Literal["breast_cancer", "diabetes", "wine", "digits"] | None, Takes("breast_cancer, diabetes, wine or digits")
    ] = _key(None, "Instead of `path`: a real table that scikit-learn bundles. Its target is named `target`.")
    target: Annotated[Text, Takes("a column name")] = Field(description="The column to predict.")
    task: _Task = _key(
        "auto", "auto: text or two values are classes, 3 to 20 whole numbers need this key, the rest regression."
    )
    event: Annotated[Text, Takes("auto or a class")] = _key(
        "auto", "Which of two classes is of interest. auto: the one coded 1, true or yes, else the rarer."
    )
    transform: Annotated[Literal["none", "log", "log1p"], Takes("none, log or log1p")] = _key(
        "none", "Applied to a regression target before fitting."
    )
    predictors: _Columns = _key(["*"], "The columns to use. One that is named exactly is never left out as an id.")
    exclude: _Columns = _key([], "Columns not to use. An exact name beats a pattern; a pattern may match nothing.")
    categorical: _Columns = _key([], "Columns of codes whose values have no order.")
    indicators: _Columns = _key([], "Columns to replace with one 0/1 column per level, named `column=level`.")
    missing: Annotated[
        Texts | dict[Text, Texts], Takes("a list of codes, with ? in quotes, or a map of such lists")
    ] = _key([], 'Further codes for a missing value, such as `["?", -9]` or `{age: [99]}`.')
    monotone: Annotated[
        dict[Text, Literal["up", "down"]], _null_means({}), Takes("a map from column to up or down")
    ] = _key(
        {}, "NumberValues or dates with which the prediction, or the event's probability, may only rise or only fall."
    )
    where: Annotated[
        dict[Text, Texts | Bounds], _null_means({}), Takes("a map from column to a list of values or to {min, max}")
    ] = _key({}, "Keep rows that meet every condition, such as `{age: {min: 18}, region: [north, south]}`.")
    rows: Annotated[Rows | None, Takes("{from, to}, counting from 1")] = _key(None, "Keep this span of data rows.")
    id: _Column = _key(None, "Copied to the predictions exactly as written; never a predictor.")
    weight: _Column = _key(None, "Row weights, for fitting and for every reported figure.")
    group: _Column = _key(None, "A group's rows stay together. Where the split is by time, it is a predictor instead.")
    time: Annotated[
        Text | Annotated[list[Text], Field(min_length=2, max_length=3)] | None,
        Takes("a column name, or the columns [year, month] or [year, month, day]"),
    ] = _key(None, "Dates or numbers; the latest rows are held out. It is a predictor too, unless `calendar` is none.")
    calendar: Annotated[
        Literal["auto", "none"] | list[CalendarPart] | dict[Text, list[CalendarPart]],
        BeforeValidator(lambda value: [value] if value in get_args(CalendarPart) else "none" if value == [] else value),
        Takes("auto, none, a list of year, month, day, weekday, yearday and hour, or a map from column to such a list"),
    ] = _key("auto", "The parts of each date that become predictors. auto: those that its span and steps can teach.")
    sheet: Annotated[Text | None, Takes("a sheet's name, or its number from 1")] = _key(
        None, "The worksheet, when several have the target column."
    )
    names: Annotated[Texts, Takes("a list of column names")] = _key([], "Column names, for a file without any.")
    separator: Annotated[Annotated[str, AfterValidator(_separator)] | None, Takes("one character, tab or space")] = (
        _key(None, "What stands between the values of a text file.")
    )
    decimal: Annotated[Literal[".", ","] | None, Takes('"." or ","')] = _key(
        None, "The decimal mark, when numbers such as 1.234 read both ways."
    )
    encoding: Annotated[
        Annotated[str, AfterValidator(_text_encoding)] | None, Takes("an encoding such as utf-8 or cp1252")
    ] = _key(None, "The file's text encoding, when its letters come out wrong.")
    dayfirst: Annotated[bool | None, Takes("true or false")] = _key(
        None, "Whether 01/02/2024 is 1 February, when a column's dates read both ways."
    )
    first_year: Annotated[_Year | dict[Text, _Year] | None, Takes("a year, or a map from column to year")] = _key(
        None, "The earliest year that two digits can mean: with 1930, 38 is 1938 and 29 is 2029."
    )
    timezone: Annotated[
        Annotated[str, AfterValidator(_timezone)] | None, Takes("a time zone such as UTC or Asia/Tokyo")
    ] = _key(None, "The zone of times that name none. Those that name one are converted to it.")

    @property
    def time_columns(self) -> list[str]:
        return [self.time] if isinstance(self.time, str) else self.time or []


class SplitConfig(Section):
    """Which rows are held out."""

    validation: Annotated[_Share, Takes("a share from 0 to below 1")] = _key(
        0.25, "The share of rows for validation; 0 leaves only out-of-bag estimates."
    )
    test: Annotated[Auto | _Share, Takes("auto or a share from 0 to below 1")] = _key(
        "auto", "The share of rows scored once, at the end. auto: 0.15 when choosing on validation, else 0."
    )
    stratify: _Flag = _key(True, "Give each part the same mix of classes.")
    folds: Annotated[_Folds | None, Takes(f"a whole number from 2 to {MAX_FOLDS:,}")] = _key(
        None, "Cross-validate: validation curves become means over this many folds."
    )
    outer: Annotated[Auto | _OuterFolds, Takes(f"auto, 0 or a whole number from 2 to {MAX_FOLDS:,}")] = _key(
        "auto", "Folds of a cross-validation that repeats the whole search. auto: 5 for a small table; 0: none."
    )
    repeats: Annotated[Auto | _Repeats, Takes(f"auto or a whole number from 1 to {MAX_REPEATS}")] = _key(
        "auto", "How often the outer folds are drawn. auto: up to 5 times, the more the fewer the rows."
    )
    by: _SplitBy = _key(
        "auto", "With both `data.time` and `data.group`: score later rows (time, the default) or new groups (group)."
    )
    column: _Column = _key(None, "A column that assigns each row to train, validation or test.")


ForestConfig: Any = section_of(
    "ForestConfig",
    "The forest's settings. One value fixes a setting; a list or a range `{from, to, by}` sweeps it.",
    FOREST_SETTINGS,
)


BoostingConfig: Any = section_of(
    "BoostingConfig",
    "Gradient boosting's settings, which are fixed or swept like the forest's. auto differs from shape to shape.",
    BOOSTING_SETTINGS,
)


class TuningConfig(Section):
    """How the settings are chosen."""

    models: Annotated[
        list[Literal["forest", "boosting", "linear"]],
        Field(min_length=1),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        Takes("a list of forest, boosting and linear"),
    ] = _key(["forest", "boosting", "linear"], "What the saved model may be made of. [forest] saves the forest alone.")
    metric: _Metric = _key("auto", "What is optimised and charted. auto: brier for classes, else rmse.")
    choose_on: Annotated[Literal["auto", "oob", "validation"], Takes("auto, oob or validation")] = _key(
        "auto", "The rows that decide. auto: validation with `data.time` or `split.folds`, else oob."
    )
    rule: Annotated[Literal["lowest", "simplest"], Takes("lowest or simplest")] = _key(
        "lowest", "Take the best setting, or the cheapest that ties with it."
    )
    start_numvars: Annotated[
        Literal["auto", "all", "sqrt", "third"] | _Count, Takes("auto, all, sqrt, third or a whole number from 1")
    ] = _key("auto", "numvars while iterations are swept. auto: sqrt for classes, else third.")
    keep_iterations: Annotated[Literal["plateau"] | _Trees, Takes("plateau or a number of trees")] = _key(
        "plateau", "Trees per setting in the numvars sweep. plateau: the elbow of the iterations curve."
    )
    select_predictors: _Flag = _key(False, "Also trace the error against the number of predictors kept.")
    select_iterations: _AutoTrees = _key("auto", "Trees per forest under `select_predictors`.")
    min_lsize: Annotated[Auto | _Count, Takes("auto or a whole number from 1")] = _key(
        "auto", "The smallest lsize that `lsize: auto` tries. auto: the smallest whose forest fits in memory."
    )
    max_numvars: Annotated[Auto | _Count, Takes("auto or a whole number from 1")] = _key(
        "auto", "The largest numvars that `numvars: auto` tries. auto: all, or what a time budget allows."
    )
    max_rounds: Annotated[Auto | _Count, Takes("auto or a whole number from 1")] = _key(
        "auto", "The most rounds of boosting. auto: 2,000, or fewer with few rows, many classes or a time budget."
    )
    time_budget: Annotated[
        Annotated[str, _readable_by(parse_seconds)] | None, Takes("a duration such as 90s, 10m or 1h30m")
    ] = _key(None, "Wall time for the whole run.")
    memory_budget: Annotated[
        Auto | Annotated[str, _readable_by(parse_bytes)], Takes("auto or a size such as 500MB or 2GB")
    ] = _key("auto", "The most memory to use. auto: a share of what the machine or container allows.")

    @property
    def time_budget_seconds(self) -> float | None:
        return None if self.time_budget is None else parse_seconds(self.time_budget)

    @property
    def memory_budget_bytes(self) -> int | None:
        """None stands for auto."""
        return None if self.memory_budget == "auto" else parse_bytes(self.memory_budget)


class CostsConfig(Section):
    """What each kind of mistake costs, in any one unit."""

    false_positive: _Cost
    false_negative: _Cost


_Wanted = Annotated[_PositiveShare | None, Takes("a share above 0, up to 1")]


class DecisionConfig(Section):
    """For two classes: which rows are flagged as the event. At most one key; with none, the likelier class wins."""

    costs: Annotated[CostsConfig | None, Takes("{false_positive, false_negative}, both above 0")] = _key(
        None, "Flag a row where that is cheaper, with costs such as `{false_positive: 1, false_negative: 5}`."
    )
    recall: _Wanted = _key(None, "Flag as few rows as will find this share of the events.")
    precision: _Wanted = _key(None, "Flag as many rows as will leave this share of the flags right.")
    flagged: _Wanted = _key(None, "Flag this share of the rows.")
    threshold: _Wanted = _key(None, "Flag the rows whose event is at least this probable.")

    @property
    def rules(self) -> list[str]:
        """The keys that are given."""
        return [key for key, value in self if value is not None]

    @property
    def rule(self) -> str | None:
        return next(iter(self.rules), None)

    @property
    def known_threshold(self) -> float | None:
        """One that needs no rows: as given, or the probability at which either decision costs the same on average."""
        if self.costs is None:
            return self.threshold
        return self.costs.false_positive / (self.costs.false_positive + self.costs.false_negative)


class MemberConfig(Section):
    """One member of a blend that is given, not chosen."""

    model: Literal["forest", "boosting", "linear"]
    weight: _Weight
    boosting: BoostingConfig | None = None


class FinalConfig(Section):
    """The model that is scored and saved."""

    iterations: _AutoTrees = _key("auto", "The trees of the tuned forest.")
    members: Annotated[
        Auto | Annotated[list[MemberConfig], Field(min_length=1)], Takes("auto or a list of {model, weight, boosting}")
    ] = _key(
        "auto", "The blend, where it is not to be chosen. `tuner refit` writes it; a booster has its own settings."
    )
    calibrate: Annotated[Auto | bool, Takes("auto, true or false")] = _key(
        "auto", "Calibrate the probabilities. auto: where that clearly helps, unless `tuning.models` is [forest]."
    )
    threshold: Annotated[Auto | _PositiveShare, Takes("auto or a share above 0, up to 1")] = _key(
        "auto", "The threshold of `decision`, where it is not to be chosen again. `tuner refit` writes it."
    )
    rows: Annotated[Literal["train", "all"], Takes("train or all")] = _key(
        "all", "The rows that the saved model learns from. train: save the very model that was scored."
    )


class BaselineConfig(Section):
    """The models that the tuned forest is compared with."""

    penalty: Annotated[Literal["auto", "none"] | _Penalty, Takes("auto, none or a number from 0")] = _key(
        "auto", "The ridge penalty. auto: chosen on the training rows; none: plain logit or least squares."
    )
    iterations: _AutoTrees = _key("auto", "Trees in the untuned forest. auto: 500, or fewer under a budget.")


class ReportConfig(Section):
    """What the report shows."""

    title: Annotated[Text | None, Takes("text")] = _key(None, "The report's heading.")
    importance: Annotated[
        list[Measure],
        Field(min_length=1),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value, list[Measure] | Measure),
        AfterValidator(lambda measures: list(dict.fromkeys(measures))),
        Takes("a list of impurity, permutation, corrected and mean_gain"),
    ] = _key(["impurity", "permutation", "corrected"], "The importance measures to compute.")
    importance_iterations: _AutoTrees = _key("auto", "Trees used for importance. auto: the whole final forest.")
    importance_floor: Annotated[_Floor, Takes("a share from 0 to 1")] = _key(
        0.0, "Chart only predictors with at least this share of the top importance."
    )
    predictors: Annotated[Auto | Texts, Takes("auto or a list of column names or patterns")] = _key(
        "auto", "Predictors that get charts of their own. auto: the leading ones."
    )
    subgroups: _Columns = _key([], "Columns by whose levels the scores are also given. They need not be predictors.")


@dataclass
class Origin:
    """Where a config's keys were typed. It takes no part in comparing configs."""

    file: str = field(default="", compare=False)
    lines: dict[tuple[str, ...], int] = field(default_factory=dict, compare=False)

    def locate(self, *key: str) -> str:
        """Name a key for a message, such as `credit.yaml, line 4: data.target`."""
        line = self.lines.get(key)
        return f"{self.file}, line {line}: {'.'.join(key)}" if line else ".".join(key)


class Config(Section):
    """One tuning run."""

    name: Annotated[Text, AfterValidator(_folder_name), Takes("a short name without slashes")] = _key(
        "table", "Names the run folder. By default the config's file name or the table's, without the extension."
    )
    seed: Annotated[_Seed, Takes("a whole number from 0 to 4,294,967,295")] = _key(1, "Fixes every random draw.")
    data: DataConfig
    split: SplitConfig = Field(default_factory=SplitConfig)
    forest: ForestConfig = Field(default_factory=ForestConfig)
    boosting: BoostingConfig = Field(default_factory=BoostingConfig)
    tuning: TuningConfig = Field(default_factory=TuningConfig)
    decision: DecisionConfig = Field(default_factory=DecisionConfig)
    final: FinalConfig = Field(default_factory=FinalConfig)
    baseline: BaselineConfig = Field(default_factory=BaselineConfig)
    report: ReportConfig = Field(default_factory=ReportConfig)

    _origin: Origin = PrivateAttr(default_factory=Origin)

    def locate(self, key: str) -> str:
        """Begin a message about a key such as "data.target" with its file and line, where it has them."""
        return self._origin.locate(*key.split("."))

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values for keys such as "final.iterations"."""
        config = self
        for key, value in values.items():
            section, name = key.split(".")
            config = config.model_copy(update={section: getattr(config, section).model_copy(update={name: value})})
        return config

    @property
    def boosters(self) -> list[Any]:
        """The `boosting` sections to try: none, the config's own, or those of a given blend."""
        if self.final.members == "auto":
            return [self.boosting] * ("boosting" in self.tuning.models)
        return [each.boosting or self.boosting for each in self.final.members if each.model == "boosting"]

    @property
    def splits_by_time(self) -> bool:
        """Whether the latest rows are held out."""
        return self.data.time is not None and self.split.by != "group" and self.split.column is None

    @property
    def choose_on(self) -> str:
        """`tuning.choose_on`, with auto settled."""
        if self.tuning.choose_on != "auto":
            return self.tuning.choose_on
        return "validation" if (self.data.time is not None and self.split.by != "group") or self.split.folds else "oob"

    @property
    def test_share(self) -> float:
        """`split.test`, with auto settled."""
        if self.split.test != "auto":
            return self.split.test
        return 0.15 if self.choose_on == "validation" else 0.0
