"""A whole model as a graph: its members, their blend, the calibration and the choice of a class."""

import json

import numpy as np
from onnx import ModelProto, helper

from forest import BoostedMember, Calibration, ForestMember, LinearMember, Member, Model, inverse_link
from tuner.errors import UserError, quoted
from tuner.export.graph import Graph
from tuner.export.inputs import Matrix, columns_by_input, read_inputs
from tuner.export.trees import leaf_sums
from tuner.predict.saved_task import saved_task
from tuner.predict.scorer import written_labels
from tuner.task import TIE


def onnx_model(model: Model) -> ModelProto:
    recipe = model.metadata["table"]
    names = columns_by_input(model.schema, recipe).keys()
    for name in names & {"prediction", *["probabilities"] * bool(model.classes)}:
        raise UserError(
            f"The predictor {quoted(name)} cannot be exported, as an output of the ONNX model has that name. "
            "Rename the column, and tune again."
        )
    graph = Graph(names)
    matrix = read_inputs(graph, model.schema, recipe)
    blend = graph.total(graph.op("Mul", _predictions(member, matrix), member.weight) for member in model.members)
    if model.classes:
        probabilities = _calibrated(graph, blend, model.calibration) if model.calibration else blend
        labels = np.asarray(written_labels(model.classes))
        chosen = _predicted_classes(graph, probabilities, saved_task(model).class_weights)
        graph.output("prediction", graph.op("Gather", labels, chosen), labels.dtype)
        graph.output("probabilities", probabilities, np.float64, len(labels))
    else:
        graph.output("prediction", graph.op("Squeeze", blend, [1]), np.float64)
    about = {"target": recipe["target"], "transform": recipe["transform"], "classes": json.dumps(model.classes)}
    helper.set_model_props(graph.proto, about)
    return graph.proto


def _predictions(member: Member, matrix: Matrix) -> str:
    """double[rows, classes], or [rows, 1] for a number."""
    op = matrix.graph.op
    if isinstance(member, ForestMember):
        sums, n_trees = leaf_sums(member.trees, matrix), float(len(member.trees))
        return op(
            "Div", op("Concat", op("Sub", n_trees, sums), sums, axis=1) if member.n_classes == 2 else sums, n_trees
        )
    terms = leaf_sums(member.trees, matrix) if isinstance(member, BoostedMember) else _linear_terms(member, matrix)
    scores = op("Add", terms, member.base)
    match member.link:
        case "identity":
            return scores
        case "log":
            return op(
                "Min", op("Exp", scores), inverse_link("log", np.array([[np.inf]]))
            )  # which stops short of overflow
        case "logistic":
            return op("Softmax", op("Pad", scores, [0, 1, 0, 0]))  # the first class scores 0
        case "softmax":
            return op("Softmax", scores)


def _linear_terms(member: LinearMember, matrix: Matrix) -> str:
    """The sum of `LinearMember.terms`."""
    graph, op, values = matrix.graph, matrix.graph.op, matrix.values
    is_gap, is_numeric = op("IsNaN", values), (member.level_counts < 0)[:, np.newaxis]
    for infinity, stand_ins in zip((-np.inf, np.inf), member.infinities.T, strict=True):
        values = op("Where", op("Equal", values, infinity), stand_ins, values)
    clipped = op("Min", op("Max", values, member.bounds[:, 0]), member.bounds[:, 1])
    standard = op("Sub", op("Div", clipped, member.scales), member.centres / member.scales)
    terms = [
        op("MatMul", op("Where", is_gap, 0.0, standard), member.slopes * is_numeric),
        op("MatMul", graph.cast(is_gap, np.float64), member.missing * is_numeric),
    ]
    if len(matrix.categorical):
        terms.append(op("ReduceSum", op("Gather", member.levels, matrix.slots), [1], keepdims=0))
    return graph.total(terms)


def _calibrated(graph: Graph, probabilities: str, calibration: Calibration) -> str:
    logs = graph.op("Log", graph.op("Add", probabilities, calibration.offset))
    return graph.op("Softmax", graph.op("Add", graph.op("Mul", logs, calibration.slope), calibration.intercepts))


def _predicted_classes(graph: Graph, probabilities: str, class_weights: tuple[float, ...]) -> str:
    """As `Task.predicted_classes`. A decision's threshold is saved as class weights."""
    op, merits = graph.op, probabilities
    if class_weights:
        products = op("Mul", probabilities, np.array(class_weights, np.float64))
        is_best = op("GreaterOrEqual", products, op("Mul", op("ReduceMax", products, [1]), 1 - TIE))
        merits = op("Where", is_best, probabilities, -1.0)
    return op("ArgMax", merits, axis=1, keepdims=0)
