"""Encodings, compression and blank first rows."""

import io
import zipfile
from compression import zstd

import pandas as pd
import pytest

from tuner.errors import UserError

CLEAN = "x,y\n1,a\n3,b\n"


def with_words(words):
    return "c,y\n" + "".join(f"{word},a\nplain,b\n" for word in words * 5)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_after_megabytes_of_long_lines(read, encoding):
    line = "word " * 60_000
    table = read(("note,c,y\n" + f"{line},tea,a\n" * 10 + f"{line},café,b\n").encode(encoding))
    assert table.predictors["c"].tolist()[-1] == "café"


@pytest.mark.parametrize(
    "words",
    [
        ["£ sterling"],
        ["España"],
        ["naïve"],
        ["5°C", "µg"],
        ["Müller", "Straße"],
        ["it’s"],
        ["prêt à porter", "à crédit"],
        ["Århus", "Køge"],
    ],
)
def test_western_windows_text_needs_no_key(read, words):
    assert set(read(with_words(words).encode("cp1252")).predictors["c"]) == {*words, "plain"}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("cp1251", ["да", "нет"]),
        ("koi8_r", ["Москва", "Казань"]),
        ("cp1250", ["Łódź", "Gdańsk"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp1254", ["İstanbul", "Muğla"]),
        ("shift_jis", ["東京", "大阪"]),
        ("euc_kr", ["서울", "부산"]),
        ("gbk", ["北京", "上海"]),
    ],
)
def test_other_code_pages_are_refused_until_named(read, encoding, words):
    content = with_words(words).encode(encoding)
    with pytest.raises(UserError, match=r"data\.encoding"):
        read(content)
    assert set(read(content, encoding=encoding).predictors["c"]) == {*words, "plain"}


def test_utf8_with_a_stray_byte_is_refused(read):
    with pytest.raises(UserError, match=r"data\.encoding"):
        read(with_words(["Zürich", "Málaga"]).encode() + b"caf\xe9,a\n")


def test_utf16_without_a_mark_is_kept_for_new_data(read, score):
    table = read(CLEAN.encode("utf-16-le"), encoding="utf_16_le")
    for new in (CLEAN.encode("utf-16-le"), CLEAN):
        assert score(table, new).predictors["x"].tolist() == [1, 3]


@pytest.mark.parametrize("member", ["t.csv", "xl/workbook.xml"])
@pytest.mark.parametrize(
    ("offset", "value", "message"), [(10, 9, "Deflate64"), (10, 98, "method"), (6, 99, "method"), (8, 1, "password")]
)
def test_a_zip_that_cannot_be_unpacked(read, save, member, offset, value, message):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, CLEAN)
    content = bytearray(packed.getvalue())
    content[content.index(b"PK\x01\x02") + offset] = value  # the directory's method, version or flags
    with pytest.raises(UserError, match=f"{message}.*Unpack it"):
        read(save(bytes(content), "t.zip"))


def test_zstandard_in_several_frames_or_damaged(read):
    content = zstd.compress(CLEAN.encode()) + zstd.compress(b"8,a\n")
    assert read(content).predictors["x"].tolist() == [1, 3, 8]
    for damaged in (content[:-3], content[:4] + b"\xff" * 20):
        with pytest.raises(UserError, match="damaged or cut short"):
            read(damaged)


@pytest.mark.parametrize("form", ["commas", "empty line", "no names", "sheet"])
def test_a_blank_first_row_is_noted_as_a_later_one_is(read, score, tmp_path, form):
    pd.DataFrame({"x": [None, 1, 3], "y": [None, "a", "b"]}).to_excel(tmp_path / "t.xlsx", index=False)
    texts = {"commas": "x,y\n,\n1,a\n3,b\n", "empty line": "x,y\n\n1,a\n3,b\n", "no names": ",\n1,a\n3,b\n"}
    chunk = score(read(CLEAN, names=["x", "y"]), texts.get(form, tmp_path / "t.xlsx"))
    assert chunk.predictors["x"].tolist() == [1, 3]
    assert sum("skipped, first before data row 1." in note for note in chunk.notes) == 1
