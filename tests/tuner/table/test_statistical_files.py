"""Dates, durations and encodings in the files of Stata, SPSS and SAS."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tuner.errors import UserError

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}
DAYS = (pd.Timestamp("2024-03-15") - pd.Timestamp("1960-01-01")).days
SPSS_SECONDS = (DAYS + 137_775) * 86_400  # 1960 began 137,775 days after 14 October 1582
CLOCK = 13 * 3600 + 30 * 60


@pytest.fixture
def shown_as(read, tmp_path):
    """The table in which x is a number with a display format, a gap, and an earlier number."""

    def shown_as(kind, display, number):
        frame = pd.DataFrame({"x": [number, np.nan, number // 2], "y": ["a", "b", "a"]})
        WRITERS[kind](frame, tmp_path / f"t.{kind}", variable_format={"x": display})
        return read(tmp_path / f"t.{kind}")

    return shown_as


@pytest.mark.parametrize(
    ("kind", "displays", "number", "moment"),
    [
        ("dta", "%td %tdDD/NN/CCYY %-td %-tdMon_dd,_CCYY %d %dD_m_Y %-d", DAYS, "2024-03-15"),
        ("dta", "%td", -1, "1959-12-31"),
        ("dta", "%tc %-tcCCYY.NN.DD_HH:MM %tcHH:MM", (DAYS * 86_400 + CLOCK) * 1000 + 123, "2024-03-15 13:30:00.123"),
        ("dta", "%tC %tCDDmonCCYY_HH:MM", (DAYS * 86_400 + CLOCK + 27) * 1000, "2024-03-15 13:30"),
        ("dta", "%tw %twCCYY!www", 64 * 52 + 2, "2024-01-15"),
        ("dta", "%tm %tmMon_CCYY", 64 * 12 + 2, "2024-03-01"),
        ("dta", "%tq %-tq", -1, "1959-10-01"),
        ("dta", "%th", 64 * 2 + 1, "2024-07-01"),
        ("dta", "%ty %tyCCYY", 2024, "2024-01-01"),
        ("sav", "DATE11 ADATE10 EDATE10 JDATE7 SDATE10 QYR8 MOYR8 WKYR10", SPSS_SECONDS, "2024-03-15"),
        ("sav", "DATETIME23.2 YMDHMS19", SPSS_SECONDS + CLOCK + 0.25, "2024-03-15 13:30:00.25"),
        ("xpt", "DATE9. DDMMYYS10. MONYY7. YYQ6. WORDDATE18. E8601DA10. NLDATE20. JULIAN7.", DAYS, "2024-03-15"),
        ("xpt", "DATETIME22.3 DTDATE9. E8601DZ25. NLDATM30. TOD8.", DAYS * 86_400 + CLOCK, "2024-03-15 13:30"),
    ],
)
def test_every_date_format_gives_a_date(shown_as, kind, displays, number, moment):
    for display in displays.split():
        values = shown_as(kind, display, number).predictors["x"]
        assert values[0] == pd.Timestamp(moment), display
        assert values[1] is pd.NaT


@pytest.mark.parametrize(
    ("kind", "displays", "ticks"),
    [
        ("dta", "%tcHH:MM:SS %tcHH:MM %-tchh:MM_am", 1000),
        ("sav", "TIME8 TIME11.2 DTIME11 MTIME8", 1),
        ("xpt", "TIME8. HHMM5. MMSS8. HOUR4. TOD8. E8601TM8.", 1),
    ],
)
def test_a_duration_may_pass_24_hours(shown_as, score, kind, displays, ticks):
    for display in displays.split():
        table = shown_as(kind, display, 30 * 3600 * ticks)
        assert table.predictors["x"].fillna(-1).tolist() == [30 * 3600, -1, 15 * 3600], display
        assert score(table, "x\n06:00 PM\n").predictors["x"][0] == 18 * 3600, display


@pytest.mark.parametrize(("display", "number"), [("%9.0g", 5), ("%tg", 5), ("%td", 2e12), ("%tm", 1e30)])
def test_other_formats_and_numbers_past_any_calendar_stay_numbers(shown_as, display, number):
    assert shown_as("dta", display, number).predictors["x"][0] == number


def test_business_days_stay_a_count_with_a_note(shown_as):
    table = shown_as("dta", "%tbnyse", 250)
    assert table.predictors["x"][0] == 250
    assert any("business days" in note for note in table.notes)


def written_in(path, encoding, words, **options):
    """The writers make only UTF-8, so stand-ins of the right length are replaced in the file."""
    name, *cells = stand_ins = [letter * len(word.encode(encoding)) for letter, word in zip("QWZ", words, strict=True)]
    frame = pd.DataFrame({"x": cells, "y": ["a", "b"]})
    WRITERS[path.suffix[1:]](frame, path, column_labels={"x": name}, **options)
    content = path.read_bytes()
    for stand_in, word in zip(stand_ins, words, strict=True):
        content = content.replace(stand_in.encode(), word.encode(encoding))
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("kind", "options"), [("dta", {"version": 13}), ("dta", {"version": 14}), ("sav", {}), ("xpt", {})]
)
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Город", "Москва", "Казань"]),
        ("latin_1", ["Région", "Málaga", "Zürich"]),
        ("mac_roman", ["Région", "Málaga", "Zürich"]),
        ("euc_jp", ["都市名", "東京都", "大阪府"]),
        ("utf_8", ["Город", "Łódź", "東京"]),
    ],
)
def test_the_encoding_key_is_kept_for_new_data(read, score, tmp_path, kind, options, encoding, words):
    path = written_in(tmp_path / f"t.{kind}", encoding, words, **options)
    table = read(path, encoding=encoding)
    assert table.variable_labels["x"] == words[0]
    unicode = written_in(tmp_path / "new.dta", "utf-8", words)
    for result in (table, score(table, path), score(table, unicode)):
        assert result.predictors["x"].tolist() == words[1:]


def test_an_old_stata_file_is_decoded_as_a_text_file_is(read, tmp_path):
    for encoding in ("cp1252", "utf-8"):
        path = written_in(tmp_path / "t.dta", encoding, ["Région", "Málaga", "Zürich"], version=13)
        assert read(path).predictors["x"].tolist() == ["Málaga", "Zürich"]
    with pytest.raises(UserError, match=r"data\.encoding"):
        read(written_in(tmp_path / "t.dta", "cp1251", ["Город", "Москва", "Казань"], version=13))


@pytest.mark.parametrize("version", [117, 118])
@pytest.mark.parametrize("keys", [{}, {"encoding": "utf-8"}])
def test_stata_long_strings(read, tmp_path, version, keys):
    frame = pd.DataFrame({"x": ["Москва", "Málaga"], "y": ["a", "b"]})
    frame.to_stata(tmp_path / "t.dta", version=version, convert_strl=["x"])
    assert read(tmp_path / "t.dta", **keys).predictors["x"].tolist() == ["Москва", "Málaga"]
