"""What a learner's setting is, and the config section that a list of them makes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model

from tuner.config.values import Section, Takes, number, several, swept, whole


@dataclass(frozen=True)
class NumberValues:
    """The values of a numeric setting. A config may give one, a list or a range."""

    least: float
    most: float = math.inf
    _: KW_ONLY
    is_whole: bool = True
    above_least: bool = False  # `least` itself is refused
    zero_is_no_limit: bool = False
    useful: tuple[float, float] | None = None  # where this is narrower, a sweep need not go past it

    @property
    def phrase(self) -> str:
        start, upto = ("above", "and up to") if self.above_least else ("from", "to")
        end = f" {upto} {self.most:,}" if self.most < math.inf else ""
        return f"a {'whole ' * self.is_whole}number {start} {self.least}{end}, or a list or range of them"

    def annotation(self, name: str) -> Any:
        most = None if self.most == math.inf else self.most
        if self.is_whole:
            values = swept(name, whole(int(self.least), int(most or 2**31 - 1)), whole(1))
        else:
            values = swept(name, number(**{"gt" if self.above_least else "ge": self.least}, le=most), number(gt=0))
        null_is_zero = BeforeValidator(lambda value: 0 if value is None else value)
        return Annotated[values, null_is_zero] if self.zero_is_no_limit else values


@dataclass(frozen=True)
class ChoiceValues:
    """The values of any other setting. A config may give one or a list."""

    type: Any
    named: str

    @classmethod
    def of(cls, *words: str) -> ChoiceValues:
        return cls(Literal[words], ", ".join(words))

    @property
    def phrase(self) -> str:
        return f"{self.named}, or a list"

    def annotation(self, name: str) -> Any:
        return self.type | several(self.type)


@dataclass(frozen=True)
class Setting:
    """One key of a learner's section. The config, sweep, CSV files, warnings and docs follow from it."""

    name: str
    default: Any
    values: NumberValues | ChoiceValues
    meaning: str
    _: KW_ONLY
    words: tuple[str, ...] = ()  # such as auto, which the learner works out and no list may hold
    in_one_pass: bool = False  # whether the same trees score all its values
    other_names: tuple[str, ...] = ()  # what other packages call it
    needs_task: Callable[[Any], str | None] = lambda value: None  # the only task that a value suits, if there is one

    def field(self) -> tuple[Any, Any]:
        values = self.values.annotation(f"{self.name.title().replace('_', '')}Range")
        takes = Takes(", ".join([*self.words, self.values.phrase]))
        words: Any = Literal[self.words]
        return Annotated[words | values if self.words else values, takes], Field(
            default=self.default, description=self.meaning
        )


class SettingsSection(Section):
    if TYPE_CHECKING:  # its fields are made at run time

        def __getattr__(self, name: str) -> Any: ...


def section_of(name: str, description: str, settings: Sequence[Setting]) -> Any:
    fields: dict[str, Any] = {setting.name: setting.field() for setting in settings}
    return create_model(name, __base__=SettingsSection, __doc__=description, **fields)
