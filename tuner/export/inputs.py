"""The graph's inputs, and the matrix that they make: the one that `Schema.matrix` would make of the same rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from forest import Column, Schema
from tuner.export.graph import Graph
from tuner.table import read_by_recipe
from tuner.table.cells.dates import parse_dates
from tuner.table.cells.numbers import GAP_MARKERS, SPREADSHEET_ERRORS
from tuner.table.column import to_number
from tuner.table.kinds import Rule
from tuner.table.recipe import indicator_names

_FLAGS = ("true", "TRUE", "True", "1", "false", "FALSE", "False", "0")


@dataclass(frozen=True, eq=False)
class Matrix:
    graph: Graph
    values: str  # double[rows, columns]
    level_counts: np.ndarray

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.flatnonzero(self.level_counts >= 0)

    @cached_property
    def slots(self) -> str:
        """int64[rows, categorical columns]: each level's place in a row of `Trees.level_ranks`."""
        op, sizes = self.graph.op, self.level_counts[self.categorical] + 2
        levels = op("Gather", self.values, self.categorical, axis=1)
        levels = self.graph.cast(op("Where", op("IsNaN", levels), -1.0, levels), np.int64)
        return op("Add", levels, np.cumsum(sizes) - sizes + 1)


def columns_by_input(schema: Schema, recipe: dict[str, Any]) -> dict[str, list[Column]]:
    """Each input gives one of the model's columns, or several indicators. Both are in the schema's order."""
    sources = {each: name for name, levels in recipe["indicators"].items() for each in indicator_names(name, levels)}
    by_input: dict[str, list[Column]] = {}
    for column in schema.columns:
        by_input.setdefault(sources.get(column.name, column.name), []).append(column)
    return by_input


def read_inputs(graph: Graph, schema: Schema, recipe: dict[str, Any]) -> Matrix:
    calendar, values = recipe.get("calendar", {}), dict[str, str]()
    for name, columns in columns_by_input(schema, recipe).items():
        if name in calendar:
            values[name] = _calendar_part(graph, columns[0], values.get(calendar[name]["source"], name))
        elif (rule := Rule(name, **recipe["columns"][name])).kind == "categorical":
            values[name] = _text(graph, rule, columns, recipe)
        else:
            values[name] = _number(graph, rule, columns[0])
    return Matrix(graph, graph.op("Concat", *values.values(), axis=1), schema.level_counts)


def _number(graph: Graph, rule: Rule, column: Column) -> str:
    value = graph.input(rule.name, np.float64)
    if rule.kind == "date" and rule.missing:
        dates = parse_dates(pa.array(rule.missing), np.ones(len(rule.missing)), first_year=rule.first_year).values
        codes = Column(column.name, "date").numbers(pd.Series(dates))
    else:
        codes = np.array([to_number(code) for code in rule.missing], np.float64)
    for code in codes[~np.isnan(codes)]:
        value = graph.op("Where", graph.op("Equal", value, code), np.nan, value)
    return value


def _text(graph: Graph, rule: Rule, columns: list[Column], recipe: dict[str, Any]) -> str:
    """The reader of new data is asked what each likely spelling means, and last, one that it cannot know."""
    known = [*rule.levels, *rule.labels, *map(str.strip, rule.missing)]
    pointed = [f"{text}.0" for text in known if re.fullmatch(r"-?\d+", text)]  # as a column with gaps prints its codes
    decomposed = [normalize("NFD", text) for text in known]
    spellings = list(dict.fromkeys([*known, *pointed, *decomposed, *_FLAGS, *GAP_MARKERS, *SPREADSHEET_ERRORS]))
    cells = pd.DataFrame({rule.name: [*spellings, f"not {max(spellings, key=len)}"]}, dtype="str")
    alone = recipe | {"predictors": [rule.name], "columns": {rule.name: recipe["columns"][rule.name]}}
    schema = Schema(tuple(columns))
    table = np.vstack([schema.matrix(chunk.predictors) for chunk in read_by_recipe(alone, cells)])
    return _look_up(graph, _trimmed(graph, graph.input(rule.name, object)), np.array(spellings, object), table)


def _trimmed(graph: Graph, text: str) -> str:
    """A split into one piece drops the spaces around it. A word goes first, as blanks alone would give no pieces."""
    with_word = graph.op("Concat", np.array([["word"]], object), text, axis=0)
    pieces = graph.op("StringSplit", with_word, maxsplit=0, outputs=2)
    return graph.op("Flatten", graph.op("Slice", pieces, [1], [np.iinfo(np.int64).max], [0]))


def _calendar_part(graph: Graph, column: Column, date: str) -> str:
    """A month, weekday or hour comes in as the number that its level begins with. Where the date is a gap, so is it."""
    value = number = graph.input(column.name, np.float64)
    if column.levels:
        numbers = np.array([level[:2] for level in column.levels], np.float64)
        value = _look_up(graph, number, numbers, np.arange(len(numbers) + 1.0)[:, np.newaxis])
    return graph.op("Where", graph.op("Or", graph.op("IsNaN", number), graph.op("IsNaN", date)), np.nan, value)


def _look_up(graph: Graph, value: str, keys: np.ndarray, table: np.ndarray) -> str:
    """The row of `table` for each value among `keys`, or its last row for any other."""
    rows = graph.op(
        "ai.onnx.ml.LabelEncoder", value, keys_tensor=keys, values_int64s=np.arange(len(keys)), default_int64=len(keys)
    )
    return graph.op("Flatten", graph.op("Gather", table, rows))
