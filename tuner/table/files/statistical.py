"""The files of Stata, SPSS and SAS, read by pyreadstat. Their missing codes arrive as gaps."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyreadstat

from tuner.errors import UserError, quoted
from tuner.table.files.compression import signature
from tuner.table.files.date_formats import from_sas, from_spss, from_stata
from tuner.table.files.encoding import choose_encoding, encoding_notes, telling_words
from tuner.table.files.source import Hints, Source, cell_text, check_expansion, check_size
from tuner.table.files.typed import read_frame

# By extension: pyreadstat's name for the format, and how its dates are stored.
FORMATS = {
    ".dta": ("dta", from_stata),
    ".sav": ("sav", from_spss),
    ".zsav": ("sav", from_spss),
    ".por": ("por", from_spss),
    ".sas7bdat": ("sas7bdat", from_sas),
    ".xpt": ("xport", from_sas),
}
# pyreadstat knows other encodings than Python, by other names. In this one it hands over each byte as it is.
_BYTES = "ISO-8859-1"


def read_statistical(path: Path, hints: Hints) -> Source:
    kind, to_dates = FORMATS[path.suffix.lower()]
    is_undecoded = _needs_decoding(path, kind, hints)
    frame, meta = _read(path, kind, {"encoding": _BYTES} if is_undecoded else {})
    encoding = choose_encoding(path.name, _words(frame, meta), hints) if is_undecoded else None

    def decoded(value: Any) -> Any:
        return value.encode(_BYTES).decode(encoding) if encoding and isinstance(value, str) else value

    names = list(frame.columns)
    for name in names:
        if meta.readstat_variable_types[name] != "string":
            frame[name] = _numbers_or_dates(frame[name], meta, to_dates)
        elif encoding and _is_short_text(meta, name):
            frame[name] = frame[name].map({text: decoded(text) for text in frame[name].dropna().unique()})
    source = read_frame(frame.rename(columns=decoded), hints, path.name)
    source.encoding, source.notes = hints.encoding, encoding_notes(encoding or "utf-8")
    for index, name in enumerate(names):
        if label := meta.column_names_to_labels.get(name):
            source.variable_labels[index] = decoded(label)
        if labels := meta.variable_value_labels.get(name):
            source.value_labels[index] = {
                cell_text(decoded(code)): decoded(label).strip() for code, label in labels.items() if label
            }
        if re.match("%-?tb", meta.original_variable_types[name] or ""):
            source.notes.append(
                f"{quoted(source.names[index])} is read as a count of business days, as its calendar is not in the "
                "file. For dates, convert it with Stata's dofb()."
            )
    return source


def _needs_decoding(path: Path, kind: str, hints: Hints) -> bool:
    """Whether the file states no encoding, as before Stata 14, or another is to be used than the one it states."""
    if kind == "dta" and not re.search(rb"<release>1(18|19|2)", signature(path)):
        return True
    # The encoding of a text file that was trained on does not outrank this file's own.
    return bool(hints.encoding) and kind != "por" and not (hints.inherited and hints.separator)


def _read(path: Path, kind: str, options: dict[str, str]) -> tuple[pd.DataFrame, Any]:
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        _, meta = read(path, metadataonly=True, output_format="dict", **options)
        check_size(path.name, meta.number_rows or 0, meta.number_columns)
        check_expansion(path.name, path.stat().st_size, (meta.number_rows or 0) * meta.number_columns)
        return read(path, disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise UserError(
            f"{path.name} cannot be read ({error}). Save it again, or set data.encoding if its text is the trouble."
        ) from None


def _is_short_text(meta: Any, name: str) -> bool:
    """Stata's strL has no width, and pyreadstat takes it for UTF-8 whatever encoding it is given."""
    return bool(meta.readstat_variable_types[name] == "string" and meta.variable_storage_width[name])


def _words(frame: pd.DataFrame, meta: Any) -> list[bytes]:
    cells = [frame[name].unique() for name in frame if _is_short_text(meta, name)]
    labels = [labels.values() for labels in meta.variable_value_labels.values()]
    groups = [meta.column_names, meta.column_labels, *labels, *cells]
    return telling_words(text.encode(_BYTES) for group in groups for text in group if isinstance(text, str))


def _numbers_or_dates(cells: pd.Series, meta: Any, to_dates: Callable[[np.ndarray, str], np.ndarray]) -> np.ndarray:
    # Stata's default type is a 4-byte float, which the reader widens with spurious digits.
    is_narrow = meta.readstat_variable_types[cells.name] == "float"
    numbers = cells.to_numpy(np.float32 if is_narrow else np.float64, na_value=np.nan)
    return to_dates(numbers, meta.original_variable_types[cells.name] or "")
