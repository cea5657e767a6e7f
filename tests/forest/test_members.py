"""Node weights, the three kinds of member, and their blends in a file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from forest import BoostedMember, Column, ForestMember, LinearMember, Model, Schema, Settings, Trees, fit
from forest.sampling import draw
from tests.forest.plain_forest import leaf_of, mixed_table, node_of, path_of

SCHEMA = Schema(
    (*(Column(name, "numeric") for name in "abc"), Column("d", "categorical", tuple("uvwxyz")), Column("e", "numeric"))
)
LINKS = {
    "identity": (0, lambda scores: scores[:, 0]),
    "log": (0, lambda scores: np.exp(scores[:, 0])),
    "logistic": (2, lambda scores: expit(scores * [-1, 1])),
    "softmax": (12, lambda scores: softmax(scores, axis=1)),  # more outputs than twice the columns
}


def boosted(link, plain=False):
    """A regression forest's trees, dealt out to the outputs in turn."""
    outputs, grown = 12 if link == "softmax" else 1, fit(mixed_table(0, plain=plain), Settings(2, depth=3), 24)
    nodes = grown.nodes.copy()
    output_of_node = np.repeat(np.arange(24) % outputs, np.diff(grown.starts))
    nodes["column"] = np.where(nodes["child"] > 0, nodes["column"], output_of_node)
    trees = Trees.of(nodes, grown.leaf_weights, grown.starts, grown.level_counts, grown.level_ranks, outputs)
    return BoostedMember(trees, base=np.linspace(-9, 1, outputs), link=link)


def linear(link):
    outputs, random = 12 if link == "softmax" else 1, np.random.default_rng(0)
    return LinearMember(
        base=random.normal(size=outputs),
        link=link,
        level_counts=SCHEMA.level_counts,
        infinities=np.tile([-1.0, 1.5], (5, 1)),
        bounds=np.tile([-2.0, np.inf], (5, 1)),
        centres=random.normal(size=5),
        scales=1 + random.random(5),
        slopes=random.normal(size=(5, outputs)),
        missing=random.normal(size=(5, outputs)),
        levels=random.normal(size=(8, outputs)),
        means=random.normal(size=(5, outputs)),
    )


def blend(link):
    n_classes = LINKS[link][0]
    forest = ForestMember(fit(mixed_table(n_classes, weight=np.linspace(1, 2, 200)), Settings(2), 3), weight=0.5)
    members = (forest, replace(boosted(link), weight=0.3), replace(linear(link), weight=0.2))
    return Model(members, SCHEMA, tuple(map(str, range(n_classes))))


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("weight", [None, np.linspace(0.1, 3, 200)])
def test_each_node_has_the_weight_and_mean_of_the_rows_that_pass_it(n_classes, weight):
    dataset, settings = mixed_table(n_classes, weight=weight), Settings(2, lsize=4)
    trees = fit(dataset, settings, 3)
    outputs = np.eye(5)[dataset.target] if n_classes > 2 else dataset.target[:, None]
    for tree in range(3):
        weights, values = trees.weights_and_values(tree)
        expected, sums = np.zeros_like(weights), np.zeros_like(values)
        for row, output, own in zip(dataset.values, outputs, draw(dataset, settings, tree)[1], strict=True):
            expected[path_of(trees, tree, row)] += own
            sums[path_of(trees, tree, row)] += own * output
        assert_allclose(weights, expected, rtol=0 if weight is None else 1e-6)
        assert_allclose(values * weights[:, None], sums, atol=1e-5)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("plain", [True, False])
def test_boosted_trees_add_their_leaves_to_the_base(link, plain):
    member, values = boosted(link, plain), mixed_table(0, rows=40, seed=1, plain=plain).values
    scores = np.tile(member.base, (40, 1))
    for row, tree in np.ndindex(40, 24):
        value, output, _ = node_of(member.trees, tree, leaf_of(member.trees, tree, values[row]))
        scores[row, output] += value
    assert_array_equal(member.raw_scores(values), scores)
    assert_allclose(member.predict(values), LINKS[link][1](scores), rtol=1e-12)


@pytest.mark.parametrize("link", LINKS)
def test_a_linear_member_adds_one_term_for_each_column(link):
    member = linear(link)
    values = np.array([[np.nan, -np.inf, np.inf, level, -7.0] for level in (np.nan, 0, 5, 6)])
    standard = (np.array([-1.0, 1.5, -2.0]) - member.centres[[1, 2, 4]]) / member.scales[[1, 2, 4]]
    scores = member.base + member.missing[0] + standard @ member.slopes[[1, 2, 4]] + member.levels[[0, 1, 6, 7]]
    assert_allclose(member.predict(values), LINKS[link][1](scores), rtol=1e-12)


def test_a_base_of_minus_infinity_gives_a_class_no_probability():
    member = replace(linear("softmax"), base=np.append(-np.inf, np.zeros(11)))
    probabilities = member.predict(mixed_table(0).values)
    assert not probabilities[:, 0].any()
    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("link", LINKS)
def test_a_blend_is_the_weighted_sum_in_any_batch_and_after_saving(link, tmp_path):
    model, values = blend(link), mixed_table(0, rows=6000, seed=1).values
    whole = model.predict_matrix(values)
    assert_allclose(whole, sum(member.weight * member.predict(values) for member in model.members))
    assert_array_equal([model.predict_matrix(values[[row]])[0] for row in range(20)], whole[:20])
    model.save(tmp_path / "model.npz")
    loaded = Model.load(tmp_path / "model.npz")
    assert_array_equal(loaded.predict_matrix(np.asfortranarray(values), threads=3), whole)
    for before, after in zip(model.members[:2], loaded.members, strict=False):
        for expected, found in zip(before.trees.weights_and_values(2), after.trees.weights_and_values(2), strict=True):
            assert_array_equal(found, expected)


def entry(name, index, value):
    return lambda arrays, _: arrays[name].put(index, value)


def described(index, **changes):
    return lambda _, members: members[index].update(changes)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (entry("0.weights", 0, -1), "weight is impossible"),
        (entry("0.weights", 0, np.nan), "weight is impossible"),
        (lambda arrays, _: arrays.update({"1.weights": arrays["1.weights"][1:]}), "weights do not match"),
        (entry("1.children", 0, 100), "child index is out of range"),  # into a later tree
        (entry("1.columns", -1, 12), "column index is out of range"),
        (entry("1.cuts", -1, np.inf), "impossible"),
        (entry("1.base", 0, np.nan), "base score is impossible"),
        (entry("2.base", range(12), -np.inf), "base score is impossible"),
        (entry("2.scales", 0, 0), "scales must be positive"),
        (entry("2.bounds", 0, np.nan), "bounds in order"),
        (entry("2.levels", 0, np.inf), "levels must be finite"),
        (lambda arrays, _: arrays.update({"2.levels": arrays["2.levels"][1:]}), "levels must have the shape"),
        (lambda arrays, _: arrays.pop("2.slopes"), "has no slopes"),
        (described(0, weight=0.6), "add up to 1"),
        (described(0, weight=float("nan")), "add up to 1"),
        (described(1, kind="network"), "unknown kind 'network'"),
        (described(1, link="probit"), "link must be one of"),
        (described(2, link="logistic"), "does not take a base score"),
        (lambda _, members: members.clear(), "add up to 1"),
    ],
)
def test_an_unsound_member_is_refused_with_the_fault(tmp_path, change, fault):
    blend("softmax").save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    change(arrays, header["members"])
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match=f"is damaged.*{fault}"):
        Model.load(path)
