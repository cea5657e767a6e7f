"""Tables whose columns carry their own types: Parquet, DataFrames and the bundled examples."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet
lazy from sklearn import datasets

from tuner.errors import UserError
from tuner.table.files.source import (
    Hints,
    Source,
    batch_rows,
    cell_text,
    check_expansion,
    check_size,
    folded,
    text_column,
)


def read_frame(frame: pd.DataFrame, hints: Hints, name: str = "the DataFrame") -> Source:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"A table must be a file or a pandas DataFrame, not {type(frame).__name__}.")
    check_size(name, *frame.shape)
    columns = [(_label_text(label), cells) for label, cells in frame.items()]
    for level in _wanted_levels(frame.index.names, [label for label, _ in columns], hints):
        columns.append((_label_text(frame.index.names[level]), frame.index.get_level_values(level).to_series()))
    return Source(name, [label for label, _ in columns], [_as_arrow(cells) for _, cells in columns])


def _wanted_levels(levels: Sequence[Any], columns: Sequence[str], hints: Hints) -> list[int]:
    """The index is no predictor, but the config may name one of its levels, as the id for instance."""
    wanted = set(map(folded, hints.wanted)) - set(map(folded, columns))
    return [level for level, label in enumerate(levels) if label is not None and folded(_label_text(label)) in wanted]


def _label_text(label: Any) -> str:
    return " ".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)


def _as_arrow(cells: pd.Series) -> Any:
    if cells.dtype == "category" and isinstance(cells.cat.categories, pd.IntervalIndex | pd.PeriodIndex):
        cells = cells.cat.rename_categories(str)  # as text they keep their order in Arrow
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    try:
        values = pa.array(cells, from_pandas=True)
        is_extension = isinstance(getattr(values.type, "value_type", values.type), pa.BaseExtensionType)
        if not is_extension and not (pa.types.is_timestamp(values.type) and _mixes_zones(cells)):
            return values
    except pa.ArrowException, OverflowError, TypeError, ValueError:
        pass
    objects = cells.astype(object).where(cells.notna(), None).tolist()  # of mixed or unusual types
    return text_column(objects).dictionary_encode() if isinstance(cells.dtype, pd.CategoricalDtype) else objects


def _mixes_zones(cells: pd.Series) -> bool:
    """Arrow would put every time in the first one's zone, and take those that have none for UTC."""
    return cells.dtype == object and len({str(getattr(time, "tzinfo", None)) for time in cells.dropna()}) > 1


def read_example(example: str, hints: Hints) -> Source:
    bundle = getattr(datasets, f"load_{example}")(as_frame=True)
    frame = bundle.frame
    if "target_names" in bundle:
        frame["target"] = pd.Categorical.from_codes(frame["target"], [str(name) for name in bundle.target_names])
    return read_frame(frame, hints, f"the {example} example")


class ParquetFile(Source):
    """One that pandas saved is read as its DataFrame would be."""

    def __init__(self, path: Path, hints: Hints) -> None:
        # Nanoseconds, the default for the old INT96 stamps, wrap around outside the years 1677 to 2262.
        self._open = lambda: parquet.ParquetFile(
            path, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us"
        )
        with self._open() as file:
            self._rows, schema = file.metadata.num_rows, file.schema_arrow
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        self._stored = path.stat().st_size
        check_size(path.name, 0, len(schema))
        check_expansion(path.name, self._stored, sum(group.total_byte_size for group in groups))

        saved = schema.pandas_metadata or {}
        self._saved = {column.get("field_name"): column for column in saved.get("columns", [])}
        # A level of the index is the name of a field, or the description of a range.
        index = [level for level in saved.get("index_columns", []) if isinstance(level, dict) or level in schema.names]
        columns = [name for name in schema.names if name not in index and not name.startswith("__index_level_")]
        labels = [level["name"] if isinstance(level, dict) else level for level in index]
        wanted = _wanted_levels(labels, columns, hints)
        self._fields = columns + [index[level] for level in wanted if isinstance(index[level], str)]
        self._ranges = [index[level] for level in wanted if isinstance(index[level], dict)]
        super().__init__(path.name, self._fields + [_label_text(level["name"]) for level in self._ranges])

    def read(self, verbatim: Collection[int] = ()) -> list[Any]:
        check_size(self.name, self._rows, len(self.names))
        check_expansion(self.name, self._stored, self._rows * len(self.names))
        with self._open() as file:
            return self._as_saved(file.read(self._fields), 0)

    def batches(self, verbatim: Collection[int] = ()) -> Iterator[list[Any]]:
        rows_before = 0
        with self._open() as file:
            for batch in file.iter_batches(batch_rows(len(self.names)), columns=self._fields):
                yield self._as_saved(batch, rows_before)
                rows_before += len(batch)

    def _as_saved(self, table: Any, rows_before: int) -> list[Any]:
        rows = np.arange(rows_before, rows_before + len(table))
        columns = zip(table.column_names, table.columns, strict=True)
        return [
            *(_with_pandas_type(cells, self._saved.get(name, {})) for name, cells in columns),
            *(pa.array(level["start"] + level["step"] * rows) for level in self._ranges),
        ]


def _with_pandas_type(cells: Any, saved: dict[str, Any]) -> Any:
    """Parquet keeps only categories of text, and stores periods and intervals as numbers."""
    if saved.get("pandas_type") == "categorical" and not pa.types.is_dictionary(cells.type):
        kind = pd.CategoricalDtype(ordered=saved["metadata"]["ordered"])
        return _as_arrow(cells.to_pandas(integer_object_nulls=True).astype(kind))
    if str(saved.get("numpy_type")).startswith(("period[", "interval[")):
        values = _as_arrow(pd.Series(pd.api.types.pandas_dtype(saved["numpy_type"]).__from_arrow__(cells)))
        return text_column(values) if isinstance(values, list) else values
    return cells
