"""model.npz: plain arrays and a JSON header, with no pickle and no training rows.

Format 1 has these members. `forest.kernels.nodes` gives the meaning of a node's three fields.

    header                   UTF-8 JSON: format, columns (name, kind, levels), classes, target_scale, metadata
    cuts, columns, children  one entry for each node of each tree in turn
    starts                   where each tree begins, and last, where they all end
    level_ranks              [trees, slots], as in `Trees`

Kernels check no bounds, so `read` proves that every walk stays inside its tree and ends.
"""

import json
import operator
import zlib
from collections.abc import Mapping
from contextlib import nullcontext
from itertools import pairwise, starmap
from os import PathLike
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from forest.kernels.nodes import MAX_TREES, NODE, USE
from forest.schema import Column, Schema
from forest.threads import in_order
from forest.trees import Trees, level_starts

FORMAT = 1
_NODES_WORTH_THREADS = 2**15  # in a tree. Checking a smaller one is mostly Python
# What zipfile, numpy, json and our own checks raise when the bytes are not what they should be.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
    *(SyntaxError, TokenError, MemoryError, OverflowError, LookupError, TypeError, ValueError),
)

Contents = tuple[Trees, Schema, tuple[str, ...], dict[str, Any]]


def write(
    file: str | PathLike[str] | IO[bytes], trees: Trees, schema: Schema, classes: tuple[str, ...], metadata: dict
) -> None:
    header = {
        "format": FORMAT,
        "columns": [{"name": column.name, "kind": column.kind, "levels": column.levels} for column in schema.columns],
        "classes": classes,
        "target_scale": trees.target_scale,
        "metadata": metadata,
    }
    members: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "cuts": np.ascontiguousarray(trees.nodes["cut"]),
        "columns": _narrowed(trees.nodes["column"]),
        "children": _narrowed(trees.nodes["child"]),
        "starts": trees.starts,
        "level_ranks": _narrowed(trees.level_ranks),
    }
    with open(file, "wb") if isinstance(file, str | PathLike) else nullcontext(file) as stream:
        np.savez(stream, **members)


def read(path: str | PathLike[str], threads: int) -> Contents:
    threads = operator.index(threads)  # here, or a wrong type would be taken for damage
    with open(path, "rb") as stream:
        try:
            with NpzFile(stream, allow_pickle=False) as members:
                header = json.loads(_member(members, "header", "u", 1).tobytes())
                version = header["format"]
                if version <= FORMAT:
                    return _contents(header, members, threads)
        except _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} is damaged or is not a forest model ({cause}). Copy or fit it again.") from error
    raise ValueError(f"{path} has model format {version}, but this release reads up to {FORMAT}. Upgrade forest-tuner.")


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    return numbers.astype(np.min_scalar_type(-largest - 1))


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _member(members: Mapping[str, Any], name: str, kind: str, dimensions: int, most_bytes: int = 8) -> np.ndarray:
    _require(name in members, f"it has no {name}")
    array = np.asarray(members[name])
    fits = array.dtype.kind == kind and array.ndim == dimensions and array.itemsize <= most_bytes
    _require(fits, f"its {name} have the wrong type")
    return array


def _contents(header: dict[str, Any], members: Mapping[str, Any], threads: int) -> Contents:
    schema = Schema(tuple(Column(item["name"], item["kind"], tuple(item["levels"])) for item in header["columns"]))
    classes, scale, metadata = tuple(header["classes"]), float(header["target_scale"]), header["metadata"]
    _require(schema.columns and isinstance(metadata, dict), "its header is incomplete")
    _require(all(isinstance(name, str) for name in classes), "a class has no name")
    _require(np.frexp(scale)[0] == 0.5, "the target's scale is not a power of two")

    cuts, starts = _member(members, "cuts", "f", 1), _member(members, "starts", "i", 1).astype(np.int64)
    columns, children = (_member(members, name, "i", 1, most_bytes=4) for name in ("columns", "children"))
    ranks = np.ascontiguousarray(_member(members, "level_ranks", "i", 2, most_bytes=4), np.int32)
    n_trees, n_columns = len(starts) - 1, len(schema.columns)
    _require(1 <= n_trees <= MAX_TREES, f"it holds {n_trees} trees")
    _require(starts[0] == 0 and (starts[:-1] < starts[1:]).all(), "its trees are out of order")
    _require(starts[-1] == len(cuts) == len(columns) == len(children), "its arrays differ in length")
    _require(ranks.shape == (n_trees, level_starts(schema.level_counts)[-1]), "its levels do not match its columns")
    nodes = np.empty(len(cuts), NODE)

    def take_in(tree: slice) -> None:
        _check_tree(cuts[tree], columns[tree], children[tree], n_columns, len(classes), scale)
        nodes["cut"][tree], nodes["column"][tree], nodes["child"][tree] = cuts[tree], columns[tree], children[tree]

    threads = threads if len(nodes) > _NODES_WORTH_THREADS * n_trees else 1
    list(in_order(take_in, starmap(slice, pairwise(starts.tolist())), threads))
    no_uses = np.zeros(0, USE), np.zeros(n_trees + 1, np.int64)  # scoring needs none, so the file has none
    trees = Trees(nodes, starts, schema.level_counts, ranks, *no_uses, len(classes), scale)
    return trees, schema, classes, metadata


def _check_tree(
    cuts: np.ndarray, columns: np.ndarray, children: np.ndarray, n_columns: int, n_classes: int, scale: float
) -> None:
    is_split, target = children > 0, np.abs(children.astype(np.int64))
    points_ahead = (target > np.arange(len(cuts))) & (target + is_split < len(cuts))
    _require((points_ahead | (children == 0)).all(), "a child index is out of range")
    continued = target[children < 0]
    _require(len(continued) == 0 or (n_classes > 2 and not is_split[continued].any()), "a leaf leads to a split")
    outputs = n_classes if n_classes > 2 else 1
    in_range = (columns >= 0) & ((is_split & (columns < 2 * n_columns)) | (~is_split & (columns < outputs)))
    _require(in_range.all(), "a column index is out of range")
    is_value = (cuts >= 0) & (cuts <= 1) if n_classes else np.abs(cuts) / 2 <= scale
    _require((is_value | (is_split & ~np.isnan(cuts))).all(), "a cut or a leaf's value is impossible")
