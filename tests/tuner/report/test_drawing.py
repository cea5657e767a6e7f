import io
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from tuner.report.drawing import draw, figure_of
from tuner.report.drawing.style import house_style
from tuner.report.plots import BLUE, Axis, Heatmap, RowPlot, Series, TreeNode, XYPlot

LARGEST = np.finfo(float).max


def bar_named(name):
    return draw(RowPlot([name], Axis("x"), [Series("", "bars", BLUE, [1.0])]), "bar")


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


def tick_labels(axis):
    low, high = axis.get_view_interval()
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for place, label in ticks if low <= place <= high]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [[0, 1], [1e9, 1e9 + 1], [1e-9, 2e-9], [0, 8e5], [-3e20, 1e20], [5, 5], [np.nan], [-LARGEST, LARGEST], [0, 5e-324]],
)
def test_tick_labels_differ_and_keep_apart_at_any_scale(values):
    figure = figure_of(XYPlot(Axis("x"), Axis("y"), [Series("", "dots", BLUE, values, values)]))
    figure.draw_without_rendering()
    for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
        labels = tick_labels(axis)
        assert len(labels) == len({label.get_text() for label in labels}) >= 2
        boxes = [label.get_window_extent() for label in labels]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)


def test_an_axis_names_the_unit_of_vast_values():
    axes = figure_of(XYPlot(Axis("x"), Axis("y"), [Series("", "line", BLUE, [-LARGEST, 0], [1, 2])])).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (× 1e+308)", "y")
    assert list(axes.lines[0].get_xdata()) == pytest.approx([-1.7976931, 0])


@pytest.mark.filterwarnings("error")
def test_a_figure_is_matplotlibs_own_and_saves_outside_our_style():
    name = "$\\frac{$"
    figure = figure_of(RowPlot([name], Axis(name), [Series(name, "bars", BLUE, [1.0])], name))
    assert type(figure) is Figure
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert pdf.getvalue().startswith(b"%PDF")


def test_a_name_that_starts_with_an_underscore_is_in_the_legend():
    assert "_other" in texts(draw(RowPlot(["a"], Axis("x"), [Series("_other", "bars", BLUE, [1.0])]), "bar"))


def test_a_tile_shows_its_values_where_it_is_drawn():
    x, y = Axis("x", names=["a", "b"]), Axis("y", names=["c", "d"])
    drawing = draw(Heatmap(x, y, [0, 1], [0, 1], [0.0, 1.0], ("Shade", "0", "1")), "tiles")
    image = pixels(drawing)
    zoom = image.shape[1] / drawing.width
    pale, dark = (image[round(zoom * (y + h / 2)), round(zoom * (x + w / 2))] for x, y, w, h in drawing.hover)
    assert (bytes(pale).hex(), bytes(dark).hex()) == ("eef4fa", "0a3866")


def test_a_gap_in_a_curve_is_not_bridged():
    series = Series("", "line", BLUE, [1, 2, 3, 4, 5], [1, 2, np.nan, 2, 1])
    paths = ElementTree.fromstring(draw(XYPlot(Axis("x"), Axis("y"), [series]), "gap").svg).findall(".//{*}path")
    assert [path.get("d").count("M") for path in paths if BLUE in path.get("style", "")] == [2]


def test_a_trees_long_labels_wrap_and_lose_nothing():
    name, condition = (
        "Total square feet of the finished basement area",
        "is “Northridge Heights” or 11 others or missing",
    )
    node = TreeNode(name, condition, "12% of rows · mean 12.3", 0.5)
    for _ in range(3):
        node = TreeNode("x", "≤ 1", "mean 1", 0.1, [node, TreeNode("x", "> 1", "mean 2", 0.1)])
    assert f"{name} {condition}" in " ".join(texts(draw(node, "tree")))


LONG_NAMES = [f"The rather long name of class number {number}" for number in range(12)]
LONG_AXIS = Axis(3 * LONG_NAMES[0], names=LONG_NAMES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "plot",
    [
        RowPlot(["a", LONG_NAMES[0]], Axis(LONG_AXIS.label), [Series("b", "bars", BLUE, [1, 2])], LONG_AXIS.label),
        RowPlot(LONG_NAMES[:1], Axis("x"), [Series(name, "dots", BLUE, [1.2e-5]) for name in LONG_NAMES]),
        Heatmap(LONG_AXIS, LONG_AXIS, [0], [0], [1.0], ("Share of the actual class (root scale)", "0%", "100%")),
    ],
)
@house_style()  # as the files are drawn: matplotlib's default hinting widens text
def test_long_texts_stay_inside_a_figure_that_is_laid_out_once(plot):
    figure = figure_of(plot)
    assert figure.get_layout_engine() is None
    texts = [text for axes in figure.axes for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts)]
    figure.draw_without_rendering()
    texts += [*tick_labels(figure.axes[0].xaxis), *figure.axes[0].get_yticklabels()]
    for text in [*figure.legends, *(text for text in texts if text.get_text())]:
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()), text
