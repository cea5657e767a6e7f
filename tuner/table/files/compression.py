"""Open a text file's bytes, whichever way they are compressed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from tuner.errors import UserError, listed


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def open_bytes(path: Path) -> IO[bytes]:
    start = signature(path)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(path))
    if re.match(rb"BZh\d1AY&SY", start):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(pa.input_stream(path, compression="zstd"))
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            return archive.open(_only_member(path, archive))
    return path.open("rb")


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds hidden files to every archive.
    members = [info for info in archive.infolist() if not info.is_dir() and Path(info.filename).name[0] != "."]
    if len(members) != 1:
        names = listed(info.filename for info in members) or "no file"
        raise UserError(f"{path.name} holds {names}. Unpack it and name the one table to read.")
    if members[0].flag_bits & 1:
        raise UserError(f"{path.name} is protected by a password. Unpack it first.")
    return members[0]
