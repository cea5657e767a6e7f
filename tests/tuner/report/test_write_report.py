import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from tuner.errors import UserError
from tuner.report import page, write_report
from tuner.run_format import FORMAT


def test_each_chart_is_saved_four_ways(any_run):
    names = re.findall(r'id="chart-([^"]+)"', (any_run / "report.html").read_text(encoding="utf-8"))
    figures = any_run / "figures"
    assert {file.name for file in figures.iterdir()} == {
        f"{name}.{end}" for name in names for end in ("csv", "svg", "png", "pdf")
    }
    for name in names:
        assert len(pd.read_csv(figures / f"{name}.csv"))
        assert ElementTree.parse(figures / f"{name}.svg").findall(".//{*}text")
        assert b"/CIDFontType2" in (figures / f"{name}.pdf").read_bytes()  # TrueType text, which journals ask for
        with Image.open(figures / f"{name}.png") as image:
            assert image.convert("L").getextrema()[0] < 100


def test_a_level_is_not_a_formula_in_a_spreadsheet(two_classes):
    cells = pd.read_csv(two_classes / "figures/distribution_6_level.csv", header=None, dtype=str).to_numpy().ravel()
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.filterwarnings("error")
def test_a_moved_folder_rebuilds_the_same_report(two_classes, edited):
    assert write_report(edited(two_classes)).read_bytes() == (two_classes / "report.html").read_bytes()


def test_a_very_wide_table_stays_small(regression, edited):
    names = [f"gene_{index:05}_with_a_fairly_long_name" for index in range(12_600)]
    folder = edited(
        regression,
        summary=lambda summary: summary.update(
            predictors=[{"name": n, "kind": "numeric", "missing": 0} for n in names]
        ),
        details=lambda details: details["data"]["profiles"].extend({"name": name, "distinct": 9} for name in names),
    )
    pd.DataFrame({"predictor": names, "impurity": range(12_600)}).to_csv(folder / "importance.csv", index=False)
    report = write_report(folder)
    assert report.stat().st_size < 600_000
    assert names[-1] in report.read_text(encoding="utf-8")


def test_charts_past_the_size_limit_are_left_to_figures(many_classes, edited, monkeypatch):
    monkeypatch.setattr(page, "CHART_BYTES", 20_000)
    report = write_report(edited(many_classes))
    assert report.stat().st_size < 90_000
    assert "only in figures/confusion.svg" in report.read_text(encoding="utf-8")


def test_a_folder_that_is_no_run(tmp_path):
    with pytest.raises(UserError, match=r"no summary\.json"):
        write_report(tmp_path)


def test_a_later_format(regression, edited):
    with pytest.raises(UserError, match="later release"):
        write_report(edited(regression, details=lambda details: details.update(format=FORMAT + 1)))


@pytest.mark.parametrize("name", ["details.json", "predictions.csv", "settings.csv", "importance.csv"])
@pytest.mark.parametrize("content", ["", '{"format": 1}', "a,b\n1,2\n"])
def test_a_damaged_file_is_named(regression, edited, name, content):
    folder = edited(regression)
    (folder / name).write_text(content)
    with pytest.raises(UserError, match=f"{name} is damaged"):
        write_report(folder)
    assert not (folder / "report.html").exists()
