"""An ONNX graph that is built one operator at a time. A value in it is known by its name."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import AttributeProto, helper, numpy_helper

from tuner.errors import UserError

OPSETS = frozendict({"": 21, "ai.onnx.ml": 5})
MOST_BYTES = 2**31 - 2**24  # protobuf's limit, less room for the inputs and the metadata


class Graph:
    def __init__(self, users_names: Iterable[str]) -> None:
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        self.proto = helper.make_model(
            helper.make_graph([], "model", [], []),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="forest-tuner",
        )
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in users_names))
        self._names = self._bytes = 0

    def input(self, name: str, dtype: type) -> str:
        self.proto.graph.input.append(_declared(name, dtype, ["rows", 1]))
        return name

    def output(self, name: str, value: str, dtype: Any, *widths: int) -> None:
        self.proto.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.proto.graph.output.append(_declared(name, dtype, ["rows", *widths]))

    def op(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        """Return its first output. An input that is not a name is a constant, and an attribute of int64 is a list."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, _, kind = operator.rpartition(".")
        node = self.proto.graph.node.add(op_type=kind, domain=domain, input=names)
        node.output.extend(self._new_name() for _ in range(outputs))
        for name, value in attributes.items():
            if isinstance(value, np.ndarray) and value.dtype == np.int64:  # the helper would inspect each number
                node.attribute.add(name=name, type=AttributeProto.INTS, ints=value.tolist())
            else:
                value = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                node.attribute.append(helper.make_attribute(name, value))
        self._count(node)
        return node.output[0]

    def cast(self, value: str, dtype: type) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def total(self, values: Iterable[str]) -> str:
        """Added in turn, as NumPy would, so that a tie stays a tie."""
        total, *others = values
        for value in others:
            total = self.op("Add", total, value)
        return total

    def _constant(self, value: Any) -> str:
        tensor = numpy_helper.from_array(np.asarray(value), self._new_name())
        self._count(tensor)
        self.proto.graph.initializer.append(tensor)
        return tensor.name

    def _new_name(self) -> str:
        self._names += 1
        return f"{self._prefix}{self._names}"

    def _count(self, part: Any) -> None:
        self._bytes += part.ByteSize()
        if self._bytes > MOST_BYTES:
            raise UserError(
                "The model's trees cannot be exported, as an ONNX file holds at most 2 GB. "
                "Tune again with fewer final.iterations, a larger forest.lsize, or no forest in tuning.models."
            )


def _declared(name: str, dtype: Any, shape: list[Any]) -> Any:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
