"""Which encoding a file's text is in, where the file does not say."""

import codecs
import re
from collections.abc import Iterable
from itertools import islice

lazy import chardet

from tuner.errors import UserError, quoted
from tuner.table.files.source import Hints

SAMPLE_WORDS = 2000

_WESTERN = "cp1252"
# A table has too few words to tell code pages apart for sure, so the others serve only to refuse a file.
_CANDIDATES = ["utf-8", "utf-8-sig", "utf-16", *(f"cp{page}" for page in (*range(1250, 1257), 932)), "gb18030"]
_NEAR_TIE = 0.005  # in chardet's confidence: signs such as £ are about as likely in any code page
_WORD = re.compile(rb"[@-\xff]+")


def telling_words(lines: Iterable[bytes]) -> list[bytes]:
    """The first words beyond ASCII, which are all that tell encodings apart."""
    words = (word for line in lines if not line.isascii() for word in _WORD.findall(line) if not word.isascii())
    return list(islice(words, SAMPLE_WORDS))


def choose_encoding(name: str, words: list[bytes], hints: Hints) -> str:
    """The encoding that was given; or else Unicode, the training file's code page or Western Windows text."""
    if hints.encoding and not hints.inherited:
        return hints.encoding
    if not words:
        return "utf-8"
    sample = b" ".join([word for word in words if len(word) > 1] or words) + b" "  # a lone à is a Russian word too
    ranking = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CANDIDATES, prefer_superset=True)
    pages = {codecs.lookup(found["encoding"] or "ascii").name: found["confidence"] for found in ranking}
    likeliest = next(iter(pages))
    if likeliest.startswith("utf"):
        return likeliest
    if hints.encoding and not hints.encoding.startswith("utf"):
        return hints.encoding
    likely = [page for page, confidence in pages.items() if confidence >= pages[likeliest] - _NEAR_TIE]
    if any(_reads_as_western(sample, page) for page in likely):
        # Western text is all but never valid UTF-8 in part. UTF-8 with stray bytes is, and decoding stops at those.
        return _WESTERN if sample.decode("utf-8", "ignore").isascii() else "utf-8"
    word = next((word for word in words if not _reads_as_western(word, likeliest)), words[0])
    readings = " or ".join(f"{quoted(word.decode(page, 'replace'))} ({page})" for page in (likeliest, _WESTERN))
    remedy = "Save it in the training table's data.encoding, or" if hints.inherited else "Set data.encoding, or save it"
    raise UserError(f"{name} is not UTF-8 text, and a word in it could be {readings}. {remedy} as UTF-8.")


def _reads_as_western(text: bytes, page: str) -> bool:
    return text.decode(page, "replace") == text.decode(_WESTERN, "replace")


def encoding_notes(encoding: str) -> list[str]:
    note = f"The text was read as {encoding}; if letters look wrong, set data.encoding."
    return [] if encoding.startswith("utf") else [note]
