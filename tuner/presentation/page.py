"""What an HTML page is made of, and how its template is filled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

lazy import pandas as pd
lazy from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


class Block:
    """A part of a section. Its template receives it as `block`."""

    title: str
    template: ClassVar[str]


@dataclass(frozen=True)
class TextTable(Block):
    template = "table.html.j2"

    title: str
    reading: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # the others are figures, and align right
    wide: bool = False


@dataclass(frozen=True)
class Listing(Block):
    """Text to copy, such as a config or a command."""

    template = "listing.html.j2"

    title: str
    code: str
    remarks: Sequence[str] = ()
    is_prose: bool = False


@dataclass(frozen=True)
class PageSection:
    anchor: str
    title: str
    lead: str
    blocks: Sequence[Block]
    remarks: Sequence[str] = ()
    unfolded: int | None = None  # how many of the blocks show at first; by default all
    files: Mapping[str, str | pd.DataFrame] = frozendict()  # that the section adds to the run folder, by name


def render(package: str, template: str, **values: Any) -> str:
    """Fill one of a package's templates, which may use those of this package. Every text is escaped."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("tuner.presentation")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values)
