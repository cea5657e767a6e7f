"""Open a text file's bytes, whichever way they are compressed."""

import bz2
import gzip
import lzma
import re
import zipfile
from compression import zstd
from pathlib import Path
from typing import IO, cast

from tuner.errors import UserError, listed


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def open_bytes(path: Path) -> IO[bytes]:
    start = signature(path)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(path))
    if re.match(rb"BZh\d1AY&SY", start):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if re.match(rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18", start):  # the second is a frame to skip, as pzstd writes
        return cast(IO[bytes], zstd.open(path))
    if start.startswith(b"PK\x03\x04"):
        with open_archive(path) as archive:
            return archive.open(_only_member(path, archive))
    if start.startswith((b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18", b"\x1f\x9d")):
        raise UserError(f"{path.name} is a 7z, RAR, LZ4 or Z archive, which cannot be read. Unpack it first.")
    return path.open("rb")


def open_archive(path: Path) -> zipfile.ZipFile:
    """Open a zip file, all of whose members can be unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if member.flag_bits & 1:
                    raise UserError(f"{path.name} is protected by a password. Unpack it first.")
                archive.open(member).close()
    except NotImplementedError:
        raise UserError(
            f"{path.name} is compressed by a method that cannot be read, such as Deflate64, which Windows uses for "
            "large files. Unpack it first."
        ) from None
    return zipfile.ZipFile(path)


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds hidden files to every archive.
    members = [info for info in archive.infolist() if not info.is_dir() and Path(info.filename).name[0] != "."]
    if len(members) != 1:
        names = listed(info.filename for info in members) or "no file"
        raise UserError(f"{path.name} holds {names}. Unpack it and name the one table to read.")
    return members[0]
