"""How a text file is written: its size and encoding, its separator and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tuner import limits
from tuner.errors import UserError
from tuner.table.cells.numbers import shown_decimal
from tuner.table.files.compression import open_bytes
from tuner.table.files.encoding import SAMPLE_WORDS, choose_encoding, telling_words
from tuner.table.files.layout import Row, count_wanted, is_blank
from tuner.table.files.source import Hints, check_expansion

_BLOCK_BYTES = 2**20

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class LineSurvey:
    lines: int
    encoding: str


def survey(path: Path, hints: Hints) -> LineSurvey:
    """One quick pass in constant memory, which enforces the size limits before anything is parsed."""
    stored = path.stat().st_size
    size = lines = unbroken = 0
    words: list[bytes] = []
    has_zeros = False
    with open_bytes(path) as stream:
        while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
            size += len(block)
            check_expansion(path.name, stored, size)
            breaks = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) or block.count(b"\r")
            lines += breaks
            unbroken = 0 if breaks else unbroken + len(block)
            if unbroken > limits.MAX_LINE_BYTES:
                raise UserError(f"{path.name} has a line of over {limits.MAX_LINE_BYTES:,} bytes, the limit for a row.")
            if len(words) < SAMPLE_WORDS and not block.isascii():
                words += telling_words(block.splitlines())
            has_zeros = has_zeros or b"\0" in block[:100]
    if has_zeros and hints.encoding and hints.encoding.startswith(("utf-16-", "utf-32-")):
        return LineSurvey(lines, hints.encoding)  # without a byte-order mark, as the training file was
    return LineSurvey(lines, choose_encoding(path.name, words, hints))


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    """Split lines into cells, allowing spaces around quoted values."""
    padding = re.compile(f'" +(?={re.escape(separator)}|\\s*$)')
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    else:
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def usual_width(rows: Iterable[Row]) -> int:
    """The commonest number of cells in a row; the larger, in a tie."""
    counts = Counter(len(row) for row in rows if not is_blank(row))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_separator(lines: Sequence[str], hints: Hints) -> str:
    """The separator that reveals the wanted names and gives the most even rows; the rarer in text, in a tie."""
    if hints.separator and not hints.inherited:
        return hints.separator

    def merit(separator: str) -> tuple[bool, bool, bool, float]:
        rows = [row for row in split_lines(lines, separator) if not is_blank(row)]
        width = usual_width(rows)
        even = sum(len(row) == width for row in rows) / max(len(rows), 1)
        if hints.names and width == len(hints.names):
            return True, True, True, even
        has_names = any(count_wanted(row, hints) for row in rows[:30] if len(row) >= width - 1)
        # Spaces separate only when the names say so.
        return has_names and separator != " " and width > 1, has_names, width > 1 and separator != " ", even

    candidates = [separator for separator in (hints.separator, "\t", ";", "|", ",", " ") if separator]
    present = [separator for separator in candidates if separator == "," or any(separator in line for line in lines)]
    return max(present, key=lambda separator: (*merit(separator), separator != " "))


def find_decimal(rows: Sequence[Row]) -> str | None:
    """The decimal mark that most columns of numbers show, if any does."""
    marks = Counter(shown_decimal(column) for column in zip(*rows, strict=False))
    return None if marks["."] == marks[","] else max(".,", key=marks.__getitem__)
