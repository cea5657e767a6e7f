"""What reading gives: a Table to tune on, or Chunks of new data to score."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tuner.stats import Sample
from tuner.table.likely import LikelyTime
from tuner.task import Task


@dataclass(frozen=True)
class Profile:
    kind: str
    gaps: int
    distinct: int

    @classmethod
    def of(cls, values: Any) -> Profile:
        cells = pd.Series(values, copy=False)
        kind = {"f": "numeric", "M": "date"}.get(cells.dtype.kind, "categorical")
        return cls(kind, int(cells.isna().sum()), int(cells.nunique()))


@dataclass(frozen=True)
class LeftOut:
    """A column that is not a predictor, and why: a phrase such as "a running number"."""

    name: str
    reason: str
    profile: Profile | None = None  # of a column that was read before it was left out


@dataclass(frozen=True)
class RowCounts:
    """Accounts for every data row: `read` is `used` plus the rows dropped, by reason."""

    read: int
    used: int
    dropped: dict[str, int]


@dataclass(frozen=True, eq=False)
class Table:
    """The rows to model. Every array has one entry per row, in the file's order."""

    source: str  # the file's name, for messages and the report
    predictors: pd.DataFrame  # float64, datetime64[us] or category (of text, perhaps ordered); indicators expanded
    target: np.ndarray  # as the task codes it, after any transform
    target_name: str
    task: Task
    row_numbers: np.ndarray  # 1-based data rows
    ids: pd.Series | None  # text exactly as written, named for its column: `data.id`, or else an id that was found
    weight: np.ndarray | None
    group: np.ndarray | None  # an index into `group_names`
    group_names: np.ndarray | None
    time: np.ndarray | None  # float64 or datetime64[us], without gaps
    split_column: np.ndarray | None  # "train", "validation" or "test"
    keys: pd.DataFrame  # id-like columns that are not predictors, in which to look for repeated keys
    subgroups: pd.DataFrame  # the columns of `report.subgroups`, typed as predictors are
    left_out: tuple[LeftOut, ...]
    rows: RowCounts
    notes: tuple[str, ...]  # sentences on how the file was read
    variable_labels: dict[str, str]
    value_labels: dict[str, dict[str, str]]  # by column, then code. Categorical columns already hold their labels
    indicators: dict[str, tuple[str, ...]]  # the predictors that each expanded column became
    sources: dict[str, str]  # the column of dates that each calendar part is drawn from
    charted: tuple[str, ...] | None  # `report.predictors` as names of predictors; None for auto
    recipe: dict[str, Any]  # JSON that `read_by_recipe` takes
    likely_time: LikelyTime | None = None  # without `data.time`, what it would probably name
    target_warning: str = ""  # about rows that were dropped for a target that may be a class
    monotone: frozendict[str, int] = frozendict()  # by predictor: 1 or -1, for the number or the event's probability

    def __len__(self) -> int:
        return len(self.target)

    @property
    def sample(self) -> Sample:
        return Sample(self.target, self.task, self.weight, self.group, self.time)

    @cached_property
    def content_hash(self) -> str:
        """A hash of the values as read, so the same in whichever format they came."""
        hashed = hashlib.sha256(
            json.dumps([self.target_name, self.task.classes, self.task.event, asdict(self.rows)]).encode()
        )
        roles = [self.target, self.row_numbers, self.ids, self.weight, self.group, self.group_names, self.time]
        roles += [self.split_column, self.likely_time.values] if self.likely_time else [self.split_column]
        named = [*self.predictors.items(), *self.keys.items(), *self.subgroups.items()]
        for name, values in [*named, *enumerate(roles)]:
            hashed.update(json.dumps(name).encode())
            if values is None:
                continue
            if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiM":
                hashed.update(np.ascontiguousarray(values).view(np.uint8).data)
            else:
                codes, levels = pd.factorize(values)
                hashed.update(codes.astype(np.int64).tobytes() + json.dumps(levels.tolist()).encode())
                if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
                    hashed.update(json.dumps(values.dtype.categories.tolist()).encode())
        return hashed.hexdigest()


def row_hashes(predictors: pd.DataFrame, target: np.ndarray) -> np.ndarray:
    """A number by which each row of a Table is known again in a Chunk. It is short enough to be exact as a float."""
    hashes = pd.util.hash_pandas_object(predictors, index=False).to_numpy() ^ pd.util.hash_array(target + 0.0)
    return (hashes >> np.uint64(11)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive rows of new data, read as the training table was. No row is filtered out."""

    predictors: pd.DataFrame  # the columns of Table.predictors; a category may hold levels that training lacked
    row_numbers: np.ndarray
    ids: pd.Series | None  # None when the run has no id column or the file lacks it
    target: np.ndarray | None  # a class index, -1 if blank or unknown; or the transformed value, NaN if it has none
    weight: np.ndarray | None  # NaN where blank or negative
    group: np.ndarray | None  # text, None where blank
    unseen: dict[str, np.ndarray]  # the rows whose level is new, for each column that is ordered or expanded
    notes: tuple[str, ...] = ()  # how the file has been read so far, with any rows skipped; the last chunk has all
    written: Mapping[str, Any] = frozendict()  # if asked for, Arrow text for each column that gives predictors

    def __len__(self) -> int:
        return len(self.row_numbers)
