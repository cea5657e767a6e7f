"""One column's cells, and the three ways to read them: as numbers, as dates or as categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tuner.errors import UserError, quoted
from tuner.table.cells.dates import NO_DATE, Dates, parse_dates
from tuner.table.cells.numbers import GAP_MARKERS, SPREADSHEET_ERRORS, parse_numbers, plain_numbers
from tuner.table.cells.text import as_text, blanked, distinct, matches, simplified, without
from tuner.table.cells.zones import to_local
from tuner.table.files import Source

_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]00?")


@dataclass
class Style:
    """How a column is spelled. Reading settles it, so that later rows of the same file are read alike."""

    decimal: str | None = None
    dayfirst: bool | None = None


@dataclass(frozen=True)
class Reading:
    """A column read as numbers or as dates."""

    values: np.ndarray
    bad: np.ndarray  # the positions of cells that are neither such a value nor a gap
    style: Style = field(default_factory=Style)
    doubt: str = ""  # why the values cannot be trusted yet
    key: str = ""  # and the setting that would settle it
    example: str = ""  # how an unusually spelled cell was understood
    is_clock: bool = False
    dates: Dates | None = None  # with an entry for each cell


@dataclass(frozen=True)
class RawColumn:
    source: Source
    name: str
    cells: Any  # a simplified Arrow array; None if the column holds lists or bytes
    rows: np.ndarray  # each cell's data row, for messages
    labels: dict[str, str]  # value labels, by code
    is_categorical: bool  # stored as such, in a DataFrame or Parquet
    stored_type: Any  # before the cells were simplified
    missing: Sequence[str] = ()
    style: Style = field(default_factory=Style)  # binding
    usual: Style = field(default_factory=Style)  # used where the cells do not show their own
    index: int = -1  # its place in the source
    first_year: int | None = None  # for years of two digits
    timezone: str | None = None  # whose clock all times are put on
    order: tuple[str, ...] = ()  # the levels of an ordered Categorical

    @classmethod
    def of(cls, source: Source, index: int, cells: Any, rows: np.ndarray, **options: Any) -> RawColumn:
        labels = source.value_labels.get(index, {})
        kind = cells.type
        if is_categorical := pa.types.is_dictionary(kind):
            kind, options["order"] = kind.value_type, _order(cells) if kind.ordered else ()
        return cls(
            source, source.names[index], simplified(cells), rows, labels, is_categorical, kind, index=index, **options
        )

    def take(self, positions: np.ndarray) -> RawColumn:
        if len(positions) == len(self.rows):
            return self
        cells = None if self.cells is None else self.cells.take(positions)
        return replace(self, cells=cells, rows=self.rows[positions])

    @property
    def is_text(self) -> bool:
        return bool(self._stored().type == pa.string())

    @property
    def is_dates(self) -> bool:
        return bool(pa.types.is_timestamp(self._stored().type))

    def _stored(self) -> Any:
        if self.cells is None:
            raise UserError(f"Column {quoted(self.name)} of {self.source.name} holds lists or bytes, not plain values.")
        return self.cells

    def text(self) -> Any:
        return as_text(self._stored())

    def verbatim(self) -> pd.Series:
        """The cells as they were written, for ids."""
        return pd.Series(self.text(), dtype="str", name=self.name)

    def shown(self) -> pa.Array:
        """The cells as their file shows them: as written, with a value label in place of its code."""
        codes, texts = distinct(self.text())
        if self.labels:
            texts = pa.array([self.labels.get(text, text) for text in texts.to_pylist()], pa.string())
        return texts.take(pa.array(codes, mask=codes < 0))

    def error(self, positions: np.ndarray, problem: str, remedy: str) -> UserError:
        """Name the first of some faulty cells."""
        first = int(positions[0])
        cell = as_text(self.cells.slice(first, 1))[0].as_py()
        others = f" The same goes for {len(positions) - 1:,} more row(s)." if len(positions) > 1 else ""
        return UserError(
            f"{self.source.name}, data row {self.rows[first]}, column {quoted(self.name)}: "
            f"{'a blank' if cell is None else quoted(cell)} {problem}.{others} {remedy}"
        )

    def missing_codes(self) -> list[str]:
        return [*self.missing, *(code for code, label in self.labels.items() if label in self.missing)]

    def _distinct_values(self) -> tuple[np.ndarray, pa.Array, np.ndarray]:
        codes, values = distinct(without(self.text(), [*GAP_MARKERS, *self.missing_codes()]))
        if matches(values, "[０-９]").any():
            values = pa.array(map(narrowed, values.to_pylist()), pa.string())
        return codes, values, np.bincount(codes + 1, minlength=len(values) + 1)[1:]

    def numbers(self) -> Reading:
        reading = self._typed_numbers() or self._plain_numbers() or self._spelled_numbers()
        if codes := [number for number in map(to_number, self.missing_codes()) if number is not None]:
            reading.values[np.isin(reading.values, codes)] = np.nan
        return reading

    def _typed_numbers(self) -> Reading | None:
        """Where numbers were stored as such among text, only the text is parsed."""
        if self.index not in self.source.typed_numbers:
            return None
        typed = self.source.typed_numbers[self.index][self.rows - 1]
        text = replace(self, cells=blanked(self.cells, pa.array(~np.isnan(typed))))
        reading = text._plain_numbers() or text._spelled_numbers()
        return replace(reading, values=np.where(np.isnan(typed), reading.values, typed + 0.0))

    def _plain_numbers(self) -> Reading | None:
        cells, mark = self._stored(), self.style.decimal or self.usual.decimal or self.source.decimal
        if self.is_dates:
            return None
        if self.is_text:
            if mark is None and not self.source.points_may_group:
                mark = "."
            cells = plain_numbers(without(cells, self.missing_codes()), mark)
        if cells is None:
            return None
        chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
        values = np.concatenate([np.empty(0), *(chunk.to_numpy(zero_copy_only=False) for chunk in chunks)])
        values += 0.0  # formats differ in whether they keep the sign of a zero
        is_clock = pa.types.is_time(self.stored_type) or pa.types.is_duration(self.stored_type)
        return Reading(values, np.empty(0, int), is_clock=is_clock)

    def _spelled_numbers(self) -> Reading:
        codes, texts, counts = self._distinct_values()
        usual = self.usual.decimal or self.source.decimal
        parsed = parse_numbers(
            texts, counts, forced=self.style.decimal, usual=usual, points_may_group=self.source.points_may_group
        )
        doubt = example = ""
        if parsed.doubtful:
            doubt = (
                f"Column {quoted(self.name)} of {self.source.name} has numbers such as {quoted(parsed.doubtful)}, "
                "whose mark could be a decimal or group thousands."
            )
        for index in np.flatnonzero(~parsed.is_bad)[:1000]:
            spelled, value = texts[index].as_py(), parsed.values[index]
            if to_number(spelled.replace(parsed.decimal or ".", ".")) != value and not spelled.isalpha():
                example = f"In {quoted(self.name)}, {quoted(spelled)} is read as {value:.15g}."
                break
        values = np.append(parsed.values + 0.0, np.nan)[codes]
        bad, key = _positions(parsed.is_bad, codes), 'data.decimal to "." or ","'
        return Reading(values, bad, Style(decimal=parsed.decimal), doubt, key, example, parsed.is_clock)

    def dates(self) -> Reading:
        """Times with a zone are converted to the column's `timezone`, or else to UTC. The others stay as written."""
        if fault := self.source.date_faults.get(self.index):
            raise UserError(f"Column {quoted(self.name)} of {self.source.name} {fault}")
        reading = self._stored_dates() if self.is_dates else self._spelled_dates()
        assert reading.dates is not None
        values, offsets = reading.values, reading.dates.offsets
        if self.missing:
            first_year = reading.dates.first_year or self.first_year
            codes = parse_dates(pa.array(self.missing), np.ones(len(self.missing)), first_year=first_year).values
            values[np.isin(values, codes) | np.isin(values + offsets, codes)] = NO_DATE
        if self.timezone and (is_zoned := ~np.isnat(offsets)).any():
            values[is_zoned] = to_local(values[is_zoned], self.timezone)
        return reading

    def _stored_dates(self) -> Reading:
        values, zone = np.asarray(self.cells).copy(), getattr(self.stored_type, "tz", None)
        dates = Dates(values, to_local(values, zone) - values, (zone,)) if zone else Dates(values, values - NO_DATE)
        return Reading(values, np.empty(0, int), dates=dates)

    def _spelled_dates(self) -> Reading:
        codes, texts, counts = self._distinct_values()
        parsed = parse_dates(
            texts,
            counts,
            forced=self.style.dayfirst,
            usual=self.usual.dayfirst,
            first_year=self.first_year,
            timezone=self.timezone,
        )
        doubt = key = example = ""
        if parsed.doubt:
            text, why, key = parsed.doubt
            doubt = f"Column {quoted(self.name)} of {self.source.name} has dates such as {quoted(text)}, {why}."
        is_bad = np.isnat(parsed.values)
        first = int(is_bad.argmin()) if len(texts) else None
        if first is not None and not texts[first].as_py().startswith(day := str(parsed.values[first])[:10]):
            example = f"In {quoted(self.name)}, {quoted(texts[first].as_py())} is read as {day}."
        values, offsets = np.append(parsed.values, NO_DATE)[codes], np.append(parsed.offsets, NO_DATE - NO_DATE)[codes]
        dates = replace(parsed, values=values, offsets=offsets)
        return Reading(
            values, _positions(is_bad, codes), Style(dayfirst=parsed.dayfirst), doubt, key, example, dates=dates
        )

    def codes(self, markers_are_gaps: bool | None = None, exact: Collection[str] | None = None) -> pd.Categorical:
        """The cells as text, before labels. By default NA and its like are gaps only among number codes.

        The `exact` codes keep their zeros after the point. By default they are those, such as 250.0 beside 250, that
        nothing else would tell apart.
        """
        indices, values = distinct(self._stored())
        texts = without(as_text(values), [*SPREADSHEET_ERRORS, *self.missing_codes()]).to_pylist()
        if markers_are_gaps is None:
            markers_are_gaps = are_codes([text for text in texts if text is not None])
        gaps = {None, *(GAP_MARKERS if markers_are_gaps else ())}
        missing = {tidy_level(code) for code in self.missing_codes()}
        levels = [None if text in gaps or (level := tidy_level(text)) in missing else level for text in texts]
        if pointed := [at for at, level in enumerate(levels) if level and level != texts[at] and level[-1].isdigit()]:
            spellings = Counter(levels)
            for at in pointed:
                is_exact = spellings[levels[at]] > 1 if exact is None else texts[at] in exact
                levels[at] = texts[at] if is_exact and texts[at].isascii() else levels[at]
        return _categorical(indices, levels)

    def level_names(self) -> dict[str, str]:
        """The level that each labelled code is shown as. Codes that share a label stay apart."""
        uses = Counter(self.labels.values())
        return {
            code: tidy_level(label) if uses[label] == 1 else f"{tidy_level(label)} ({code})"
            for code, label in self.labels.items()
        }


def _order(cells: Any) -> tuple[str, ...]:
    levels = simplified((cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells).dictionary)
    return () if levels is None else tuple(as_text(levels).drop_null().to_pylist())


def renamed(values: pd.Categorical, name_of: Callable[[str], str | None]) -> pd.Categorical:
    """Rename levels, which may merge them or make them gaps."""
    return _categorical(values.codes, [name_of(level) for level in values.categories.tolist()])


def _categorical(indices: np.ndarray, levels: list[str | None]) -> pd.Categorical:
    codes, names = pd.factorize(pd.array(levels, dtype="str"), sort=True)
    codes = np.append(codes, -1).astype(np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(codes[indices], pd.Index(names), validate=False)


def _positions(is_bad: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.append(is_bad, False)[codes])


def narrowed(text: str) -> str:
    """With ASCII in place of the full-width digits and signs of East Asian keyboards."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def tidy_level(text: str) -> str:
    """One spelling for what programs spell differently: accents and spaces, 7 for 7.0, and True for TRUE."""
    if not text.isascii():
        return unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if text.endswith("0") and (whole := _WHOLE_WITH_POINT.fullmatch(text)):
        return whole[1]
    return text.title() if text in ("true", "TRUE", "false", "FALSE") else text


def are_codes(texts: Sequence[str]) -> bool:
    """Whether texts are numbers or truth values, gap markers aside."""
    markers = set(GAP_MARKERS)
    return all(text in markers or text.lower() in ("true", "false") or to_number(text) is not None for text in texts)


def to_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
