"""model.npz: plain arrays and a JSON header, with no pickle and no training rows.

The header is UTF-8 JSON: format, columns (name, kind, levels), classes, metadata, calibration (its fields, or null),
and members. A member has its kind and weight, and a forest's `target_scale` or another's `link`. The arrays of member 0
are named "0.cuts" and so on:

    for trees      cuts, columns, children  each node of each tree in turn, as `forest.kernels.nodes` describes them
                   weights                  one for each node that is not a split; none if they came from format 1
                   starts, level_ranks      as in `Trees`
    with a link    base
    linear         the arrays of `LinearMember`

Prediction intervals, if any, are "intervals.shares" and so on: the arrays of `PredictionIntervals` and of its booster.

A split's weight and value follow from its leaves, so they are not stored. Kernels check no bounds, so `read` proves
that every walk stays inside its tree and ends.
"""

import json
import operator
import zlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from os import PathLike
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from forest.calibration import Calibration, check_calibration
from forest.intervals import PredictionIntervals, spread_level_counts
from forest.kernels.nodes import MAX_TREES, NODE
from forest.members import BoostedMember, ForestMember, LinearMember, Member, check_members
from forest.schema import Column, Schema
from forest.threads import in_order
from forest.trees import Trees, level_starts, output_count

FORMAT = 2
_NODES_AT_A_TIME = 2**15  # checking fewer is mostly Python, and more would miss the cache
_INTERVAL_DIMENSIONS = frozendict(shares=1, centres=1, quantiles=2, limits=1)
# What zipfile, numpy, json and our own checks raise when the bytes are not what they should be.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
    *(SyntaxError, TokenError, MemoryError, OverflowError, LookupError, TypeError, ValueError),
)

type Contents = tuple[
    tuple[Member, ...], Schema, tuple[str, ...], dict[str, Any], Calibration | None, PredictionIntervals | None
]


def write(
    file: str | PathLike[str] | IO[bytes],
    members: Sequence[Member],
    schema: Schema,
    classes: tuple[str, ...],
    metadata: dict[str, Any],
    calibration: Calibration | None,
    intervals: PredictionIntervals | None,
) -> None:
    header = {
        "format": FORMAT,
        "columns": [column.as_json() for column in schema.columns],
        "classes": classes,
        "members": [_description(member) for member in members],
        "metadata": metadata,
        "calibration": calibration and asdict(calibration),
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    for index, member in enumerate(members):
        arrays |= {f"{index}.{name}": array for name, array in _arrays(member).items()}
    if intervals:
        own = _arrays(intervals.spread) | {name: getattr(intervals, name) for name in _INTERVAL_DIMENSIONS}
        arrays |= {f"intervals.{name}": array for name, array in own.items()}
    with open(file, "wb") if isinstance(file, str | PathLike) else nullcontext(file) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def _description(member: Member) -> dict[str, Any]:
    own = {"target_scale": member.trees.target_scale} if isinstance(member, ForestMember) else {"link": member.link}
    return {"kind": member.kind, "weight": float(member.weight), **own}


def _arrays(member: Member) -> dict[str, np.ndarray]:
    if isinstance(member, ForestMember):
        return _tree_arrays(member.trees)
    if isinstance(member, BoostedMember):
        return {"base": member.base.astype(np.float64), **_tree_arrays(member.trees)}
    names = ["base", *member.shapes(member.level_counts, len(member.base))]
    return {name: getattr(member, name).astype(np.float64) for name in names}


def _tree_arrays(trees: Trees) -> dict[str, np.ndarray]:
    children, weights = _narrowed(trees.nodes["child"]), trees.leaf_weights
    weights = weights.compress(children <= 0) if len(weights) else weights  # several times as fast as a mask
    are_counts = weights.max(initial=0) < 2**15 and (weights == np.floor(weights)).all()
    return {
        "cuts": np.ascontiguousarray(trees.nodes["cut"]),
        "columns": _narrowed(trees.nodes["column"]),
        "children": children,
        "weights": _narrowed(weights) if are_counts else weights,
        "starts": trees.starts,
        "level_ranks": _narrowed(trees.level_ranks),
    }


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    return numbers.astype(np.min_scalar_type(-largest - 1))


def read(path: str | PathLike[str], threads: int) -> Contents:
    threads = operator.index(threads)  # here, or a wrong type would be taken for damage
    with open(path, "rb") as stream:
        try:
            with NpzFile(stream, allow_pickle=False) as arrays:
                header = json.loads(_Arrays(arrays).take("header", "u", 1).tobytes())
                version = header["format"]
                if version == 1:
                    return _contents(*_from_format_1(header, arrays), threads)
                if version <= FORMAT:
                    return _contents(header, arrays, threads)
        except _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} is damaged or is not a forest model ({cause}). Copy or fit it again.") from error
    raise ValueError(f"{path} has model format {version}, but this release reads up to {FORMAT}. Upgrade forest-tuner.")


def _from_format_1(header: dict[str, Any], arrays: Mapping[str, Any]) -> tuple[dict[str, Any], Mapping[str, Any]]:
    """Format 1 held one forest, with no weights, and with no number in the names of its arrays."""
    members = [{"kind": ForestMember.kind, "weight": 1.0, "target_scale": header["target_scale"]}]
    renamed = {f"0.{name}": arrays[name] for name in arrays}
    return header | {"members": members}, renamed | {"0.weights": np.zeros(0, np.float32)}


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


@dataclass(frozen=True)
class _Arrays:
    """A file's arrays whose names start with `prefix`."""

    arrays: Mapping[str, Any]
    prefix: str = ""

    def take(self, name: str, kinds: str, dimensions: int, most_bytes: int = 8) -> np.ndarray:
        _require(self.prefix + name in self.arrays, f"it has no {name}")
        array = np.asarray(self.arrays[self.prefix + name])
        fits = array.dtype.kind in kinds and array.ndim == dimensions and array.itemsize <= most_bytes
        _require(fits, f"its {name} have the wrong type")
        return array

    def floats(self, name: str, dimensions: int) -> np.ndarray:
        return self.take(name, "f", dimensions).astype(np.float64, copy=False)


def _contents(header: dict[str, Any], arrays: Mapping[str, Any], threads: int) -> Contents:
    schema = Schema(tuple(map(Column.from_json, header["columns"])))
    classes, metadata = tuple(header["classes"]), header["metadata"]
    _require(schema.columns and isinstance(metadata, dict), "its header is incomplete")
    _require(all(isinstance(name, str) for name in classes), "a class has no name")
    members = tuple(
        _member(description, _Arrays(arrays, f"{index}."), schema.level_counts, len(classes), threads)
        for index, description in enumerate(header["members"])
    )
    check_members(members, schema.level_counts, len(classes))
    calibration = _calibration(fields) if (fields := header.get("calibration")) else None
    check_calibration(calibration, len(classes))
    intervals = _intervals(arrays, schema.level_counts) if "intervals.shares" in arrays and not classes else None
    return members, schema, classes, metadata, calibration, intervals


def _intervals(arrays: Mapping[str, Any], level_counts: np.ndarray) -> PredictionIntervals:
    own = _Arrays(arrays, "intervals.")
    trees = _trees(own, spread_level_counts(level_counts), 1, (-np.inf, np.inf), threads=1)
    tables = {name: own.floats(name, dimensions) for name, dimensions in _INTERVAL_DIMENSIONS.items()}
    return PredictionIntervals(BoostedMember(trees, base=own.floats("base", 1), link="log"), **tables)


def _calibration(fields: dict[str, Any]) -> Calibration:
    return Calibration(float(fields["slope"]), tuple(map(float, fields["intercepts"])), float(fields["offset"]))


def _member(
    description: dict[str, Any], arrays: _Arrays, level_counts: np.ndarray, n_classes: int, threads: int
) -> Member:
    kind, weight, n_outputs = description["kind"], float(description["weight"]), output_count(n_classes)
    if kind == ForestMember.kind:
        scale = float(description["target_scale"])
        _require(np.frexp(scale)[0] == 0.5, "the target's scale is not a power of two")
        leaf_range = (0.0, 1.0) if n_classes else (-2 * scale, 2 * scale)
        trees = _trees(arrays, level_counts, n_outputs, leaf_range, threads)
        _require(len(trees.level_ranks) == len(trees), "its levels do not match its trees")
        _require(len(trees) <= MAX_TREES, f"it holds {len(trees)} trees")
        return ForestMember(replace(trees, n_classes=n_classes, target_scale=scale), weight=weight)
    _require(kind in (BoostedMember.kind, LinearMember.kind), f"it has a member of the unknown kind {kind!r}")
    base, link = arrays.floats("base", 1), description["link"]
    if kind == BoostedMember.kind:
        trees = _trees(arrays, level_counts, n_outputs, (-np.inf, np.inf), threads)
        return BoostedMember(trees, base=base, link=link, weight=weight)
    shapes = LinearMember.shapes(level_counts, n_outputs)
    terms = {name: arrays.floats(name, len(shape)) for name, shape in shapes.items()}
    return LinearMember(base=base, link=link, weight=weight, level_counts=level_counts, **terms)


def _trees(
    arrays: _Arrays, level_counts: np.ndarray, n_outputs: int, leaf_range: tuple[float, float], threads: int
) -> Trees:
    cuts, starts = arrays.floats("cuts", 1), arrays.take("starts", "i", 1).astype(np.int64)
    columns, children = (arrays.take(name, "i", 1, most_bytes=4) for name in ("columns", "children"))
    ranks, weights = arrays.take("level_ranks", "i", 2, most_bytes=4), arrays.take("weights", "if", 1, most_bytes=4)
    n_trees = len(starts) - 1
    _require(n_trees >= 1, "it holds no trees")
    _require(starts[0] == 0 and (starts[:-1] < starts[1:]).all(), "its trees are out of order")
    _require(starts[-1] == len(cuts) == len(columns) == len(children), "its arrays differ in length")
    _require(ranks.shape[1] == level_starts(level_counts)[-1], "its levels do not match its columns")
    _require(1 <= len(ranks) <= n_trees, "its levels do not match its trees")
    nodes = np.empty(len(cuts), NODE)

    def take_in(part: slice) -> None:
        own_starts = starts[part.start : part.stop + 1]
        own = slice(own_starts[0], own_starts[-1])
        _check_links(children[own], np.diff(own_starts), n_outputs)
        _check_values(cuts[own], columns[own], children[own] > 0, len(level_counts), n_outputs, leaf_range)
        nodes["cut"][own], nodes["column"][own], nodes["child"][own] = cuts[own], columns[own], children[own]

    step = max(_NODES_AT_A_TIME * n_trees // len(nodes), 1)
    list(in_order(take_in, (slice(first, first + step) for first in range(0, n_trees, step)), threads))
    return Trees.of(nodes, _by_node(weights, children), starts, level_counts, ranks, n_outputs)


def _by_node(weights: np.ndarray, children: np.ndarray) -> np.ndarray:
    if len(weights) == 0:
        return weights
    leaves = np.flatnonzero(children <= 0)
    _require(len(weights) == len(leaves), "its weights do not match its leaves")
    _require(weights.min() >= 0 and weights.max() < np.inf, "a leaf's weight is impossible")
    by_node = np.zeros(len(children), np.float32)
    by_node[leaves] = weights
    return by_node


def _check_links(children: np.ndarray, sizes: np.ndarray, n_outputs: int) -> None:
    """For consecutive trees of these sizes."""
    firsts, is_split, target = np.cumsum(sizes) - sizes, children > 0, np.abs(children.astype(np.int64))
    _require((np.maximum.reduceat(target + is_split, firsts) < sizes).all(), "a child index is out of range")
    target += np.repeat(firsts, sizes)
    _require(((target > np.arange(len(children))) | (children == 0)).all(), "a child index is out of range")
    continued = target[children < 0]
    _require(len(continued) == 0 or (n_outputs > 1 and not is_split[continued].any()), "a leaf leads to a split")


def _check_values(
    cuts: np.ndarray,
    columns: np.ndarray,
    is_split: np.ndarray,
    n_columns: int,
    n_outputs: int,
    leaf_range: tuple[float, float],
) -> None:
    in_range = (columns >= 0) & ((is_split & (columns < 2 * n_columns)) | (~is_split & (columns < n_outputs)))
    _require(in_range.all(), "a column index is out of range")
    is_value = np.isfinite(cuts) & (cuts >= leaf_range[0]) & (cuts <= leaf_range[1])
    _require((is_value | (is_split & ~np.isnan(cuts))).all(), "a cut or a leaf's value is impossible")
