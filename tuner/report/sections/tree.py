"""The top levels of one tree."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, digits_for, plain, quote, sentences, shorten
from tuner.report.plots import Chart, TreeNode
from tuner.words import number, percent

Node = dict[str, Any]
SIDES = ("left", "right")


def tree(run: RunFolder) -> PageSection:
    root, is_left_out = run.details.get("tree"), "forest" not in run.summary["model"]["weights"]
    lead = sentences(
        f"The first of the tuned forest's {count(run.final['iterations'], 'tree')}, to show how they work.",
        "It is no summary of the forest" + ", which is no part of the chosen model" * is_left_out + ".",
    )
    return PageSection("tree", "One tree", lead, [_chart(run, root)] if root else [], unfolded=0)


def _chart(run: RunFolder, root: Node) -> Chart:
    nodes = list(_walk(run, 0, "All rows", "", root))
    strengths = [_strength(run, node) for _, _, node in nodes]
    low, high, digits = min(strengths), max(strengths), digits_for(strengths)

    def branch(subject: str, condition: str, node: Node) -> TreeNode:
        shade = 0.8 * (_strength(run, node) - low) / (high - low) if high > low else 0
        rows = "" if node is root else f"{percent(node['share'], 0)} of rows · "
        children = [branch(*child) for child in _children(run, node)]
        return TreeNode(subject, condition, rows + _outcome(run, node, digits), shade, children)

    numbers = pd.DataFrame(
        [[depth, test, node["share"], _outcome(run, node, digits)] for depth, test, node in nodes],
        columns=["depth", "test", "share_of_rows", "prediction"],
    )
    if run.event is not None:
        darker = f"more {quote(run.classes[run.event])}"
    else:
        darker = "that one class holds more of the node" if run.classes else "a higher mean"
    reading = (
        f"Read from left to right: the first split is on {quote(root['predictor'])}. Darker means {darker}."
        if len(nodes) > 1
        else "This tree never splits, so it predicts the same for every row."
    )
    return Chart("tree", "Its first splits", reading, numbers, branch("All rows", "", root))


def _walk(run: RunFolder, depth: int, subject: str, condition: str, node: Node) -> Iterator[tuple[int, str, Node]]:
    yield depth, f"{subject} {condition}".strip(), node
    for child in _children(run, node):
        yield from _walk(run, depth + 1, *child)


def _children(run: RunFolder, node: Node) -> list[tuple[str, str, Node]]:
    """Each child, after the predictor and the condition that lead to it."""
    if not node.get("left"):
        return []
    name, levels, gaps_go = node["predictor"], node.get("levels"), node.get("missing")
    has_gaps = any(column["name"] == name and column["missing"] for column in run.summary["predictors"])
    if levels:
        few = [quote(shorten(level, 30)) for level in levels[:2]]
        either = " or ".join(few) if len(levels) <= 2 else f"{few[0]} or {len(levels) - 1:,} others"
        conditions = [f"is {either}", f"is not {either}" if len(levels) == 1 else "is any other"]
    elif node.get("cut") is not None:
        conditions = [f"{sign} {plain(node['cut'])}" for sign in "≤>"]
    else:
        return [(name, "is missing" if side == gaps_go else "is known", node[side]) for side in SIDES]
    return [
        (name, condition + " or missing" * (has_gaps and side == gaps_go), node[side])
        for condition, side in zip(conditions, SIDES, strict=True)
    ]


def _strength(run: RunFolder, node: Node) -> float:
    return max(node["value"]) if run.event is None else node["value"][run.event]


def _outcome(run: RunFolder, node: Node, digits: int) -> str:
    if not run.classes:
        return f"mean {number(node['value'][0], digits)}"
    index = int(np.argmax(node["value"])) if run.event is None else run.event
    return f"{percent(node['value'][index], 0)} are {quote(shorten(run.classes[index], 40))}"
