"""The top levels of one tree."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tuner.report.content import Branch, Chart, Section
from tuner.report.folder import RunFolder
from tuner.report.wording import count, number, percent, plain, quote, sentences, shorten

Node = dict[str, Any]


def tree(run: RunFolder) -> Section:
    root = run.details.get("tree")
    lead = (
        f"The forest combines {count(run.final['iterations'], 'tree')}, each grown on its own random draw of rows and "
        "predictors. This is the first, to show how they work; it is not a summary of the forest."
    )
    if not root:
        return Section("tree", "One tree", lead, [])
    nodes = list(_walk(run, root, "All rows", 0))
    strengths = [_strength(run, node) for _, _, node in nodes]
    low, high = min(strengths), max(strengths)

    def branch(test: str, node: Node) -> Branch:
        shade = 0.8 * (_strength(run, node) - low) / (high - low) if high > low else 0
        rows = f"{percent(node['share'], 0)} of rows · " if node.get("share") is not None and node is not root else ""
        return Branch(test, rows + _outcome(run, node), shade, [branch(*child) for child in _children(run, node)])

    numbers = pd.DataFrame(
        [[depth, test, node.get("share"), _outcome(run, node)] for depth, test, node in nodes],
        columns=["depth", "test", "share_of_rows", "prediction"],
    )
    darker = (
        "a purer node"
        if len(run.classes) > 2
        else f"more {quote(run.data['event'])}"
        if run.classes
        else "a higher mean"
    )
    reading = sentences(
        f"Read from left to right: the first split is on {quote(root['predictor'])}. Darker means {darker}."
        if _children(run, root)
        else "This tree never splits, so it predicts the same for every row.",
    )
    return Section(
        "tree", "One tree", lead, [Chart("tree", "Its first splits", reading, numbers, branch("All rows", root))]
    )


def _walk(run: RunFolder, node: Node, test: str, depth: int) -> Iterator[tuple[int, str, Node]]:
    yield depth, test, node
    for child_test, child in _children(run, node):
        yield from _walk(run, child, child_test, depth + 1)


def _children(run: RunFolder, node: Node) -> list[tuple[str, Node]]:
    """Each child, after the test that a row passes to reach it."""
    if not node.get("left"):
        return []
    name = shorten(node["predictor"], 40)
    if (levels := node.get("levels")) is not None:
        shown = ", ".join(shorten(level, 16) for level in levels[:2]) + f" +{len(levels) - 2}" * (len(levels) > 2)
        tests = [f"{name}: {shown}", f"{name}: not {shown}" if len(levels) == 1 else f"{name}: the rest"]
    elif node.get("cut") is not None:
        tests = [f"{name} {sign} {plain(node['cut'])}" for sign in "≤>"]
    else:
        tests = []
    sides = ["left", "right"]
    if not tests or levels == []:
        tests = [f"{name} is {'missing' if node.get('missing') == side else 'known'}" for side in sides]
    elif any(column["name"] == node["predictor"] and column["missing"] for column in run.summary["predictors"]):
        tests = [test + " or missing" * (node.get("missing") == side) for test, side in zip(tests, sides, strict=True)]
    return [(test, node[side]) for test, side in zip(tests, sides, strict=True)]


def _strength(run: RunFolder, node: Node) -> float:
    return max(node["value"]) if run.event is None else node["value"][run.event]


def _outcome(run: RunFolder, node: Node) -> str:
    if not run.classes:
        return f"mean {number(node['value'][0])}"
    index = int(np.argmax(node["value"])) if run.event is None else run.event
    return f"{percent(node['value'][index], 0)} are {quote(shorten(run.classes[index], 20))}"
