"""Tables whose columns carry their own types: Stata, SPSS, SAS, Parquet, DataFrames and the bundled examples."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import pyreadstat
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
    # The index is no predictor, but the config may name one of its levels, as the id for instance.
    wanted = {folded(label) for label in hints.wanted} - {folded(label) for label, _ in columns}
    for level, label in enumerate(frame.index.names):
        if label is not None and folded(_label_text(label)) in wanted:
            columns.append((_label_text(label), frame.index.get_level_values(level).to_series()))
    return Source(name, [label for label, _ in columns], [_as_arrow(cells) for _, cells in columns])


def _label_text(label: Any) -> str:
    return " ".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)


def _as_arrow(cells: pd.Series) -> Any:
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    try:
        values = pa.array(cells, from_pandas=True)
        if not isinstance(getattr(values.type, "value_type", values.type), pa.BaseExtensionType):
            return values
    except pa.ArrowException, OverflowError, TypeError, ValueError:
        pass
    # Mixed or unusual objects are read as the text that they print as.
    text = text_column(cells.astype(object).where(cells.notna(), None))
    return text.dictionary_encode() if isinstance(cells.dtype, pd.CategoricalDtype) else text


def read_example(example: str, hints: Hints) -> Source:
    bundle = getattr(datasets, f"load_{example}")(as_frame=True)
    frame = bundle.frame
    if "target_names" in bundle:
        frame["target"] = pd.Categorical.from_codes(frame["target"], [str(name) for name in bundle.target_names])
    return read_frame(frame, hints, f"the {example} example")


def read_statistical(path: Path, kind: str, hints: Hints) -> Source:
    """Read a file of Stata (dta), SPSS (sav, por) or SAS (sas7bdat, xport). Their missing codes arrive as gaps."""
    read = getattr(pyreadstat, f"read_{kind}")
    options = {"encoding": hints.encoding} if hints.encoding and not hints.inherited and kind != "por" else {}
    try:
        _, meta = read(path, metadataonly=True, output_format="dict", **options)
        check_size(path.name, meta.number_rows or 0, meta.number_columns)
        check_expansion(path.name, path.stat().st_size, (meta.number_rows or 0) * meta.number_columns)
        frame, meta = read(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise UserError(
            f"{path.name} cannot be read ({error}). Save it again, or set data.encoding if its text is the trouble."
        ) from None
    # Stata's default type is a 4-byte float, which the reader widens with spurious digits.
    frame = frame.astype({name: "float32" for name in frame.select_dtypes("float") if _is_narrow(meta, name)})
    source = read_frame(frame, hints, path.name)
    for index, name in enumerate(frame.columns):
        if label := meta.column_names_to_labels.get(name):
            source.variable_labels[index] = label
        if labels := meta.variable_value_labels.get(name):
            source.value_labels[index] = {cell_text(code): label.strip() for code, label in labels.items() if label}
    return source


def _is_narrow(meta: Any, name: str) -> bool:
    return bool(meta.readstat_variable_types.get(name) == "float")


class ParquetFile(Source):
    def __init__(self, path: Path) -> None:
        self._open = lambda: parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
        with self._open() as file:
            self._rows = file.metadata.num_rows
            self._fields = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        check_size(path.name, 0, len(self._fields))
        self._stored = path.stat().st_size
        check_expansion(path.name, self._stored, sum(group.total_byte_size for group in groups))
        super().__init__(path.name, self._fields)

    def read(self, verbatim: Collection[int] = ()) -> list[Any]:
        check_size(self.name, self._rows, len(self.names))
        check_expansion(self.name, self._stored, self._rows * len(self.names))
        with self._open() as file:
            return file.read(self._fields).columns

    def batches(self, verbatim: Collection[int] = ()) -> Iterator[list[Any]]:
        with self._open() as file:
            for batch in file.iter_batches(batch_rows(len(self.names)), columns=self._fields):
                yield batch.columns
