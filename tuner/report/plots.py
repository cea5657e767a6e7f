"""What a chart shows: plain records that hold numbers and words, and know nothing of drawing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tuner.presentation.page import Block

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, RED, GREEN, PINK, SKY, AMBER = PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
INK, GREY, PALE = "#1c2530", "#6b7683", "#c3cad2"
TICK_INK, GRID = "#48525e", "#e6e9ed"
# What the page's dark theme shows in place of each.
DARK_COLOURS = frozendict(
    {INK: "#e4e8ed", GREY: "#98a3b0", PALE: "#4d5763", TICK_INK: "#b4bdc8", GRID: "#2a313a", BLUE: "#3fa0dd"}
)

type Values = np.ndarray | pd.Series | Sequence[float]
type Style = Literal["line", "dashed", "dots", "rings", "steps", "bars", "boxes", "rug", "rule", "level"]


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    log: bool = False  # for x only
    percent: bool = False
    whole: bool = False
    from_zero: bool = False
    names: Sequence[str] = ()  # an axis of named places, at 0, 1, 2...


@dataclass(frozen=True)
class Series:
    """One layer of marks. `steps` has one x more than y; `rug` and `rule` need only x, and `level` only y."""

    label: str
    style: Style
    colour: str
    x: Values = ()
    y: Values = ()
    low: Values = ()
    high: Values = ()


@dataclass(frozen=True)
class XYPlot:
    """Marks on two axes. `hover` is the x of each row of the chart's table; where rows share an x, give `hover_y`."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    hover: Values = ()
    hover_y: Values = ()


@dataclass(frozen=True)
class RowPlot:
    """One named row per row of the chart's table. Each series gives an x, and perhaps an interval, for every row."""

    names: Sequence[str]
    x: Axis
    series: Sequence[Series]
    heading: str = ""
    row_height: float = 34  # at most, in points


@dataclass(frozen=True)
class Heatmap:
    """A shaded grid. Its tiles are the rows of the chart's table: a place, and a shade from 0 (pale) to 1 (dark)."""

    x: Axis
    y: Axis
    column: Values
    row: Values
    shade: Values
    key: tuple[str, str, str]  # what the shade means, then its pale and dark ends
    size: tuple[float, float] = (1, 1)
    texts: Sequence[str] = ()
    series: Sequence[Series] = ()

    @property
    def boxes(self) -> tuple[np.ndarray, ...]:
        """Where each tile starts on x and on y, then where it ends."""
        x, y, half_x, half_y = np.asarray(self.column), np.asarray(self.row), self.size[0] / 2, self.size[1] / 2
        return x - half_x, y - half_y, x + half_x, y + half_y


@dataclass(frozen=True)
class TreeNode:
    """A node of a tree diagram: the test that leads to it, what it predicts, and a shade from 0 to 1."""

    subject: str
    condition: str
    outcome: str
    shade: float
    children: Sequence[TreeNode] = ()


type Plot = XYPlot | RowPlot | Heatmap | TreeNode


@dataclass(frozen=True)
class Chart(Block):
    template = "chart.html.j2"

    name: str  # the stem of its files in figures/
    title: str
    reading: str  # what it shows in this run
    numbers: pd.DataFrame
    plot: Plot


@dataclass(frozen=True)
class Slider(Block):
    """A few figures that follow a slider. The first is what it moves."""

    template = "slider.html.j2"

    name: str
    title: str
    reading: str
    labels: Sequence[str]
    stops: Sequence[Sequence[str]]  # at each of its places, a text for each label
    start: int
