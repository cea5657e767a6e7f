"""Which code is running. The version number does not tell, as it stays the same from one commit to the next."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
lazy from importlib import metadata

# Those that read the table or do the arithmetic.
_LIBRARIES = (
    "chardet", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "pyreadstat", "python-calamine", "scikit-learn",
    "scipy",
)  # fmt: skip


@cache
def source_hash(root: Path = Path(__file__).parents[1]) -> str:
    """A hash of the Python files of both packages, wherever they are installed."""
    files = (file for package in ("forest", "tuner") for file in (root / package).rglob("[!.]*.py"))
    sources = sorted((file.relative_to(root).as_posix(), file.read_text(encoding="utf-8")) for file in files)
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


@cache
def code_hash() -> str:
    """A hash of all the code that decides a number: our sources, Python and the libraries."""
    versions = [[found.version for found in metadata.distributions(name=name)][:1] for name in _LIBRARIES]
    return hashlib.sha256(json.dumps([source_hash(), sys.version_info[:2], versions]).encode()).hexdigest()
