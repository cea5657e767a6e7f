"""What each predictor is, and how a table becomes the matrix of numbers that the trees read."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

Kind = Literal["numeric", "categorical", "date"]

_KINDS = get_args(Kind)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta", "timedelta64", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # the units that pandas has
_FEW_ROWS = 50  # looking each of these up takes less time than setting up a hash table


@dataclass(frozen=True)
class Column:
    """One predictor. A date is held as seconds since 1970 in UTC, and a category as the index of its level."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.kind not in _KINDS:
            raise ValueError(f"Column {self.name!r} needs a text name and one of the kinds {_KINDS}.")
        if not all(isinstance(level, str) for level in self.levels) or len(set(self.levels)) < len(self.levels):
            raise ValueError(f"The levels of column {self.name!r} must be distinct texts.")

    @classmethod
    def infer(cls, name: str, cells: pd.Series) -> Column:
        kind = _kind(name, cells)
        return cls(name, kind, _levels(_factorize(cells)[1]) if kind == "categorical" else ())

    @classmethod
    def read(cls, name: str, cells: pd.Series) -> tuple[Column, np.ndarray]:
        """`infer` and `numbers` together, going through the cells once."""
        if (kind := _kind(name, cells)) != "categorical":
            return (column := cls(name, kind)), column.numbers(cells)
        codes, texts = _factorize(cells)
        return (column := cls(name, kind, _levels(texts))), column._level_numbers(codes, texts)

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """The cells as float64: NaN where missing, and `len(levels)` for a level never seen."""
        if self.kind == "categorical":
            return self._level_numbers(*_factorize(cells))
        if self.kind == "numeric" and _is_plain(cells.dtype):
            return np.asarray(cells.to_numpy(), np.float64)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.astype(object)
        content = infer_dtype(cells, skipna=True)
        if self.kind == "numeric" and content in _NUMBERS:
            if content.startswith("timedelta"):
                return _seconds(pd.to_timedelta(cells).to_numpy())
            return cells.to_numpy(dtype=np.float64, na_value=np.nan)
        if self.kind == "date" and content in _DATES:
            return _seconds(pd.to_datetime(cells, utc=True, cache=False).dt.tz_localize(None).to_numpy())
        if cells.isna().all():
            return np.full(len(cells), np.nan)
        wanted = "dates" if self.kind == "date" else "numbers"
        present = cells.dropna()
        example = next((value for value in present if isinstance(value, str)), present.iloc[0])
        raise ValueError(f"Column {self.name!r} held {wanted} when the forest was fitted, but here holds {example!r}.")

    def _level_numbers(self, codes: np.ndarray, texts: list[str]) -> np.ndarray:
        indices = [self._level_index.get(text, len(self.levels)) for text in texts]
        return np.array([*indices, np.nan]).take(codes)  # a missing cell has code -1

    @cached_property
    def _level_index(self) -> dict[str, int]:
        return {level: index for index, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    """The predictors of a forest, in the order of its matrix."""

    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        _refuse_repeats(self.names, self.names)

    @classmethod
    def infer(cls, frame: pd.DataFrame) -> Schema:
        """Read kinds from the dtypes. Levels are those present, so pass the training rows alone."""
        names, plain = map(str, frame.columns.tolist()), [_is_plain(dtype) for dtype in frame.dtypes.tolist()]
        others = (cells for _, cells in frame.loc[:, np.logical_not(plain)].items())  # a Series is slow to make
        return cls(
            tuple(
                Column(name, "numeric") if is_plain else Column.infer(name, next(others))
                for name, is_plain in zip(names, plain, strict=True)
            )
        )

    @classmethod
    def read(cls, frame: pd.DataFrame) -> tuple[Schema, np.ndarray]:
        """`infer` and `matrix` together."""
        if all(map(_is_plain, frame.dtypes.tolist())):  # no set: a categorical dtype is slow to hash
            return cls.infer(frame), frame.to_numpy(dtype=np.float64)
        columns, values = [], np.empty(frame.shape, order="F")
        for position, (name, cells) in enumerate(frame.items()):
            column, values[:, position] = Column.read(str(name), cells)
            columns.append(column)
        return cls(tuple(columns)), values

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each column, or -1 where it is not categorical."""
        counts = [len(column.levels) if column.kind == "categorical" else -1 for column in self.columns]
        return np.array(counts, dtype=np.int64)

    @cached_property
    def is_numeric(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """float64[rows, columns], the columns found by name. A row's numbers never depend on the other rows."""
        found = [str(name) for name in frame.columns.tolist()]
        if found != self.names:
            _refuse_repeats(found, self.names)
            position = {name: index for index, name in enumerate(found)}
            if absent := [name for name in self.names if name not in position]:
                raise ValueError(f"The table lacks columns that the forest needs: {', '.join(map(repr, absent))}.")
            frame = frame.iloc[:, [position[name] for name in self.names]]
        return self.matrix_by_position(frame)

    def matrix_by_position(self, frame: pd.DataFrame) -> np.ndarray:
        """The same for a frame whose columns are known to be ours, in order."""
        if self.is_numeric and all(map(_is_plain, set(frame.dtypes.tolist()))):
            return frame.to_numpy(dtype=np.float64)
        values = np.empty(frame.shape, order="F")
        for position, (column, (_, cells)) in enumerate(zip(self.columns, frame.items(), strict=True)):
            values[:, position] = column.numbers(cells)
        return values


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _kind(name: str, cells: pd.Series) -> Kind:
    content = infer_dtype(cells, skipna=True)
    if content == "complex":
        raise ValueError(f"Complex data not supported: column {name!r} has no order.")
    return "numeric" if content in _NUMBERS else "date" if content in _DATES else "categorical"


def _levels(texts: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _factorize(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index in a list of the levels present, or -1 if it is missing. The list may repeat a level."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) <= len(cells):
        codes, levels = cells.array.codes.astype(np.intp), cells.dtype.categories.tolist()
        used = np.bincount(codes + 1, minlength=len(levels) + 1)[1:] > 0
        return np.append(used.cumsum() - 1, -1)[codes], list(map(_level_text, compress(levels, used)))
    is_mixed = cells.dtype == object and infer_dtype(cells, skipna=True) != "string"  # hashing would merge True and 1
    if is_mixed or (len(cells) <= _FEW_ROWS and not isinstance(cells.dtype, pd.CategoricalDtype)):
        values = cells.array.to_numpy(dtype=object)
        present = pd.notna(values)
        return np.where(present, present.cumsum() - 1, -1), list(map(_level_text, values[present]))
    codes, distinct = cells.array.factorize()
    return codes, list(map(_level_text, distinct.to_numpy(dtype=object)))


def _level_text(value: object) -> str:
    """Code 7 stays level "7" when a gap elsewhere in its column has turned it into 7.0."""
    if isinstance(value, (float, np.floating)) and value.is_integer():
        return str(int(value))
    return str(value)


def _seconds(times: np.ndarray) -> np.ndarray:
    """Whole seconds and their fraction are converted apart, so that an instant is one number in every unit."""
    ticks_per_second = _TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]
    whole, ticks = np.divmod(times.view(np.int64), ticks_per_second)
    return np.where(np.isnat(times), np.nan, whole + ticks / ticks_per_second)


def _refuse_repeats(found: list[str], needed: list[str]) -> None:
    counts = Counter(found)
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"Column {name!r} appears {counts[name]} times; give each column its own name.")
