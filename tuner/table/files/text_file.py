"""CSV and its relatives. Arrow parses blocks of regular rows; from the first irregular one, the csv module does."""

import csv
import io
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tuner.errors import UserError, quoted
from tuner.table.cells.numbers import GAP_MARKERS, plain_numbers
from tuner.table.cells.text import trimmed
from tuner.table.files import dialect
from tuner.table.files.compression import open_bytes
from tuner.table.files.data_rows import DataRows
from tuner.table.files.encoding import encoding_notes
from tuner.table.files.layout import HEAD_ROWS, TAIL_ROWS, Row, find_layout, is_blank, may_be_footer
from tuner.table.files.source import Hints, Source, batch_rows, check_size

BLOCK_BYTES = 8 * 2**20
_HEAD_CHARACTERS = 100_000
_SEPARATOR_NAMES = {";": "semicolons", "\t": "tabs", " ": "spaces"}


class TextFile(Source):
    separator: str

    def __init__(self, path: Path, hints: Hints) -> None:
        self._path, self._hints = path, hints
        self._survey = dialect.survey(path, hints)
        lines = self._head()
        separator = dialect.find_separator(lines, hints)
        reader: Any = dialect.split_lines(lines, separator)
        rows, ends = [], [0]
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
        check_size(path.name, 0, max(map(len, rows), default=0))
        layout = find_layout(path.name, rows, hints)
        self._skipped_lines = ends[layout.start]

        body = [row for row in rows[layout.start :] if not is_blank(row)]
        names = layout.names
        self._row_width = dialect.usual_width(body) or len(names)
        if self._row_width == len(names) + 1 and _has_row_names(lines[self._skipped_lines :], body):
            names = ["", *names]
        self._header_width = len(names)
        while len(names) > self._row_width and not names[-1]:
            names = names[:-1]
        super().__init__(path.name, names)
        self._written_names = names
        self.variable_labels, self.header_advice = layout.units, layout.advice
        self.encoding = self._survey.encoding
        self._sample = [row for row in body if len(row) == self._row_width]
        self.separator = separator
        self.decimal = hints.choose_decimal(dialect.find_decimal(self._sample), self.separator)
        if self.decimal is None and self.separator == ",":
            self.decimal = "."
        self.points_may_group = self.separator == ";"
        if not (self.encoding.startswith("utf") or hints.encoding or "".join(names).isascii()):
            self.header_advice += " If their letters look wrong, set data.encoding (to cp1251, for instance)."
        self.notes = [*self._dialect_notes(), *layout.notes]

    def _open(self) -> IO[str]:
        return io.TextIOWrapper(open_bytes(self._path), self._survey.encoding, newline="")

    def _head(self) -> list[str]:
        lines: list[str] = []
        size = 0
        with self._open() as text:
            while len(lines) < HEAD_ROWS and (size < _HEAD_CHARACTERS or len(lines) < 10) and (line := text.readline()):
                lines.append(line)
                size += len(line)
        start = "".join(lines[:3])[:1000].lstrip("\ufeff \r\n")
        if start.count("\0") > 1 + len(start) // 4 or "\x01" in start or "\x03" in start:
            raise UserError(
                f"{self._path.name} is not a table in a format that can be read (CSV, Excel, Stata, SPSS, SAS or "
                "Parquet). If it is UTF-16 text without a byte-order mark, set data.encoding: utf-16-le."
            )
        if start.lower().startswith(("<!doctype", "<html", "<?xml", "<table", '{"', "[{")):
            raise UserError(f"{self._path.name} holds a web page, XML or JSON. Save the table as CSV or xlsx.")
        return [line.removeprefix("\ufeff") for line in lines]

    def _dialect_notes(self) -> Iterator[str]:
        if self.separator != ",":
            yield f"Values are separated by {_SEPARATOR_NAMES.get(self.separator, quoted(self.separator))}."
        if self.decimal == ",":
            yield "Numbers have a decimal comma."
        yield from encoding_notes(self._survey.encoding)

    def read(self, verbatim: Collection[int] = ()) -> list[Any]:
        check_size(self.name, self._survey.lines, len(self.names))
        notes = list(self.notes)
        batches = list(self.batches(verbatim))
        chunks = [[batch[index] for batch in batches] for index in range(len(self.names))]
        if mixed := [index for index, column in enumerate(chunks) if len({chunk.type for chunk in column}) > 1]:
            # These began as numbers and went on as text, so the spelling of their numbers matters after all.
            del batches, chunks
            self.notes = notes
            return self.read([*verbatim, *mixed])
        return [_joined(column) for column in chunks]

    def as_written(self, index: int, cells: Any) -> Any:
        if cells.type == pa.string():
            return cells
        notes, self.notes = self.notes, []  # the first reading made them all
        cells = _joined([batch[index] for batch in self.batches([index])])
        self.notes = notes
        return cells

    def batches(self, verbatim: Collection[int] = ()) -> Iterator[list[Any]]:
        numeric = self._numeric_columns() - set(verbatim)
        data_rows = DataRows(self._written_names, self._hints, self.notes)
        for columns, is_last in self._parsed_batches(numeric):
            is_data = data_rows.mask(columns, is_last)
            columns = columns if is_data.all() else [column.filter(is_data) for column in columns]
            for index in numeric:
                if columns[index].type == pa.string():
                    numbers = plain_numbers(trimmed(columns[index]), self.decimal or ".")
                    columns[index] = columns[index] if numbers is None else numbers
            yield columns

    def _parsed_batches(self, numeric: set[int]) -> Iterator[tuple[list[Any], bool]]:
        """Each batch's columns, and whether it is the last."""
        line = self._skipped_lines
        blocks = _marking_last(_whole_lines(self._body_as_utf8()))
        for block, is_last in blocks:
            columns = self._parse(block, numeric) or self._parse(block, set())
            if columns is None:
                rest = itertools.chain([block], (later for later, _ in blocks))
                lines = (one.decode() for part in rest for one in part.splitlines(keepends=True))
                yield from self._irregular_batches(lines, line)
                return
            line += len(columns[0])
            yield columns, is_last

    def _body_as_utf8(self) -> Iterator[bytes]:
        with self._open() as text:
            head = "".join(text.readline() for _ in range(self._skipped_lines))
            if self.encoding != "utf-8":
                yield from iter(lambda: text.read(BLOCK_BYTES).encode(), b"")
                return
        with open_bytes(self._path) as stream:
            stream.read(len(head.encode()))
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")

    def _numeric_columns(self) -> set[int]:
        """The columns that begin as plain numbers, which Arrow can convert as it parses."""
        if self.decimal is None and self.points_may_group:
            return set()
        mark = self.decimal or "."
        columns = itertools.islice(zip(*self._sample, strict=True), len(self.names))
        return {index for index, cells in enumerate(columns) if _are_plain_numbers(cells, mark)}

    def _parse(self, block: bytes, numeric: set[int]) -> list[Any] | None:
        """A block's columns, with one row per line; or None if Arrow cannot be trusted with it."""
        width = len(self.names)
        if self._row_width < width or self.separator in (" ", self.decimal if numeric else None):
            return None
        labels = [str(index) for index in range(self._row_width)]
        types = {label: pa.float64() if index in numeric else pa.string() for index, label in enumerate(labels)}
        try:
            columns = arrow_csv.read_csv(
                pa.BufferReader(_arrow_copy(block)),
                arrow_csv.ReadOptions(column_names=labels, block_size=max(2**20, 2000 * width)),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=types, null_values=GAP_MARKERS, decimal_point=self.decimal or "."
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
        texts = [column for column in columns if column.type == pa.string()]
        # Arrow forgives an unclosed quote, and takes a quote after a space literally.
        if b'"' in block and any(pc.any(pc.match_substring_regex(cells, '[\r\n]|^ +"')).as_py() for cells in texts):
            return None
        if any(trimmed(extra).null_count < len(extra) for extra in columns[width:]):
            return None
        return columns[:width]

    def _irregular_batches(self, lines: Iterable[str], lines_before: int) -> Iterator[tuple[list[Any], bool]]:
        size = batch_rows(len(self.names)) // 4 + TAIL_ROWS
        rows: list[Row] = []
        for row in self._checked_rows(lines, lines_before):
            rows.append(row)
            if len(rows) == size + TAIL_ROWS:
                yield _transposed(rows[:size]), False
                del rows[:size]
        if rows:
            yield _transposed(rows), True

    def _checked_rows(self, lines: Iterable[str], lines_before: int) -> Iterator[Row]:
        """Rows of the table's width. A row of another width may have shifted, so is allowed only as a footnote."""
        width = len(self.names)
        reader: Any = dialect.split_lines(lines, self.separator, strict=True)
        footnote: tuple[int, Row] | None = None
        footer: list[Row] = []
        line, follows_a_gap = lines_before + 1, False
        try:
            for row in reader:
                if is_blank(row) or row == ["\x1a"]:  # the end-of-file mark of old Windows programs
                    follows_a_gap = True
                elif width <= len(row) <= max(self._row_width, self._header_width) and is_blank(row[width:]):
                    if footnote:
                        raise self._uneven(*footnote)
                    if follows_a_gap:  # one empty row stands for the gap; those at the end would bury a footer
                        yield [""] * width
                    follows_a_gap = False
                    yield row[:width]
                elif len(footer) < TAIL_ROWS and len(row) < width and may_be_footer(_padded(row, max(width, 2))):
                    footnote = footnote or (line, row)
                    footer.append(row)
                else:
                    raise self._uneven(line, row)
                line = lines_before + reader.line_num + 1
        except csv.Error:
            raise UserError(
                f"{self.name}, line {line}: a quote (\") opens a value and is not closed at that value's end. "
                "Close it, or double any quote that belongs to the text."
            ) from None
        if footnote:
            self.notes.append(f"Notes under the table were skipped, from line {footnote[0]}: {quoted(footnote[1][0])}.")

    def _uneven(self, line: int, row: Row) -> UserError:
        cause = (
            f"Put quotes around any value that holds {quoted(self.separator)}, or give every column a name."
            if len(row) > len(self.names)
            else "Complete or remove the line; if it is the last, the file may have been cut short."
        )
        return UserError(
            f"{self.name}, line {line} has {len(row)} value(s), but the table has {len(self.names)} columns: "
            f"{quoted(self.separator.join(row))}. {cause}"
        )


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        # A carriage return ends a line only where no line feed can follow it.
        end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([rest, memoryview(piece)[:end]])
        rest = piece[end:] if end else rest + piece
    yield rest


def _marking_last(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last. The last is never short or all empty rows, so a footer lies within it."""
    block = b""
    for following in blocks:
        if not block or len(following) < BLOCK_BYTES // 8 or not following.lstrip(b',;|\t" \r\n'):
            block += following
        else:
            yield block, False
            block = following
    if block:
        yield block, True


def _arrow_copy(block: bytes) -> pa.Buffer:
    """Arrow's threads can release memory of its own without Python's help, even while the interpreter exits."""
    buffer = pa.allocate_buffer(len(block))
    memoryview(buffer).cast("B")[:] = block
    return buffer


def _are_plain_numbers(cells: Sequence[str], mark: str) -> bool:
    for cell in set(cells).difference(GAP_MARKERS):
        if (len(cell) > 15 and cell.isdigit()) or (mark == "," and "." in cell):  # a long id would lose digits
            return False
        try:
            float(cell.replace(mark, "."))
        except ValueError:
            return False
    return True


def _has_row_names(lines: Sequence[str], rows: Sequence[Row]) -> bool:
    """R's write.table starts each row with a quoted name that has no heading."""
    quoted_first = all(line.startswith('"') for line in lines if line.strip())
    return quoted_first and len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)


def _joined(parts: list[Any]) -> Any:
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type if parts else pa.string())


def _padded(row: Row, width: int) -> Row:
    return [*row, *[""] * (width - len(row))]


def _transposed(rows: Sequence[Row]) -> list[Any]:
    return [pa.chunked_array([pa.array(cells, pa.string())]) for cells in zip(*rows, strict=True)]
