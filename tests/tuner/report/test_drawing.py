import io
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from tuner.report.drawing import draw, house_style
from tuner.report.drawing.canvas import ZOOM, Canvas
from tuner.report.drawing.frame import Scale
from tuner.report.plots import BLUE, Axis, RowPlot, Series, XYPlot


def bar_named(name):
    with house_style():
        return draw(RowPlot([name], Axis("x"), [Series("", "bars", BLUE, [1.0])]))


def texts(drawing):
    return [element.text for element in ElementTree.fromstring(drawing.svg).findall(".//{*}text")]


def pixels(drawing):
    return np.asarray(Image.open(io.BytesIO(drawing.png)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$\\frac{$", "a<b & </svg>", "年收入", "हिन्दी", "\U0010fffd"])
def test_names_stay_literal_and_raise_no_warning(name):
    assert name in texts(bar_named(name))


def test_control_characters_do_not_break_the_svg():
    assert "a b c" in texts(bar_named("a\x00b\nc"))


def test_an_installed_font_draws_other_scripts():
    if not shutil.which("fc-list") or not subprocess.run(["fc-list", ":lang=zh"], capture_output=True).stdout:
        pytest.skip("no Chinese font is installed")
    # Without a font, every character of a script gets the same placeholder.
    assert not np.array_equal(pixels(bar_named("年收入")), pixels(bar_named("北京市")))


def test_the_users_matplotlib_settings_neither_matter_nor_change():
    expected = bar_named("a_b")
    with matplotlib.rc_context({"text.usetex": True, "font.sans-serif": ["DejaVu Serif"]}):
        assert bar_named("a_b") == expected
        assert matplotlib.rcParams["text.usetex"]


@pytest.mark.parametrize(("align", "left", "right"), [("left", 50, 76), ("center", 37, 63), ("right", 24, 50)])
def test_text_in_the_png_lies_where_the_svg_puts_it(align, left, right):
    with house_style():
        canvas = Canvas(40, 100)
        canvas.text(50, 20, "HHHH", align)
        down, across = np.nonzero(pixels(canvas.export()).min(axis=2) < 128)
    assert [across.min() / ZOOM, across.max() / ZOOM] == pytest.approx([left, right], abs=2)
    assert (down.min() + down.max()) / 2 / ZOOM == pytest.approx(20, abs=1)


@pytest.mark.parametrize("values", [[0, 1], [1e9, 1e9 + 1], [1e-9, 2e-9], [0, 8e5], [-3e20, 1e20], [5, 5], [np.nan]])
def test_tick_labels_differ_at_any_scale(values):
    with house_style():
        labels = Scale(Axis(""), [values]).labels
    assert len(labels) == len(set(labels)) >= 2


def test_a_gap_in_a_curve_is_not_bridged():
    series = Series("", "line", BLUE, [1, 2, 3, 4, 5], [1, 2, np.nan, 2, 1])
    with house_style():
        drawing = draw(XYPlot(Axis("x"), Axis("y"), [series]))
    assert ElementTree.fromstring(drawing.svg).find(f".//*[@stroke='{BLUE}']").get("d").count("M") == 2
