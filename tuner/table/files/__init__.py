"""Open a table in any supported format. The content decides the format where it can, and else the extension."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tuner.errors import UserError, suggestion
from tuner.table.files import statistical
from tuner.table.files.compression import open_archive, signature
from tuner.table.files.source import Hints, Source
from tuner.table.files.text_file import TextFile
from tuner.table.files.typed import ParquetFile, read_example, read_frame
lazy from tuner.table.files.workbook import read_workbook

__all__ = ["Hints", "Source", "open_table", "read_example"]

_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, pa.ArrowInvalid)
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@contextmanager
def open_table(data: str | Path | pd.DataFrame, hints: Hints) -> Iterator[Source]:
    """Open a file or a DataFrame. Within the block, a damaged file raises UserError, however late it shows."""
    if not isinstance(data, str | Path):
        yield read_frame(data, hints)
        return
    path = Path(data)
    try:
        yield _open_file(path, hints)
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "")
        raise UserError(
            f"{path.name} holds bytes that are not {encoding.replace('charmap', 'Windows')} text. "
            "Set data.encoding (cp1250 or shift_jis, for instance), or save the file as UTF-8."
        ) from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise UserError(f"Cannot read {path}: {reason}.") from None


def _open_file(path: Path, hints: Hints) -> Source:
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        raise UserError(f"There is no file {path}.{suggestion(path.name, beside) or ' Check data.path or --data.'}")
    if not path.is_file():
        raise UserError(f"{path} is a folder or a pipe. Name a file that holds the table.")
    start, suffix = signature(path), path.suffix.lower()
    if not start:
        raise UserError(f"{path.name} is empty. Save or export the table again.")
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return ParquetFile(path, hints)
    if suffix in statistical.FORMATS:
        return statistical.read_statistical(path, hints)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (start.startswith(b"PK\x03\x04") and _is_workbook(path)):
        return read_workbook(path, hints)
    return TextFile(path, hints)


def _is_workbook(path: Path) -> bool:
    with open_archive(path) as archive:
        return not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
