"""The kinds of value that config keys take: names, sweeps, bounds, durations and sizes.

The YAML reader hands over every scalar as its typed text, and the key's type decides what that text means.
So `010` is ten for `seed` and stays `010` for a column name.
"""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationError,
    ValidatorFunctionWrapHandler,
    create_model,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from tuner.errors import quoted, suggestion
from tuner.limits import MAX_SWEEP_VALUES

_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "d": 86400}
_BYTES = {"kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12, "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40}


class Section(BaseModel):
    """A mapping with fixed keys. Validators are built on first use, to keep start-up short."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )


def problem(message: str) -> PydanticCustomError:
    """An error whose message is fit to show as it is."""
    return PydanticCustomError("explained", "{message}", {"message": message})


@dataclass(frozen=True)
class Takes:
    """Says in words what a key takes: for the reference, and as one error in place of one per union member."""

    phrase: str
    other_names: frozendict[str, str] = frozendict()  # other packages' words, and ours for them

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        words = _words_of(source)

        def validate(value: Any, inner: ValidatorFunctionWrapHandler) -> Any:
            value = _plain(value, words)
            try:
                return inner(value)
            except ValidationError as error:
                explained = [item["msg"] for item in error.errors() if item["type"] == "explained"]
                found = "has no value" if value is None else f"cannot be {quoted(value)}"
                hint = _hint(value, words, self) if isinstance(value, str) else ""
                raise problem(explained[0] if explained else f"{found}; it takes {self.phrase}.{hint}") from None

        return core_schema.no_info_wrap_validator_function(validate, handler(source))


def _hint(text: str, words: list[str], takes: Takes) -> str:
    """What was probably meant: a sweep as Stata, R or a person writes it, another package's word, or a near miss."""
    if "list or range" in takes.phrase:
        if ends := re.fullmatch(r"(\d+) *(?:-|:|\.\.|to) *(\d+)", text):
            return f" Write a range as {{from: {ends[1]}, to: {ends[2]}}}."
        if re.fullmatch(r"\d+(,? +\d+)+", text):
            return f" Write a list as [{', '.join(text.replace(',', ' ').split())}]."
    return suggestion(takes.other_names.get(text.lower(), text), words)


def _words_of(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [word for word in get_args(annotation) if isinstance(word, str)]
    return [word for part in get_args(annotation) for word in _words_of(part)]


def _plain(value: Any, words: list[str]) -> Any:
    """Turn Python's many sequences into lists, and accept a keyword in any letter case."""
    if value is None and "none" in words:
        return "none"
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, range):
        value = value[: MAX_SWEEP_VALUES + 1]
    if isinstance(value, list | tuple | range):
        return [_plain(item, words) for item in value]
    return value.lower() if isinstance(value, str) and value.lower() in words else value


def _as_text(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, int | float | datetime.date) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | int | float | datetime.date) else value


def _as_number(value: Any) -> Any:
    """Whole numbers may be typed as 1e3. True and false are not numbers."""
    if isinstance(value, bool):
        raise ValueError("not a number")
    return float(value) if isinstance(value, str) and "e" in value.lower() else value


Auto = Literal["auto"]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Texts = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[Text | None] | Text | None)]


def whole(least: int, most: int = 2**31 - 1) -> Any:
    """The type of a whole number within bounds."""
    return Annotated[int, Field(ge=least, le=most), BeforeValidator(_as_number)]


def number(**bounds: Any) -> Any:
    """The type of a finite number within bounds such as ge=0."""
    return Annotated[float, Field(**bounds), BeforeValidator(_as_number)]


def one_of(words: Sequence[str], other_names: Mapping[str, str] = frozendict()) -> Any:
    """The type of a key that takes one of these words."""
    return Annotated[Literal[*words], Takes(f"{', '.join(words[:-1])} or {words[-1]}", frozendict(other_names))]


def several(item: Any) -> Any:
    """The type of a list of values to sweep."""
    return Annotated[list[item], Field(min_length=1), BeforeValidator(_refuse_long)]


def _refuse_long(value: Any) -> Any:
    if isinstance(value, list) and len(value) > MAX_SWEEP_VALUES:
        raise problem(f"has more than {MAX_SWEEP_VALUES:,} values, which is the limit for one sweep.")
    return value


class Range(Section):
    """Evenly spaced values, from one end up to and including the other."""

    start: float = Field(alias="from")
    to: float
    by: float = Field(default=1, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in ("from", "to", "by"):
                raise problem(f"has the key {quoted(key)}, but a range takes from, to and by.")
        return value

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.to < self.start:
            raise problem(f"runs from {self.start:g} down to {self.to:g}; put the smaller number in `from`.")
        if (self.to - self.start) / self.by >= MAX_SWEEP_VALUES:
            raise problem(f"has more than {MAX_SWEEP_VALUES:,} values, the limit for one sweep; use a larger `by`.")
        return self

    def values(self) -> tuple[Any, ...]:
        # Decimal steps land on the values as typed: 0.1 + 2 x 0.1 is 0.3.
        start, stop, step = (Decimal(repr(end)) for end in (self.start, self.to, self.by))
        return tuple(type(self.start)(start + index * step) for index in range(int((stop - start) / step) + 1))


def swept(name: str, item: Any, step: Any) -> Any:
    """The type of a numeric setting: one value, a list, or a range whose ends are such values."""
    steps = create_model(name, __base__=Range, start=(item, Field(alias="from")), to=(item, ...), by=(step, 1))
    return item | several(item) | steps


def values_of(setting: Any) -> tuple[Any, ...]:
    """The distinct values of a setting: numbers ascending, others as listed. A word such as auto is one value."""
    if isinstance(setting, Range):
        return setting.values()
    values: Sequence[Any] = setting if isinstance(setting, list) else [setting]
    if all(type(value) in (int, float) for value in values):
        return tuple(sorted(set(values)))
    return tuple(value for index, value in enumerate(values) if value not in values[:index])


class Bounds(Section):
    """The least and greatest value to keep, both included: numbers, or dates such as 2024-01-31."""

    min: Text | None = None
    max: Text | None = None

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise problem("needs `min` or `max`.")
        return self


class Rows(Section):
    """The first and last data row to keep, counting from 1."""

    start: int = Field(default=1, alias="from", ge=1)
    to: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.to is not None and self.to < self.start:
            raise problem(f"runs from {self.start} down to {self.to}; put the smaller number in `from`.")
        return self


def parse_seconds(text: str) -> float:
    """Read a duration such as 90s, 10m or 1h30m."""
    part = r"(\d+(?:\.\d+)?) *([a-z]+?)s?(?![a-z]) *"
    lowered = text.strip().lower()
    parts = re.findall(part, lowered)
    if "ms" in lowered or re.sub(part, "", lowered) or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError("not a duration")
    return _positive(sum(float(amount) * _SECONDS[unit] for amount, unit in parts))


def parse_bytes(text: str) -> int:
    """Read a size such as 500MB, 2G or 1.5GiB."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([kmgt]i?)b?", text.strip().lower())
    if not match:
        raise ValueError("not a size")
    return int(_positive(float(match[1]) * _BYTES[match[2] + "b"]))


def _positive(amount: float) -> float:
    if amount <= 0:
        raise ValueError("not positive")
    return amount
