"""Writing tables as CSV, Parquet, Excel or Stata, a chunk at a time, and reading our own CSV files back."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
lazy from pandas.io.stata import StataParser
lazy from pyarrow.parquet import ParquetWriter
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from tuner.errors import UserError
from tuner.storage.atomic import atomic_path
from tuner.storage.formulas import escape, unescape

Append = Callable[[pd.DataFrame], None]

EXCEL_ROWS = 1_048_575  # below the header
EXCEL_COLUMNS = 16_384
STATA_NAME_LENGTH = 32
_CHUNK_CELLS = 2**19  # bounds the memory that spelling them out takes


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the columns of `frame`, not its index, in the format that the extension names."""
    rows = 1 + _CHUNK_CELLS // max(frame.shape[1], 1)
    with table_writer(path) as append:
        for first in range(0, max(len(frame), 1), rows):
            append(frame.iloc[first : first + rows])


@contextmanager
def table_writer(path: Path) -> Iterator[Append]:
    """Yield a function that takes one or more chunks with the same columns. The file appears when the block ends."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise UserError(f"Cannot tell what format to write from the name {path}. End it in {', '.join(_WRITERS)}.")
    with atomic_path(path) as scratch, writer(scratch) as append:
        yield append


def read_table(path: Path, text_columns: Iterable[str] = (), only: Sequence[str] = ()) -> pd.DataFrame:
    """Read a CSV file that `write_table` wrote. `text_columns` stay text even if they look like numbers."""
    text_names = escape(pa.array(list(text_columns), pa.string())).to_pylist()
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=1 << 22),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(text_names, pa.string()),
            include_columns=only,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    columns = [column.cast(pa.float64()) if pa.types.is_null(column.type) else column for column in table.columns]
    names = unescape(pa.array(table.column_names)).to_pylist()
    return pa.table([unescape(column) if _is_text(column) else column for column in columns], names).to_pandas()


def _is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """Categories become plain values, so that every chunk has the same types."""
    columns = []
    for _, series in frame.items():
        try:
            column = pa.array(series, from_pandas=True)
        except pa.ArrowInvalid, pa.ArrowTypeError:  # numbers among text, as in a swept setting
            column = pa.array(series.astype("str"), from_pandas=True)
        columns.append(column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column)
    return pa.table(columns, [str(name) for name in frame.columns])


def _csv_header(names: list[str]) -> bytes:
    """Arrow would quote every name."""
    line = io.StringIO()
    csv.writer(line).writerow(escape(pa.array(names, pa.string())).to_pylist())
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


@contextmanager
def _csv_writer(path: Path) -> Iterator[Append]:
    with path.open("wb") as file:

        def append(frame: pd.DataFrame) -> None:
            table = _arrow(frame)
            if file.tell() == 0:
                file.write(_csv_header(table.column_names))
            safe = [escape(column) if _is_text(column) else column for column in table.columns]
            options = pyarrow.csv.WriteOptions(include_header=False, batch_size=8192)
            pyarrow.csv.write_csv(pa.table(safe, table.column_names), file, options)

        yield append


@contextmanager
def _parquet_writer(path: Path) -> Iterator[Append]:
    with ExitStack() as stack:
        writer = None

        def append(frame: pd.DataFrame) -> None:
            nonlocal writer
            table = _arrow(frame)
            writer = writer or stack.enter_context(ParquetWriter(path, table.schema))
            writer.write_table(table)

        yield append


@contextmanager
def _excel_writer(path: Path) -> Iterator[Append]:
    """Cells are slow to write, so the chunks wait until the whole table is known to fit a sheet."""
    chunks: list[pa.Table] = []

    def append(frame: pd.DataFrame) -> None:
        chunks.append(_arrow(frame))
        if sum(map(len, chunks)) > EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
            raise UserError(
                f"An Excel sheet holds at most {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. "
                "Write to a .csv or .parquet file instead."
            )

    yield append
    rows = (row for chunk in chunks for row in zip(*(column.to_pylist() for column in chunk.columns), strict=True))
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for line, row in enumerate(chain([chunks[0].column_names], rows)):
                for position, value in enumerate(row):
                    if isinstance(value, int | float) and math.isfinite(value):
                        sheet.write_number(line, position, value)
                    elif value is not None and value != "":
                        sheet.write_string(line, position, str(value))  # a text cell is never evaluated
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


@contextmanager
def _stata_writer(path: Path) -> Iterator[Append]:
    """Stata's header needs the row count and each text's width, so the chunks wait in memory."""
    chunks: list[pa.Table] = []
    yield lambda frame: chunks.append(_arrow(frame))
    frame = pa.concat_tables(chunks).to_pandas()
    labels = dict(zip(_stata_names(frame.columns), (name[:80] for name in frame.columns), strict=True))
    frame.columns = list(labels)
    frame = frame.replace([math.inf, -math.inf], math.nan)  # Stata has no infinity
    for name in frame.select_dtypes(["str", "object"]):
        frame[name] = frame[name].fillna("").astype(object)
    frame.to_stata(path, write_index=False, version=118, variable_labels=labels)


def _stata_names(names: Iterable[str]) -> list[str]:
    """Legal, distinct variable names. The originals go in the variable labels."""
    reserved = StataParser().RESERVED_WORDS
    legal: dict[str, None] = {}
    for name in names:
        stem = re.sub(r"^(?=\d)|\W", "_", unicodedata.normalize("NFKC", name))
        stem = f"_{stem}" if stem in reserved else stem
        candidate, copy = stem[:STATA_NAME_LENGTH], 1
        while candidate in legal:
            copy += 1
            candidate = f"{stem[: STATA_NAME_LENGTH - 1 - len(str(copy))]}_{copy}"
        legal[candidate] = None
    return list(legal)


_WRITERS: dict[str, Callable[[Path], AbstractContextManager[Append]]] = {
    ".csv": _csv_writer,
    ".parquet": _parquet_writer,
    ".xlsx": _excel_writer,
    ".dta": _stata_writer,
}
